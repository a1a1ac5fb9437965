//! The loops that move bytes, and the choice among them.
//!
//! No kernel reads or writes a byte in a gap, or a packed byte outside its run: another thread or a guard page may
//! own it. Masked vector accesses leave the masked bytes alone.

mod blocks;
mod copy;
mod fields;
mod isa;
mod publish;
mod ragged;
mod record;
#[cfg(target_arch = "x86_64")]
mod shuffle;
mod stage;
mod transpose;

pub use copy::copy_bytes;
pub(crate) use isa::{Isa, versions};
pub use publish::{Publisher, stream_bytes};
pub(crate) use stage::Stage;

use crate::layout::{Form, Node, Shape};
use blocks::{Mover, Places, Run};
use fields::Fields;
use ragged::Ragged;
use std::ops::Range;
use transpose::Transpose;

/// The source and the target, out of the side in memory and the packed side.
#[inline(always)]
pub(crate) fn directed<const PACK: bool, T>(memory: T, packed: T) -> (T, T) {
    if PACK { (memory, packed) } else { (packed, memory) }
}

/// `count`, hidden from the compiler so that it does not unroll the loop that counts it down. Unrolling those
/// spills their offsets from registers, and hides their stride from the processor's prefetcher.
#[inline(always)]
fn opaque(mut count: usize) -> usize {
    // SAFETY: there is no instruction.
    unsafe { std::arch::asm!("/* {} */", inout(reg) count, options(pure, nomem, nostack, preserves_flags)) };
    count
}

/// What moves a run of whole children of one node.
#[derive(Debug)]
pub(crate) enum Kernel {
    /// Blocks of one length.
    Blocks(Places, Mover),
    /// Rows of such blocks, as on the face of a grid.
    Rows { stride: isize, blocks: Places, count: usize, mover: Mover },
    /// Children of a few short regions each, such as structs.
    Fields(Box<Fields>),
    /// Columns of a matrix.
    Transpose(Box<Transpose>),
    /// Blocks of differing lengths.
    Ragged(Ragged),
}

impl Kernel {
    /// The kernel for each node, or none where the cursor does as well by entering each child.
    pub fn for_each_node(form: &Form, isa: Isa) -> Vec<Option<Self>> {
        let mut kernels = Vec::with_capacity(form.nodes.len());
        for node in &form.nodes {
            kernels.push(Self::choose(form, node, &kernels, isa));
        }
        kernels
    }

    fn choose(form: &Form, node: &Node, earlier: &[Option<Self>], isa: Isa) -> Option<Self> {
        if let Shape::Ragged { offsets, starts } = node.shape {
            return Some(Self::Ragged(Ragged::new(form, node.count, offsets, starts, isa)));
        }
        let (places, child) = Places::of(node)?;
        if let Some(transpose) = Transpose::new(form, places, form.node(child), isa) {
            return Some(Self::Transpose(Box::new(transpose)));
        }
        if let Some(fields) = Fields::new(form, places, child, isa) {
            return Some(Self::Fields(Box::new(fields)));
        }
        let Node { shape, count, size, .. } = *form.node(child);
        match (places, &earlier[child as usize]) {
            (Places::Stride(stride), &Some(Self::Blocks(blocks, mover))) => {
                Some(Self::Rows { stride, blocks, count, mover })
            }
            _ => (shape == Shape::Block).then(|| Self::Blocks(places, Mover::new(size, places.is_table(), isa))),
        }
    }

    /// The shortest run for which it beats entering each child.
    #[inline]
    pub fn fewest_children(&self) -> usize {
        match self {
            Self::Blocks(..) | Self::Rows { .. } | Self::Ragged(_) => 1,
            Self::Fields(fields) => fields.fewest_children(),
            Self::Transpose(_) => 2,
        }
    }

    /// For a transpose, the packed bytes of a column, and how many columns it likes to see together.
    pub fn grain(&self) -> Option<(usize, usize)> {
        if let Self::Transpose(transpose) = self { Some(transpose.grain()) } else { None }
    }

    /// Moves `children` between the node at `memory` and `packed`.
    ///
    /// # Safety
    /// `form` must be the one that this was chosen from, and the children must exist, with all their bytes valid on
    /// both sides.
    #[inline]
    pub unsafe fn run<const PACK: bool>(&self, form: &Form, memory: *mut u8, children: Range<usize>, packed: *mut u8) {
        // SAFETY: the caller's promise is passed on.
        unsafe {
            match self {
                Self::Blocks(places, mover) => {
                    mover.run::<PACK>(&places.run(form, memory, children, packed, mover.length()))
                }
                &Self::Rows { stride, blocks, count, mover } => {
                    let first = memory.wrapping_offset(stride.wrapping_mul(children.start as isize));
                    let row = blocks.run(form, first, 0..count, packed, mover.length());
                    mover.run::<PACK>(&Run { rows: children.len(), row_stride: stride, ..row });
                }
                Self::Fields(fields) => fields.run::<PACK>(form, memory, children, packed),
                Self::Transpose(transpose) => transpose.run::<PACK>(memory, children, packed),
                Self::Ragged(ragged) => ragged.run::<PACK>(form, memory, children, packed),
            }
        }
    }
}
