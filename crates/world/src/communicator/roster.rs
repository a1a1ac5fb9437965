//! A group as words to send to a process that may not know its members. Evenly spaced ranks take four words in all.

use tutti_base::{Result, ensure};
use tutti_engine::{Identity, Members, Process};

/// `count` ranks of one job, from `first` on.
struct Run {
    first: Identity,
    stride: i64,
    count: u32,
}

pub(super) fn encode(members: &Members) -> Vec<u64> {
    let mut runs = Vec::<Run>::new();
    for identity in members.iter().map(Process::identity) {
        let distance = |run: &Run| i64::from(identity.rank) - i64::from(run.first.rank);
        match runs.last_mut().filter(|run| run.first.job == identity.job) {
            Some(run) if run.count == 1 => (run.stride, run.count) = (distance(run), 2),
            Some(run) if distance(run) == run.stride * i64::from(run.count) => run.count += 1,
            _ => runs.push(Run { first: identity, stride: 1, count: 1 }),
        }
    }
    let words = |Run { first, stride, count }| {
        [first.job, u64::from(first.job_size) << 32 | u64::from(first.rank), stride as u64, count.into()]
    };
    runs.into_iter().flat_map(words).collect()
}

pub(super) fn decode(words: &[u64]) -> Result<Members> {
    let (runs, rest) = words.as_chunks();
    let run = |&[job, place, stride, count]: &[u64; 4]| {
        let first = Identity { job, job_size: (place >> 32) as u32, rank: place as u32 };
        let last = i128::from(first.rank) + i128::from(stride as i64) * (i128::from(count as u32) - 1);
        let in_job = first.rank < first.job_size && (0..first.job_size.into()).contains(&last);
        ensure!(in_job && stride != 0, Intern, "the other group's list of members is damaged");
        let first = Process::from_identity(first).index() as i64;
        Ok((0..i64::from(count as u32)).map(move |step| Process::from_index((first + step * stride as i64) as usize)))
    };
    ensure!(rest.is_empty() && !runs.is_empty(), Intern, "the other group's list of members is cut short");
    Ok(runs.iter().map(run).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn members(ranks: impl IntoIterator<Item = (u64, u32)>) -> Members {
        ranks.into_iter().map(|(job, rank)| Process::from_identity(Identity { job, job_size: 1000, rank })).collect()
    }

    #[test]
    fn groups_come_back_and_regular_ones_are_short() {
        let regular = members((0..1000).rev().step_by(3).map(|rank| (71, rank)));
        let mixed = members([(71, 5), (72, 6), (72, 2), (72, 3), (71, 0), (71, 4), (71, 8), (71, 9)]);
        assert_eq!(encode(&regular).len(), 4);
        for group in [regular, mixed] {
            assert_eq!(decode(&encode(&group)).unwrap(), group);
        }
    }

    #[test]
    fn damaged_words_are_refused() {
        for words in [&[][..], &[71, 1000 << 32, 1], &[71, 1000 << 32, 1, 1001], &[71, 1000 << 32, 0, 2]] {
            assert!(decode(words).is_err());
        }
    }
}
