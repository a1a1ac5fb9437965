//! From a tree of constructors to a layout, without recursion.
//!
//! Offsets wrap here: the bounds were checked at construction, and an offset that holds no data does not matter.

use super::constructor::with_blocks;
use super::{Constructor, Datatype, Integers, Lengths};
use crate::kernel::Isa;
use crate::layout::{Builder, Piece};
use crate::{Family, Layout, Predefined};
use rustc_hash::FxHashMap;

pub(super) fn layout(datatype: &Datatype, isa: Isa) -> Layout {
    let mut walk = Walk { builder: Builder::default(), done: FxHashMap::default() };
    let item = match datatype.simplest().constructor() {
        Some(root) => {
            root.for_each_inner(
                |inner| inner.simplest().constructor(),
                |constructor| {
                    let piece = walk.build(constructor);
                    walk.done.insert(constructor, piece);
                },
            );
            walk.build(root)
        }
        None => walk.piece(datatype),
    };
    walk.builder.finish(item, datatype.extent(), isa)
}

/// About the most memory that [`layout`] takes, with the slack of its growing vectors.
pub(super) fn most_bytes(datatype: &Datatype) -> usize {
    const CONSTRUCTOR: usize = 512;
    const TABLE_ENTRY: usize = 16;
    const LIST_ENTRY: usize = 256;
    let Some(root) = datatype.simplest().constructor() else { return 0 };
    let fits_tables = i32::try_from(datatype.true_extent()).is_ok() && u32::try_from(datatype.size()).is_ok();
    let cost = |constructor: &Constructor| match constructor {
        Constructor::Indexed { displacements, inner, .. } if fits_tables && inner.is_contiguous() => {
            CONSTRUCTOR + displacements.len() * TABLE_ENTRY
        }
        Constructor::Indexed { displacements, .. } | Constructor::Struct { displacements, .. } => {
            CONSTRUCTOR + displacements.len() * LIST_ENTRY
        }
        _ => CONSTRUCTOR,
    };
    let mut bytes = cost(root);
    root.for_each_inner(|inner| inner.simplest().constructor(), |constructor| bytes += cost(constructor));
    bytes
}

struct Walk {
    builder: Builder,
    done: FxHashMap<*const Constructor, Piece>,
}

impl Walk {
    /// The piece for a type that is predefined or done.
    fn piece(&mut self, datatype: &Datatype) -> Piece {
        match (datatype.simplest().constructor(), datatype.simplest().as_predefined()) {
            (Some(constructor), _) => self.done[&std::ptr::from_ref(constructor)],
            (None, predefined) => self.predefined(predefined.unwrap_or(Predefined::Byte)),
        }
    }

    fn predefined(&mut self, predefined: Predefined) -> Piece {
        match predefined.family() {
            Family::Pair(value, index) => {
                self.builder.blocks([(0, value.size()), (predefined.alignment() as isize, index.size())].into_iter())
            }
            _ => Piece::block(0, predefined.size()),
        }
    }

    fn row(&mut self, count: i64, inner: &Datatype) -> Piece {
        let piece = self.piece(inner);
        self.builder.strided(count as usize, inner.extent(), piece)
    }

    fn build(&mut self, constructor: &Constructor) -> Piece {
        match constructor {
            Constructor::Duplicate { inner } | Constructor::Resized { inner, .. } => self.piece(inner),
            Constructor::Contiguous { count, inner } => self.row(*count, inner),
            Constructor::Vector { count: 0, .. } => Piece::EMPTY,
            Constructor::Vector { count, length, stride, unit, inner } => {
                let row = self.row(*length, inner);
                self.builder.strided(*count as usize, stride.wrapping_mul(unit.bytes(inner)) as isize, row)
            }
            Constructor::Indexed { lengths, displacements, unit, inner } => {
                let unit = unit.bytes(inner);
                match self.piece(inner).as_block() {
                    Some((start, size)) if size as isize == inner.extent() => {
                        let in_bytes = move |(length, at): (i64, i64)| {
                            ((at.wrapping_mul(unit) as isize).wrapping_add(start), length as usize * size)
                        };
                        with_blocks!(lengths, displacements, |blocks| self.builder.blocks(blocks.map(in_bytes)))
                    }
                    _ => self.rows(displacements, unit, |index| (lengths.get(index), inner)),
                }
            }
            Constructor::Struct { lengths, displacements, fields } => {
                self.rows(displacements, 1, |index| (lengths.get(index), &fields[index]))
            }
            Constructor::Subarray { .. } | Constructor::Distributed { .. } | Constructor::Fortran(_) => {
                unreachable!("these are replaced by their expansions")
            }
        }
    }

    /// A row at each displacement. Like rows that follow each other share a node, so that they can form a gather.
    fn rows<'a>(&mut self, displacements: &Integers, unit: i64, row: impl Fn(usize) -> (i64, &'a Datatype)) -> Piece {
        let mut last = None;
        let pieces = displacements.iter().enumerate().map(|(index, displacement)| {
            let (length, inner) = row(index);
            let key = (length, inner.as_predefined(), inner.constructor().map(std::ptr::from_ref));
            let piece = match last {
                Some((known, piece)) if known == key => piece,
                _ => last.insert((key, self.row(length, inner))).1,
            };
            piece.shifted(displacement.wrapping_mul(unit) as isize)
        });
        let pieces = pieces.collect();
        self.builder.sequence(pieces)
    }
}
