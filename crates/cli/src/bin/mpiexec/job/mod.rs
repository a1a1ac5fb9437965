//! What a job is: the processes of one `MPI_COMM_WORLD`.

mod program;

pub use program::{CannotRun, Environment, Executable, Program, Variable, parse_variable};

use crate::host::Policy;
use serde::{Deserialize, Serialize};
use std::fmt;

/// A rank of a job. The job on the command line is 0, and spawned ones count on from there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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

/// A rank's standard output (0) or standard error (1).
pub type StreamId = (RankId, usize);

/// What rank 0 reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Input {
    Nothing,
    /// The launcher's own descriptor.
    Inherited,
    /// A pipe that the launcher fills.
    Forwarded,
}

/// All that a host needs to start its part of a job. It does not grow with the ranks of a regular job.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub number: u32,
    /// A `Welcome`, encoded, which has the job's name, size and nodes.
    pub welcome: String,
    /// Which host each node is.
    pub hosts: Vec<usize>,
    pub programs: Vec<Program>,
    pub policy: Policy,
    pub report_bindings: bool,
    pub input: Input,
}

/// The index of the program that `rank` runs.
pub fn program_of(programs: &[Program], rank: usize) -> usize {
    let mut end = 0;
    let has_rank = |program: &Program| {
        end += program.count;
        rank < end
    };
    programs.iter().position(has_rank).expect("the rank is in the job")
}
