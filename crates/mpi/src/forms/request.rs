//! Operations under way.

use super::action::Report;
use super::{Action, Form, Held, keep_until_complete};
use crate::Status;
use crate::communicator::Core;
use crate::sealed::Sealed;
use std::mem::ManuallyDrop;
use tutti_base::Result;
use tutti_engine::{Engine, Request as Id};

/// The [`Form`] in which an operation owns its buffers until its [`Request`] gives them back.
///
/// ```
/// let world = tutti::init()?;
/// let receive = world.nonblocking().receive_into(vec![0; 3], tutti::Any, 5)?;
/// world.nonblocking().send(vec![1, 2, 3], world.rank(), 5)?.wait()?;
/// assert_eq!(receive.wait()?, [1, 2, 3]);
/// # tutti::Result::<()>::Ok(())
/// ```
///
/// A buffer in flight cannot be touched, since it has moved.
///
/// ```compile_fail,E0382
/// let (world, mut numbers) = (tutti::init().unwrap(), vec![0; 3]);
/// let request = world.nonblocking().send(numbers, 0, 5);
/// numbers[0] = 1;
/// ```
///
/// It cannot be a borrow, which would end if the request were leaked. [`Scoped`](crate::Scoped) requests may borrow.
///
/// ```compile_fail,E0597
/// let (world, mut numbers) = (tutti::init().unwrap(), vec![0; 3]);
/// std::mem::forget(world.nonblocking().receive_into(&mut numbers, 0, 5));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Nonblocking;

impl Sealed for Nonblocking {}

impl<B: Send + 'static> Form<B> for Nonblocking {
    type Output<R> = Request<B>;

    #[inline(always)]
    fn perform<A: Action>(
        &self,
        core: &Core,
        buffers: B,
        plan: impl FnOnce(&mut B) -> Result<A>,
    ) -> Result<Request<B>> {
        Request::start(*self, core, buffers, plan)
    }
}

/// What looks after an operation whose request is dropped or leaked.
pub trait Keeper: Copy {
    /// How it finds an operation again.
    type Entry: Copy;

    fn note(self, id: Id) -> Self::Entry;

    /// Hears that the operation's outcome has been taken.
    fn strike(self, entry: Self::Entry);

    /// # Safety
    /// `B` must be as this form's [`Form`] demands.
    unsafe fn adopt<B>(self, engine: &'static Engine, id: Id, is_receive: bool, buffers: Held<B>);
}

impl Keeper for Nonblocking {
    type Entry = ();

    #[inline(always)]
    fn note(self, _: Id) {}

    #[inline(always)]
    fn strike(self, (): ()) {}

    #[inline]
    unsafe fn adopt<B>(self, engine: &'static Engine, id: Id, is_receive: bool, buffers: Held<B>) {
        if id == Id::COMPLETE {
            return;
        }
        if is_receive {
            _ = engine.cancel(id);
        }
        // SAFETY: this form takes only such buffers.
        unsafe { keep_until_complete(engine, id, buffers) };
    }
}

/// An operation under way, which holds its buffers `B`. Of two buffers it holds a pair, the input first.
///
/// Dropping one never waits. In a [scope](crate::Scoped), the scope's end waits for it. Elsewhere a receive is
/// cancelled, anything else goes on unobserved, and the buffers are freed when that is over.
pub struct Request<B, K: Keeper = Nonblocking> {
    engine: &'static Engine,
    id: Id,
    is_receive: bool,
    keeper: K,
    entry: K::Entry,
    buffers: ManuallyDrop<Held<B>>,
}

impl<B, K: Keeper + Form<B>> Request<B, K> {
    #[inline(always)]
    pub(super) fn start<A: Action>(
        keeper: K,
        core: &Core,
        buffers: B,
        plan: impl FnOnce(&mut B) -> Result<A>,
    ) -> Result<Self> {
        let mut buffers = Held::new(buffers);
        let id = plan(buffers.get_mut())?.start(core)?;
        Ok(Self::new(core.inner.engine(), id, A::Report::IS_RECEIVE, keeper, buffers))
    }

    #[inline(always)]
    pub(super) fn new(engine: &'static Engine, id: Id, is_receive: bool, keeper: K, buffers: Held<B>) -> Self {
        Self { engine, id, is_receive, keeper, entry: keeper.note(id), buffers: ManuallyDrop::new(buffers) }
    }
}

impl<B, K: Keeper> Request<B, K> {
    /// Waits for the operation, and gives its buffers back.
    #[inline(always)]
    pub fn wait(self) -> Result<B> {
        self.wait_with_status().map(|(buffers, _)| buffers)
    }

    /// Waits for the operation, and gives its buffers and what it received.
    #[inline(always)]
    pub fn wait_with_status(self) -> Result<(B, Status)> {
        let mut request = ManuallyDrop::new(self);
        let outcome = request.engine.wait(request.id);
        request.keeper.strike(request.entry);
        // SAFETY: the request is not dropped, so this is their only owner.
        let buffers = unsafe { ManuallyDrop::take(&mut request.buffers) }.into_inner();
        outcome.result().map(|status| (buffers, Status(status)))
    }

    /// Makes some progress, and says whether [`Request::wait`] would return at once.
    pub fn is_complete(&self) -> bool {
        self.engine.try_once(self.id.lane(), || self.engine.peek(self.id)).is_some()
    }

    /// Withdraws a send or a receive that has not been matched. [`Status::is_cancelled`] later says if that worked.
    pub fn cancel(&self) -> Result<()> {
        self.engine.cancel(self.id)
    }
}

impl<B, K: Keeper> Drop for Request<B, K> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: a request is made only where `K: Form<B>`, and its buffers are not used again.
        unsafe { self.keeper.adopt(self.engine, self.id, self.is_receive, ManuallyDrop::take(&mut self.buffers)) }
    }
}

/// Waits for every request, even if one fails, and gives their buffers in order.
pub fn wait_all<B, K: Keeper>(requests: impl IntoIterator<Item = Request<B, K>>) -> Result<Vec<B>> {
    // The iterator may be what starts them.
    let requests = Vec::from_iter(requests);
    Vec::from_iter(requests.into_iter().map(Request::wait)).into_iter().collect()
}

/// Waits until one of `requests` is complete, and gives its index; or none if there are no requests.
pub fn wait_any<B, K: Keeper>(requests: &[Request<B, K>]) -> Option<usize> {
    let Request { engine, id, .. } = requests.first()?;
    Some(engine.wait_until(id.lane(), || requests.iter().position(|request| engine.peek(request.id).is_some())))
}
