//! Ports. One is a door of its process's network, and its name says where that is and what the key is.
//!
//! The acceptor greets a caller when its turn comes. Until then the caller may give up, and the acceptor never knows.

use super::meeting::{Line, place, public_card};
use crate::{Communicator, Info};
use rustix::event::PollFlags;
use std::collections::BTreeMap;
use std::os::fd::OwnedFd;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use std::{fmt, io};
use tutti_base::{Error, Result, error, lock};
use tutti_engine::{Engine, Identity, Introduction, Secret, random_bytes};

const PREFIX: &str = "tutti-port-";
/// What `MPI_MAX_PORT_NAME` leaves for a name in the MPICH ABI.
const LONGEST_NAME: usize = 255;

#[derive(Debug, PartialEq, Eq)]
struct PortName {
    key: u128,
    owner: Identity,
    place: u64,
    card: String,
}

impl PortName {
    fn parse(text: &str) -> Option<Self> {
        let fields: Vec<_> = text.trim().strip_prefix(PREFIX)?.split('-').collect();
        let [key, job, job_size, rank, place, card] = fields[..] else { return None };
        let [job, place] = [job, place].map(|number| u64::from_str_radix(number, 16).ok());
        let owner = Identity { job: job?, job_size: job_size.parse().ok()?, rank: rank.parse().ok()? };
        Some(Self { key: u128::from_str_radix(key, 16).ok()?, owner, place: place?, card: card.to_owned() })
    }

    fn secret(&self) -> Secret {
        Secret(bytemuck::cast([self.key.to_le_bytes(); 2]))
    }
}

impl fmt::Display for PortName {
    /// It has as many of the card's addresses as fit.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { key, owner: Identity { job, job_size, rank }, place, card } = self;
        let whole = format!("{PREFIX}{key:x}-{job:x}-{job_size}-{rank}-{place:x}-{card}");
        formatter
            .write_str(whole.get(..=LONGEST_NAME).and_then(|start| start.rsplit_once(',')).map_or(&whole, |cut| cut.0))
    }
}

/// The sockets of those who have knocked at a port.
type Callers = Arc<Mutex<Receiver<OwnedFd>>>;

fn ports() -> MutexGuard<'static, BTreeMap<u128, (&'static Engine, Callers)>> {
    static PORTS: Mutex<BTreeMap<u128, (&Engine, Callers)>> = Mutex::new(BTreeMap::new());
    lock(&PORTS)
}

/// Opens a port for [`Communicator::accept`], and gives its name. Whoever knows that can call it, from any machine.
pub fn open_port(engine: &'static Engine) -> Result<String> {
    let (key, owner) = (u128::from_ne_bytes(random_bytes()?), engine.me().identity());
    let name = PortName { key, owner, place: place(), card: public_card(engine)? };
    ports().insert(key, (engine, Arc::new(Mutex::new(engine.network().open_door(name.secret())?))));
    Ok(name.to_string())
}

/// Closes a port of this process. Those who wait at it, on either side, fail.
pub fn close_port(text: &str) -> Result<()> {
    let open = PortName::parse(text).and_then(|name| Some((ports().remove(&name.key)?.0, name)));
    open.map(|(engine, name)| engine.network().close_door(&name.secret())).ok_or_else(|| not_open_here(text))
}

fn not_open_here(name: &str) -> Error {
    error!(Port, "{name:?} is not open in this process; give a name that MPI_Open_port returned here")
}

/// Trades `offer` with the next caller who is still there.
fn answer(text: &str, offer: &[u64]) -> Result<(Line, Vec<u64>)> {
    let open = PortName::parse(text).and_then(|name| Some((ports().get(&name.key)?.1.clone(), name)));
    let (callers, name) = open.ok_or_else(|| not_open_here(text))?;
    loop {
        let caller = lock(&callers).recv();
        let socket = caller.map_err(|_| error!(Port, "{text:?} was closed, and takes no more calls"))?;
        let line = Line { socket, secret: name.secret(), listens_first: true };
        if let Ok(theirs) = line.stream().send(&[]).and_then(|()| line.trade(offer)) {
            return Ok((line, theirs));
        }
    }
}

/// Trades `offer` with the port's acceptor, if one comes within `patience`.
fn call(engine: &Engine, text: &str, offer: &[u64], patience: Option<Duration>) -> Result<(Line, Vec<u64>)> {
    let name = PortName::parse(text);
    let name =
        name.ok_or_else(|| error!(Port, "{text:?} is not a port's name; give one from Tutti's MPI_Open_port"))?;
    let (began, secret) = (Instant::now(), name.secret());
    let owner = Introduction { name: name.owner, card: (name.place != place()).then_some(name.card), key: secret };
    let outcome = engine.network().knock(&owner)?;
    let trade = || {
        let socket = outcome.recv_timeout(patience.unwrap_or(Duration::MAX)).map_err(|_| io::ErrorKind::TimedOut)?;
        let socket = socket.map_err(|error| io::Error::other(error.to_string()))?;
        let line = Line { socket, secret, listens_first: false };
        line.stream().wait(PollFlags::IN, patience.map(|patience| patience.saturating_sub(began.elapsed())))?;
        line.stream().receive().and_then(|_| line.trade(offer)).map(|theirs| (line, theirs))
    };
    trade().map_err(|cause| match cause.kind() {
        io::ErrorKind::TimedOut => error!(Port, "nobody accepted at {text:?} in time; raise the info key timeout"),
        _ => error!(Port, "{text:?} cannot be reached: {cause}; it must be open, on a host that this one can reach"),
    })
}

fn patience(info: &Info) -> Result<Option<Duration>> {
    let read = |text: &str| {
        let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        seconds.ok_or_else(|| error!(InfoValue, "timeout is {text:?}; give a number of seconds"))
    };
    info.text("timeout").map(read).transpose()
}

impl Communicator {
    /// Waits for a group to [`connect`](Self::connect). Only `root` calls `port`, for the name of one that it opened.
    pub fn accept(&self, root: usize, port: impl FnOnce() -> Result<String>) -> Result<Self> {
        self.meet(root, |offer| port().and_then(|port| self.engine().while_progressing(|| answer(&port, offer))))
    }

    /// Joins the group that accepts at a port. Only `root` calls `port`, for its name and the hint `timeout`.
    pub fn connect(&self, root: usize, port: impl FnOnce() -> Result<(String, Info)>) -> Result<Self> {
        self.meet(root, |offer| {
            let (engine, (port, info)) = (self.engine(), port()?);
            engine.while_progressing(|| call(engine, &port, offer, patience(&info)?))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_keeps_the_whole_addresses_that_fit() {
        let owner = Identity { job: u64::MAX, job_size: u32::MAX, rank: u32::MAX - 1 };
        let name = |addresses| PortName {
            key: u128::MAX,
            owner,
            place: u64::MAX,
            card: format!("4000{}", ",fd00:1234:5678:9abc::1".repeat(addresses)),
        };
        assert_eq!(PortName::parse(&format!(" {} ", name(2))), Some(name(2)));
        assert!(name(12).to_string().len() <= LONGEST_NAME);
        assert_eq!(PortName::parse(&name(12).to_string()), Some(name(6)));
        assert_eq!(PortName::parse("tutti-port-1-2-3"), None);
    }
}
