//! The root of the tree, where all decisions are made: its state and its event loop.

mod check;
mod ending;
mod exits;
mod hangs;
mod jobs;
mod picture;
mod profiling;
mod requests;
mod sources;

use crate::input::Reader;
use crate::job::{Environment, Program, RankId, StreamId};
use crate::options::Options;
use crate::output::Output;
use crate::placement::{self, HOME, HostList, Placement};
use crate::profile::Profile;
use crate::system;
use crate::tree::{Event, Node, Order, Setup};
use anyhow::Result;
use ending::{Cause, Ending};
use hangs::Standstill;
use jobs::{Job, Rank};
use rustix::event::{PollFd, PollFlags};
use rustix::process::Signal;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::net::UnixListener;
use std::time::{Duration, Instant};
use tutti_base::settings;
use tutti_bootstrap::NodeMap;
use tutti_bootstrap::wire::Welcome;

/// Signals that end the job, and signals that are only passed on.
const FATAL: [Signal; 4] = [Signal::INT, Signal::TERM, Signal::HUP, Signal::QUIT];
const PASSED_ON: [Signal; 4] = [Signal::USR1, Signal::USR2, Signal::TSTP, Signal::CONT];
/// How long the ranks' own children may go on writing after the last rank has exited.
const LINGER: Duration = Duration::from_secs(1);

/// Every job that this process has started, until nothing of it is left.
pub struct Launcher {
    options: Options,
    placement: Placement,
    /// Whether any host but this one was named for the first job.
    spans_hosts: bool,
    node: Node,
    jobs: BTreeMap<u32, Job>,
    jobs_started: u32,
    /// Ports, by the service name that they were published under.
    names: BTreeMap<String, String>,
    output: Output,
    reader: Option<Reader>,
    time_limit: Option<Instant>,
    linger_until: Option<Instant>,
    drained: bool,
    standstill: Standstill,
    status_socket: Option<UnixListener>,
    /// The checker, once a rank has sent it a record.
    analysis: Option<tutti_check::Analysis>,
    ending: Ending,
    /// Until it is shown.
    profile: Option<Profile>,
}

impl Launcher {
    /// Starts the job on the command line.
    pub fn launch(mut options: Options, programs: &[Program]) -> Result<Self> {
        let mut programs = programs.to_vec();
        if let [only] = &mut programs[..] {
            options.hosts = only.hosts.take().or(options.hosts);
        }
        let mut launcher = Self::new(options)?;
        let unsaid = launcher.placement.slots.filter(|_| programs.len() == 1).unwrap_or(1);
        programs.iter_mut().filter(|program| program.count == 0).for_each(|program| program.count = unsaid);
        launcher.start(programs, None)?;
        Ok(launcher)
    }

    /// Serves the singleton that started this process.
    pub fn adopt() -> Result<Self> {
        // The singleton has no network port, so a scheduler's other hosts are of no use.
        let hosts = Some(HostList::parse("localhost")?);
        let mut launcher = Self::new(Options { timeout: None, hosts, ..Options::from_environment()? })?;
        launcher.placement.slots = None;
        let singleton = Program { command: "the singleton".into(), count: 1, ..Program::default() };
        launcher.enrol(vec![singleton], (NodeMap::regular(1, 1), vec![HOME]), 0);
        launcher.node.host.adopt()?;
        Ok(launcher)
    }

    fn new(mut options: Options) -> Result<Self> {
        // The ranks warn of misspelt settings, but would never start with a bad value in one of the launcher's.
        settings::check_environment()?;
        let hosts = options.hosts.take().map_or_else(placement::from_scheduler, |hosts| Ok(Some(hosts)))?;
        let output = Output::new(options.tag_output)?;
        let setup = Setup {
            environment: environment_for_ranks(&options),
            directory: std::env::current_dir().ok().map(Into::into),
            streams: output.streams_per_rank(),
            agent: std::env::current_exe().map_or_else(|_| "mpiexec".into(), Into::into),
            remote_shell: settings::REMOTE_SHELL.get(),
            fanout: settings::LAUNCH_FANOUT.get(),
            patience: Duration::from_secs(settings::HOST_TIMEOUT.get().clamp(1, u32::MAX as usize) as u64),
        };
        Ok(Self {
            placement: Placement::new(hosts.as_ref(), options.mapping),
            spans_hosts: false,
            node: Node::new(setup, HOME, &[FATAL, PASSED_ON].concat())?,
            jobs: BTreeMap::new(),
            jobs_started: 0,
            names: BTreeMap::new(),
            output,
            reader: None,
            time_limit: options.timeout.map(|limit| Instant::now() + limit),
            linger_until: None,
            drained: false,
            standstill: Standstill::No,
            status_socket: hangs::open_status_socket(),
            analysis: None,
            ending: Ending::default(),
            profile: Some(Profile::new(&options.profile)?),
            options,
        })
    }

    fn job(&mut self, id: RankId) -> &mut Job {
        self.jobs.get_mut(&id.job).expect("events of forgotten jobs are dropped")
    }

    fn rank(&mut self, id: RankId) -> &mut Rank {
        &mut self.job(id).ranks[id.rank]
    }

    /// Serves the jobs to their end, and returns the exit status.
    pub fn run(mut self) -> Result<u8> {
        loop {
            while let Some(event) = self.node.next_event() {
                self.on_event(event);
            }
            self.watch_for_deadlock();
            self.keep_appointments();
            self.retire_jobs();
            self.flush_output();
            if self.ending.is_overdue() || (self.jobs.is_empty() && self.output.waiting_sinks().next().is_none()) {
                break;
            }
            self.wait()?;
        }
        if let Some(signal) = self.ending.interruption() {
            system::die_of(signal);
        }
        Ok(self.ending.status())
    }

    fn on_event(&mut self, event: Event) {
        match event {
            // A job that was cancelled may have had time to do something.
            Event::Request(id, _) | Event::Output((id, _), _) | Event::Exited(id, _) | Event::Stuck(id, _)
                if !self.jobs.contains_key(&id.job) => {}
            Event::Request(id, bytes) => self.on_request(id, &bytes),
            Event::Output(id, text) => self.on_output(id, &text),
            Event::Exited(id, exit) => self.on_exit(id, exit),
            Event::Stuck(id, deed) => self.fail(id, 1, &deed),
            Event::Started { job, ranks, notes } => {
                notes.iter().for_each(|note| self.output.report(note));
                self.on_started(job, &ranks);
            }
            Event::NotStarted { job, host: HOME, status, reason } => self.on_not_started(job, status, reason),
            Event::NotStarted { job, host, status, reason } => {
                self.on_not_started(job, status, format!("on host {}: {reason}", self.placement.name(host)));
            }
            Event::InputTaken => self.reader.iter_mut().for_each(|reader| reader.may_read = true),
            Event::Lost { hosts, message } => self.on_lost(hosts, message),
        }
    }

    fn on_output(&mut self, id @ (rank, stream): StreamId, text: &[u8]) {
        if !text.is_empty() {
            return self.output.add(id, text);
        }
        self.output.close(id);
        let was_open = std::mem::take(&mut self.rank(rank).streams[stream]);
        self.job(rank).open_streams -= usize::from(was_open);
    }

    fn keep_appointments(&mut self) {
        if self.time_limit.take_if(|&mut at| at <= Instant::now()).is_some() {
            if (self.has_blocked_ranks() || self.analysis.is_some()) && !self.ending.has_begun() {
                self.report_picture("at the time limit:");
            }
            let seconds = self.options.timeout.unwrap_or_default().as_secs_f64();
            self.ending.begin(Cause::Timeout(format!("the job was ended after its time limit of {seconds} s")));
        }
        while let Some(signal) = self.ending.due_signal() {
            // A stopped rank would never act on it.
            [signal, Signal::CONT].into_iter().for_each(|signal| self.node.obey(Order::Signal(signal.as_raw())));
        }
    }

    /// Forgets the jobs of which nothing is left.
    fn retire_jobs(&mut self) {
        self.jobs.retain(|_, job| job.is_running() || job.open_streams > 0);
        if self.drained || self.jobs.values().any(Job::is_running) {
            return;
        }
        self.time_limit = None;
        if self.linger_until.is_none() || self.output.is_backed_up() {
            self.linger_until = Some(Instant::now() + LINGER);
        }
        if self.ending.has_begun() || self.linger_until.is_some_and(|until| until <= Instant::now()) {
            (self.drained, self.linger_until) = (true, None);
            self.node.obey(Order::Drain);
        }
    }

    fn flush_output(&mut self) {
        loop {
            // The cause comes last, where it is seen.
            let last_chance = self.jobs.is_empty() || self.ending.is_overdue();
            if last_chance {
                self.report_profile();
                self.report_findings();
            }
            if let Some(message) = last_chance.then(|| self.ending.take_message()).flatten() {
                self.output.report(&message);
            }
            let Err(failure) = self.output.flush() else { return };
            self.ending.begin(Cause::Output(failure));
        }
    }

    fn wait(&mut self) -> Result<()> {
        let reader = self.reader.as_ref();
        let deadlines = [
            self.time_limit,
            self.linger_until,
            self.standstill.deadline(),
            self.ending.deadline(),
            self.output.deadline(),
            reader.and_then(Reader::deadline),
        ];
        let sinks =
            Vec::from_iter(self.output.waiting_sinks().map(|sink| PollFd::from_borrowed_fd(sink, PollFlags::OUT)));
        self.node.set_paused(self.output.is_backed_up());
        let callers = self.status_socket.as_ref().map(|socket| PollFd::new(socket, PollFlags::IN));
        let wake = self.node.wait(
            [reader.and_then(Reader::interest), callers],
            &sinks,
            deadlines.into_iter().flatten().min(),
        )?;
        let [typed, called] = wake.inputs;
        if called {
            self.answer_status();
        }

        if let Some(reader) = self.reader.as_mut().filter(|_| typed)
            && let Some(text) = reader.read()
        {
            if reader.is_terminal && text.ends_with(b"\n") {
                self.output.line_was_typed();
            }
            self.node.obey(Order::Input { host: reader.host, text });
        }
        match wake.signal {
            // The terminal sent it to the singleton too, which may well survive it.
            Some(Signal::INT | Signal::QUIT) if self.node.host.serves_singleton() => {}
            Some(signal) if FATAL.contains(&signal) => self.ending.begin(Cause::Interruption(signal)),
            Some(signal) => self.node.obey(Order::Signal(signal.as_raw())),
            None => {}
        }
        if wake.signal == Some(Signal::TSTP) {
            _ = rustix::process::kill_process(rustix::process::getpid(), Signal::STOP);
        }
        Ok(())
    }
}

/// Each host adds its own number of cores, unless the user has set one. An enclosing job's does not count.
fn environment_for_ranks(options: &Options) -> Environment {
    let mut environment: Environment = std::env::vars_os().collect();
    if settings::LOCAL_CORES.get() == 0 || environment.contains_key(OsStr::new(Welcome::VARIABLE)) {
        environment.remove(OsStr::new(settings::LOCAL_CORES.name));
    }
    environment.extend(options.check.then(|| (settings::CHECK.name.into(), "true".into())));
    environment.extend(options.variables.iter().cloned());
    environment.extend(options.profile.is_any().then(|| (settings::PROFILE.name.into(), "true".into())));
    environment
}
