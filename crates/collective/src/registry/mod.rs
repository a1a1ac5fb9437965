//! Every algorithm, built in or a user's, and the choice among them.

mod built_in;
mod configuration;
mod defaults;
mod needs;
mod rules;
mod selection;
#[cfg(test)]
mod tests;

pub(crate) use built_in::{Boxed, Driver, Leaf, dispatch};
pub use configuration::{Choices, configure};
pub use needs::{Need, Shape};
pub use rules::{Rule, Rules};
pub(crate) use selection::{Situation, fallback, select};

use crate::call::{Call, Collective};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use tutti_base::{Result, ensure, error, lock};

/// The most algorithms that users may register in one process.
pub const MOST_USER_ALGORITHMS: usize = 128;

/// One way to do some collectives.
pub struct Algorithm {
    /// Its name, which no other algorithm of the same collective has.
    pub name: &'static str,
    /// The collectives that it does.
    pub collectives: &'static [Collective],
    /// What must hold for it to apply.
    pub needs: &'static [Need],
    /// How it works, in one line.
    pub description: &'static str,
    pub(crate) leaf: Leaf,
}

impl Algorithm {
    /// Whether a user registered it.
    pub fn is_users(&self) -> bool {
        matches!(self.leaf, Leaf::User(_))
    }

    /// The first of its needs that `shape` does not meet.
    pub fn unmet_need(&self, shape: &Shape) -> Option<Need> {
        self.needs.iter().copied().find(|need| !need.is_met(shape))
    }

    /// Whether its calls must run one after another: they share the board, or the team's smaller teams.
    pub(crate) fn takes_turns(&self) -> bool {
        self.uses_board() || self.needs.contains(&Need::Nodes)
    }

    /// Whether `call`, if it is short, takes one step on the board, in which every rank posts its input.
    pub(crate) fn takes_one_step(&self, call: &Call) -> bool {
        matches!((self.leaf, call.bytes), (Leaf::SharedBarrier, _) | (Leaf::SharedAllreduce, 1..))
    }

    pub(crate) fn uses_board(&self) -> bool {
        self.needs.contains(&Need::SharedMemory) && !self.is_users()
    }
}

static USERS: [OnceLock<&'static Algorithm>; MOST_USER_ALGORITHMS] = [const { OnceLock::new() }; _];
static USER_COUNT: AtomicUsize = AtomicUsize::new(0);

/// The number of users' algorithms, which only grows.
#[inline]
pub(crate) fn user_count() -> usize {
    USER_COUNT.load(Ordering::Acquire)
}

/// The algorithm at `index` of [`algorithms`].
#[inline]
pub(crate) fn algorithm_at(index: usize) -> &'static Algorithm {
    built_in::ALL.get(index).unwrap_or_else(|| USERS[index - built_in::ALL.len()].wait())
}

/// The built-in algorithms, then users' in the order of their registration.
pub fn algorithms() -> impl DoubleEndedIterator<Item = &'static Algorithm> + ExactSizeIterator {
    (0..built_in::ALL.len() + user_count()).map(algorithm_at)
}

/// The algorithms of one collective.
pub fn algorithms_of(collective: Collective) -> impl Iterator<Item = &'static Algorithm> {
    algorithms().filter(move |algorithm| algorithm.collectives.contains(&collective))
}

/// The index in [`algorithms`] of the algorithm of `collective` called `name`.
pub(crate) fn find(collective: Collective, name: &str) -> Result<usize> {
    let found = algorithms().position(|it| it.collectives.contains(&collective) && it.name.eq_ignore_ascii_case(name));
    found.ok_or_else(|| {
        let names: Vec<_> = algorithms_of(collective).map(|algorithm| algorithm.name).collect();
        error!(Arg, "{} has no algorithm {name:?}; use one of {}", collective.name(), names.join(", "))
    })
}

/// `make` runs only if the algorithm is accepted, since what it allocates is never freed.
pub(crate) fn add(collective: Collective, name: &str, make: impl FnOnce() -> Algorithm) -> Result<()> {
    static ADDING: Mutex<()> = Mutex::new(());
    let _adding = lock(&ADDING);
    let count = user_count();
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
    let is_plain = is_plain && (1..64).contains(&name.len());
    ensure!(
        is_plain,
        Arg,
        "an algorithm's name must be 1 to 63 letters, digits, '_', '-' and '.', which {name:?} is not"
    );
    let is_free = find(collective, name).is_err();
    ensure!(is_free, Arg, "{} already has an algorithm {name:?}; pick another name", collective.name());
    ensure!(count < MOST_USER_ALGORITHMS, Other, "no more than {MOST_USER_ALGORITHMS} algorithms can be registered");
    USERS[count].get_or_init(|| Box::leak(Box::new(make())));
    USER_COUNT.store(count + 1, Ordering::Release);
    Ok(())
}
