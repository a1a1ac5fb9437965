//! The one place where an observer sees each call from C, before and after it runs.

mod function;
mod profiling;

pub use function::{Function, Parameter, Row};

use crate::{Call, Word, lifecycle};
use std::sync::LazyLock;
use tutti_base::{Result, settings};

/// A call, before any of its arguments has been checked.
pub struct Observed<'a> {
    /// Its flavor and its width.
    pub call: &'a Call,
    /// The name that it was called by, with `_c` if so.
    pub name: &'static str,
    /// Its function.
    pub function: Function,
    /// Its arguments, one for each parameter of the function's [`Row`].
    pub words: &'a [Word],
}

/// Checks and runs the call with these words, which must be as safe for it as its own. An error has not yet been
/// raised on its handler. Callbacks may make further calls meanwhile.
pub(crate) type Proceed<'a> = &'a dyn Fn(&[Word]) -> Result<()>;

/// Does what it likes around [`Proceed`], and gives the call's result.
type Observer = fn(&Observed, Proceed) -> Result<()>;

/// Those that the settings ask for at the first call, the outermost first.
static OBSERVERS: LazyLock<Vec<Observer>> = LazyLock::new(|| {
    let offered: [(bool, Observer); _] =
        [(settings::PROFILE.get(), profiling::observe), (settings::CHECK.get(), crate::check::observe)];
    offered.into_iter().filter_map(|(is_wanted, observer)| is_wanted.then_some(observer)).collect()
});

#[inline(never)]
pub(crate) fn observe(observed: &Observed, work: Proceed) -> Result<()> {
    if OBSERVERS.is_empty() {
        lifecycle::rule_out_observers();
    }
    pass_through(&OBSERVERS, observed, work)
}

fn pass_through(observers: &[Observer], observed: &Observed, work: Proceed) -> Result<()> {
    match observers {
        [] => work(observed.words),
        [only] => only(observed, work),
        [first, rest @ ..] => first(observed, &|words| pass_through(rest, &Observed { words, ..*observed }, work)),
    }
}
