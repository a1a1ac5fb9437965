//! Blocking collectives that work out the counts and make the room.

use super::{Operator, Root};
use crate::data::{zeroed, zeroed_vec};
use crate::forms::Action;
use crate::{Communicator, Element, Input, Output, Ragged};
use tutti_base::Result;
use tutti_collective::{Blocks, Call};

/// The `room` that `fill` has filled.
fn filled<R>(mut room: R, fill: impl FnOnce(&mut R) -> Result<()>) -> Result<R> {
    fill(&mut room).map(|()| room)
}

/// Room for `count` elements from each of `peers`.
fn equal_room<T: Element>(count: usize, peers: usize) -> Result<Vec<T>> {
    zeroed_vec(count.saturating_mul(peers))
}

/// Collectives that return what they receive. The `varied` ones first exchange their counts.
///
/// ```
/// let world = tutti::init()?;
/// let mine = vec![0.5; world.rank()];
/// let everyone = world.all_gather_varied(&mine)?;
/// assert!(everyone.iter().enumerate().all(|(rank, theirs)| theirs.len() == rank));
/// # tutti::Result::<()>::Ok(())
/// ```
impl Communicator {
    /// On the root, all ranks' `data` in the order of rank. All must give equally many elements, the root too.
    pub fn gather<I: Input>(&self, data: I, root: impl Into<Root>) -> Result<Option<Vec<I::Element>>> {
        let root = root.into();
        let is_root = self.role(root)?.is_root;
        let room = equal_room(data.input().count(), if is_root { self.peer_count() } else { 0 })?;
        Ok(Some(filled(room, |room| self.gather_into(data, room, root))?).filter(|_| is_root))
    }

    /// On the root, each rank's `data`.
    pub fn gather_varied<I: Input>(&self, data: I, root: impl Into<Root>) -> Result<Option<Ragged<I::Element>>> {
        let root = root.into();
        let counts = self.gather(&data.input().count(), root)?;
        let room = Ragged::zeroed(counts.iter().flatten().copied())?;
        Ok(Some(filled(room, |room| self.gather_into(data, room, root))?).filter(|_| counts.is_some()))
    }

    /// This rank's part of the root's `data`: its part of a [`Ragged`], or else a share that is as equal as can be.
    /// The other ranks' `data` is ignored.
    pub fn scatter<I: Input>(&self, data: I, root: impl Into<Root>) -> Result<Vec<I::Element>> {
        let (root, data, peers) = (root.into(), data.input(), self.peer_count());
        let role = self.role(root)?;
        let (counts, blocks) = match role.is_root {
            true => (data.shares(peers)?, data.listed_blocks(peers)?),
            false => (Vec::new(), Blocks::empty()),
        };
        let count = filled(zeroed(), |count| self.scatter_into(&counts, count, root))?;
        filled(zeroed_vec(count)?, |room| {
            let call = Call::scatter(blocks, Some(room.output().buffer()?), role.root, true);
            call.run(&self.core).map_err(|error| error.within("scatter"))
        })
    }

    /// All ranks' `data` in the order of rank. All must give equally many elements.
    pub fn all_gather<I: Input>(&self, data: I) -> Result<Vec<I::Element>> {
        filled(equal_room(data.input().count(), self.peer_count())?, |room| self.all_gather_into(data, room))
    }

    /// Each rank's `data`.
    pub fn all_gather_varied<I: Input>(&self, data: I) -> Result<Ragged<I::Element>> {
        filled(Ragged::zeroed(self.all_gather(&data.input().count())?)?, |room| self.all_gather_into(data, room))
    }

    /// Shares `data` equally among the ranks, and gives this rank's share from each. All must give equally many elements.
    pub fn all_to_all<I: Input>(&self, data: I) -> Result<Vec<I::Element>> {
        filled(zeroed_vec(data.input().count())?, |room| self.all_to_all_into(data, room))
    }

    /// Sends each rank its part of `data`, and gives this rank's part from each.
    pub fn all_to_all_varied<T: Element>(&self, data: &Ragged<T>) -> Result<Ragged<T>> {
        let counts = self.all_to_all(data.input().shares(self.peer_count())?)?;
        filled(Ragged::zeroed(counts)?, |room| self.all_to_all_into(data, room))
    }

    /// This rank's block of the combination of all ranks' `data`. See [`Self::reduce_scatter_into`].
    pub fn reduce_scatter<I: Input>(&self, data: I, operator: impl Operator<I::Element>) -> Result<Vec<I::Element>> {
        let room = zeroed_vec(data.input().shares(self.size())?[self.rank()])?;
        filled(room, |room| self.reduce_scatter_into(data, room, operator))
    }

    /// The `data` of each of [`Self::sources`], all equally long. Where there is no neighbour, there are zeros.
    pub fn neighbor_all_gather<I: Input>(&self, data: I) -> Result<Vec<I::Element>> {
        let room = equal_room(data.input().count(), self.sources()?.len())?;
        filled(room, |room| self.neighbor_all_gather_into(data, room))
    }

    /// The `data` of each of [`Self::sources`]. Where there is no neighbour, the part is empty.
    pub fn neighbor_all_gather_varied<I: Input>(&self, data: I) -> Result<Ragged<I::Element>> {
        let room = Ragged::zeroed(self.neighbor_all_gather(&data.input().count())?)?;
        filled(room, |room| self.neighbor_all_gather_into(data, room))
    }

    /// Sends each of [`Self::destinations`] its part of `data`, and gives this rank's part from each of [`Self::sources`].
    pub fn neighbor_all_to_all_varied<T: Element>(&self, data: &Ragged<T>) -> Result<Ragged<T>> {
        let sent = data.input().shares(self.destinations()?.len())?;
        let counts = filled(vec![0; self.sources()?.len()], |counts| self.neighbor_all_to_all_into(sent, counts))?;
        filled(Ragged::zeroed(counts)?, |room| self.neighbor_all_to_all_into(data, room))
    }
}
