//! Several regions at once, by a masked load, a permutation and a store.
//!
//! AVX-512 does it for any bytes, in both directions. AVX2 masks whole 4-byte words only, and its masked stores are
//! slower than plain ones on AMD's processors, so it only packs.

use super::Isa;
use super::blocks::{Places, Run};
use std::arch::x86_64::*;

/// With fewer regions in a vector, plain moves are as fast.
const FEWEST_REGIONS: usize = 3;

/// The plan for one step: the children that lie within one vector's width of memory.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shuffle {
    bytewise: bool,
    /// Where the vector starts, from the step's first child.
    origin: isize,
    children: usize,
    /// A bit for each byte of the vector that holds data.
    mask: u64,
    /// For each packed byte, its place in the vector.
    sources: [u8; 64],
    /// For each byte of the vector that holds data, its packed place.
    targets: [u8; 64],
}

impl Shuffle {
    pub fn new(regions: &[(isize, usize)], places: Places, isa: Isa) -> Option<Self> {
        let bytewise = isa.has_avx512();
        let width = if bytewise { 64 } else { 32 };
        let origin = regions.iter().map(|&(offset, _)| offset).min()?;
        let relative = || regions.iter().map(move |&(offset, length)| (offset.abs_diff(origin), length));
        let span =
            relative().map(|(offset, length)| offset.saturating_add(length)).max().filter(|&span| span <= width)?;
        let size: usize = relative().map(|(_, length)| length).sum();
        let (stride, fitting) = match places {
            Places::Stride(stride @ 1..) => (stride as usize, (width - span) / stride as usize + 1),
            _ => (0, 1),
        };
        let children = fitting.min(width / size);
        let in_words = relative().all(|(offset, length)| (offset | length | stride) % 4 == 0);
        if children * regions.len() < FEWEST_REGIONS || !(bytewise || (isa.has_avx2() && in_words)) {
            return None;
        }
        let mut plan = Self { bytewise, origin, children, mask: 0, sources: [0; 64], targets: [0; 64] };
        let bytes = (0..children)
            .flat_map(|child| relative().flat_map(move |(offset, length)| (child * stride + offset..).take(length)));
        for (packed, byte) in bytes.enumerate() {
            plan.mask |= 1 << byte;
            (plan.sources[packed], plan.targets[byte]) = (byte as u8, packed as u8);
        }
        Some(plan)
    }

    /// Moves as many children from the front of `run` as suit it, and takes them off.
    ///
    /// # Safety
    /// The run's children must be those that this was planned for, and valid on both sides.
    #[inline]
    pub unsafe fn take<const PACK: bool>(&self, run: &mut Run) {
        // SAFETY: a plan exists only where the processor has its instructions; the caller vouches for the rest.
        unsafe {
            match (self.bytewise, run.table.is_null()) {
                (true, true) => self.move_bytes::<false, PACK>(run),
                (true, false) => self.move_bytes::<true, PACK>(run),
                (false, _) if !PACK => {}
                (false, true) if self.children * run.pitch <= 16 => self.pack_words::<false, 16>(run),
                (false, true) => self.pack_words::<false, 32>(run),
                (false, false) => self.pack_words::<true, 32>(run),
            }
        }
    }

    #[target_feature(enable = "avx512bw,avx512vbmi")]
    unsafe fn move_bytes<const TABLE: bool, const PACK: bool>(&self, run: &mut Run) {
        let (Self { origin, children, mask, .. }, mut rest) = (*self, *run);
        let packed_mask = u64::MAX >> (64 - children * rest.pitch);
        // SAFETY: the masks name exactly the bytes of one step's children, on either side.
        unsafe {
            let order = _mm512_loadu_si512(if PACK { &self.sources } else { &self.targets }.as_ptr().cast());
            let (from_mask, to_mask) = super::directed::<PACK, _>(mask, packed_mask);
            while rest.count >= children {
                let (from, to) =
                    super::directed::<PACK, _>(rest.place::<TABLE>(0).wrapping_offset(origin), rest.packed);
                let moved = _mm512_permutexvar_epi8(order, _mm512_maskz_loadu_epi8(from_mask, from.cast()));
                _mm512_mask_storeu_epi8(to.cast(), to_mask, moved);
                rest.advance(children);
            }
        }
        *run = rest;
    }

    /// Each store is `STORE` bytes wide, and the next step overwrites its excess. So the last children are left.
    #[target_feature(enable = "avx2")]
    unsafe fn pack_words<const TABLE: bool, const STORE: usize>(&self, run: &mut Run) {
        let (Self { origin, children, .. }, mut rest) = (*self, *run);
        let mask: [i32; 8] = std::array::from_fn(|word| -((self.mask >> (4 * word) & 1) as i32));
        let order: [i32; 8] = std::array::from_fn(|word| i32::from(self.sources[4 * word] / 4));
        // SAFETY: the mask names exactly the words of one step's children, and each store ends within the run.
        unsafe {
            let (mask, order) = (_mm256_loadu_si256(mask.as_ptr().cast()), _mm256_loadu_si256(order.as_ptr().cast()));
            let needed = 3 * children + STORE.div_ceil(rest.pitch);
            while rest.count >= needed {
                for step in 0..4 {
                    let from = rest.place::<TABLE>(step * children).wrapping_offset(origin);
                    let to = rest.packed.add(step * children * rest.pitch);
                    let words = _mm256_permutevar8x32_epi32(_mm256_maskload_epi32(from.cast(), mask), order);
                    match STORE {
                        16 => _mm_storeu_si128(to.cast(), _mm256_castsi256_si128(words)),
                        _ => _mm256_storeu_si256(to.cast(), words),
                    }
                }
                rest.advance(4 * children);
            }
        }
        *run = rest;
    }
}
