//! Operations whose buffers have become the engine's.

use crate::Status;
use crate::communicator::Core;
use tutti_base::{Result, error};
use tutti_collective::Call;
use tutti_datatype::Buffer;
use tutti_engine::Request;
use tutti_world::{SendMode, Source};

/// Starts a persistent operation once more.
pub type Starter = Box<dyn Fn() -> Result<Request> + std::marker::Send + Sync>;

/// What a blocking operation returns.
pub trait Report {
    /// Whether the operation is a receive, which nobody needs once its request is dropped.
    const IS_RECEIVE: bool;

    fn of(status: tutti_engine::Status) -> Self;
}

impl Report for () {
    const IS_RECEIVE: bool = false;

    #[inline(always)]
    fn of(_: tutti_engine::Status) {}
}

impl Report for Status {
    const IS_RECEIVE: bool = true;

    #[inline(always)]
    fn of(status: tutti_engine::Status) -> Self {
        Self(status)
    }
}

/// An operation with its arguments. One that fails to start has not touched its buffers.
pub trait Action: Sized {
    type Report: Report;

    fn start(self, core: &Core) -> Result<Request>;

    #[inline]
    fn run(self, core: &Core) -> Result<Self::Report> {
        core.inner.engine().wait(self.start(core)?).result().map(Report::of)
    }

    /// Runs the action that `plan` makes.
    #[inline(always)]
    fn plan_and_run(core: &Core, plan: impl FnOnce() -> Result<Self>) -> Result<Self::Report> {
        plan()?.run(core)
    }

    fn prepare(self, _core: &Core) -> Result<Starter> {
        Err(error!(UnsupportedOperation, "objects have no persistent form; use the nonblocking one"))
    }
}

pub struct Send {
    pub mode: SendMode,
    pub buffer: Buffer,
    pub to: Option<usize>,
    pub tag: i32,
}

impl Action for Send {
    type Report = ();

    #[inline(always)]
    fn start(self, core: &Core) -> Result<Request> {
        core.inner.start_send(self.mode, &self.buffer, self.to, self.tag)
    }

    #[inline(always)]
    fn run(self, core: &Core) -> Result<()> {
        core.inner.send(self.mode, &self.buffer, self.to, self.tag)
    }

    fn prepare(self, core: &Core) -> Result<Starter> {
        let comm = core.inner.clone();
        Ok(Box::new(move || comm.start_send(self.mode, &self.buffer, self.to, self.tag)))
    }
}

pub struct Receive {
    pub buffer: Buffer,
    pub source: Source,
    pub tag: Option<i32>,
}

impl Action for Receive {
    type Report = Status;

    #[inline(always)]
    fn start(self, core: &Core) -> Result<Request> {
        core.inner.start_receive(&self.buffer, self.source, self.tag)
    }

    #[inline(always)]
    fn run(self, core: &Core) -> Result<Status> {
        core.inner.receive(&self.buffer, self.source, self.tag).result().map(Status)
    }

    fn prepare(self, core: &Core) -> Result<Starter> {
        let comm = core.inner.clone();
        Ok(Box::new(move || comm.start_receive(&self.buffer, self.source, self.tag)))
    }
}

impl Action for Call {
    type Report = ();

    #[inline(always)]
    fn start(self, core: &Core) -> Result<Request> {
        core.collectively(|comm| comm.team().start(self))
    }

    fn run(self, core: &Core) -> Result<()> {
        Self::plan_and_run(core, || Ok(self))
    }

    /// With nothing between its making and its use, the compiler builds a call in place.
    #[inline(always)]
    fn plan_and_run(core: &Core, plan: impl FnOnce() -> Result<Self>) -> Result<()> {
        core.collectively(
            #[inline(always)]
            |comm| comm.team().run_once(plan()?),
        )
    }

    fn prepare(self, core: &Core) -> Result<Starter> {
        let prepared = core.collectively(|comm| comm.team().persistent(self, None))?;
        Ok(Box::new(move || prepared.start()))
    }
}

/// An operation that a closure starts, and whose blocking form returns `R`.
pub struct Started<S, R>(S, std::marker::PhantomData<R>);

impl<S: FnOnce(&Core) -> Result<Request>, R> Started<S, R> {
    pub fn by(start: S) -> Result<Self> {
        Ok(Self(start, std::marker::PhantomData))
    }
}

impl<S: FnOnce(&Core) -> Result<Request>, R: Report> Action for Started<S, R> {
    type Report = R;

    fn start(self, core: &Core) -> Result<Request> {
        self.0(core)
    }
}
