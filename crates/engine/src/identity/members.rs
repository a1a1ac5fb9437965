//! Ordered sets of processes.

use super::{Process, mix};
use rustc_hash::FxHashMap;
use std::sync::{Arc, OnceLock};

/// Distinct processes in rank order. Evenly spaced ones take no memory, and every set has just one form.
#[derive(Clone, Debug)]
pub struct Members {
    len: u32,
    first: u32,
    stride: i32,
    list: Option<Arc<List>>,
}

#[derive(Debug)]
struct List {
    processes: Box<[Process]>,
    ranks: OnceLock<FxHashMap<Process, u32>>,
}

impl Members {
    /// No process.
    pub const EMPTY: Self = Self { len: 0, first: 0, stride: 1, list: None };

    /// `len` processes with consecutive indices.
    pub fn range(first: Process, len: usize) -> Self {
        Self::strided(first, 1, len)
    }

    fn strided(first: Process, stride: i64, len: usize) -> Self {
        let first = if len == 0 { 0 } else { first.index() as u32 };
        Self { len: len as u32, first, stride: if len < 2 { 1 } else { stride as i32 }, list: None }
    }

    /// The number of processes.
    #[inline]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// Whether there is none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The process of this rank, which must be under `len()`.
    #[inline]
    pub fn get(&self, rank: usize) -> Process {
        debug_assert!(rank < self.len());
        match &self.list {
            None => Process::from_index(self.first.wrapping_add((rank as u32).wrapping_mul(self.stride as u32)) as _),
            Some(list) => list.processes[rank],
        }
    }

    /// The rank of `process`, in constant time.
    pub fn rank_of(&self, process: Process) -> Option<usize> {
        let Some(list) = &self.list else {
            let (distance, stride) = (process.index() as i64 - i64::from(self.first), i64::from(self.stride));
            return usize::try_from(distance / stride).ok().filter(|&rank| distance % stride == 0 && rank < self.len());
        };
        let ranks = list.ranks.get_or_init(|| list.processes.iter().copied().zip(0..).collect());
        ranks.get(&process).map(|&rank| rank as usize)
    }

    /// The processes in rank order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Process> + DoubleEndedIterator + Clone + '_ {
        (0..self.len()).map(|rank| self.get(rank))
    }

    /// A hash of the members and their order, which is the same in every process.
    pub fn fingerprint(&self) -> u64 {
        self.iter().map(Process::identity).fold(0, |state, name| mix(mix(state, name.job), name.rank.into()))
    }
}

impl PartialEq for Members {
    fn eq(&self, other: &Self) -> bool {
        (self.len, self.first, self.stride) == (other.len, other.first, other.stride)
            && self.list.as_ref().map(|list| &list.processes) == other.list.as_ref().map(|list| &list.processes)
    }
}

impl Eq for Members {}

impl FromIterator<Process> for Members {
    fn from_iter<I: IntoIterator<Item = Process>>(processes: I) -> Self {
        let mut processes = processes.into_iter();
        let Some(first) = processes.next() else { return Self::EMPTY };
        let (mut len, mut stride) = (1, 0);
        while let Some(process) = processes.next() {
            let distance = process.index() as i64 - first.index() as i64;
            if len == 1 {
                stride = distance;
            }
            if distance != stride * len as i64 || stride == 0 {
                let regular = Self::strided(first, stride, len);
                let processes: Box<[_]> = regular.iter().chain([process]).chain(processes).collect();
                let len = processes.len() as u32;
                return Self { len, list: Some(Arc::new(List { processes, ranks: OnceLock::new() })), ..Self::EMPTY };
            }
            len += 1;
        }
        Self::strided(first, stride, len)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_answers_like_a_list() {
        let cases: [(&[usize], bool); 6] = [
            (&[], false),
            (&[4], false),
            (&[9, 6, 3], false),
            (&[1, 3, 5], false),
            (&[1, 3, 4], true),
            (&[2, 0, 1], true),
        ];
        for (indices, is_list) in cases {
            let members: Members = indices.iter().map(|&index| Process::from_index(index)).collect();
            assert_eq!(members.list.is_some(), is_list);
            assert!(members.iter().map(Process::index).eq(indices.iter().copied()));
            for index in 0..12 {
                assert_eq!(members.rank_of(Process::from_index(index)), indices.iter().position(|&i| i == index));
            }
        }
    }
}
