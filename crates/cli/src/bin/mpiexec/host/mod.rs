//! The ranks on this machine: their processes, sockets and pipes. What they do becomes events.

mod binding;
mod start;
mod streams;
mod watch;

pub use binding::Policy;

use crate::job::{Environment, RankId, StreamId};
use crate::placement::HOME;
use crate::system::Group;
use crate::tree::{Event, Exit, Order, Setup};
use anyhow::{Context, Result};
use binding::Binding;
use rustix::process::{Pid, Signal, WaitOptions, getpgid, getppid, kill_process, kill_process_group, wait};
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ffi::OsString;
use std::fs::File;
use std::ops::Range;
use streams::Feed;
use tutti_base::settings;
use watch::Watch;

/// The singleton that started this launcher, if one did.
const ADOPTED: RankId = RankId { job: 0, rank: 0 };

/// A job's share of this host. Dropping it kills whatever is left of that.
#[derive(Debug)]
struct Share {
    running: usize,
    group: Option<Group>,
    binding: Binding,
}

#[derive(Debug)]
pub struct Host {
    pub index: usize,
    /// What the affinity mask and the cgroup's quota allow.
    pub cores: usize,
    pub events: VecDeque<Event>,
    environment: Environment,
    /// Where jobs start, if that is not where this process is.
    directory: Option<OsString>,
    streams: usize,
    nothing_to_read: File,
    shares: BTreeMap<u32, Share>,
    running: HashMap<Pid, RankId>,
    adopted: Option<Pid>,
    sockets: Watch<RankId>,
    pipes: Watch<StreamId>,
    feed: Option<Feed>,
}

fn ranks_of(job: u32) -> Range<RankId> {
    RankId { job, rank: 0 }..RankId { job, rank: usize::MAX }
}

fn streams_of(job: u32) -> Range<StreamId> {
    (ranks_of(job).start, 0)..(ranks_of(job).end, 0)
}

impl Host {
    pub fn new(index: usize, setup: &Setup) -> Result<Self> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let mut environment = setup.environment.clone();
        environment.entry(settings::LOCAL_CORES.name.into()).or_insert_with(|| cores.to_string().into());
        Ok(Self {
            index,
            cores,
            events: VecDeque::new(),
            environment,
            directory: setup.directory.clone().filter(|_| index != HOME),
            streams: setup.streams,
            nothing_to_read: File::open("/dev/null").context("cannot open /dev/null")?,
            shares: BTreeMap::new(),
            running: HashMap::new(),
            adopted: None,
            sockets: Watch::new()?,
            pipes: Watch::new()?,
            feed: None,
        })
    }

    /// Takes this process's parent as job 0, with standard input as its socket.
    pub fn adopt(&mut self) -> Result<()> {
        let parent = getppid().context("there is no singleton to serve")?;
        self.adopted = Some(parent);
        self.events.push_back(Event::Started {
            job: 0,
            ranks: vec![(0, parent.as_raw_nonzero().get())],
            notes: vec![],
        });
        Ok(self.sockets.add(ADOPTED, rustix::stdio::stdin().try_clone_to_owned()?)?)
    }

    pub fn serves_singleton(&self) -> bool {
        self.adopted.is_some()
    }

    pub fn obey(&mut self, order: Order) {
        match order {
            Order::Start(launch) => self.start(*launch),
            Order::Cancel(job) => self.cancel(job),
            Order::Reply { to, text, .. } => self.reply(to, &text),
            Order::Input { text, .. } => self.take_input(text),
            Order::Signal(signal) => Signal::from_named_raw(signal).into_iter().for_each(|signal| self.signal(signal)),
            Order::Drain => self.drain(),
            Order::Join { .. } | Order::Pause(_) => {}
        }
    }

    fn cancel(&mut self, job: u32) {
        self.shares.remove(&job);
        self.running.retain(|_, id| id.job != job);
        while self.sockets.first_in(ranks_of(job)).is_some_and(|id| self.sockets.close(id)) {}
        while self.pipes.first_in(streams_of(job)).is_some_and(|id| self.pipes.close(id)) {}
    }

    /// Forgets `job` if its ranks have exited and nothing that they started can still write.
    fn retire(&mut self, job: u32) {
        if self.shares.get(&job).is_some_and(|share| share.running == 0)
            && self.pipes.first_in(streams_of(job)).is_none()
        {
            self.shares.remove(&job);
        }
    }

    /// Signals the ranks and all that they have started, each once.
    fn signal(&self, signal: Signal) {
        let live = self.shares.values().filter(|share| share.running > 0);
        live.filter_map(|share| share.group.as_ref()).for_each(|group| group.signal(signal));
        // Some programs, such as `timeout` and `setsid`, move to a group of their own.
        for (&pid, id) in &self.running {
            if getpgid(Some(pid)).ok() != self.shares[&id.job].group.as_ref().map(Group::leader) {
                _ = kill_process_group(pid, signal).or_else(|_| kill_process(pid, signal));
            }
        }
        // A singleton shares the launcher's process group, so it has had any signal that came from outside.
        if let (Some(parent), Signal::TERM | Signal::KILL) =
            (self.adopted.filter(|&pid| getppid() == Some(pid)), signal)
        {
            _ = kill_process(parent, signal);
        }
    }

    /// Reports the children that have exited. Remote shells and the ranks of cancelled jobs are unknown here.
    pub fn reap(&mut self) {
        while let Ok(Some((pid, status))) = wait(WaitOptions::NOHANG | WaitOptions::UNTRACED) {
            let Some(&id) = self.running.get(&pid) else { continue };
            match status.stopping_signal() {
                // The kernel stops a background group that uses the terminal, and nothing would ever continue it.
                Some(libc::SIGTTIN | libc::SIGTTOU) => {
                    let deed = "was stopped because its job used the terminal directly; use standard input instead";
                    self.events.push_back(Event::Stuck(id, deed.to_owned()));
                }
                Some(_) => {}
                None => {
                    // Its last requests say whether it aborted or finalised.
                    while self.read_requests(id) {}
                    self.sockets.close(id);
                    let exit = Exit::Status(status.exit_status().unwrap_or_default() as u8);
                    self.events.push_back(Event::Exited(id, status.terminating_signal().map_or(exit, Exit::Signal)));
                    self.running.remove(&pid);
                    self.shares.entry(id.job).and_modify(|share| share.running -= 1);
                    self.retire(id.job);
                }
            }
        }
    }
}
