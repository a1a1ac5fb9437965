//! Which bytes of a window some rank has written, or which pages of a file have been used.
//!
//! Adding up lengths would not do: where two ranks write the same bytes, the sum hides a hole.

use std::ops::Range;

/// A bit for each.
#[derive(Default)]
pub(super) struct Coverage(Vec<u64>);

impl Coverage {
    /// So many, of which none is covered.
    pub fn of(count: usize) -> Self {
        Self(vec![0; count / 64 + 1])
    }

    pub fn covers(&self, range: &Range<usize>) -> bool {
        self.next(range.start, u64::MAX).is_none_or(|gap| gap >= range.end)
    }

    /// Starts over, with `bytes` uncovered bytes.
    pub fn reset(&mut self, bytes: usize) {
        self.0.clear();
        self.0.resize(bytes / 64 + 1, 0);
    }

    #[inline]
    pub fn cover(&mut self, Range { start, end }: Range<usize>) {
        let (from_start, before_end) = (u64::MAX << (start % 64), !(u64::MAX << (end % 64)));
        match &mut self.0[start / 64..=end / 64] {
            [first, whole @ .., last] => {
                *first |= from_start;
                whole.iter_mut().for_each(|word| *word = u64::MAX);
                *last |= before_end;
            }
            only => only[0] |= from_start & before_end,
        }
    }

    /// The longest covered stretches, in order.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        let run_from = |at: usize| {
            let start = self.next(at, 0)?;
            Some(start..self.next(start, u64::MAX)?)
        };
        std::iter::successors(run_from(0), move |run| run_from(run.end))
    }

    /// The first bit from `at` on that differs from the bits of `unlike`.
    fn next(&self, at: usize, unlike: u64) -> Option<usize> {
        let first = (self.0[at / 64] ^ unlike) & u64::MAX << (at % 64);
        let words = std::iter::once(first).chain(self.0[at / 64 + 1..].iter().map(|word| word ^ unlike));
        let (index, word) = (at / 64..).zip(words).find(|&(_, word)| word != 0)?;
        Some(64 * index + word.trailing_zeros() as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::Coverage;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn runs_are_the_covered_bytes(ranges in prop::collection::vec((0..384_usize, 1..150_usize), 0..8)) {
            let (mut coverage, mut expected) = (Coverage::default(), [false; 384]);
            coverage.reset(384);
            for range in ranges.into_iter().map(|(start, length)| start..(start + length).min(384)) {
                coverage.cover(range.clone());
                expected[range].fill(true);
            }
            prop_assert!((0..300).all(|at| coverage.covers(&(at..at + 70)) != expected[at..at + 70].contains(&false)));
            let runs: Vec<_> = coverage.runs().collect();
            prop_assert!(runs.windows(2).all(|pair| pair[0].end < pair[1].start));
            prop_assert!(runs.into_iter().flatten().eq((0..384).filter(|&at| expected[at])));
        }
    }
}
