//! The forms in which any operation can run, and how each keeps the operation's memory safe.

mod action;
mod held;
mod persistent;
mod request;
mod scope;

pub(crate) use action::{Action, Receive, Send, Started};
pub(crate) use held::{Held, Leftover, keep_until_complete};
pub use persistent::{Lend, Persistent, Prepared};
pub use request::{Nonblocking, Request, wait_all, wait_any};
pub use scope::Scoped;

use crate::Communicator;
use crate::communicator::Core;
use crate::sealed::Sealed;
use tutti_base::Result;

/// When the operations of a [`Communicator`] run, given buffers `B`. Every form has the same methods.
///
/// | form | from | takes | gives |
/// |---|---|---|---|
/// | [`Blocking`] | any communicator | any buffers | the result |
/// | [`Scoped`] | [`Communicator::scope`] | any that outlive the scope | a [`Request`], which may be ignored |
/// | [`Nonblocking`] | [`Communicator::nonblocking`] | owned ones, such as a `Vec` | a [`Request`], which gives them back |
/// | [`Persistent`] | [`Communicator::persistent`] | owned ones that can [`Lend`] | a [`Prepared`] operation |
///
/// No form lets a buffer in flight be touched, and none relies on a destructor for that.
pub trait Form<B>: Sealed {
    /// What a method returns, where the blocking one returns `R`.
    type Output<R>;

    /// Holds `buffers` for as long as the action that `plan` makes of them may use them.
    #[doc(hidden)]
    fn perform<A: Action>(
        &self,
        core: &Core,
        buffers: B,
        plan: impl FnOnce(&mut B) -> Result<A>,
    ) -> Result<Self::Output<A::Report>>;
}

/// The [`Form`] in which an operation returns when it is complete.
#[derive(Clone, Copy, Debug)]
pub struct Blocking;

impl Sealed for Blocking {}

impl<B> Form<B> for Blocking {
    type Output<R> = R;

    #[inline(always)]
    fn perform<A: Action>(
        &self,
        core: &Core,
        mut buffers: B,
        plan: impl FnOnce(&mut B) -> Result<A>,
    ) -> Result<A::Report> {
        A::plan_and_run(
            core,
            #[inline(always)]
            || plan(&mut buffers),
        )
    }
}

impl<F> Communicator<F> {
    /// Performs the operation `name` in this communicator's form.
    #[inline(always)]
    pub(crate) fn perform<B, A: Action>(
        &self,
        name: &'static str,
        buffers: B,
        plan: impl FnOnce(&mut B) -> Result<A>,
    ) -> Result<F::Output<A::Report>>
    where
        F: Form<B>,
    {
        self.form.perform(&self.core, buffers, plan).map_err(|error| error.within(name))
    }
}
