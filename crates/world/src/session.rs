//! Sessions, which start the engine, and the process sets from which their first groups come.

use crate::memory_kinds::{MEMORY_KINDS_KEY, granted_memory_kinds};
use crate::{Communicator, Group, Info, SendBuffer};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use tutti_base::{Result, ensure, error, lock};
use tutti_engine::{Engine, Members, Process};

/// How a program's threads may call MPI, from the least to the most freely.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ThreadLevel {
    /// There is one thread.
    Single,
    /// Only the thread that opened the session calls.
    Funneled,
    /// One thread calls at a time.
    Serialized,
    /// Any thread calls at any time.
    Multiple,
}

impl ThreadLevel {
    /// The standard's name, which is also the value of the info key `thread_level`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Single => "MPI_THREAD_SINGLE",
            Self::Funneled => "MPI_THREAD_FUNNELED",
            Self::Serialized => "MPI_THREAD_SERIALIZED",
            Self::Multiple => "MPI_THREAD_MULTIPLE",
        }
    }

    fn from_name(name: &str) -> Result<Self> {
        let levels = [Self::Single, Self::Funneled, Self::Serialized, Self::Multiple];
        let level = levels.into_iter().find(|level| level.name().eq_ignore_ascii_case(name));
        level.ok_or_else(|| error!(Arg, "thread_level is {name:?}; give one of {}", levels.map(Self::name).join(", ")))
    }
}

/// A named set of processes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProcessSet {
    /// The processes that were launched together.
    World,
    /// The calling process.
    Myself,
    /// Those of [`ProcessSet::World`] that run on this machine.
    Node,
}

impl ProcessSet {
    /// The sets of every session.
    pub const ALL: [Self; 3] = [Self::World, Self::Myself, Self::Node];

    /// Its name, such as `mpi://WORLD`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::World => "mpi://WORLD",
            Self::Myself => "mpi://SELF",
            Self::Node => "tutti://NODE",
        }
    }

    /// The set of that name, in any case.
    pub fn from_name(name: &str) -> Result<Self> {
        let set = Self::ALL.into_iter().find(|set| set.name().eq_ignore_ascii_case(name));
        set.ok_or_else(|| error!(Arg, "no process set is named {name:?}; use {}", Self::ALL.map(Self::name).join(", ")))
    }

    pub(crate) fn members(self, engine: &Engine) -> Members {
        let world = Members::range(Process::from_index(0), engine.job_size());
        match self {
            Self::World => world,
            Self::Myself => Members::range(engine.me(), 1),
            Self::Node => world.iter().filter(|&other| engine.node_of(other) == engine.node_of(engine.me())).collect(),
        }
    }
}

/// The number of sessions that are open. Holding it keeps the engine's start and finish apart.
static OPEN_SESSIONS: Mutex<usize> = Mutex::new(0);

/// One user's share of the library. Any number may be open, one after another or at once; clones are the same one.
#[derive(Clone)]
pub struct Session(Arc<State>);

struct State {
    engine: &'static Engine,
    thread_level: ThreadLevel,
    memory_kinds: String,
    finalized: AtomicBool,
    send_buffer: SendBuffer,
}

impl Session {
    /// Opens a session. Every level is supported.
    pub fn new(thread_level: ThreadLevel) -> Result<Self> {
        Self::open(thread_level, "")
    }

    /// Opens a session by the keys `thread_level` (the default is the highest) and `mpi_memory_alloc_kinds`.
    pub fn with_info(info: &Info) -> Result<Self> {
        let thread_level = info.text("thread_level").map_or(Ok(ThreadLevel::Multiple), ThreadLevel::from_name)?;
        Self::open(thread_level, info.text(MEMORY_KINDS_KEY).unwrap_or_default())
    }

    fn open(thread_level: ThreadLevel, requested_kinds: &str) -> Result<Self> {
        tutti_collective::configure()?;
        let memory_kinds = granted_memory_kinds(requested_kinds);
        let mut open = lock(&OPEN_SESSIONS);
        // Two sessions may each keep to one thread, and yet not to the same one.
        let engine = Engine::start(thread_level == ThreadLevel::Multiple || *open > 0)?;
        *open += 1;
        drop(open);
        engine.attend_to_events();
        Ok(Self(Arc::new(State {
            engine,
            thread_level,
            memory_kinds,
            finalized: AtomicBool::new(false),
            send_buffer: SendBuffer::default(),
        })))
    }

    /// Closes the session. The last one sees this process's sends out; messages that nobody received are no error.
    pub fn finalize(&self) -> Result<()> {
        ensure!(!self.0.finalized.swap(true, Ordering::Relaxed), Session, "the session is already finalized");
        let mut open = lock(&OPEN_SESSIONS);
        *open -= 1;
        if *open == 0 { self.engine().finish() } else { Ok(()) }
    }

    pub(crate) fn check_open(&self) -> Result<()> {
        let finalized = self.0.finalized.load(Ordering::Relaxed);
        ensure!(!finalized, Session, "the session that this comes from is finalized; start from an open one");
        Ok(())
    }

    /// The engine, which all sessions share.
    #[inline]
    pub fn engine(&self) -> &'static Engine {
        self.0.engine
    }

    /// Its own buffer for buffered sends.
    pub fn send_buffer(&self) -> &SendBuffer {
        &self.0.send_buffer
    }

    /// The level that it was opened at.
    pub fn thread_level(&self) -> ThreadLevel {
        self.0.thread_level
    }

    /// The value of `mpi_memory_alloc_kinds` for the session and everything made from it.
    pub fn memory_kinds(&self) -> &str {
        &self.0.memory_kinds
    }

    /// The hints in use.
    pub fn info(&self) -> Info {
        let mut info = Info::new();
        info.insert("thread_level", self.thread_level().name());
        info.insert(MEMORY_KINDS_KEY, self.memory_kinds());
        info
    }

    /// The group of a process set.
    pub fn group(&self, set: ProcessSet) -> Group {
        Group::new(self, set.members(self.engine()))
    }

    /// The properties of a process set: `mpi_size`.
    pub fn process_set_info(&self, set: ProcessSet) -> Info {
        let mut info = Info::new();
        info.insert("mpi_size", set.members(self.engine()).len().to_string());
        info
    }

    /// `MPI_COMM_WORLD` and `MPI_COMM_SELF`, made without communication. A process has them only once.
    pub fn predefined_communicators(&self) -> Result<(Communicator, Communicator)> {
        static MADE: AtomicBool = AtomicBool::new(false);
        let again = MADE.swap(true, Ordering::Relaxed);
        ensure!(!again, Other, "MPI can be initialized only once in a process; use sessions to start again");
        let (engine, root) = (self.engine(), self.engine().world_context());
        let make = |set: ProcessSet, context| Communicator::new(self, context, set.members(engine), None);
        Ok((
            make(ProcessSet::World, root)?,
            make(ProcessSet::Myself, root.derive(u64::MAX, engine.me().index() as u64))?,
        ))
    }
}
