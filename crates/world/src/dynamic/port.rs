//! Ports. One is an abstract Unix socket, so it leaves nothing behind, and a call to a closed one fails at once.
//!
//! The acceptor greets a caller when its turn comes. Until then the caller may give up, and the acceptor never knows.

use super::stream::{Stream, while_progressing};
use crate::communicator::fresh_context;
use crate::{Communicator, Info};
use rustix::event::PollFlags;
use rustix::net::{Shutdown, shutdown, sockopt::socket_peercred};
use std::collections::BTreeMap;
use std::io;
use std::os::fd::AsFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use tutti_base::{Error, Result, cure_for, ensure, error, system_error};
use tutti_engine::Engine;

/// No other socket is ever called.
const PREFIX: &str = "tutti-port-";

fn ports() -> MutexGuard<'static, BTreeMap<String, Arc<UnixListener>>> {
    static PORTS: Mutex<BTreeMap<String, Arc<UnixListener>>> = Mutex::new(BTreeMap::new());
    PORTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Opens a port for [`Communicator::accept`], and gives its name. The same user can call it from this machine.
pub fn open_port(engine: &Engine) -> Result<String> {
    let name = format!("{PREFIX}{:016x}", fresh_context(engine).to_bits());
    let listener = SocketAddr::from_abstract_name(&name).and_then(|address| UnixListener::bind_addr(&address));
    let listener = listener.map_err(|cause| system_error("open a port", cause))?;
    ports().insert(name.clone(), Arc::new(listener));
    Ok(name)
}

/// Closes a port of this process. Those who wait at it, on either side, fail.
pub fn close_port(name: &str) -> Result<()> {
    let listener = ports().remove(name.trim()).ok_or_else(|| not_open_here(name))?;
    shutdown(&listener, Shutdown::Both).map_err(|cause| error!(Port, "{name:?} could not be closed: {cause}"))
}

fn not_open_here(name: &str) -> Error {
    error!(Port, "{name:?} is not open in this process; give a name that MPI_Open_port returned here")
}

fn check_user(socket: &UnixStream) -> io::Result<()> {
    let is_same = socket_peercred(socket)?.uid == rustix::process::geteuid();
    if is_same { Ok(()) } else { Err(io::Error::other("it belongs to another user")) }
}

/// Trades `offer` with the next caller who is still there.
fn answer(name: &str, offer: &[u64]) -> Result<Vec<u64>> {
    let listener = ports().get(name.trim()).cloned().ok_or_else(|| not_open_here(name))?;
    loop {
        let (socket, _) = listener
            .accept()
            .map_err(|cause| error!(Port, "{name:?} takes no more calls: {cause}{}", cure_for(&cause)))?;
        let stream = Stream(socket.as_fd());
        let theirs = check_user(&socket).and_then(|()| stream.send(&[])).and_then(|()| stream.receive());
        if let Ok(theirs) = theirs.and_then(|theirs| stream.send(offer).map(|()| theirs)) {
            return Ok(theirs);
        }
    }
}

/// Trades `offer` with the port's acceptor, if one comes within `patience`.
fn call(name: &str, offer: &[u64], patience: Option<Duration>) -> Result<Vec<u64>> {
    let name = name.trim();
    ensure!(name.starts_with(PREFIX), Port, "{name:?} is not a port's name; give one from Tutti's MPI_Open_port");
    let trade = || {
        let socket = UnixStream::connect_addr(&SocketAddr::from_abstract_name(name)?)?;
        check_user(&socket)?;
        let stream = Stream(socket.as_fd());
        stream.wait(PollFlags::IN, patience).and_then(|()| stream.receive())?;
        stream.send(offer).and_then(|()| stream.receive())
    };
    trade().map_err(|cause| match cause.kind() {
        io::ErrorKind::TimedOut => error!(Port, "nobody accepted at {name:?} in time; raise the info key timeout"),
        _ if !cure_for(&cause).is_empty() => system_error("call a port", cause),
        _ => error!(Port, "{name:?} cannot be reached ({cause}); it must be open, and on this machine"),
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
        self.join(root, |offer| port().and_then(|port| while_progressing(self.engine(), || answer(&port, offer))))
    }

    /// Joins the group that accepts at a port. Only `root` calls `port`, for its name and the hint `timeout`.
    pub fn connect(&self, root: usize, port: impl FnOnce() -> Result<(String, Info)>) -> Result<Self> {
        self.join(root, |offer| {
            let (port, info) = port()?;
            while_progressing(self.engine(), || call(&port, offer, patience(&info)?))
        })
    }
}
