//! Communicators.
//!
//! Every constructor that all members of a parent call takes the parent's next sequence number, once and on every
//! member, and derives the new context from it. Those with no common parent agree on a context that a leader makes up.

mod hints;
mod inter;
mod link;
mod roster;
mod split;
mod subgroup;

pub(crate) use link::Link;
pub use split::SplitType;
pub(crate) use subgroup::fresh_context;

use crate::group::member;
use crate::topology::Attached;
use crate::{Group, Info, Likeness, SendBuffer, Session};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use tutti_base::{Result, ensure, error};
use tutti_collective::Team;
use tutti_engine::{Context, Engine, Event, Members, Process};

/// A group, or two disjoint ones, with a private space of messages. Clones are the same communicator.
///
/// Making one reserves nothing in the engine, and dropping the last clone needs no communication.
#[derive(Clone)]
pub struct Communicator {
    team: Team,
    state: Arc<State>,
}

struct State {
    session: Session,
    /// The number of collective constructor calls on it so far.
    children: AtomicU64,
    hints: Mutex<Info>,
    send_buffer: SendBuffer,
    topology: OnceLock<Arc<Attached>>,
    /// An intercommunicator's own side.
    local_team: OnceLock<Team>,
}

impl Communicator {
    /// Wraps a context that all members agree on. The calling process must be in `local`.
    pub fn new(session: &Session, context: Context, local: Members, remote: Option<Members>) -> Result<Self> {
        let engine = session.engine();
        let rank = local.rank_of(engine.me()).ok_or_else(|| error!(Group, "this process is not in the local group"))?;
        Ok(Self::with_rank(session, context, local, rank, remote))
    }

    fn with_rank(session: &Session, context: Context, local: Members, rank: usize, remote: Option<Members>) -> Self {
        let sizes = || [rank, local.len(), remote.as_ref().map_or(0, Members::len)].map(|number| number as i64);
        Event::CommunicatorCreated.raise(context, sizes);
        let team = match remote {
            None => Team::new(session.engine(), local, rank, context),
            Some(remote) => Team::between(session.engine(), local, rank, remote, context),
        };
        let state = State {
            session: session.clone(),
            children: AtomicU64::new(0),
            hints: Mutex::default(),
            send_buffer: SendBuffer::default(),
            topology: OnceLock::new(),
            local_team: OnceLock::new(),
        };
        Self { team, state: Arc::new(state) }
    }

    /// The engine that carries its messages.
    #[inline]
    pub fn engine(&self) -> &'static Engine {
        self.team.engine()
    }

    /// The context of its point-to-point messages.
    #[inline]
    pub fn context(&self) -> Context {
        self.team.context()
    }

    /// Its members, as collectives see them.
    #[inline]
    pub fn team(&self) -> &Team {
        &self.team
    }

    /// The calling process's rank in the local group.
    #[inline]
    pub fn rank(&self) -> usize {
        self.team.rank()
    }

    /// The size of the local group.
    #[inline]
    pub fn size(&self) -> usize {
        self.members().len()
    }

    /// The local group.
    #[inline]
    pub fn members(&self) -> &Members {
        self.team.members()
    }

    /// The processes that ranks in a send or receive name: the remote group if there is one, or else the local.
    #[inline]
    pub fn peers(&self) -> &Members {
        self.team.remote().unwrap_or(self.members())
    }

    /// The number of [`Communicator::peers`].
    #[inline]
    pub fn peer_count(&self) -> usize {
        self.peers().len()
    }

    /// The peer of this rank, which is checked.
    #[inline]
    pub fn peer(&self, rank: usize) -> Result<Process> {
        member(self.peers(), rank)
    }

    /// Whether it joins two groups.
    #[inline]
    pub fn is_inter(&self) -> bool {
        self.team.remote().is_some()
    }

    /// Its own buffer for buffered sends.
    pub fn send_buffer(&self) -> &SendBuffer {
        &self.state.send_buffer
    }

    /// The session that it comes from.
    pub fn session(&self) -> &Session {
        &self.state.session
    }

    /// The local group.
    pub fn group(&self) -> Group {
        Group::new(self.session(), self.members().clone())
    }

    /// The remote group of an intercommunicator.
    pub fn remote_group(&self) -> Result<Group> {
        Ok(Group::new(self.session(), self.remote()?.clone()))
    }

    /// For intercommunicators, the lesser likeness of the two sides.
    pub fn compare(&self, other: &Self) -> Likeness {
        if Arc::ptr_eq(&self.state, &other.state) {
            return Likeness::Identical;
        }
        let remote = match (self.team.remote(), other.team.remote()) {
            (None, None) => Likeness::Identical,
            (Some(left), Some(right)) => Likeness::of(left, right),
            _ => return Likeness::Unequal,
        };
        Likeness::of(self.members(), other.members()).max(remote).max(Likeness::Congruent)
    }

    /// The same groups and topology with a new context, and with no hints. It is collective, but sends nothing.
    pub fn duplicate(&self) -> Self {
        let duplicate = self.duplicate_groups();
        if let Some(topology) = self.state.topology.get() {
            duplicate.state.topology.get_or_init(|| Arc::clone(topology));
        }
        duplicate
    }

    /// Ends its use. It returns once this process's buffered sends have left and all peers have called it.
    pub fn disconnect(self) -> Result<()> {
        self.send_buffer().detach(self.engine())?;
        self.team.barrier()
    }

    /// [`Communicator::duplicate`] without the topology.
    pub(crate) fn duplicate_groups(&self) -> Self {
        let context = self.context().derive(self.next_sequence(), 0);
        Self::with_rank(self.session(), context, self.members().clone(), self.rank(), self.team.remote().cloned())
    }

    /// This process's share of a collective constructor that sends nothing: the communicator of `members`, if it is
    /// one of them. Other processes may name other, disjoint members.
    pub(crate) fn narrow(&self, members: Members) -> Option<Self> {
        self.part(self.next_sequence(), members, None)
    }

    /// One of the communicators that the constructor call `sequence` makes, if this process is in `local`.
    fn part(&self, sequence: u64, local: Members, remote: Option<Members>) -> Option<Self> {
        let me = self.engine().me();
        let rank = local.iter().position(|process| process == me)?;
        let salt = local.fingerprint() ^ remote.as_ref().map_or(0, Members::fingerprint);
        Some(Self::with_rank(self.session(), self.context().derive(sequence, salt), local, rank, remote))
    }

    /// Whether all its processes were launched together. Every member finds the same.
    pub(crate) fn is_one_job(&self) -> bool {
        self.members().iter().chain(self.peers().iter()).all(|process| process.index() < self.engine().job_size())
    }

    fn next_sequence(&self) -> u64 {
        self.state.children.fetch_add(1, Ordering::Relaxed)
    }

    /// A team of the local group alone.
    pub fn local_team(&self) -> &Team {
        if self.is_inter() { self.state.local_team.get_or_init(|| self.team.local()) } else { &self.team }
    }

    pub(crate) fn attached(&self) -> &OnceLock<Arc<Attached>> {
        &self.state.topology
    }

    /// The remote group of an intercommunicator.
    pub fn remote(&self) -> Result<&Members> {
        self.team.remote().ok_or_else(|| error!(Comm, "comm is an intracommunicator; give an intercommunicator"))
    }

    /// Refuses an intercommunicator.
    pub fn check_intra(&self) -> Result<()> {
        ensure!(!self.is_inter(), Comm, "comm is an intercommunicator; give an intracommunicator, or merge it first");
        Ok(())
    }
}
