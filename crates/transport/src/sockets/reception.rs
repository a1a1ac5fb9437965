//! The thread that makes connections, and notices cut ones. It never waits for any one of them, so a stranger can hold
//! up nothing.

use super::addresses::{describe, tune};
use super::connection::{Connection, Socket};
use super::handshake::{LENGTH, Record, Step, is_signed};
use super::network::{Name, Network, Settled};
use crate::Secret;
use crate::system::{is_same_user, new_socket, random_bytes};
use crate::system_error;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::net::{self, AddressFamily, SocketAddrAny, SocketFlags, SocketType};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use std::collections::VecDeque;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};
use tutti_base::{Result, error, settings};

/// An address that does not answer in this time gets company from the next.
const HEAD_START: Duration = Duration::from_millis(200);
/// How long a handshake over the network may take.
const PATIENCE: Duration = Duration::from_secs(20);
/// Beyond this many callers that have not yet proved themselves, the oldest is dropped. A real one calls again.
const MOST_CALLERS: usize = 256;
/// How often connections are looked at within the time that a machine may be silent.
const INSPECTIONS: u32 = 4;
const MOST_REDIALS: u32 = 8;
/// Unix sockets tell who is at the other end, and so need no secret.
const NO_SECRET: Secret = Secret([0; 32]);

/// Doubles the soft limit on descriptors, as far as the hard one allows. A large job needs more than the usual 1,024.
fn allow_more_descriptors() -> bool {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let raised = current.map(|current| current.saturating_mul(2).min(maximum.unwrap_or(u64::MAX)));
    raised > current && setrlimit(Resource::Nofile, Rlimit { current: raised, maximum }).is_ok()
}

/// A wish for a connection.
pub(super) struct Dial {
    connection: Arc<Connection>,
    name: Name,
    secret: Secret,
    /// Who gets the socket or the failure, if this is a knock at a door.
    knocker: Option<Sender<Result<OwnedFd>>>,
    untried: VecDeque<SocketAddrAny>,
    next_try: Instant,
    failures: Vec<String>,
    redials: u32,
}

impl Dial {
    pub(super) fn new(
        connection: Arc<Connection>,
        name: Name,
        addresses: Vec<SocketAddrAny>,
        secret: Secret,
        knocker: Option<Sender<Result<OwnedFd>>>,
    ) -> Self {
        let (untried, next_try) = (addresses.into(), Instant::now());
        Self { connection, name, secret, knocker, untried, next_try, failures: Vec::new(), redials: 0 }
    }
}

/// A socket whose handshake is under way.
struct Attempt {
    socket: OwnedFd,
    address: SocketAddrAny,
    /// What this side called for; None for a caller.
    purpose: Option<Arc<Connection>>,
    /// Whether this side has sent its signed greeting.
    has_greeted: bool,
    nonce: u128,
    /// What this side signs with. For a caller, it is known once that has proved itself.
    secret: Secret,
    heard: Vec<u8>,
    began: Instant,
}

impl Attempt {
    fn is_local(&self) -> bool {
        self.address.address_family() == AddressFamily::UNIX
    }

    fn is_for(&self, connection: &Arc<Connection>) -> bool {
        self.purpose.as_ref().is_some_and(|purpose| Arc::ptr_eq(purpose, connection))
    }
}

pub(super) struct Reception {
    network: &'static Network,
    settled: &'static Settled,
    bell: Arc<OwnedFd>,
    /// For how long a peer's machine may be silent.
    silence: Duration,
    listeners: Vec<OwnedFd>,
    dials: Vec<Dial>,
    attempts: Vec<Attempt>,
}

impl Reception {
    pub(super) fn new(network: &'static Network, bell: Arc<OwnedFd>) -> Self {
        let silence = Duration::from_secs(settings::HOST_TIMEOUT.get().max(1) as u64);
        Self {
            network,
            silence,
            settled: network.settled.wait(),
            bell,
            listeners: Vec::new(),
            dials: Vec::new(),
            attempts: Vec::new(),
        }
    }

    pub(super) fn run(mut self) {
        let mut inspected = Instant::now();
        loop {
            if inspected.elapsed() >= self.silence / INSPECTIONS {
                self.inspect();
                inspected = Instant::now();
            }
            self.take_work();
            self.advance_dials();
            let ready = self.wait();
            let (listeners, attempts) = ready[1..].split_at(self.listeners.len());
            let now = Instant::now();
            for position in (0..attempts.len()).rev() {
                let attempt = &self.attempts[position];
                if attempts[position] || !attempt.is_local() && now - attempt.began > PATIENCE {
                    let attempt = self.attempts.remove(position);
                    self.hear(attempt, attempts[position]);
                }
            }
            listeners.iter().enumerate().filter(|(_, is_ready)| **is_ready).for_each(|(index, _)| self.answer(index));
        }
    }

    fn inspect(&self) {
        for connection in self.network.connections() {
            if connection.socket.get().is_some_and(|socket| socket.is_cut(self.silence)) {
                self.network.fail(&connection, Errno::TIMEDOUT);
            }
        }
    }

    fn take_work(&mut self) {
        let _ = rustix::io::read(&self.bell, &mut [0; 8]);
        let mut state = self.network.lock();
        self.dials.append(&mut state.dials);
        self.listeners.append(&mut state.listeners);
    }

    /// Which of the bell, the listeners and the attempts can be read.
    fn wait(&self) -> Vec<bool> {
        let sockets =
            [&*self.bell].into_iter().chain(&self.listeners).chain(self.attempts.iter().map(|attempt| &attempt.socket));
        let mut watched: Vec<_> = sockets.map(|socket| PollFd::new(socket, PollFlags::IN)).collect();
        let is_idle = self.dials.is_empty() && self.attempts.is_empty();
        let _ = poll(
            &mut watched,
            Timespec::try_from(if is_idle { self.silence / INSPECTIONS } else { HEAD_START }).ok().as_ref(),
        );
        watched.iter().map(|socket| !socket.revents().is_empty()).collect()
    }

    fn begin(&self, socket: OwnedFd, address: SocketAddrAny, dial: Option<&Dial>) -> Result<Attempt, Errno> {
        let nonce = u128::from_ne_bytes(random_bytes().unwrap_or_else(|error| self.settled.directory.fail(&error)));
        let (purpose, began) = (dial.map(|dial| dial.connection.clone()), Instant::now());
        let mut attempt = Attempt {
            socket,
            address,
            purpose,
            has_greeted: false,
            nonce,
            secret: NO_SECRET,
            heard: Vec::new(),
            began,
        };
        if !attempt.is_local() {
            tune(&attempt.socket)?;
            attempt.secret = dial.map_or(NO_SECRET, |dial| dial.secret);
        } else if !is_same_user(&attempt.socket)? {
            return Err(Errno::ACCESS);
        }
        Ok(attempt)
    }

    /// A new socket has room for a record.
    fn say(&self, attempt: &Attempt, step: Step, lane: usize, answered: u128) -> Result<(), Errno> {
        let record =
            Record { step, from: self.settled.own, lane, nonce: attempt.nonce }.encode(answered, &attempt.secret);
        (net::send(&attempt.socket, &record, net::SendFlags::NOSIGNAL)? == LENGTH).then_some(()).ok_or(Errno::NOBUFS)
    }

    fn answer(&mut self, listener: usize) {
        let listener = &self.listeners[listener];
        let (socket, address) = match net::acceptfrom_with(listener, SocketFlags::CLOEXEC | SocketFlags::NONBLOCK) {
            Ok((socket, Some(address))) => (socket, address),
            Err(cause @ (Errno::MFILE | Errno::NFILE)) if !allow_more_descriptors() && !self.drop_oldest_caller(0) => {
                self.settled.directory.fail(&system_error("accept a connection", cause))
            }
            _ => return,
        };
        self.drop_oldest_caller(MOST_CALLERS);
        let attempt = self.begin(socket, address, None).ok();
        self.attempts.extend(attempt.filter(|attempt| self.say(attempt, Step::Challenge, 0, 0).is_ok()));
    }

    /// True if there were more than `most`.
    fn drop_oldest_caller(&mut self, most: usize) -> bool {
        let mut callers = (0..self.attempts.len()).filter(|&position| self.attempts[position].purpose.is_none());
        let oldest = callers
            .clone()
            .min_by_key(|&position| self.attempts[position].began)
            .filter(|_| callers.nth(most).is_some());
        oldest.map(|position| self.attempts.remove(position)).is_some()
    }

    /// Drops what is settled, starts the tries that are due, and gives up where none is left.
    fn advance_dials(&mut self) {
        let is_open = |connection: &Connection| connection.socket.get().is_none() && !connection.is_closed();
        self.attempts.retain(|attempt| attempt.purpose.as_deref().is_none_or(is_open));
        for mut dial in std::mem::take(&mut self.dials).into_iter().filter(|dial| is_open(&dial.connection)) {
            while let Some(address) = dial.untried.pop_front_if(|_| dial.next_try <= Instant::now()) {
                let connected = new_socket(address.address_family(), SocketType::STREAM, SocketFlags::NONBLOCK)
                    .and_then(|socket| match net::connect(&socket, &address) {
                        Ok(()) | Err(Errno::INPROGRESS) => self.begin(socket, address.clone(), Some(&dial)),
                        Err(cause) => Err(cause),
                    });
                match connected {
                    Ok(attempt) => {
                        self.attempts.push(attempt);
                        dial.next_try = Instant::now() + HEAD_START;
                    }
                    // A process of another job that has exited wants nothing more.
                    Err(Errno::CONNREFUSED)
                        if address.address_family() == AddressFamily::UNIX && dial.knocker.is_none() =>
                    {
                        self.network.close(&dial.connection);
                        self.network.wake();
                    }
                    Err(Errno::MFILE) if allow_more_descriptors() => dial.untried.push_front(address),
                    Err(cause @ (Errno::MFILE | Errno::NFILE)) => {
                        self.settled.directory.fail(&system_error("open a connection", cause))
                    }
                    Err(cause) => dial.failures.push(format!("{} ({cause})", describe(&address))),
                }
            }
            if dial.untried.is_empty()
                && is_open(&dial.connection)
                && !self.attempts.iter().any(|attempt| attempt.is_for(&dial.connection))
            {
                if let Some(knocker) = dial.knocker {
                    _ = knocker.send(Err(error!(Port, "tried {}", dial.failures.join(", "))));
                    continue;
                }
                self.settled.directory.fail(&error!(
                    Other,
                    "cannot connect to rank {}; tried {}. Let the hosts reach each other's TCP ports, or set \
                     TUTTI_INTERFACES to a network that they share",
                    dial.name.rank,
                    dial.failures.join(", ")
                ));
            }
            self.dials.push(dial);
        }
    }

    fn hear(&mut self, mut attempt: Attempt, is_ready: bool) {
        let mut bytes = [0; LENGTH];
        let wanted = &mut bytes[attempt.heard.len()..];
        match if is_ready { rustix::io::read(&attempt.socket, &mut *wanted) } else { Err(Errno::TIMEDOUT) } {
            Ok(0) => return self.give_up(attempt, Errno::CONNRESET),
            Ok(read) => attempt.heard.extend(&wanted[..read]),
            Err(Errno::AGAIN | Errno::INTR) => {}
            Err(cause) => return self.give_up(attempt, cause),
        }
        let Some(&whole) = attempt.heard.first_chunk() else { return self.attempts.push(attempt) };
        attempt.heard.clear();
        match (Record::decode(&whole), attempt.purpose.is_some()) {
            (Some(record), false) => _ = self.hear_caller(attempt, record, &whole),
            (Some(record), true) => self.hear_listener(attempt, record, &whole),
            (None, _) => self.give_up(attempt, Errno::PROTO),
        }
    }

    /// None if the caller is dropped.
    fn hear_caller(&mut self, mut attempt: Attempt, record: Record, bytes: &[u8; LENGTH]) -> Option<()> {
        let state = self.network.lock();
        let door = state.guests.door(record.lane).filter(|_| record.step == Step::Knock);
        let is_greeting = record.step == Step::Greeting && record.lane < self.settled.lanes;
        let secrets = match &door {
            _ if attempt.is_local() => vec![NO_SECRET],
            Some((key, _)) => vec![*key],
            // A guest's key does not let it pass for a rank of this job.
            None if record.from.job == self.settled.own.job => Vec::from_iter(self.settled.secret),
            None => self.settled.secret.into_iter().chain(state.guests.keys()).collect(),
        };
        drop(state);
        attempt.secret = secrets.into_iter().find(|secret| is_signed(bytes, attempt.nonce, secret))?;
        match door {
            Some((_, door)) => {
                self.say(&attempt, Step::Welcome, record.lane, record.nonce).ok().and(door.send(attempt.socket).ok())
            }
            None => is_greeting.then(|| self.judge(attempt, record)),
        }
    }

    fn hear_listener(&mut self, attempt: Attempt, record: Record, bytes: &[u8; LENGTH]) {
        let Some(position) = self.dials.iter().position(|dial| attempt.is_for(&dial.connection)) else { return };
        let Dial { connection, name, knocker, .. } = &self.dials[position];
        let connection = connection.clone();
        let is_proven = attempt.has_greeted && is_signed(bytes, attempt.nonce, &attempt.secret);
        match (record.step, knocker) {
            _ if record.from != *name => self.give_up(attempt, Errno::PROTO),
            (Step::Challenge, _) if !attempt.has_greeted => {
                let step = if knocker.is_some() { Step::Knock } else { Step::Greeting };
                self.greet(attempt, &connection, step, record.nonce)
            }
            (Step::Welcome, None) if is_proven => self.establish(attempt, connection),
            (Step::Welcome, Some(knocker)) if is_proven => {
                _ = knocker.send(Ok(attempt.socket));
                self.network.close(&connection);
            }
            (Step::Crossed, None) if is_proven => _ = self.dials.remove(position),
            _ => self.give_up(attempt, Errno::PROTO),
        }
    }

    fn has_greeted(&self, connection: &Arc<Connection>) -> bool {
        self.attempts.iter().any(|attempt| attempt.is_for(connection) && attempt.has_greeted)
    }

    /// Of several addresses that answer, only the first gets a greeting.
    fn greet(&mut self, mut attempt: Attempt, connection: &Arc<Connection>, step: Step, challenge: u128) {
        if connection.socket.get().is_none() && !self.has_greeted(connection) {
            attempt.has_greeted = true;
            match self.say(&attempt, step, connection.lane, challenge) {
                Ok(()) => self.attempts.push(attempt),
                Err(cause) => self.give_up(attempt, cause),
            }
        }
    }

    /// When both have greeted, the call of the lower name stands.
    fn judge(&mut self, attempt: Attempt, greeting: Record) {
        let connection = self.network.connection(self.settled.directory.peer(greeting.from), greeting.lane);
        let is_crossed =
            connection.socket.get().is_some() || self.settled.own < greeting.from && self.has_greeted(&connection);
        let verdict = if is_crossed { Step::Crossed } else { Step::Welcome };
        if self.say(&attempt, verdict, greeting.lane, greeting.nonce).is_ok() && !is_crossed {
            self.establish(attempt, connection);
        }
    }

    fn establish(&self, attempt: Attempt, connection: Arc<Connection>) {
        let (address, is_tcp) = (describe(&attempt.address), !attempt.is_local());
        if connection
            .socket
            .set(Socket { descriptor: attempt.socket, address, is_tcp, is_gathering: false.into() })
            .is_ok()
        {
            self.network.publish(connection);
        }
    }

    fn give_up(&mut self, attempt: Attempt, cause: Errno) {
        let Some(dial) = self.dials.iter_mut().find(|dial| attempt.is_for(&dial.connection)) else { return };
        dial.next_try = Instant::now();
        if Connection::is_farewell(cause) && dial.redials < MOST_REDIALS {
            dial.redials += 1;
            dial.untried.push_back(attempt.address);
        } else {
            let reason = if cause == Errno::PROTO { "something else answers there".into() } else { cause.to_string() };
            dial.failures.push(format!("{} ({reason})", describe(&attempt.address)));
        }
    }
}
