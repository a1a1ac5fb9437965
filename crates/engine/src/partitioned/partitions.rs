//! How a packed stream is cut.

use std::ops::Range;
use tutti_base::{Error, Result, error, memory};

/// Consecutive ranges of bytes, from 0.
#[derive(Clone, Debug)]
pub struct Partitions {
    count: usize,
    /// The length of each, unless there is a list.
    length: usize,
    ends: Option<Box<[usize]>>,
}

impl Partitions {
    /// `count` partitions that share `bytes` evenly.
    pub fn even(count: usize, bytes: usize) -> Self {
        Self { count, length: bytes.checked_div(count).unwrap_or(0), ends: None }
    }

    /// Partitions of these lengths.
    pub fn uneven(lengths: impl IntoIterator<Item = usize>) -> Result<Self> {
        let (mut end, lengths) = (0_usize, lengths.into_iter());
        memory::ensure_room(lengths.size_hint().0, 2 * size_of::<usize>(), "so many partitions")?;
        let ends: Option<Box<[_]>> = lengths.map(|length| end.checked_add(length).inspect(|&sum| end = sum)).collect();
        ends.map(Self::from_ends).ok_or_else(|| error!(Count, "the partitions together are larger than any memory"))
    }

    pub(super) fn from_ends(ends: Box<[usize]>) -> Self {
        Self { count: ends.len(), length: 0, ends: Some(ends) }
    }

    pub(super) fn ends(&self) -> Option<&[usize]> {
        self.ends.as_deref()
    }

    #[inline]
    pub(super) fn even_length(&self) -> Option<usize> {
        self.ends.is_none().then_some(self.length)
    }

    /// How many there are.
    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    /// Where a partition starts, or for `count()`, where the last ends.
    #[inline]
    fn start(&self, index: usize) -> usize {
        match &self.ends {
            None => index * self.length,
            Some(ends) => index.checked_sub(1).map_or(0, |before| ends[before]),
        }
    }

    /// The bytes of consecutive partitions.
    #[inline]
    pub fn bytes(&self, partitions: Range<usize>) -> Range<usize> {
        self.start(partitions.start)..self.start(partitions.end)
    }

    /// The length of the stream.
    pub fn total(&self) -> usize {
        self.start(self.count)
    }

    /// Each partition that shares bytes with `bytes`, and how many.
    #[inline]
    pub(super) fn overlaps(&self, bytes: Range<usize>) -> impl Iterator<Item = (usize, usize)> {
        let first = match &self.ends {
            None => bytes.start.checked_div(self.length).unwrap_or(self.count),
            Some(ends) => ends.partition_point(|&end| end <= bytes.start),
        };
        (first..self.count).map_while(move |index| {
            let own = self.bytes(index..index + 1);
            (own.start < bytes.end).then(|| (index, own.end.min(bytes.end) - own.start.max(bytes.start)))
        })
    }

    /// Refuses a partition that there is not.
    #[inline]
    pub fn check(&self, index: usize) -> Result<()> {
        #[cold]
        fn no_such(index: usize, count: usize) -> Error {
            error!(Arg, "there is no partition {}; the request has {count}, from 0 on", index as isize)
        }
        if index < self.count { Ok(()) } else { Err(no_such(index, self.count)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlaps_add_up_in_both_forms() {
        let overlaps = |partitions: &Partitions, bytes| partitions.overlaps(bytes).collect::<Vec<_>>();
        assert_eq!(overlaps(&Partitions::even(4, 40), 5..30), [(0, 5), (1, 10), (2, 10)]);
        assert_eq!(overlaps(&Partitions::even(4, 0), 0..0), []);
        let uneven = Partitions::uneven([3, 0, 5, 0, 2]).unwrap();
        assert_eq!(overlaps(&uneven, 2..9), [(0, 1), (1, 0), (2, 5), (3, 0), (4, 1)]);
        assert_eq!((uneven.total(), uneven.bytes(1..3)), (10, 3..8));
        assert!(Partitions::uneven([usize::MAX, 1]).is_err());
    }
}
