//! The memory that operations in flight read and write.

use crate::Mistake;
use crate::record::Index;
use rustc_hash::{FxHashMap, FxHasher};
use rustix::mm::{MsyncFlags, msync};
use std::collections::BTreeMap;
use std::hash::Hasher;
use std::ops::Range;
use tutti_datatype::Buffer;

/// Of a call's buffers, only this many regions are searched for overlaps.
const MOST_REGIONS: usize = 1 << 18;
const CHUNK: usize = 4096;

/// The buffers of one operation.
#[derive(Clone, Default)]
pub struct Access {
    /// Those that it only reads.
    pub reads: Vec<Buffer>,
    /// Those that it may write.
    pub writes: Vec<Buffer>,
}

/// A mistake of a call that is about to start.
#[derive(Debug, PartialEq, Eq)]
pub struct Conflict {
    /// Its kind.
    pub mistake: Mistake,
    /// The site of the operation in flight, if it takes two.
    pub earlier: Option<Index>,
    /// The first bytes that are used twice.
    pub shared: Range<usize>,
}

/// An operation's claim to its buffers.
#[derive(Debug)]
pub struct Lease(u64);

/// The buffers of a rank's operations in flight.
#[derive(Default)]
pub struct Memory {
    read: Regions,
    written: Regions,
    claims: FxHashMap<u64, Claim>,
    leases: u64,
}

struct Claim {
    site: Index,
    read: Vec<Range<usize>>,
    written: Vec<Range<usize>>,
    /// The buffers that must not change, and their checksum.
    sealed: Option<(Vec<Buffer>, u64)>,
}

/// Regions, which may overlap, by their start and their owner. Those in one map differ in length by less than a factor
/// of two, which bounds how far before an address a region that holds it can start.
#[derive(Default)]
struct Regions(BTreeMap<u32, BTreeMap<(usize, u64), usize>>);

impl Regions {
    fn insert(&mut self, regions: &[Range<usize>], owner: u64) {
        for region in regions {
            self.0.entry(region.len().ilog2()).or_default().insert((region.start, owner), region.end);
        }
    }

    fn remove(&mut self, regions: &[Range<usize>], owner: u64) {
        for region in regions {
            self.0.entry(region.len().ilog2()).or_default().remove(&(region.start, owner));
        }
        self.0.retain(|_, alike| !alike.is_empty());
    }

    /// The owner of a region that overlaps one of `regions`, and what the two share.
    fn overlap(&self, regions: &[Range<usize>]) -> Option<(u64, Range<usize>)> {
        self.0.iter().find_map(|(&class, alike)| {
            regions.iter().find_map(|region| {
                let earliest = region.start.saturating_sub(usize::MAX >> (usize::BITS - 1 - class));
                let mut near = alike.range((earliest, 0)..(region.end, 0)).rev();
                near.find_map(|(&(start, owner), &end)| Some((owner, common(region, &(start..end))?)))
            })
        })
    }
}

fn common(one: &Range<usize>, other: &Range<usize>) -> Option<Range<usize>> {
    Some(one.start.max(other.start)..one.end.min(other.end)).filter(|shared| !shared.is_empty())
}

fn on_host(buffers: &[Buffer]) -> impl Iterator<Item = &Buffer> {
    buffers.iter().filter(|buffer| !buffer.is_empty() && buffer.mean_region() > 0)
}

/// The regions of `buffers`, sorted and disjoint, and the first bytes that they name twice.
fn footprint(buffers: &[Buffer]) -> (Vec<Range<usize>>, Option<Range<usize>>) {
    let regions = on_host(buffers).flat_map(|buffer| buffer.regions(0)).take(MOST_REGIONS);
    let regions = regions.map(|(start, length)| start as usize..(start as usize).saturating_add(length));
    let (mut regions, mut twice) = (Vec::from_iter(regions.filter(|region| !region.is_empty())), None);
    regions.sort_unstable_by_key(|region| region.start);
    regions.dedup_by(|next, kept| {
        twice = twice.take().or_else(|| common(kept, next));
        let touches = next.start <= kept.end;
        kept.end = if touches { kept.end.max(next.end) } else { kept.end };
        touches
    });
    (regions, twice)
}

/// The first bytes that two footprints share.
fn first_common(one: &[Range<usize>], other: &[Range<usize>]) -> Option<Range<usize>> {
    one.iter().find_map(|region| common(region, other.get(other.partition_point(|next| next.end <= region.start))?))
}

fn checksum(buffers: &[Buffer]) -> u64 {
    let (mut hasher, mut chunk) = (FxHasher::default(), [0; CHUNK]);
    for buffer in on_host(buffers) {
        for offset in (0..buffer.len()).step_by(CHUNK) {
            let bytes = CHUNK.min(buffer.len() - offset);
            // SAFETY: the bytes are within both the buffer and the chunk.
            unsafe { buffer.pack(offset, chunk.as_mut_ptr(), bytes) };
            hasher.write(&chunk[..bytes]);
        }
    }
    hasher.finish()
}

/// Whether reading a footprint would not fault. A short send is over at once, so a program may survive freeing it.
fn is_mapped(regions: &[Range<usize>]) -> bool {
    let page = rustix::param::page_size();
    regions.chunk_by(|before, after| after.start - before.end < page).all(|near| {
        let start = near[0].start / page * page;
        // SAFETY: with this flag it changes nothing, and only fails where nothing is mapped.
        unsafe {
            msync(start as *mut _, near[near.len() - 1].end - start, MsyncFlags::ASYNC) != Err(rustix::io::Errno::NOMEM)
        }
    })
}

impl Memory {
    /// Checks an operation that is about to start. One that `outlasts` its call gets a lease.
    pub fn begin(&mut self, access: &Access, site: Index, outlasts: bool) -> (Option<Conflict>, Option<Lease>) {
        let ((read, _), (written, twice)) = (footprint(&access.reads), footprint(&access.writes));
        let within = |mistake, shared: Option<_>| Some(Conflict { mistake, earlier: None, shared: shared? });
        let conflict = within(Mistake::SelfOverlap, twice)
            .or_else(|| within(Mistake::Aliasing, first_common(&read, &written)))
            .or_else(|| self.conflict(&read, &written));
        if !outlasts || (read.is_empty() && written.is_empty()) {
            return (conflict, None);
        }
        self.leases += 1;
        self.read.insert(&read, self.leases);
        self.written.insert(&written, self.leases);
        let sealed = (conflict.is_none() && !read.is_empty()).then(|| (access.reads.clone(), checksum(&access.reads)));
        self.claims.insert(self.leases, Claim { site, read, written, sealed });
        (conflict, Some(Lease(self.leases)))
    }

    fn conflict(&mut self, read: &[Range<usize>], written: &[Range<usize>]) -> Option<Conflict> {
        let (mistake, (owner, shared)) = match self.written.overlap(written) {
            Some(found) => (Mistake::ReceivesOverlap, found),
            None => (Mistake::SendOverlapsReceive, self.written.overlap(read).or_else(|| self.read.overlap(written))?),
        };
        let claim = self.claims.get_mut(&owner)?;
        // A change to its buffer would be the same mistake again.
        claim.sealed = None;
        Some(Conflict { mistake, earlier: Some(claim.site), shared })
    }

    /// Ends a lease. If it is to `verify`, it gives what has happened to the send buffers, with the operation's site.
    pub fn end(&mut self, Lease(owner): Lease, verify: bool) -> Option<(Mistake, Index)> {
        let claim = self.claims.remove(&owner)?;
        self.read.remove(&claim.read, owner);
        self.written.remove(&claim.written, owner);
        let (buffers, before) = claim.sealed.filter(|_| verify)?;
        if !is_mapped(&claim.read) {
            return Some((Mistake::BufferFreed, claim.site));
        }
        (checksum(&buffers) != before).then_some((Mistake::BufferChanged, claim.site))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tutti_datatype::Datatype;

    const SIDE: usize = 64;

    fn matrix() -> *mut u8 {
        vec![0; SIDE * SIDE].leak().as_mut_ptr()
    }

    /// `count` bytes of `matrix`, `stride` apart, from `first` on.
    fn strided(matrix: *mut u8, first: usize, count: usize, stride: usize) -> Vec<Buffer> {
        let datatype = Datatype::BYTE.vector(count as i64, 1, stride as i64).unwrap();
        // SAFETY: the tests stay within the matrix, which is never freed.
        vec![unsafe { Buffer::new(matrix.add(first), 1, datatype.commit()) }.unwrap()]
    }

    fn writing(writes: Vec<Buffer>) -> Access {
        Access { writes, ..Access::default() }
    }

    #[test]
    fn columns_interleave_but_a_row_crosses_them() {
        let (matrix, mut memory) = (matrix(), Memory::default());
        let mut leases = Vec::new();
        for column in 0..SIDE - 1 {
            let (conflict, lease) = memory.begin(&writing(strided(matrix, column, SIDE, SIDE)), column as Index, true);
            assert_eq!(conflict, None);
            leases.extend(lease);
        }
        let tail = writing(strided(matrix, 3 * SIDE - 2, 2, 1));
        let shared = matrix as usize + 3 * SIDE - 2;
        let expected = Conflict { mistake: Mistake::ReceivesOverlap, earlier: Some(62), shared: shared..shared + 1 };
        assert_eq!(memory.begin(&tail, 99, false).0, Some(expected));
        memory.end(leases.pop().unwrap(), true);
        assert_eq!(memory.begin(&tail, 99, false).0, None);
    }

    #[test]
    fn a_long_region_is_found_from_its_last_byte() {
        let (matrix, mut memory) = (matrix(), Memory::default());
        _ = memory.begin(&Access { reads: strided(matrix, 0, 255, 1), ..Access::default() }, 0, true);
        let mut writing_at = |at| memory.begin(&writing(strided(matrix, at, 1, 1)), 1, false).0.map(|one| one.mistake);
        assert_eq!([writing_at(254), writing_at(255)], [Some(Mistake::SendOverlapsReceive), None]);
    }

    #[test]
    fn a_change_in_a_gap_is_none_to_the_buffer() {
        let (matrix, mut memory) = (matrix(), Memory::default());
        let column = Access { reads: strided(matrix, 0, SIDE, SIDE), ..Access::default() };
        let mut after_change = |at| {
            let lease = memory.begin(&column, 7, true).1.unwrap();
            // SAFETY: it is within the matrix.
            unsafe { matrix.add(at).write(1) };
            memory.end(lease, true)
        };
        assert_eq!([after_change(SIDE + 1), after_change(SIDE)], [None, Some((Mistake::BufferChanged, 7))]);
    }
}
