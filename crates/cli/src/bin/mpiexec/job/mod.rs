//! A job: the processes of one `MPI_COMM_WORLD`.

mod program;
mod start;

pub use program::{CannotRun, Program, Variable, ensure_local, parse_variable};
pub use start::Site;

use crate::binding::Binding;
use crate::system::Group;
use rustix::process::{Pid, Signal, getpgid, getppid, kill_process, kill_process_group};
use std::collections::BTreeMap;
use std::fmt;
use std::os::fd::OwnedFd;
use tutti_bootstrap::wire::{Decoder, SpawnCollector, Welcome};

/// A rank of a job. The job on the command line is 0, and spawned ones count on from there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RankId {
    pub job: u32,
    pub rank: usize,
}

impl fmt::Display for RankId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.job {
            0 => write!(formatter, "rank {}", self.rank),
            job => write!(formatter, "rank {} of spawned job {job}", self.rank),
        }
    }
}

/// How far a rank has come, by what it has told the launcher.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// It has not called `MPI_Init`, and may be no MPI program at all.
    Silent,
    Initialized,
    Finalized,
}

#[derive(Debug)]
pub struct Rank {
    pub pid: Pid,
    pub running: bool,
    /// The index of its program.
    pub program: usize,
    pub phase: Phase,
    pub socket: Option<OwnedFd>,
    pub decoder: Decoder,
    pub spawn: SpawnCollector,
}

impl Rank {
    fn new(pid: Pid, program: usize, socket: OwnedFd) -> Self {
        let (decoder, spawn) = Default::default();
        Self { pid, running: true, program, phase: Phase::Silent, socket: Some(socket), decoder, spawn }
    }
}

#[derive(Debug)]
pub struct Job {
    pub welcome: Welcome,
    pub ranks: Vec<Rank>,
    /// The name of each program, for messages.
    pub commands: Vec<String>,
    pub store: BTreeMap<String, String>,
    pub in_barrier: Vec<usize>,
    /// Whether any rank has called `MPI_Init`.
    pub uses_mpi: bool,
    /// How many ranks have exited, and the first of them that never called `MPI_Init`.
    pub exited: usize,
    pub first_silent_exit: Option<usize>,
    pub binding: Binding,
    /// None for a singleton, which is the launcher's parent rather than its child.
    group: Option<Group>,
}

impl Job {
    pub fn is_running(&self) -> bool {
        self.exited < self.ranks.len()
    }

    pub fn is_adopted(&self) -> bool {
        self.group.is_none()
    }

    /// Signals the ranks and all that they have started, each once.
    pub fn signal(&self, signal: Signal) {
        let running = self.ranks.iter().filter(|rank| rank.running).map(|rank| rank.pid);
        let Some(group) = &self.group else {
            return running.filter(|&pid| getppid() == Some(pid)).for_each(|pid| _ = kill_process(pid, signal));
        };
        if self.is_running() {
            group.signal(signal);
        }
        // Some programs, such as `timeout` and `setsid`, move to a group of their own.
        for pid in running.filter(|&pid| getpgid(Some(pid)) != Ok(group.leader())) {
            _ = kill_process_group(pid, signal).or_else(|_| kill_process(pid, signal));
        }
    }
}
