//! Small structs at a stride, each moved whole by a few moves of two widths, as a loop written by hand would.

use super::blocks::Run;
use super::copy::copy_at;
use super::{directed, opaque};
use smallvec::SmallVec;

/// More would not keep their offsets in registers.
const MOST_MOVES: usize = 5;

/// Where the first struct's moves lie on one side, wide ones first, and the bytes from one struct to the next.
struct Side<'a> {
    start: *mut u8,
    step: isize,
    offsets: &'a [isize; MOST_MOVES],
}

type Loop = unsafe fn(Side, Side, usize);
type Loops = fn(usize, usize) -> Option<Loop>;

unsafe fn move_records<const WIDE: usize, const WIDES: usize, const NARROW: usize, const NARROWS: usize>(
    from: Side,
    to: Side,
    mut count: usize,
) {
    // Counting from the first move frees two registers.
    let (mut sources, mut targets) = ([0; MOST_MOVES], [0; MOST_MOVES]);
    for index in 1..WIDES + NARROWS {
        sources[index] = from.offsets[index].wrapping_sub(from.offsets[0]);
        targets[index] = to.offsets[index].wrapping_sub(to.offsets[0]);
    }
    let (mut source, mut target) =
        (from.start.wrapping_offset(from.offsets[0]), to.start.wrapping_offset(to.offsets[0]));
    while count > 0 {
        count = opaque(count - 1);
        for index in 0..WIDES + NARROWS {
            let (source, target) = (source.wrapping_offset(sources[index]), target.wrapping_offset(targets[index]));
            // SAFETY: each move lies within a region of a struct, for which the caller vouches.
            unsafe {
                if index < WIDES { copy_at::<WIDE>(source, target, 0) } else { copy_at::<NARROW>(source, target, 0) }
            }
        }
        (source, target) = (source.wrapping_offset(from.step), target.wrapping_offset(to.step));
    }
}

fn loops<const WIDE: usize, const NARROW: usize>(wides: usize, narrows: usize) -> Option<Loop> {
    macro_rules! among {
        ($($wides:literal $narrow:tt $narrows:literal),*) => {
            match (wides, narrows) {
                $(($wides, $narrows) => Some(move_records::<WIDE, $wides, $narrow, $narrows>),)*
                _ => None,
            }
        };
    }
    among!(2 0 0, 3 0 0, 4 0 0, 1 NARROW 1, 1 NARROW 2, 1 NARROW 3, 2 NARROW 1, 2 NARROW 2, 2 NARROW 3, 3 NARROW 1, 3 NARROW 2)
}

const WIDTHS: [(usize, usize, Loops); 6] = [
    (16, 8, loops::<16, 8>),
    (16, 4, loops::<16, 4>),
    (16, 1, loops::<16, 1>),
    (8, 4, loops::<8, 4>),
    (8, 1, loops::<8, 1>),
    (4, 2, loops::<4, 2>),
];

#[derive(Debug)]
pub(super) struct Record {
    in_memory: [isize; MOST_MOVES],
    packed: [isize; MOST_MOVES],
    moves: Loop,
}

impl Record {
    /// The plan with the fewest moves for a struct with these regions, if any is short enough.
    pub fn new(regions: &[(isize, usize)]) -> Option<Self> {
        let plans = WIDTHS.iter().filter(|&&(_, narrow, _)| regions.iter().all(|&(_, length)| length >= narrow));
        let counted = plans.filter_map(|&(wide, narrow, loops)| {
            let (mut wides, mut narrows) = (0, 0);
            for &(_, length) in regions {
                if length >= wide { wides += length.div_ceil(wide) } else { narrows += length.div_ceil(narrow) }
            }
            Some((wides + narrows, wide, narrow, loops(wides, narrows)?))
        });
        let (_, wide, narrow, moves) = counted.min_by_key(|plan| plan.0)?;
        let (mut listed, mut start) = (SmallVec::<[_; MOST_MOVES]>::new(), 0);
        for &(offset, length) in regions {
            let width = if length >= wide { wide } else { narrow };
            // A region's last move overlaps the one before, so as to end where the region does.
            let places = (0..length).step_by(width).map(|at| at.min(length - width));
            listed.extend(places.map(|at| (width != wide, offset.wrapping_add_unsigned(at), (start + at) as isize)));
            start += length;
        }
        listed.sort_by_key(|&(is_narrow, ..)| is_narrow);
        let listed: [_; MOST_MOVES] = std::array::from_fn(|index| listed.get(index).copied().unwrap_or_default());
        Some(Self { in_memory: listed.map(|one| one.1), packed: listed.map(|one| one.2), moves })
    }

    /// # Safety
    /// `run` must be strided, and its children those that this was planned for, valid on both sides.
    #[inline]
    pub unsafe fn run<const PACK: bool>(&self, run: &Run) {
        let memory = Side { start: run.memory, step: run.stride, offsets: &self.in_memory };
        let (from, to) =
            directed::<PACK, _>(memory, Side { start: run.packed, step: run.pitch as isize, offsets: &self.packed });
        // SAFETY: the caller's promise is passed on.
        unsafe { (self.moves)(from, to, run.count) }
    }
}
