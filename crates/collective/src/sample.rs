//! Made-up arguments for any collective, with the right answer, to check and time algorithms.

use crate::{Blocks, Call, Collective, Neighbors, Root};
use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;
use tutti_base::Result;
use tutti_datatype::{Buffer, Datatype, Operation, Operator, Predefined, Reduction};

/// What no item of any block is, so that a stray write shows.
const UNTOUCHED: u64 = u64::MAX;

/// What all ranks agree on.
#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    /// The collective.
    pub collective: Collective,
    /// The 8-byte items in a block.
    pub count: usize,
    /// The root, among all ranks.
    pub root: usize,
    /// Whether the call is in place, where it can be.
    pub in_place: bool,
    /// Whether blocks differ in length, where they can: from 0 to twice `count`.
    pub uneven: bool,
    /// Whether the datatype leaves a gap after each item.
    pub gaps: bool,
    /// Whether the operation neither commutes nor associates, so that only the documented order gives the answer.
    pub ordered: bool,
    /// The number of ranks, in both groups if there are two.
    pub ranks: usize,
    /// The first rank of the second group, if there is one.
    pub split: Option<usize>,
}

/// One rank's arguments.
pub struct Sample {
    call: Call,
    memory: Vec<Area>,
}

/// Blocks in memory, and what they must hold after the call.
struct Area {
    items: Box<[Cell<u64>]>,
    expected: Vec<u64>,
}

impl Recipe {
    /// A plain call with blocks of `count` items.
    pub fn new(collective: Collective, count: usize, ranks: usize) -> Self {
        Self {
            collective,
            count,
            root: 0,
            in_place: false,
            uneven: false,
            gaps: false,
            ordered: false,
            ranks,
            split: None,
        }
    }

    /// The group of `rank`, and the group that it exchanges with.
    pub fn groups(&self, rank: usize) -> (Range<usize>, Range<usize>) {
        match self.split {
            None => (0..self.ranks, 0..self.ranks),
            Some(split) if rank < split => (0..split, split..self.ranks),
            Some(split) => (split..self.ranks, 0..split),
        }
    }

    /// The arguments of `rank`, counted over both groups.
    pub fn sample(&self, rank: usize) -> Result<Sample> {
        let mut builder = Builder { recipe: self, rank, memory: Vec::new() };
        let call = if self.collective.reduces() { builder.reduction() } else { builder.movement() }?;
        Ok(Sample { call, memory: builder.memory })
    }

    /// The items in the block between two ranks.
    fn length(&self, one: usize, other: usize) -> usize {
        let can_vary = self.collective.has_private_lengths()
            || matches!(self.collective, Collective::Allgatherv | Collective::ReduceScatter);
        if self.uneven && can_vary {
            self.count * (scramble((one + other) as u64) % 5) as usize / 2
        } else {
            self.count
        }
    }

    fn block(&self, from: usize, to: usize) -> Vec<u64> {
        (0..self.length(from, to)).map(|index| item(from, to, index)).collect()
    }

    fn combine(&self, left: u64, right: u64) -> u64 {
        if self.ordered { chain(left, right) } else { left.wrapping_add(right) }
    }

    /// Item `index` reduced over `ranks`: pairs first, as many as leave a power of two, and then a perfect tree.
    fn reduced(&self, ranks: Range<usize>, index: usize) -> u64 {
        let (count, nodes) = (ranks.len(), 1 << ranks.len().ilog2());
        let middle = match count {
            1 => return item(ranks.start, 0, index),
            _ => ranks.start + nodes / 2 + (count - nodes).min(nodes / 2),
        };
        self.combine(self.reduced(ranks.start..middle, index), self.reduced(middle..ranks.end, index))
    }

    /// Item `index` of the scan at `rank`: a block of ranks for each bit, the nearest first.
    fn scanned(&self, rank: usize, index: usize) -> Option<u64> {
        let own = (self.collective == Collective::Scan).then(|| item(rank, 0, index));
        let widths = (0..usize::BITS - rank.leading_zeros()).map(|bit| 1 << bit).filter(|width| rank & width != 0);
        let blocks = widths.map(|width| self.reduced(rank & !(2 * width - 1)..rank & !(width - 1), index));
        own.into_iter().chain(blocks).reduce(|right, left| self.combine(left, right))
    }
}

impl Sample {
    /// The call. Unless it is in place, it may be run again and again.
    pub fn call(&self) -> &Call {
        &self.call
    }

    /// Whether every buffer holds what it should after the call, and every gap is untouched.
    pub fn is_right(&self) -> bool {
        self.memory.iter().all(|area| area.items.iter().map(Cell::get).eq(area.expected.iter().copied()))
    }
}

fn scramble(value: u64) -> u64 {
    let value = value.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    value ^ (value >> 29)
}

fn item(from: usize, to: usize, index: usize) -> u64 {
    scramble((from as u64) << 48 ^ (to as u64) << 32 ^ index as u64) >> 1
}

fn chain(left: u64, right: u64) -> u64 {
    scramble(left).wrapping_add(right)
}

struct Builder<'a> {
    recipe: &'a Recipe,
    rank: usize,
    memory: Vec<Area>,
}

/// The items of one block before and after the call.
type Contents = (Vec<u64>, Vec<u64>);

fn unchanged(items: Vec<u64>) -> Contents {
    (items.clone(), items)
}

fn filled(items: Vec<u64>) -> Contents {
    (vec![UNTOUCHED; items.len()], items)
}

impl Builder<'_> {
    fn datatype(&self) -> Result<Datatype> {
        let item = Datatype::predefined(Predefined::Uint64);
        if !self.recipe.gaps {
            return Ok(item);
        }
        let spaced = item.resized(0, 16)?;
        spaced.commit();
        Ok(spaced)
    }

    /// Lays the blocks out in a row, and gives the address and count of each.
    fn lay_out(&mut self, blocks: impl IntoIterator<Item = Contents>) -> Vec<(*mut u8, usize)> {
        let spacing = 1 + usize::from(self.recipe.gaps);
        let (mut items, mut expected, mut places) = (vec![UNTOUCHED], vec![UNTOUCHED], Vec::new());
        for (before, after) in blocks {
            places.push((items.len(), before.len()));
            items.extend(before.into_iter().flat_map(|item| [item, UNTOUCHED].into_iter().take(spacing)));
            expected.extend(after.into_iter().flat_map(|item| [item, UNTOUCHED].into_iter().take(spacing)));
        }
        expected.push(UNTOUCHED);
        self.memory.push(Area { items: items.into_iter().chain([UNTOUCHED]).map(Cell::new).collect(), expected });
        let start = self.memory[self.memory.len() - 1].items.as_ptr().cast_mut();
        places.into_iter().map(|(at, count)| (start.wrapping_add(at).cast(), count)).collect()
    }

    fn buffer_at(&self, (address, count): (*mut u8, usize)) -> Result<Buffer> {
        // SAFETY: the sample owns the memory, and only lends out the call.
        unsafe { Buffer::new(address, count, &self.datatype()?) }
    }

    fn buffer(&mut self, contents: Contents) -> Result<Buffer> {
        let place = self.lay_out([contents])[0];
        self.buffer_at(place)
    }

    fn blocks(&mut self, blocks: impl IntoIterator<Item = Contents>) -> Result<Blocks> {
        let (places, collective) = (self.lay_out(blocks), self.recipe.collective);
        if collective.has_private_lengths() || collective == Collective::Allgatherv {
            return places.into_iter().map(|place| self.buffer_at(place)).collect::<Result<_>>().map(Blocks::listed);
        }
        // SAFETY: as in `buffer_at`.
        unsafe { Blocks::even(self.buffer_at(places[0])?, places[0].1, &self.datatype()?, places.len()) }
    }

    fn root(&self) -> Root {
        let (root, (_, peers)) = (self.recipe.root, self.recipe.groups(self.rank));
        match peers.contains(&root) {
            true => Root::Rank(root - peers.start),
            false if root == self.rank => Root::Here,
            false => Root::Elsewhere,
        }
    }

    fn movement(&mut self) -> Result<Call> {
        use Collective::*;
        let (recipe, rank, root) = (self.recipe, self.rank, self.root());
        let (peers, is_root, varied) =
            (recipe.groups(rank).1, rank == recipe.root, recipe.collective.has_private_lengths());
        let has_own_block = root != Root::Here && root != Root::Elsewhere;
        let in_place = recipe.in_place && recipe.split.is_none();
        let arriving = |from, to| if in_place && from == rank { unchanged } else { filled }(recipe.block(from, to));
        Ok(match recipe.collective {
            Broadcast if root == Root::Elsewhere => Call::broadcast(Buffer::empty(), root),
            Broadcast => Call::broadcast(
                self.buffer(if is_root { unchanged } else { filled }(recipe.block(recipe.root, 0)))?,
                root,
            ),
            Gather | Gatherv => {
                let send = if has_own_block { self.buffer(unchanged(recipe.block(rank, 0)))? } else { Buffer::empty() };
                let receive = if is_root { self.blocks(peers.map(|peer| arriving(peer, 0)))? } else { Blocks::empty() };
                Call::gather(Some(send).filter(|_| !(in_place && is_root)), receive, root, varied)
            }
            Scatter | Scatterv => {
                let outgoing = peers.map(|peer| unchanged(recipe.block(0, peer)));
                let send = if is_root { self.blocks(outgoing)? } else { Blocks::empty() };
                let receive = match has_own_block {
                    _ if in_place && is_root => None,
                    true => Some(self.buffer(filled(recipe.block(0, rank)))?),
                    false => Some(Buffer::empty()),
                };
                Call::scatter(send, receive, root, varied)
            }
            Allgather | Allgatherv => {
                let send = self.buffer(unchanged(recipe.block(rank, 0)))?;
                Call::allgather(Some(send).filter(|_| !in_place), self.blocks(peers.map(|peer| arriving(peer, 0)))?)
            }
            Alltoall | Alltoallv if in_place => Call::alltoall(
                None,
                self.blocks(peers.map(|peer| (recipe.block(rank, peer), recipe.block(peer, rank))))?,
            ),
            Alltoall | Alltoallv => {
                let send = self.blocks(peers.clone().map(|peer| unchanged(recipe.block(rank, peer))))?;
                Call::alltoall(Some(send), self.blocks(peers.map(|peer| filled(recipe.block(peer, rank))))?)
            }
            Neighbor => {
                let ring = [recipe.ranks - 1, 1].map(|distance| (rank + distance) % recipe.ranks);
                // Which way a block goes is part of it, since both neighbours may be the same rank.
                let marked =
                    |from, to, way: usize| recipe.block(from, to).iter().map(|item| item ^ way as u64).collect();
                let send = self.blocks((0..2).map(|way| unchanged(marked(rank, ring[way], way))))?;
                let receive = self.blocks((0..2).map(|way| filled(marked(ring[way], rank, way ^ 1))))?;
                let (sources, destinations) = (ring.map(Some).into(), ring.map(Some).into());
                Call::neighbor(send, receive, Arc::new(Neighbors { sources, destinations, cartesian: true }))
            }
            _ => Call::barrier(),
        })
    }

    fn operation(&self) -> Result<Reduction> {
        let by_chaining = |input: *const u8, inout: *mut u8, count, datatype: &Datatype| {
            for at in (0..count).map(|index| index * datatype.extent() as usize) {
                // SAFETY: an operation is shown `count` items of its datatype.
                unsafe {
                    let (left, right) = (input.add(at).cast::<u64>(), inout.add(at).cast::<u64>());
                    right.write(chain(left.read(), right.read()));
                }
            }
        };
        let operation = if self.recipe.ordered { Operation::user(false, by_chaining) } else { Operator::Sum.into() };
        Reduction::new(&operation, &self.datatype()?)
    }

    fn reduction(&mut self) -> Result<Call> {
        use Collective::*;
        let (recipe, rank, root, reduction) = (self.recipe, self.rank, self.root(), self.operation()?);
        let (group, peers) = recipe.groups(rank);
        // Two groups must reduce equally long vectors, so each rank's share grows with the other group.
        let share = |owner| if recipe.split.is_some() { recipe.count * peers.len() } else { recipe.length(owner, 0) };
        let shares: Vec<_> =
            if recipe.collective == ReduceScatter { group.clone().map(share).collect() } else { vec![] };
        let (total, wanted) = match recipe.collective {
            ReduceScatter => {
                let start = shares[..rank - group.start].iter().sum();
                (shares.iter().sum(), start..start + share(rank))
            }
            Reduce if rank != recipe.root => (if root == Root::Elsewhere { 0 } else { recipe.count }, 0..0),
            _ => (recipe.count, 0..recipe.count),
        };
        let input: Vec<_> = (0..total).map(|index| item(rank, 0, index)).collect();
        let in_place =
            recipe.in_place && recipe.split.is_none() && (recipe.collective != Reduce || rank == recipe.root);
        let before = if in_place { input.clone() } else { vec![UNTOUCHED; wanted.len()] };
        let mut after = before.clone();
        for (result, index) in after.iter_mut().zip(wanted.clone()) {
            let is_scan = matches!(recipe.collective, Scan | Exscan);
            *result = if is_scan {
                recipe.scanned(rank, index).unwrap_or(*result)
            } else {
                recipe.reduced(peers.clone(), index)
            };
        }
        let (address, _) = self.lay_out([(before, after)])[0];
        let receive = self.buffer_at((address, wanted.len()))?;
        let send = if in_place { self.buffer_at((address, total)) } else { self.buffer(unchanged(input)) }?;
        let separate = Some(send.clone()).filter(|_| !in_place);
        Ok(match recipe.collective {
            Reduce => Call::reduce(separate, receive, reduction, root),
            Allreduce => Call::allreduce(separate, receive, reduction),
            Scan => Call::scan(separate, receive, reduction),
            Exscan => Call::exscan(separate, receive, reduction),
            _ if !recipe.uneven => Call::reduce_scatter_block(send, receive, reduction, in_place),
            _ => Call::reduce_scatter(
                send,
                receive,
                reduction,
                in_place,
                &Vec::from_iter(shares.iter().map(|count| count * 8)),
            ),
        })
    }
}
