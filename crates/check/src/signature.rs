//! Type signatures in a form that travels, and the standard's rules for matching them.

use serde::{Deserialize, Serialize};
use tutti_datatype::{Datatype, Predefined};

/// The most runs that are kept of a signature, that are compared, and that are shown.
const RUNS_KEPT: usize = 1024;
const RUNS_COMPARED: usize = 8 * RUNS_KEPT;
const RUNS_SHOWN: usize = 4;

/// A pattern of basic types that repeats for as long as the data last.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Signature {
    /// Each type's place in [`Predefined::ALL`], and how many of it follow each other.
    runs: Vec<(u8, u64)>,
    /// Whether the runs are the whole pattern, and not only its start.
    is_whole: bool,
}

/// A place where two signatures differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Difference {
    pub offset: u64,
    pub sent: Predefined,
    pub received: Predefined,
}

/// The first difference of either kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Differences {
    /// The standard forbids it, but the bytes mean the same.
    pub loose: Option<Difference>,
    pub wrong: Option<Difference>,
}

impl Signature {
    /// That of `datatype`.
    pub fn of(datatype: &Datatype) -> Self {
        let (mut all, mut runs) = (datatype.runs(0..datatype.period()), Vec::<(u8, u64)>::new());
        for (element, count) in all.by_ref().take(RUNS_KEPT) {
            match runs.last_mut() {
                Some(last) if last.0 == element as u8 => last.1 += count as u64,
                _ => runs.push((element as u8, count as u64)),
            }
        }
        Self { runs, is_whole: all.next().is_none() }
    }

    fn elements(&self) -> impl Iterator<Item = (Predefined, u64)> + Clone {
        self.runs.iter().filter_map(|&(element, count)| Some((*Predefined::ALL.get(usize::from(element))?, count)))
    }

    fn period(&self) -> u64 {
        self.elements().map(|(element, count)| count.saturating_mul(element.size() as u64)).fold(0, u64::saturating_add)
    }

    fn only_element(&self) -> Option<Predefined> {
        self.elements().next().filter(|_| self.is_whole && self.runs.len() == 1).map(|(element, _)| element)
    }

    /// Each run's type and the offset of its end, for as far as they are known.
    fn stretches(&self) -> impl Iterator<Item = (Predefined, u64)> {
        let known = if self.is_whole { usize::MAX } else { self.runs.len() };
        let is_endless = self.only_element().is_some();
        self.elements().cycle().take(known).scan(0, move |end: &mut u64, (element, count)| {
            *end = if is_endless { u64::MAX } else { end.saturating_add(count.saturating_mul(element.size() as u64)) };
            Some((element, *end))
        })
    }

    /// How data of this signature differ from a receive of `other`.
    pub(crate) fn compare(&self, other: &Self) -> Differences {
        // Two patterns that agree for the length of both agree for ever.
        let enough = self.period().saturating_add(other.period());
        let (mut left, mut right) = (self.stretches().peekable(), other.stretches().peekable());
        let (mut found, mut offset) = (Differences::default(), 0);
        for _ in 0..RUNS_COMPARED {
            let (Some(&(sent, left_end)), Some(&(received, right_end))) = (left.peek(), right.peek()) else { break };
            let (here, either) = (Difference { offset, sent, received }, [sent, received]);
            if sent != received && !either.contains(&Predefined::Packed) {
                let is_alike = (sent.family(), sent.scalar()) == (received.family(), received.scalar());
                if !is_alike && !either.contains(&Predefined::Byte) {
                    return Differences { wrong: Some(here), ..found };
                }
                found.loose.get_or_insert(here);
            }
            offset = left_end.min(right_end);
            if offset >= enough {
                break;
            }
            left.next_if(|&(_, end)| end == offset);
            right.next_if(|&(_, end)| end == offset);
        }
        found
    }

    /// Such as "4 MPI_INT", or "3 x {MPI_INT, 2 MPI_DOUBLE}", for `bytes` of it.
    pub(crate) fn describe(&self, bytes: u64) -> String {
        if bytes == 0 {
            return "nothing".to_owned();
        }
        if let Some(element) = self.only_element() {
            return format!("{} {}", bytes / element.size().max(1) as u64, element.name());
        }
        let name = |(element, count): (Predefined, u64)| match count {
            1 => element.name().to_owned(),
            _ => format!("{count} {}", element.name()),
        };
        let shown = Vec::from_iter(self.elements().take(RUNS_SHOWN).map(name)).join(", ");
        let more = if self.runs.len() > RUNS_SHOWN { ", ..." } else { "" };
        match bytes.checked_div(self.period()).filter(|_| self.is_whole) {
            Some(count) => format!("{count} x {{{shown}{more}}}"),
            None => format!("{bytes} bytes of {{{shown}{more}}}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Predefined::*;

    fn record(fields: &[(i64, Predefined)]) -> Datatype {
        let fields = fields.iter().zip(0..).map(|(&(count, element), index)| (count, index << 32, element.into()));
        Datatype::structure(fields).unwrap()
    }

    /// The offsets of the first loose and the first wrong difference.
    fn offsets(sent: &Datatype, received: &Datatype) -> (Option<u64>, Option<u64>) {
        let found = Signature::of(sent).compare(&Signature::of(received));
        (found.loose.map(|at| at.offset), found.wrong.map(|at| at.offset))
    }

    #[test]
    fn only_the_sequence_of_basic_types_counts() {
        let pair = record(&[(1, Float), (1, Int)]);
        assert_eq!(offsets(&pair, &FloatInt.into()), (None, None));
        assert_eq!(offsets(&TwoInt.into(), &Datatype::from(Int).vector(3, 2, 7).unwrap()), (None, None));
        let twice = record(&[(1, Float), (1, Int), (1, Float), (1, Int)]);
        assert_eq!(offsets(&pair.contiguous(1 << 30).unwrap(), &twice), (None, None));
    }

    #[test]
    fn a_difference_is_found_beyond_the_first_period() {
        let longer = record(&[(1, Int), (1, Double), (1, Int), (2, Double)]);
        assert_eq!(offsets(&record(&[(1, Int), (1, Double)]), &longer), (None, Some(24)));
        assert_eq!(offsets(&Int.into(), &record(&[(1 << 28, Int), (1, Float)])), (None, Some(1 << 30)));
    }

    #[test]
    fn packed_matches_anything_and_bytes_and_twins_match_loosely() {
        let mixed = record(&[(2, Int), (1, Double)]);
        assert_eq!([offsets(&mixed, &Packed.into()), offsets(&Packed.into(), &mixed)], [(None, None); 2]);
        assert_eq!(offsets(&Byte.into(), &mixed), (Some(0), None));
        assert_eq!(offsets(&mixed, &record(&[(1, Int), (1, Int32), (1, Int64)])), (Some(4), Some(8)));
        assert_eq!(offsets(&Int.into(), &Unsigned.into()), (None, Some(0)));
    }

    #[test]
    fn the_unknown_rest_of_a_long_pattern_is_no_difference() {
        let pairs = record(&[(1, Int), (1, Double)]);
        let long = Datatype::structure([(1 << 20, 0, pairs.clone()), (1, -8, Char.into())]).unwrap();
        assert_eq!(offsets(&long, &pairs), (None, None));
        assert_eq!(Signature::of(&pairs).describe(36), "3 x {MPI_INT, MPI_DOUBLE}");
    }
}
