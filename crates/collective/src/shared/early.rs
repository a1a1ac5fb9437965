//! Posts that are made before their call's turn.
//!
//! In a crowd, each step costs every rank a turn on a core. Short nonblocking calls that queue for the board each take
//! one step, so each knows its own from the call before it. They post at once, and one turn then serves them all.

use super::Board;
use crate::call::Call;
use crate::link::Link;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// The step in which the call with some turn will start.
#[derive(Default)]
pub struct Forecast {
    turn: AtomicU64,
    step: AtomicU64,
}

impl Forecast {
    /// Says that the call with `turn` takes `step`, and no other.
    pub fn pass_on(&self, turn: u64, step: u64) {
        self.step.store(step + 1, Relaxed);
        self.turn.store(turn + 1, Release);
    }

    /// Makes the one post of `call`, which has `turn`, if its step is known and near. Its algorithm will post the same
    /// bytes again.
    pub fn post(&self, link: &impl Link, board: &Board, call: &Call, turn: u64) -> bool {
        let step = (self.turn.load(Acquire) == turn).then(|| self.step.load(Relaxed));
        step.filter(|&step| board.post_early(link, step, call.input())).map(|step| self.pass_on(turn, step)).is_some()
    }
}
