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
#[cfg(target_arch = "x86_64")]
mod shuffle;
mod stage;
mod transpose;

pub use copy::copy_bytes;
pub(crate) use isa::{Isa, versions};
pub use publish::Publisher;
pub(crate) use stage::Stage;

use crate::layout::{Form, Node, Shape};
use blocks::{Mover, Places};
use fields::Fields;
use ragged::Ragged;
use std::ops::Range;
use transpose::Transpose;

/// The source and the target, out of the side in memory and the packed side.
#[inline(always)]
pub(crate) fn directed<const PACK: bool, T>(memory: T, packed: T) -> (T, T) {
    if PACK { (memory, packed) } else { (packed, memory) }
}

/// What moves a run of whole children of one node.
#[derive(Debug)]
pub(crate) enum Kernel {
    /// Blocks of one length.
    Blocks(Places, Mover),
    /// Children of a few short regions each, such as structs.
    Fields(Box<Fields>),
    /// Columns of a matrix.
    Transpose(Box<Transpose>),
    /// Blocks of differing lengths.
    Ragged(Ragged),
}

impl Kernel {
    /// The kernel for `node`, or none where the cursor does as well by entering each child.
    pub fn choose(form: &Form, node: &Node, isa: Isa) -> Option<Self> {
        let (places, child) = match node.shape {
            Shape::Block | Shape::List { .. } => return None,
            Shape::Ragged { offsets, starts } => {
                return Some(Self::Ragged(Ragged::new(form, node, offsets, starts, isa)));
            }
            Shape::Strided { child, stride } => (Places::Stride(stride), child),
            Shape::Gather { child, offsets } => (Places::Table(offsets), child),
        };
        if let Some(transpose) = Transpose::new(form, places, form.node(child), isa) {
            return Some(Self::Transpose(Box::new(transpose)));
        }
        if let Some(fields) = Fields::new(form, places, child, isa) {
            return Some(Self::Fields(Box::new(fields)));
        }
        let child = form.node(child);
        (child.shape == Shape::Block).then(|| Self::Blocks(places, Mover::new(child.size, places.is_table(), isa)))
    }

    /// The shortest run for which it beats entering each child.
    #[inline]
    pub fn fewest_children(&self) -> usize {
        match self {
            Self::Blocks(..) | Self::Ragged(_) => 1,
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
                    mover.run::<PACK>(places.run(form, memory, children, packed, mover.length()))
                }
                Self::Fields(fields) => fields.run::<PACK>(form, memory, children, packed),
                Self::Transpose(transpose) => transpose.run::<PACK>(memory, children, packed),
                Self::Ragged(ragged) => ragged.run::<PACK>(form, memory, children, packed),
            }
        }
    }
}
