//! The cells that two ranks pass back and forth.
//!
//! A line that one core wrote moves to the core that reads it, which can then write it at no cost. So a cell that
//! brought a post is its reader's from the next step on, and a writer takes the cell that it got last.

use super::geometry::TRADED;
use std::cell::Cell;

const BITS: u32 = 4;

/// The cells that one rank holds, by their index.
#[derive(Default)]
pub struct Hand {
    /// A stack of indices, each plus 1.
    held: Cell<u64>,
    /// The cell that brought this step's post, plus 1; or 0.
    arriving: Cell<u64>,
}

impl Hand {
    /// The first hand of `rank`, which is 0 or 1.
    pub fn dealt(rank: usize) -> Self {
        const { assert!(TRADED < 1 << BITS && TRADED as u32 * BITS <= u64::BITS) };
        let held = (0..TRADED as u64).skip(rank).step_by(2).fold(0, |held, index| held << BITS | (index + 1));
        Self { held: held.into(), arriving: 0.into() }
    }

    #[inline(always)]
    pub fn take(&self) -> Option<usize> {
        let held = self.held.replace(self.held.get() >> BITS);
        (held as usize % (1 << BITS)).checked_sub(1)
    }

    /// Notes that the peer's post in this step lies in cell `index`.
    #[inline(always)]
    pub fn expect(&self, index: usize) {
        self.arriving.set(index as u64 + 1);
    }

    /// Ends the step.
    #[inline(always)]
    pub fn collect(&self) {
        if self.arriving.get() != 0 {
            self.held.set(self.held.get() << BITS | self.arriving.take());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_cell_has_one_holder_and_the_latest_comes_first() {
        let [giver, taker] = [0, 1].map(Hand::dealt);
        let mut last = None;
        while let Some(index) = giver.take() {
            (0..2).for_each(|_| taker.expect(index));
            (0..2).for_each(|_| taker.collect());
            last = Some(index);
        }
        let mut held: Vec<_> = std::iter::from_fn(|| taker.take()).collect();
        assert_eq!(held.first().copied(), last);
        held.sort_unstable();
        assert!(held.into_iter().eq(0..TRADED));
    }
}
