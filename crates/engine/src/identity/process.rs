//! The append-only table of processes. It holds one row for each job, whatever the job's size.

use std::sync::{PoisonError, RwLock};

/// A process, by its index in this process's table. Rank `r` of the own job has index `r`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Process(u32);

pub use tutti_transport::Name as Identity;

struct Job {
    id: u64,
    first: u32,
    size: u32,
}

static JOBS: RwLock<Vec<Job>> = RwLock::new(Vec::new());

impl Process {
    /// The process with this index.
    #[inline]
    pub const fn from_index(index: usize) -> Self {
        Self(index as u32)
    }

    /// Its index.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// The process of that name. Its job enters the table if it is new, and can then exchange messages with this one.
    pub fn from_identity(identity: Identity) -> Self {
        let mut jobs = JOBS.write().unwrap_or_else(PoisonError::into_inner);
        let known = jobs.iter().find(|job| job.id == identity.job).map(|job| job.first);
        let first = known.unwrap_or_else(|| {
            let first = jobs.last().map_or(0, |job| job.first + job.size);
            jobs.push(Job { id: identity.job, first, size: identity.job_size });
            if let Some(engine) = crate::Engine::get() {
                engine.answer_calls();
            }
            first
        });
        Self(first + identity.rank)
    }

    /// Its name. An index beyond the table, as in a simulation, counts as a rank of job 0.
    pub fn identity(self) -> Identity {
        let jobs = JOBS.read().unwrap_or_else(PoisonError::into_inner);
        match jobs.get(jobs.partition_point(|job| job.first + job.size <= self.0)) {
            Some(job) => Identity { job: job.id, job_size: job.size, rank: self.0 - job.first },
            None => Identity { job: 0, job_size: 0, rank: self.0 },
        }
    }
}
