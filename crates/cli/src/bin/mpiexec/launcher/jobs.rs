//! What the launcher knows of each job, and starting one.

use super::Launcher;
use super::ending::Cause;
use crate::host::Policy;
use crate::input::Reader;
use crate::job::{Input, Launch, Program, RankId};
use crate::placement::HOME;
use crate::tree::Order;
use anyhow::{Result, ensure};
use std::collections::BTreeMap;
use tutti_bootstrap::NodeMap;
use tutti_bootstrap::wire::{Blockage, Decoder, MAPPING_KEY, Message, Spawn, SpawnCollector, Welcome};

/// How far a rank has come, by what it has told the launcher.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// It has not called `MPI_Init`, and may be no MPI program at all.
    Silent,
    Initialized,
    Finalized,
}

/// Requests that have come in part, and what the rank has said of its blocked threads.
#[derive(Debug, Default)]
pub struct Conversation {
    pub decoder: Decoder,
    pub spawn: SpawnCollector,
    pub blockages: Vec<Blockage>,
}

#[derive(Debug)]
pub struct Rank {
    pub pid: i32,
    pub running: bool,
    /// Whether its output and its errors can still bring text.
    pub streams: [bool; 2],
    pub phase: Phase,
    pub conversation: Option<Box<Conversation>>,
}

impl Rank {
    pub fn conversation(&mut self) -> &mut Conversation {
        self.conversation.get_or_insert_default()
    }
}

#[derive(Debug)]
pub struct Job {
    pub welcome: Welcome,
    /// The id by which the ranks of other jobs know it.
    pub alias: Option<u64>,
    /// Which host each node is.
    pub hosts: Vec<usize>,
    pub programs: Vec<Program>,
    pub ranks: Vec<Rank>,
    /// The hosts that have not yet said how the start went, and the rank that waits to hear.
    pub hosts_starting: usize,
    pub parent: Option<RankId>,
    pub store: BTreeMap<String, String>,
    pub in_barrier: Vec<usize>,
    /// Whether any rank has called `MPI_Init`.
    pub uses_mpi: bool,
    /// How many ranks have exited, and the first of them that never called `MPI_Init`.
    pub exited: usize,
    pub first_silent_exit: Option<usize>,
    pub open_streams: usize,
    /// How many ranks have a blocked thread.
    pub blocked: usize,
}

impl Job {
    pub fn is_running(&self) -> bool {
        self.exited < self.ranks.len()
    }

    pub fn host_of(&self, rank: usize) -> usize {
        self.hosts[self.welcome.nodes.node_of(rank)]
    }

    /// Its programs, as on a command line.
    pub fn commands(&self) -> String {
        Vec::from_iter(self.programs.iter().map(|program| program.command.to_string_lossy())).join(" : ")
    }

    pub fn end_conversation(&mut self, rank: usize) {
        self.blocked -= usize::from(!self.ranks[rank].blockages().is_empty());
        self.ranks[rank].conversation = None;
    }

    /// Says whether it was still running.
    pub fn mark_exited(&mut self, rank: usize) -> bool {
        let was_running = std::mem::take(&mut self.ranks[rank].running);
        self.end_conversation(rank);
        self.exited += usize::from(was_running);
        was_running
    }
}

impl Launcher {
    /// Enters a job whose ranks have `streams` pipes each, and returns its number.
    pub(super) fn enrol(
        &mut self,
        programs: Vec<Program>,
        (nodes, hosts): (NodeMap, Vec<usize>),
        streams: usize,
    ) -> u32 {
        let size: usize = programs.iter().map(|program| program.count).sum();
        let slots = self.placement.slots.unwrap_or(self.node.host.cores);
        let universe_size = self.options.universe_size.or(Some(slots.max(size).min(i32::MAX as usize)));
        let rank = |_| Rank {
            pid: 0,
            running: true,
            streams: [streams > 0, streams > 1],
            phase: Phase::Silent,
            conversation: None,
        };
        let job = Job {
            store: [(MAPPING_KEY.to_owned(), nodes.to_string())].into(),
            welcome: Welcome {
                job: Welcome::new_job_name(),
                size,
                app_number: None,
                universe_size,
                nodes,
                spans_hosts: self.spans_hosts,
            },
            alias: None,
            hosts_starting: hosts.len(),
            hosts,
            programs,
            ranks: (0..size).map(rank).collect(),
            parent: None,
            in_barrier: Vec::new(),
            uses_mpi: false,
            exited: 0,
            first_silent_exit: None,
            open_streams: size * streams,
            blocked: 0,
        };
        self.jobs.insert(self.jobs_started, job);
        self.jobs_started += 1;
        self.jobs_started - 1
    }

    /// Orders a job's start. How it went comes later, as events.
    pub(super) fn start(&mut self, programs: Vec<Program>, parent: Option<RankId>) -> Result<&mut Job> {
        let taken = self.jobs.values().map(|job| job.ranks.len() - job.exited).sum();
        let (nodes, hosts) = self.placement.place(&programs, taken)?;
        // Ranks open a network port only if they are told at their start that they may need one.
        self.spans_hosts |= parent.is_none() && self.placement.names_other_hosts();
        ensure!(self.spans_hosts || hosts == [HOME], "to spawn on other hosts, start mpiexec with -hosts or -f");
        let unreached = hosts.iter().filter(|&&host| !self.node.reaches(host));
        let unreached = Vec::from_iter(unreached.map(|&host| (host, self.placement.name(host).to_owned())));
        self.node.connect(&unreached);

        // Spawned ranks are not bound, since their parents have the cores already.
        let (policy, input) = if parent.is_some() {
            (Policy::None, Input::Nothing)
        } else {
            (self.options.binding, self.open_input(hosts[0]))
        };
        let report_bindings = self.options.report_bindings && parent.is_none();
        let number = self.enrol(programs.clone(), (nodes, hosts.clone()), self.output.streams_per_rank());
        let job = self.jobs.get_mut(&number).expect("it was just enrolled");
        job.parent = parent;
        let welcome = job.welcome.encode(0);
        self.node
            .obey(Order::Start(Launch { number, welcome, hosts, programs, policy, report_bindings, input }.into()));
        Ok(job)
    }

    fn open_input(&mut self, host: usize) -> Input {
        self.reader = Some(Reader::new(host)).filter(|reader| reader.is_terminal || host != HOME);
        if self.reader.is_some() { Input::Forwarded } else { Input::Inherited }
    }

    pub(super) fn spawn(&mut self, parent: RankId, Spawn { programs, entries, directory }: Spawn) -> Result<()> {
        ensure!(!self.ending.has_begun(), "the job is ending");
        let programs = programs.into_iter().map(|program| Program::spawned(program, directory.clone().map(Into::into)));
        self.start(programs.collect::<Result<_>>()?, Some(parent))?.store.extend(entries);
        Ok(())
    }

    pub(super) fn on_started(&mut self, number: u32, ranks: &[(usize, i32)]) {
        let Some(job) = self.jobs.get_mut(&number) else { return };
        ranks.iter().for_each(|&(rank, pid)| job.ranks[rank].pid = pid);
        job.hosts_starting -= 1;
        if let Some(parent) = job.parent.filter(|_| job.hosts_starting == 0) {
            self.reply(parent, &Message::new("spawn").granted());
        }
    }

    /// Undoes the start of a job. That is only an error for its parent, if it has one.
    pub(super) fn on_not_started(&mut self, number: u32, status: u8, message: String) {
        let Some(job) = self.jobs.remove(&number) else { return };
        self.node.obey(Order::Cancel(number));
        let ranks = (0..job.ranks.len()).map(|rank| RankId { job: number, rank });
        ranks.for_each(|id| (0..self.output.streams_per_rank()).for_each(|stream| self.output.close((id, stream))));
        match job.parent {
            Some(parent) => self.reply(parent, &Message::new("spawn").refused(&message)),
            None => self.ending.begin(Cause::Failure { status, message }),
        }
    }
}
