//! The most balanced way to write a number as a product.

use tutti_base::{Result, ensure};

/// Replaces the zeros in `dims` with non-increasing factors, so that the product of all entries is `nodes`.
///
/// The difference between the largest and the smallest new factor is the least possible. Among equally good answers
/// it gives the one whose smallest factor is greatest, then whose second smallest is, and so on.
pub fn dims_create(nodes: u32, dims: &mut [u32]) -> Result<()> {
    ensure!(nodes > 0, Dims, "nnodes is 0; give a positive number");
    let mut rest = nodes;
    for &fixed in dims.iter().filter(|&&fixed| fixed > 0) {
        ensure!(rest.is_multiple_of(fixed), Dims, "the product of the fixed dims {dims:?} does not divide {nodes}");
        rest /= fixed;
    }
    let slots = dims.iter().filter(|&&entry| entry == 0).count();
    ensure!(slots > 0 || rest == 1, Dims, "the product of dims {dims:?} is not {nodes}; set an entry to 0 to free it");
    let mut factors = balanced_factors(rest, slots).into_iter().rev();
    for entry in dims.iter_mut().filter(|entry| **entry == 0) {
        *entry = factors.next().unwrap_or(1);
    }
    Ok(())
}

/// At most `slots` factors, in ascending order; the others are 1.
fn balanced_factors(number: u32, slots: usize) -> Vec<u32> {
    if slots == 1 {
        return vec![number];
    }
    let primes = prime_factors(number);
    if slots >= primes.len() {
        return primes;
    }
    let largest_prime = primes[primes.len() - 1];
    let mut search = Search { largest_prime, chosen: Vec::new(), best: Vec::new(), spread: u32::MAX };
    search.extend(number, slots as u32, &divisors(&primes));
    search.best
}

/// In ascending order, each as often as it divides.
pub(super) fn prime_factors(mut number: u32) -> Vec<u32> {
    let mut primes = Vec::new();
    for candidate in [2, 3].into_iter().chain((5_u32..).step_by(6).flat_map(|below| [below, below + 2])) {
        if u64::from(candidate).pow(2) > u64::from(number) {
            break;
        }
        while number.is_multiple_of(candidate) {
            primes.push(candidate);
            number /= candidate;
        }
    }
    primes.extend((number > 1).then_some(number));
    primes
}

/// The divisors of the product of `primes`, in ascending order.
fn divisors(primes: &[u32]) -> Vec<u32> {
    let mut divisors = vec![1];
    for power in primes.chunk_by(u32::eq) {
        for index in 0..divisors.len() * power.len() {
            divisors.push(divisors[index] * power[0]);
        }
    }
    divisors.sort_unstable();
    divisors
}

/// Whether `base` to the power of `exponent` exceeds `limit`.
fn power_exceeds(base: u32, exponent: u32, limit: u32) -> bool {
    base.checked_pow(exponent).is_none_or(|power| power > limit)
}

/// Branch and bound over ascending factors. Large ones are tried first, so the first of equal answers is the best.
struct Search {
    /// The largest factor is at least this.
    largest_prime: u32,
    chosen: Vec<u32>,
    best: Vec<u32>,
    spread: u32,
}

impl Search {
    /// Tries the ways to write `rest` as `slots` (at least 2) factors out of the ascending `candidates`.
    fn extend(&mut self, rest: u32, slots: u32, candidates: &[u32]) {
        // The next factor is the smallest that is left, so it is at most their mean.
        let end = candidates.partition_point(|&factor| !power_exceeds(factor, slots, rest));
        for index in (0..end).rev().filter(|&index| rest.is_multiple_of(candidates[index])) {
            let (factor, others) = (candidates[index], rest / candidates[index]);
            let smallest = self.chosen.first().map_or(factor, |&smallest| smallest);
            let most_to_win = (smallest - 1).saturating_add(self.spread);
            if most_to_win < self.largest_prime || !power_exceeds(most_to_win, slots - 1, others - 1) {
                // A smaller factor would leave still more for the others.
                return;
            }
            self.chosen.push(factor);
            if slots == 2 {
                self.spread = others - smallest;
                self.best = [&self.chosen[..], &[others]].concat();
            } else {
                self.extend(others, slots - 1, &candidates[index..]);
            }
            self.chosen.pop();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use std::cmp::Reverse;
    use tutti_base::Class;

    /// Every way to write `number` as `slots` non-increasing factors of at most `most`.
    fn factorings(number: u32, slots: usize, most: u32, divisors: &[u32]) -> Vec<Vec<u32>> {
        if slots == 1 {
            return if number <= most { vec![vec![number]] } else { Vec::new() };
        }
        let firsts = divisors.iter().filter(|&&first| first <= most && number.is_multiple_of(first));
        let with_first = |&first: &u32| {
            let tails = factorings(number / first, slots - 1, first, divisors);
            tails.into_iter().map(move |tail| [&[first], &tail[..]].concat())
        };
        firsts.flat_map(with_first).collect()
    }

    fn assert_best(number: u32, slots: usize) {
        let mut divisors: Vec<_> = (1..=number.isqrt()).filter(|&small| number.is_multiple_of(small)).collect();
        divisors.extend(divisors.clone().iter().map(|small| number / small));
        let all = factorings(number, slots, number, &divisors);
        let rank = |f: &Vec<u32>| (f[0] - f[slots - 1], Reverse(f.iter().rev().copied().collect::<Vec<_>>()));
        let best = all.into_iter().min_by_key(rank);
        let mut dims = vec![0; slots];
        dims_create(number, &mut dims).unwrap();
        assert_eq!(Some(dims), best, "{number} in {slots}");
    }

    #[test]
    fn small_counts_match_an_exhaustive_search() {
        (1..=1500).for_each(|number| (1..=7).for_each(|slots| assert_best(number, slots)));
    }

    #[test]
    fn extreme_counts_match_an_exhaustive_search() {
        for number in [i32::MAX as u32, u32::MAX, 1 << 30, 46_337 * 46_337, 65_521 * 65_521, 2_095_133_040] {
            (1..=3).for_each(|slots| assert_best(number, slots));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn smooth_counts_match_an_exhaustive_search(
            factors in prop::collection::vec(2..40_u32, 1..6),
            slots in 2..7_usize,
        ) {
            assert_best(factors.iter().product(), slots);
        }
    }

    #[test]
    fn fixed_entries_stay() {
        let mut dims = [0, 3, 0, 2];
        dims_create(150, &mut dims).unwrap();
        assert_eq!(dims, [5, 3, 5, 2]);
        assert!(dims_create(1, &mut []).is_ok());
    }

    #[test]
    fn impossible_grids_are_refused() {
        for (nodes, mut dims) in [(7, [0, 3]), (12, [2, 3]), (0, [0, 0]), (4, [1 << 31, 1 << 31])] {
            assert_eq!(dims_create(nodes, &mut dims).unwrap_err().class(), Class::Dims);
        }
    }
}
