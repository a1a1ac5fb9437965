//! A process's connections, and its means to make more.

use super::addresses;
use super::burst::Rhythm;
use super::connection::Connection;
use super::guests::Guests;
use super::reception::{Dial, Reception};
use crate::{Node, Secret, system_error};
use rustix::event::{EventfdFlags, eventfd};
use rustix::io::Errno;
use std::collections::HashMap;
use std::os::fd::OwnedFd;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use tutti_base::{Error, Result, error, lock};

/// A process's name, which means the same everywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name {
    /// The random id of its job.
    pub job: u64,
    /// The number of processes in that job.
    pub job_size: u32,
    /// Its rank in that job.
    pub rank: u32,
}

/// What the network needs to be told about processes.
pub trait Directory: Sync {
    /// The name of a peer.
    fn name(&self, peer: usize) -> Name;
    /// The peer of that name, which may be new.
    fn peer(&self, name: Name) -> usize;
    /// The [card](Port::card) of that peer, and whether it is on this machine.
    /// None for one that has no port for this process, and so must be on this machine.
    fn card(&self, peer: usize) -> Result<Option<(String, bool)>>;
    /// The [card](crate::Endpoint::card) of the endpoint of a peer in this job.
    fn fabric_card(&self, peer: usize) -> Result<String>;
    /// Ends the job.
    fn fail(&self, error: &Error) -> !;
}

/// A TCP port that this process listens on.
pub struct Port {
    listener: OwnedFd,
    card: String,
    /// Whether other machines can reach it.
    is_public: bool,
}

impl Port {
    /// What peers need to find it.
    pub fn card(&self) -> &str {
        &self.card
    }
}

pub(super) struct Settled {
    pub node: &'static Node,
    pub directory: &'static dyn Directory,
    pub own: Name,
    pub lanes: usize,
    /// The job's, if it has ports. Without one, only guests' keys admit callers.
    pub secret: Option<Secret>,
}

#[derive(Default)]
pub(super) struct State {
    pub connections: HashMap<(usize, usize), Arc<Connection>>,
    /// Connections that are made, and that their lanes have not yet taken.
    fresh: Vec<Arc<Connection>>,
    /// What the reception has not yet taken.
    pub dials: Vec<Dial>,
    pub listeners: Vec<OwnedFd>,
    pub guests: Guests,
    /// Wakes the reception, once it runs.
    bell: Option<Arc<OwnedFd>>,
}

/// The sockets of a process. It costs nothing until it is used.
#[derive(Default)]
pub struct Network {
    pub(super) settled: OnceLock<Settled>,
    state: Mutex<State>,
    /// The lanes that have fresh connections, one bit each.
    fresh_lanes: AtomicU32,
    pub(super) rhythms: [Rhythm; u32::BITS as usize],
}

impl Network {
    pub(super) fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Opens a TCP port. `interfaces` lists the starts of names or addresses, and is empty for all; with None, the
    /// port is for this machine alone.
    pub fn listen(interfaces: Option<&str>) -> Result<Port> {
        addresses::listen_on_network(interfaces).map(|(listener, card)| Port {
            listener,
            card,
            is_public: interfaces.is_some(),
        })
    }

    /// Says who this process is, and which secret admits callers to its port. Processes of other jobs on this machine
    /// can call too. All callers wait for [`Network::open`].
    pub fn settle(
        node: &'static Node,
        directory: &'static dyn Directory,
        own: Name,
        lanes: usize,
        port: Option<(Port, Secret)>,
    ) -> Result<()> {
        let (port, secret) = port.unzip();
        let mut state = node.network.lock();
        state.listeners.push(addresses::listen_locally(own)?);
        if let Some(Port { listener, card, is_public }) = port {
            state.listeners.push(listener);
            state.guests.public_card = is_public.then_some(card);
        }
        node.network.settled.get_or_init(|| Settled { node, directory, own, lanes, secret });
        Ok(())
    }

    /// Starts to answer calls, and to make those that are waiting.
    pub fn open(&'static self) -> Result<()> {
        let mut state = self.lock();
        if let Some(bell) = &state.bell {
            return rustix::io::write(bell, &1_u64.to_ne_bytes())
                .map(drop)
                .map_err(|cause| system_error("wake a thread", cause));
        }
        let bell = eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)
            .map_err(|cause| system_error("make an eventfd", cause))?;
        let bell = Arc::new(bell);
        let reception = Reception::new(self, bell.clone());
        crate::spawn_quietly("tutti-sockets", move || reception.run()).map(|()| state.bell = Some(bell))
    }

    /// The connection to `peer`, which may still be in the making.
    pub(crate) fn dial(&'static self, peer: usize, lane: usize) -> Result<(&'static Self, Arc<Connection>)> {
        if let Some(connection) = self.lock().connections.get(&(peer, lane)) {
            return Ok((self, connection.clone()));
        }
        let &Settled { directory, own, secret, .. } = self.settled.wait();
        let name = directory.name(peer);
        let introduced = self.lock().guests.introduced.get(&name).filter(|_| name.job != own.job).cloned();
        let addresses = match &introduced {
            Some(introduced) => introduced.addresses()?,
            None => match directory.card(peer)? {
                Some((card, is_here)) => addresses::read_card(&card, is_here)
                    .ok_or_else(|| error!(Other, "the launcher garbled the address of rank {}: {card:?}", name.rank))?,
                None => vec![addresses::local_address(name)],
            },
        };
        let secret = introduced.map(|introduced| introduced.key).or(secret).unwrap_or_default();
        let connection = self.connection(peer, lane);
        self.lock().dials.push(Dial::new(connection.clone(), name, addresses, secret, None));
        self.open().map(|()| (self, connection))
    }

    pub(super) fn connection(&self, peer: usize, lane: usize) -> Arc<Connection> {
        self.lock().connections.entry((peer, lane)).or_insert_with(|| Arc::new(Connection::new(peer, lane))).clone()
    }

    /// Hands a connection that is made to its lane.
    pub(super) fn publish(&self, connection: Arc<Connection>) {
        let lane = connection.lane;
        self.lock().fresh.push(connection);
        self.fresh_lanes.fetch_or(1 << lane, Release);
        self.wake();
    }

    pub(super) fn wake(&self) {
        let node = self.settled.wait().node;
        std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
        node.wake(node.own());
    }

    #[inline(always)]
    pub(crate) fn has_fresh(&self, lane: usize) -> bool {
        self.fresh_lanes.load(Relaxed) >> lane & 1 != 0
    }

    pub(crate) fn take_fresh(&self, lane: usize) -> Vec<Arc<Connection>> {
        self.fresh_lanes.fetch_and(!(1 << lane), Acquire);
        self.lock().fresh.extract_if(.., |connection| connection.lane == lane).collect()
    }

    /// Those that a sleeper must watch.
    pub(crate) fn connections(&self) -> Vec<Arc<Connection>> {
        self.lock().connections.values().cloned().collect()
    }

    pub(super) fn close(&self, connection: &Connection) {
        connection.is_closed.store(true, Relaxed);
        self.lock().connections.remove(&(connection.peer, connection.lane));
    }

    #[cold]
    pub(super) fn fail(&self, connection: &Connection, cause: Errno) -> ! {
        let directory = self.settled.wait().directory;
        let (rank, address) =
            (directory.name(connection.peer).rank, connection.socket.get().map_or("", |socket| &socket.address));
        directory.fail(&error!(ProcAborted, "the connection to rank {rank} at {address} broke: {cause}"))
    }
}
