//! What is settled at the moment of a call: its number, its algorithm and its turn on the board.
//!
//! Only one thread at a time comes here, so the atomics need no ordering and no read-modify-write.

use super::Shared;
use crate::call::{Call, Collective};
use crate::registry::{Algorithm, Choices, Shape, Situation, algorithm_at, select, user_count};
use crate::shared::{MOST_RANKS, SMALLEST_CELL};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use tutti_base::{Result, lock, settings};

/// A call of this many bytes gains as much from a board as one more short call would.
const BYTES_PER_CALL: usize = 16 << 10;

/// A memo is the key of a call above these bits, and in them the index of its algorithm and two flags.
const DECISION_BITS: u32 = 11;
const INDEX: u64 = (1 << 9) - 1;
const TAKES_TURN: u64 = 1 << 9;
const FORCED: u64 = 1 << 10;

/// In a profiled job every memo's key has this bit, so that every call leaves the short path, to be counted.
const PROFILED: u64 = 1 << 52;
/// Longer than the key of any memo.
const NO_KEY: u64 = u64::MAX;
/// Elements up to this long are small on every board, so their length has no bearing on a choice.
const SHORT_ELEMENT: usize = SMALLEST_CELL / MOST_RANKS;

/// All that a choice depends on and that can differ between one team's calls of one collective. Rare calls get
/// [`NO_KEY`].
#[inline(always)]
pub fn key(call: &Call) -> u64 {
    let (unit, commutative) = call.reduction.as_ref().map_or((1, true), |it| (it.unit(), it.is_commutative()));
    let flags = u64::from(commutative) << 3 | u64::from(call.in_place) << 2 | u64::from(call.internal) << 1 | 1;
    let fits = call.bytes >> 40 == 0 && unit <= SHORT_ELEMENT;
    if fits { (call.bytes as u64) << 12 | (user_count() as u64) << 4 | flags } else { NO_KEY }
}

#[derive(Default)]
pub struct Planner {
    /// It goes up in twos, so that a team and its twin never use the same tag.
    calls: AtomicU64,
    turns: AtomicU64,
    /// How much the team has been used, in calls, while that matters.
    usage: AtomicUsize,
    /// The last two decisions for each collective, once the team is warm.
    memos: [[AtomicU64; 2]; Collective::ALL.len()],
    choices: Mutex<Choices>,
}

/// How one call will run.
#[derive(Clone, Copy)]
pub struct Plan {
    pub algorithm: &'static Algorithm,
    pub is_forced: bool,
    /// Its number among the calls, from which its messages take their tag.
    pub sequence: u64,
    /// If it takes a turn, the number of calls that do so before it.
    pub turn: Option<u64>,
}

#[inline]
fn take_next(counter: &AtomicU64, step: u64) -> u64 {
    let next = counter.load(Relaxed);
    counter.store(next + step, Relaxed);
    next
}

impl Planner {
    /// One whose calls have the odd numbers.
    pub fn odd() -> Self {
        Self { calls: 1.into(), ..Self::default() }
    }

    /// A new one that keeps to the same half of the numbers.
    pub fn of_same_parity(&self) -> Self {
        Self { calls: (self.peek_sequence() % 2).into(), ..Self::default() }
    }

    pub fn choose(&self, choices: Choices) {
        *lock(&self.choices) = choices;
        self.memos.iter().flatten().for_each(|memo| memo.store(0, Relaxed));
    }

    pub fn choices(&self) -> Choices {
        lock(&self.choices).clone()
    }

    #[inline(always)]
    fn recall(&self, call: &Call, key: u64) -> Option<u64> {
        let mut memos = self.memos[call.collective as usize].iter().map(|memo| memo.load(Relaxed));
        memos.find(|memo| memo >> DECISION_BITS == key)
    }

    pub fn peek_sequence(&self) -> u64 {
        self.calls.load(Relaxed)
    }

    #[inline]
    pub fn next_sequence(&self) -> u64 {
        take_next(&self.calls, 2)
    }
}

impl Shared {
    /// The checks that need the team. Inlined where the call is made, most of them fall away.
    #[inline(always)]
    pub(super) fn check(&self, call: &Call) -> Result<()> {
        if self.remote.is_none() { call.check_own_block(self.rank) } else { Ok(()) }
    }

    /// Settles `call`, whose [`key`] is given. A call that is refused leaves no trace, so that it may be made again.
    #[inline(always)]
    pub(super) fn plan(&self, call: &Call, key: u64) -> Result<Plan> {
        let planner = &self.planner;
        let decision = match planner.recall(call, key) {
            Some(memo) => memo,
            None => self.decide_slowly(call, key)?,
        };
        Ok(Plan {
            algorithm: algorithm_at((decision & INDEX) as usize),
            is_forced: decision & FORCED != 0,
            sequence: planner.next_sequence(),
            turn: (decision & TAKES_TURN != 0).then(|| take_next(&planner.turns, 1)),
        })
    }

    #[inline(never)]
    fn decide_slowly(&self, call: &Call, key: u64) -> Result<u64> {
        if !self.engine.is_profiled() || call.internal {
            return self.decide_afresh(call, key);
        }
        let key = key | PROFILED;
        let decision = self.planner.recall(call, key).map_or_else(|| self.decide_afresh(call, key), Ok)?;
        self.note_call(call, (decision & INDEX) as usize);
        Ok(decision)
    }

    fn decide_afresh(&self, call: &Call, key: u64) -> Result<u64> {
        let usage = self.planner.usage.load(Relaxed).saturating_add(1 + call.bytes / BYTES_PER_CALL);
        let warm = usage > settings::COLL_SHARED_AFTER.get();
        let decision = self.decide(call, warm)?;
        self.planner.usage.store(if warm { usize::MAX } else { usage }, Relaxed);
        if warm && key != NO_KEY {
            let [latest, older] = &self.planner.memos[call.collective as usize];
            older.store(latest.load(Relaxed), Relaxed);
            latest.store(key << DECISION_BITS | decision, Relaxed);
        }
        Ok(decision)
    }

    /// Chooses the algorithm of `call`.
    pub(super) fn decide(&self, call: &Call, warm: bool) -> Result<u64> {
        let shape = self.shape(call);
        let choices = self.planner.choices();
        let choice = select(&Situation { shape, warm, choices: Some(&choices).filter(|_| !call.internal) })?;
        if self.rank == 0 && !call.internal && settings::COLL_EXPLAIN.get() {
            let is_early = !warm && choice.is_default() && shape.one_node && shape.ranks > 1;
            choice.explain(&shape, if is_early { "; too few calls yet for shared memory" } else { "" });
        }
        let turn = if algorithm_at(choice.index).takes_turns() { TAKES_TURN } else { 0 };
        Ok(if choice.is_forced() { FORCED } else { 0 } | turn | choice.index as u64)
    }

    pub(super) fn shape(&self, call: &Call) -> Shape {
        Shape::new(call, self.members.len(), self.remote.as_ref().map_or(0, |remote| remote.len()), self.spread())
    }
}
