//! Spawning: the root has the launcher start a job, whose rank 0 then calls the root. They talk by ordinary messages,
//! which unlike a port reach other machines.

use super::soft;
use crate::communicator::{Link, fresh_context};
use crate::{Communicator, Program};
use tutti_base::{Result, ensure, error};
use tutti_collective::Root;
use tutti_engine::{Context, Engine, Identity, Members, Process};

/// Where a spawned job finds its parent in the launcher's store: a context, the root's name, and its machine's.
const PARENT_KEY: &str = "tutti-parent";

fn own_name(engine: &Engine) -> [u64; 3] {
    let Identity { job, job_size, rank } = engine.me().identity();
    [job, job_size.into(), rank.into()]
}

/// The group of the one process that has that name.
fn named([job, job_size, rank]: [u64; 3]) -> Members {
    Members::range(Process::from_identity(Identity { job, job_size: job_size as u32, rank: rank as u32 }), 1)
}

fn machine() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

impl Communicator {
    /// Starts a job, and waits until it has initialized. Only `root` calls `programs`, for what to start.
    /// It also gives, for each program, how many processes were asked for and how many were started.
    pub fn spawn(
        &self,
        root: usize,
        programs: impl FnOnce() -> Result<Vec<Program>>,
    ) -> Result<(Self, Vec<[usize; 2]>)> {
        let mut counts = Vec::new();
        let children = self.join(root, |offer| {
            let (engine, mut programs) = (self.engine(), programs()?);
            let wanted: Vec<_> = programs.iter().map(|program| program.processes).collect();
            let universe = engine.client().universe_size().unwrap_or(usize::MAX);
            soft::fit(&mut programs, universe.saturating_sub(engine.job_size().max(self.size())))?;
            counts.extend(wanted.into_iter().zip(&programs).map(|(wanted, program)| [wanted, program.processes]));
            let (context, [job, job_size, rank]) = (fresh_context(engine), own_name(engine));
            let entry = format!("{} {job} {job_size} {rank} {}", context.to_bits(), machine());
            engine.answer_calls();
            engine.while_progressing(|| engine.client().spawn(&programs, &[(PARENT_KEY, &entry)]))?;
            let peers = &named(Link::await_caller(engine, context)?);
            Link { engine, context, peers, rank: 0, tag: 0 }.exchange(offer, 0, 0)
        })?;
        let mut length = [counts.len()];
        self.team().broadcast(&mut length, Root::Rank(root))?;
        counts.resize(length[0], [0; 2]);
        self.team().broadcast(&mut counts, Root::Rank(root)).map(|()| (children, counts))
    }

    /// The intercommunicator to the group that spawned this job, if one did. That group waits until all of the job's
    /// processes have called this, once, on their world communicator.
    pub fn connect_to_parents(&self) -> Result<Option<Self>> {
        let (engine, client) = (self.engine(), self.engine().client());
        let trade = |offer: &[u64]| {
            let entry = client.get(PARENT_KEY)?;
            let mut words = entry.splitn(5, ' ');
            let mut number = || {
                words
                    .next()
                    .and_then(|word| word.parse().ok())
                    .ok_or_else(|| error!(Spawn, "the launcher garbled {entry:?}"))
            };
            let (context, parent) = (Context::from_bits(number()?), [number()?, number()?, number()?]);
            let is_in_reach = client.spans_hosts() || words.next() == Some(&machine());
            ensure!(is_in_reach, Spawn, "the parent is on another machine; to spawn there, use Tutti's mpiexec");
            let link = Link { engine, context, peers: &named(parent), rank: 0, tag: 0 };
            link.call(own_name(engine), 0).and_then(|()| link.exchange(offer, 0, 0))
        };
        client.is_spawned().then(|| self.join(0, trade)).transpose()
    }
}
