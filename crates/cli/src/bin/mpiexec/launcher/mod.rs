//! The launcher's state and its event loop.

mod ending;
mod exits;
mod requests;

use crate::binding::Policy;
use crate::input::{Keyboard, Step};
use crate::job::{Job, Program, Rank, RankId, Site};
use crate::options::Options;
use crate::output::Output;
use crate::system::{self, Signals};
use crate::watch::Watch;
use anyhow::Result;
use ending::{Cause, Ending};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, Signal};
use std::collections::{BTreeMap, HashMap};
use std::io::IsTerminal;
use std::os::fd::{AsFd, BorrowedFd};
use std::time::{Duration, Instant};

/// Signals that end the job, and signals that are only passed on.
const FATAL: [Signal; 4] = [Signal::INT, Signal::TERM, Signal::HUP, Signal::QUIT];
const PASSED_ON: [Signal; 4] = [Signal::USR1, Signal::USR2, Signal::TSTP, Signal::CONT];
/// How long the ranks' own children may go on writing after the last rank has exited.
const LINGER: Duration = Duration::from_secs(1);
/// No signal says that a running job has been brought to the foreground.
const FOREGROUND_CHECK: Duration = Duration::from_millis(500);

/// Every job that this process has started, until nothing of it is left.
pub struct Launcher {
    site: Site,
    jobs: BTreeMap<u32, Job>,
    jobs_started: u32,
    /// The children that have not exited.
    running: HashMap<Pid, RankId>,
    sockets: Watch<RankId>,
    /// Ports, by the service name that they were published under.
    names: BTreeMap<String, String>,
    output: Output,
    keyboard: Option<Keyboard>,
    signals: Signals,
    timeout: Option<(Instant, Duration)>,
    linger_until: Option<Instant>,
    ending: Ending,
}

impl Launcher {
    /// Starts the job on the command line.
    pub fn launch(options: Options, programs: &[Program]) -> Result<Self> {
        let mut launcher = Self::new(&options)?;
        let (keyboard, pipe) = std::io::stdin().is_terminal().then(Keyboard::new).transpose()?.unzip();
        launcher.keyboard = keyboard;
        let input = pipe.as_ref().map_or(rustix::stdio::stdin(), AsFd::as_fd);
        let job = launcher.start(programs, options.binding, Some(input))?;
        if options.report_bindings {
            let lines = Vec::from_iter((0..job.ranks.len()).map(|rank| job.binding.describe(rank)));
            lines.iter().for_each(|line| launcher.output.report(line));
        }
        Ok(launcher)
    }

    /// Serves the singleton that started this process.
    pub fn adopt() -> Result<Self> {
        let mut launcher = Self::new(&Options { timeout: None, ..Options::from_environment()? })?;
        let job = launcher.site.adopt()?;
        launcher.jobs_started = 1;
        launcher.register(0, job)?;
        Ok(launcher)
    }

    fn new(options: &Options) -> Result<Self> {
        Ok(Self {
            signals: Signals::catch(&[FATAL, PASSED_ON].concat())?,
            site: Site::new(options)?,
            jobs: BTreeMap::new(),
            jobs_started: 0,
            running: HashMap::new(),
            sockets: Watch::new()?,
            names: BTreeMap::new(),
            output: Output::new(options.tag_output)?,
            keyboard: None,
            timeout: options.timeout.map(|limit| (Instant::now() + limit, limit)),
            linger_until: None,
            ending: Ending::default(),
        })
    }

    fn start(&mut self, programs: &[Program], policy: Policy, input: Option<BorrowedFd<'_>>) -> Result<&mut Job> {
        let number = self.jobs_started;
        self.jobs_started += 1;
        // A job's group costs about as many descriptors as one more rank.
        let others = self.jobs.values().map(|job| job.ranks.len() + 1).sum();
        let job = self.site.start(number, programs, policy, input, others, &mut self.output)?;
        self.register(number, job)
    }

    fn register(&mut self, number: u32, job: Job) -> Result<&mut Job> {
        for (rank, socket) in job.ranks.iter().filter_map(|rank| rank.socket.as_ref()).enumerate() {
            self.sockets.add(socket, RankId { job: number, rank })?;
        }
        let children = job.ranks.iter().enumerate().filter(|_| !job.is_adopted());
        self.running.extend(children.map(|(rank, process)| (process.pid, RankId { job: number, rank })));
        Ok(self.jobs.entry(number).or_insert(job))
    }

    fn job(&mut self, id: RankId) -> &mut Job {
        self.jobs.get_mut(&id.job).expect("a job stays until its ranks have exited")
    }

    fn rank(&mut self, id: RankId) -> &mut Rank {
        &mut self.job(id).ranks[id.rank]
    }

    /// Serves the jobs to their end, and returns the exit status.
    pub fn run(mut self) -> Result<u8> {
        loop {
            self.keep_appointments();
            self.retire_jobs();
            self.flush_output();
            if self.ending.is_overdue() || (self.jobs.is_empty() && self.output.waiting_sinks().next().is_none()) {
                break;
            }
            self.wait_and_serve()?;
        }
        if let Some(signal) = self.ending.interruption() {
            system::die_of(signal);
        }
        Ok(self.ending.status())
    }

    fn keep_appointments(&mut self) {
        if let Some((_, limit)) = self.timeout.take_if(|&mut (at, _)| at <= Instant::now()) {
            let message = format!("the job was ended after its time limit of {} s", limit.as_secs_f64());
            self.ending.begin(Cause::Timeout(message));
        }
        while let Some(signal) = self.ending.due_signal() {
            self.signal_all(signal);
            // A stopped rank would never act on it.
            self.signal_all(Signal::CONT);
        }
    }

    /// Forgets the jobs of which nothing is left, which kills whatever their ranks left behind.
    fn retire_jobs(&mut self) {
        if !self.jobs.values().any(Job::is_running) {
            self.timeout = None;
            if self.linger_until.is_none() || self.output.is_backed_up() {
                self.linger_until = Some(Instant::now() + LINGER);
            }
            if self.ending.has_begun() || self.linger_until.is_some_and(|until| until <= Instant::now()) {
                self.output.close_all();
            }
        }
        self.jobs.retain(|&number, job| job.is_running() || self.output.has_streams_of(number));
    }

    fn flush_output(&mut self) {
        loop {
            // The cause comes last, where it is seen.
            if let Some(message) = self.jobs.is_empty().then(|| self.ending.take_message()).flatten() {
                self.output.report(&message);
            }
            let Err(failure) = self.output.flush() else { return };
            self.ending.begin(Cause::Output(failure));
        }
    }

    fn wait_and_serve(&mut self) -> Result<()> {
        let keyboard = self.keyboard.as_ref().map(Keyboard::interest);
        let deadlines = [
            self.timeout.map(|(at, _)| at),
            self.ending.deadline(),
            self.output.deadline(),
            self.linger_until.filter(|_| !self.jobs.is_empty()),
            matches!(keyboard, Some(None)).then(|| Instant::now() + FOREGROUND_CHECK),
        ];
        let patience = deadlines.into_iter().flatten().min().map(|at| at.saturating_duration_since(Instant::now()));

        let readable = |descriptor| PollFd::from_borrowed_fd(descriptor, PollFlags::IN);
        let (signals, sockets) = (readable(self.signals.as_fd()), readable(self.sockets.as_fd()));
        let sources = [Some(sockets), self.output.source().map(readable), keyboard.flatten(), Some(signals)];
        let sinks = self.output.waiting_sinks().map(|sink| PollFd::from_borrowed_fd(sink, PollFlags::OUT));
        let mut watched: Vec<_> = sources.iter().flatten().cloned().chain(sinks).collect();
        match poll(&mut watched, patience.map(Timespec::try_from).transpose()?.as_ref()) {
            Err(Errno::INTR) => return Ok(()),
            outcome => outcome?,
        };
        let mut events = watched.iter().map(|watched| !watched.revents().is_empty());
        let [sockets, output, keyboard, signals] =
            sources.map(|source| source.is_some() && events.next() == Some(true));

        if sockets {
            self.sockets.ready()?.into_iter().for_each(|id| _ = self.serve(id));
        }
        if output {
            self.output.collect()?;
        }
        match self.keyboard.as_mut().filter(|_| keyboard).map(Keyboard::advance) {
            Some(Step::ReadLine) => self.output.line_was_typed(),
            Some(Step::Ended) => self.keyboard = None,
            Some(Step::Other) | None => {}
        }
        if let Some(signal) = signals.then(|| self.signals.take()).flatten() {
            self.on_signal(signal);
        }
        Ok(())
    }

    fn on_signal(&mut self, signal: Signal) {
        match signal {
            Signal::CHILD => self.reap(),
            _ if FATAL.contains(&signal) => self.ending.begin(Cause::Interruption(signal)),
            _ => self.signal_all(signal),
        }
        if signal == Signal::TSTP {
            _ = rustix::process::kill_process(rustix::process::getpid(), Signal::STOP);
        }
    }

    fn signal_all(&self, signal: Signal) {
        // A singleton shares the launcher's process group, so it has had any signal that is merely passed on.
        let concerned = |job: &&Job| !(job.is_adopted() && PASSED_ON.contains(&signal));
        self.jobs.values().filter(concerned).for_each(|job| job.signal(signal));
    }
}
