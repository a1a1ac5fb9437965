//! Groups: ordered sets of processes, and their algebra. Every operation is local and takes linear time.

use crate::Session;
use tutti_base::{Result, ensure, error};
use tutti_engine::{Members, Process};

/// How alike two groups or communicators are, from the most to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// The same communicator, or groups with the same members in the same order.
    Identical,
    /// Different communicators with identical groups.
    Congruent,
    /// The same members in another order.
    Similar,
    /// Other members.
    Unequal,
}

impl Likeness {
    pub(crate) fn of(left: &Members, right: &Members) -> Self {
        if left == right {
            Self::Identical
        } else if left.len() == right.len() && left.iter().all(|process| right.rank_of(process).is_some()) {
            Self::Similar
        } else {
            Self::Unequal
        }
    }
}

/// The ranks `first`, `first + stride` and so on, as far as `last`.
#[derive(Clone, Copy, Debug)]
pub struct RankRange {
    /// The first rank.
    pub first: i32,
    /// The bound, which is included if a step lands on it.
    pub last: i32,
    /// The step, which may be negative.
    pub stride: i32,
}

impl RankRange {
    /// The ranks, if they all lie in a group of `size`.
    fn ranks(self, size: usize) -> Result<impl Iterator<Item = usize>> {
        let [first, last, stride] = [self.first, self.last, self.stride].map(i64::from);
        let arrives = stride != 0 && (last - first).signum() * stride >= 0;
        ensure!(arrives, Arg, "a stride of {stride} does not lead from rank {first} to {last}");
        let steps = (last - first) / stride;
        for end in [first, first + steps * stride] {
            ensure!((0..size as i64).contains(&end), Rank, "a range holds rank {end}, but the group's size is {size}");
        }
        Ok((0..=steps).map(move |step| (first + step * stride) as usize))
    }
}

/// An ordered set of processes. Clones are cheap, and evenly spaced members take no memory.
#[derive(Clone)]
pub struct Group {
    members: Members,
    /// Only an empty group has none.
    session: Option<Session>,
}

impl Group {
    /// The group with no members.
    pub const fn empty() -> Self {
        Self { members: Members::EMPTY, session: None }
    }

    pub(crate) fn new(session: &Session, members: Members) -> Self {
        Self { session: (!members.is_empty()).then(|| session.clone()), members }
    }

    /// The processes, in rank order.
    pub fn members(&self) -> &Members {
        &self.members
    }

    /// The session that it comes from, unless it is empty.
    pub fn session(&self) -> Option<&Session> {
        self.session.as_ref()
    }

    /// The number of members.
    pub fn size(&self) -> usize {
        self.members.len()
    }

    /// Whether it has no members.
    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// The calling process's rank, if it is a member.
    pub fn rank(&self) -> Option<usize> {
        self.members.rank_of(self.session()?.engine().me())
    }

    /// The rank in `other` of this group's member `rank`, if it has one.
    pub fn translate(&self, rank: usize, other: &Group) -> Result<Option<usize>> {
        Ok(other.members.rank_of(member(&self.members, rank)?))
    }

    /// Never [`Likeness::Congruent`].
    pub fn compare(&self, other: &Group) -> Likeness {
        Likeness::of(&self.members, &other.members)
    }

    /// This group's members, and then the rest of `other`'s.
    pub fn union(&self, other: &Group) -> Group {
        let members = self.members.iter().chain(outside(&other.members, &self.members)).collect();
        Self { members, session: self.session().or(other.session()).cloned() }
    }

    /// The members that are also in `other`, in this group's order.
    pub fn intersection(&self, other: &Group) -> Group {
        self.subgroup(self.members.iter().filter(|&process| other.members.rank_of(process).is_some()).collect())
    }

    /// The members that are not in `other`, in this group's order.
    pub fn difference(&self, other: &Group) -> Group {
        self.subgroup(outside(&self.members, &other.members).collect())
    }

    /// The members with these distinct ranks, in the order given.
    pub fn include(&self, ranks: impl IntoIterator<Item = usize>) -> Result<Group> {
        Ok(self.subgroup(select(&self.members, ranks)?))
    }

    /// The members other than those with these distinct ranks.
    pub fn exclude(&self, ranks: impl IntoIterator<Item = usize>) -> Result<Group> {
        Ok(self.difference(&self.include(ranks)?))
    }

    /// [`Group::include`] for the ranks of several ranges.
    pub fn include_ranges(&self, ranges: impl IntoIterator<Item = RankRange>) -> Result<Group> {
        // No range is empty, so one more than there are ranks is enough to show a repeat.
        let ranges = ranges.into_iter().take(self.size() + 1);
        let ranges: Vec<_> = ranges.map(|range| range.ranks(self.size())).collect::<Result<_>>()?;
        self.include(ranges.into_iter().flatten())
    }

    /// [`Group::exclude`] for the ranks of several ranges.
    pub fn exclude_ranges(&self, ranges: impl IntoIterator<Item = RankRange>) -> Result<Group> {
        Ok(self.difference(&self.include_ranges(ranges)?))
    }

    fn subgroup(&self, members: Members) -> Group {
        self.session().map_or(Self::empty(), |session| Self::new(session, members))
    }
}

/// The process of `rank`, which is checked.
#[inline(always)]
pub(crate) fn member(members: &Members, rank: usize) -> Result<Process> {
    #[cold]
    fn no_such(rank: usize, size: usize) -> tutti_base::Error {
        error!(Rank, "there is no rank {rank} in a group of {size}")
    }
    if rank < members.len() { Ok(members.get(rank)) } else { Err(no_such(rank, members.len())) }
}

/// Those of `members` that are not in `others`.
pub(crate) fn outside<'a>(members: &'a Members, others: &'a Members) -> impl Iterator<Item = Process> + 'a {
    members.iter().filter(|&process| others.rank_of(process).is_none())
}

fn select(members: &Members, ranks: impl IntoIterator<Item = usize>) -> Result<Members> {
    // One rank more than the group has is enough to show a repeat, however many more there are.
    let ranks = ranks.into_iter().take(members.len() + 1);
    let selected: Members = ranks.map(|rank| member(members, rank)).collect::<Result<_>>()?;
    let repeated = selected.iter().enumerate().find(|&(rank, process)| selected.rank_of(process) != Some(rank));
    match repeated.and_then(|(_, process)| members.rank_of(process)) {
        Some(rank) => Err(error!(Rank, "rank {rank} is named twice; the ranks must be distinct")),
        None => Ok(selected),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tutti_base::Class;

    fn members(indices: &[usize]) -> Members {
        indices.iter().map(|&index| Process::from_index(index)).collect()
    }

    #[test]
    fn selection_keeps_the_order_given_and_refuses_bad_ranks() {
        let group = members(&[9, 4, 7, 1]);
        assert_eq!(select(&group, [3, 0, 2]).unwrap(), members(&[1, 9, 7]));
        for ranks in [&[4][..], &[1, 1], &[0, 2, 3, 0]] {
            assert_eq!(select(&group, ranks.iter().copied()).unwrap_err().class(), Class::Rank);
        }
        assert_eq!(select(&group, (0..4).cycle()).unwrap_err().class(), Class::Rank);
    }

    #[test]
    fn ranges_step_both_ways() {
        let ranks = |first, last, stride| {
            RankRange { first, last, stride }.ranks(8).map(Vec::from_iter).map_err(|error| error.class())
        };
        assert_eq!(ranks(1, 8, 3), Ok(vec![1, 4, 7]));
        assert_eq!(ranks(7, 0, -4), Ok(vec![7, 3]));
        assert_eq!(ranks(2, 2, i32::MIN), Ok(vec![2]));
        assert_eq!([ranks(0, 7, 0), ranks(0, 7, -1), ranks(7, 0, 1)], [const { Err(Class::Arg) }; 3]);
        assert_eq!([ranks(-1, 3, 1), ranks(0, i32::MAX, 1)], [const { Err(Class::Rank) }; 2]);
    }

    #[test]
    fn likeness_tells_order_from_membership() {
        let with = |other: &[usize]| Likeness::of(&members(&[0, 2, 3]), &members(other));
        assert_eq!([with(&[0, 2, 3]), with(&[3, 0, 2])], [Likeness::Identical, Likeness::Similar]);
        assert_eq!([with(&[0, 2, 4]), with(&[0, 2, 3, 4])], [Likeness::Unequal; 2]);
    }
}
