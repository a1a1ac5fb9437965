//! Operations that are set up once and started many times.

use super::action::{Report, Starter};
use super::{Action, Form, Held, Nonblocking, Request};
use crate::communicator::Core;
use crate::sealed::Sealed;
use crate::{Element, Ragged, Selection, Status};
use tutti_base::Result;
use tutti_engine::Engine;

/// The [`Form`] in which an operation is only set up, and keeps its buffers for good.
///
/// ```
/// let world = tutti::init()?;
/// let mut sum = world.persistent().all_reduce_in_place(vec![0_u64; 2], tutti::Sum)?;
/// for step in 1..4 {
///     sum.buffers().fill(step);
///     sum = sum.start()?.wait()?;
///     assert_eq!(sum.buffers(), [step * world.size() as u64; 2]);
/// }
/// # tutti::Result::<()>::Ok(())
/// ```
///
/// While it runs, its buffers cannot be reached.
///
/// ```compile_fail,E0382
/// let mut send = tutti::init().unwrap().persistent().send(vec![0; 2], 0, 0).unwrap();
/// let request = send.start();
/// send.buffers()[0] = 1;
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Persistent;

impl Sealed for Persistent {}

impl<B: Lend> Form<B> for Persistent {
    type Output<R> = Prepared<B>;

    fn perform<A: Action>(
        &self,
        core: &Core,
        mut buffers: B,
        plan: impl FnOnce(&mut B) -> Result<A>,
    ) -> Result<Prepared<B>> {
        let starter = plan(&mut buffers)?.prepare(core)?;
        Ok(Prepared { engine: core.inner.engine(), starter, is_receive: A::Report::IS_RECEIVE, buffers })
    }
}

/// A [`Persistent`] operation that is not running.
pub struct Prepared<B> {
    engine: &'static Engine,
    starter: Starter,
    is_receive: bool,
    buffers: B,
}

impl<B: Lend> Prepared<B> {
    /// Starts the operation. The request gives it back.
    pub fn start(self) -> Result<Request<Self>> {
        let id = (self.starter)()?;
        Ok(Request::new(self.engine, id, self.is_receive, Nonblocking, Held::new(self)))
    }

    /// Starts the operation and waits for it.
    pub fn run(&mut self) -> Result<Status> {
        self.engine.wait((self.starter)()?).result().map(Status)
    }

    /// Its elements, to read or to change.
    pub fn buffers(&mut self) -> B::Lent<'_> {
        self.buffers.lend()
    }

    /// Ends it, and gives its buffers back.
    pub fn into_inner(self) -> B {
        self.buffers
    }
}

/// Owned buffers that can lend their elements with no risk that those move.
pub trait Lend: Sealed + Send + 'static {
    /// A slice, or a pair of them for a pair of buffers.
    type Lent<'a>;

    /// Borrows the elements.
    fn lend(&mut self) -> Self::Lent<'_>;
}

macro_rules! lend {
    ($([$($generics:tt)*] $buffers:ty => $lent:ty, |$own:ident| $loan:expr;)*) => {$(
        impl<$($generics)*> Sealed for $buffers {}

        impl<$($generics)*> Lend for $buffers {
            type Lent<'a> = $lent;

            fn lend(&mut self) -> Self::Lent<'_> {
                let $own = self;
                $loan
            }
        }
    )*};
}

lend! {
    [] () => (), |_nothing| {};
    [T: Element] Vec<T> => &'a mut [T], |vector| vector;
    [T: Element] Ragged<T> => &'a mut [T], |ragged| ragged.flat_mut();
    [B: Lend] Selection<B> => B::Lent<'a>, |selection| selection.row.lend();
    [I: Lend, O: Lend] (I, O) => (I::Lent<'a>, O::Lent<'a>), |pair| (pair.0.lend(), pair.1.lend());
}
