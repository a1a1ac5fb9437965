//! Groups.

use std::fmt;
use tutti_base::Result;
use tutti_world::Likeness;

/// An ordered set of processes. Nothing here communicates.
#[derive(Clone)]
pub struct Group(pub(crate) tutti_world::Group);

impl fmt::Debug for Group {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "a group of {}", self.size())
    }
}

impl Group {
    /// The group with no members.
    pub const fn empty() -> Self {
        Self(tutti_world::Group::empty())
    }

    /// The number of members.
    pub fn size(&self) -> usize {
        self.0.size()
    }

    /// This process's rank, if it is a member.
    pub fn rank(&self) -> Option<usize> {
        self.0.rank()
    }

    /// The rank in `other` of this group's member `rank`, if it has one.
    pub fn translate(&self, rank: usize, other: &Self) -> Result<Option<usize>> {
        self.0.translate(rank, &other.0)
    }

    /// How alike the two are.
    pub fn compare(&self, other: &Self) -> Likeness {
        self.0.compare(&other.0)
    }

    /// This group's members, and then the rest of `other`'s.
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        Self(self.0.union(&other.0))
    }

    /// The members that are also in `other`, in this group's order.
    #[must_use]
    pub fn intersection(&self, other: &Self) -> Self {
        Self(self.0.intersection(&other.0))
    }

    /// The members that are not in `other`, in this group's order.
    #[must_use]
    pub fn difference(&self, other: &Self) -> Self {
        Self(self.0.difference(&other.0))
    }

    /// The members with these distinct ranks, in the order given.
    pub fn include(&self, ranks: impl IntoIterator<Item = usize>) -> Result<Self> {
        self.0.include(ranks).map(Self)
    }

    /// The members other than those with these distinct ranks.
    pub fn exclude(&self, ranks: impl IntoIterator<Item = usize>) -> Result<Self> {
        self.0.exclude(ranks).map(Self)
    }
}
