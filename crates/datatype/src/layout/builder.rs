//! Building a normal form from the leaves up: blocks merge, strides fuse, and regular lists become strides.

use super::{Entry, Form, Layout, Node, Placed, Shape};
use crate::kernel::Isa;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Content {
    /// So many contiguous bytes. They get a node only once a parent needs one, since most merge away.
    Bytes(usize),
    Node(u32),
}

/// Part of a layout that is being built.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    offset: isize,
    content: Content,
}

impl Piece {
    pub const EMPTY: Self = Self::block(0, 0);

    pub const fn block(offset: isize, bytes: usize) -> Self {
        Self { offset, content: Content::Bytes(bytes) }
    }

    pub fn as_block(self) -> Option<(isize, usize)> {
        if let Content::Bytes(bytes) = self.content { Some((self.offset, bytes)) } else { None }
    }

    pub fn shifted(self, by: isize) -> Self {
        Self { offset: self.offset.wrapping_add(by), ..self }
    }
}

#[derive(Default)]
pub(crate) struct Builder {
    form: Form,
}

impl Builder {
    pub fn finish(mut self, item: Piece, extent: isize, isa: Isa) -> Layout {
        let placed = self.place(item);
        let most = isize::MAX as usize / self.form.node(placed.node).size.max(1);
        let array = self.strided(most, extent, item);
        let array = self.place(array);
        Layout::new(self.form, placed, array, extent, isa)
    }

    fn push(&mut self, shape: Shape, count: usize, size: usize, regions: usize) -> u32 {
        let node = Node { shape, count, size, regions };
        if self.form.nodes.last() != Some(&node) {
            self.form.nodes.push(node);
        }
        u32::try_from(self.form.nodes.len() - 1).expect("memory runs out long before 2^32 nodes")
    }

    fn place(&mut self, piece: Piece) -> Placed {
        let node = match piece.content {
            Content::Bytes(bytes) => self.push(Shape::Block, 0, bytes, usize::from(bytes > 0)),
            Content::Node(node) => node,
        };
        Placed { offset: piece.offset, node }
    }

    /// A node with `count` children that are all like `piece`.
    fn repeat(&mut self, count: usize, piece: Piece, shape: impl FnOnce(u32) -> Shape) -> Piece {
        let child = self.place(piece).node;
        let Node { size, regions, .. } = *self.form.node(child);
        Piece {
            offset: piece.offset,
            content: Content::Node(self.push(shape(child), count, count * size, count * regions)),
        }
    }

    /// `count` copies of `piece`, `stride` bytes apart.
    pub fn strided(&mut self, count: usize, stride: isize, piece: Piece) -> Piece {
        match (count, piece.content) {
            (0, _) | (_, Content::Bytes(0)) => return Piece::EMPTY,
            (1, _) => return piece,
            (_, Content::Bytes(bytes)) if bytes as isize == stride => return Piece::block(piece.offset, count * bytes),
            (_, Content::Bytes(_)) => {}
            (_, Content::Node(node)) => {
                let Node { shape, count: inner_count, .. } = *self.form.node(node);
                if let Shape::Strided { child, stride: inner_stride } = shape
                    && inner_stride.checked_mul(inner_count as isize) == Some(stride)
                {
                    let inner = Piece { offset: piece.offset, content: Content::Node(child) };
                    return self.repeat(count * inner_count, inner, |_| shape);
                }
            }
        }
        self.repeat(count, piece, |child| Shape::Strided { child, stride })
    }

    /// Copies of `piece` at the offsets that were pushed from `offsets` on, the first of which is 0.
    fn gather(&mut self, offsets: usize, piece: Piece) -> Piece {
        let table = &self.form.offsets[offsets..];
        let (count, stride) = (table.len(), table.get(1).map_or(0, |&second| second as isize));
        if table.windows(2).all(|pair| pair[1] as isize - pair[0] as isize == stride) {
            self.form.offsets.truncate(offsets);
            return self.strided(count, stride, piece);
        }
        self.repeat(count, piece, |child| Shape::Gather { child, offsets })
    }

    /// Blocks, each an offset and a length, one after another.
    pub fn blocks(&mut self, blocks: impl ExactSizeIterator<Item = (isize, usize)> + Clone) -> Piece {
        let Some((origin, _)) = blocks.clone().find(|&(_, bytes)| bytes > 0) else { return Piece::EMPTY };
        let (offsets, starts) = (self.form.offsets.len(), self.form.starts.len());
        self.form.offsets.resize(offsets + blocks.len(), 0);
        self.form.starts.resize(starts + blocks.len() + 1, 0);
        let (offset_table, start_table) = (&mut self.form.offsets[offsets..], &mut self.form.starts[starts..]);
        let (mut count, mut size, mut end, mut fits) = (0, 0, origin.wrapping_sub(1), true);
        for (offset, bytes) in blocks.clone().filter(|&(_, bytes)| bytes > 0) {
            let relative = offset.wrapping_sub(origin);
            fits &= relative as i32 as isize == relative;
            // A block that continues the last one is written too, and then overwritten: no branch to mispredict.
            (offset_table[count], start_table[count]) = (relative as i32, size as u32);
            count += usize::from(offset != end);
            size += bytes;
            end = offset.wrapping_add_unsigned(bytes);
        }
        start_table[count] = size as u32;
        let first = start_table[1];
        let uniform = start_table[..=count].windows(2).all(|pair| pair[1].wrapping_sub(pair[0]) == first);
        let fits = fits && u32::try_from(size).is_ok();
        self.form.offsets.truncate(offsets + if fits { count } else { 0 });
        self.form.starts.truncate(starts + if fits && !uniform { count + 1 } else { 0 });
        match (fits, uniform) {
            (true, true) => self.gather(offsets, Piece::block(origin, first as usize)),
            (true, false) => {
                let node = self.push(Shape::Ragged { offsets, starts }, count, size, count);
                Piece { offset: origin, content: Content::Node(node) }
            }
            (false, _) => self.list(merged(blocks.map(|(offset, bytes)| Piece::block(offset, bytes)).collect())),
        }
    }

    /// Any pieces, one after another.
    pub fn sequence(&mut self, pieces: Vec<Piece>) -> Piece {
        let pieces = merged(pieces);
        if pieces.iter().all(|piece| piece.as_block().is_some()) {
            return self.blocks(pieces.iter().map(|piece| piece.as_block().unwrap_or_default()));
        }
        let first = pieces[0];
        let relative = |piece: &Piece| i32::try_from(piece.offset.wrapping_sub(first.offset)).ok();
        if pieces.iter().all(|piece| piece.content == first.content && relative(piece).is_some()) {
            let offsets = self.form.offsets.len();
            self.form.offsets.extend(pieces.iter().filter_map(relative));
            return self.gather(offsets, first);
        }
        self.list(pieces)
    }

    fn list(&mut self, pieces: Vec<Piece>) -> Piece {
        if let [only] = pieces[..] {
            return only;
        }
        let (entries, mut size, mut regions) = (self.form.entries.len(), 0, 0);
        for &piece in &pieces {
            let child = self.place(piece);
            self.form.entries.push(Entry { child, bytes_before: size, regions_before: regions });
            size += self.form.node(child.node).size;
            regions += self.form.node(child.node).regions;
        }
        Piece { offset: 0, content: Content::Node(self.push(Shape::List { entries }, pieces.len(), size, regions)) }
    }
}

/// Drops empty pieces and joins blocks that touch.
fn merged(mut pieces: Vec<Piece>) -> Vec<Piece> {
    pieces.retain(|piece| piece.content != Content::Bytes(0));
    pieces.dedup_by(|next, kept| match (kept.as_block(), next.as_block()) {
        (Some((start, bytes)), Some((offset, more))) if start.wrapping_add_unsigned(bytes) == offset => {
            *kept = Piece::block(start, bytes + more);
            true
        }
        _ => false,
    });
    pieces
}
