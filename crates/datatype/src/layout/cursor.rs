//! The one walk over a layout. It starts and stops at any byte, and does not recurse.

use super::{Form, Placed, Shape};
use smallvec::SmallVec;
use std::ops::Range;

/// The next stretch of the packed stream.
pub(crate) enum Step {
    /// Contiguous bytes.
    Region { offset: isize, bytes: usize },
    /// Whole children of a node, which pack to `bytes`.
    Children { of: Placed, children: Range<usize>, bytes: usize },
}

/// A node that has been entered, at its offset from the buffer's address.
struct Frame {
    placed: Placed,
    next_child: usize,
}

pub(crate) struct Cursor<'a> {
    form: &'a Form,
    path: SmallVec<[Frame; 8]>,
    /// The rest of the block in which the walk starts.
    head: Option<(isize, usize)>,
    bytes_left: usize,
}

impl<'a> Cursor<'a> {
    /// A walk over `bytes` of `root`'s stream from `offset` on, or as many as there are.
    #[inline(always)]
    pub fn new(form: &'a Form, root: Placed, mut offset: usize, bytes: usize) -> Self {
        let mut current = form.describe(root);
        let bytes_left = bytes.min(current.size.saturating_sub(offset));
        let mut cursor = Self { form, path: SmallVec::new(), head: None, bytes_left };
        if bytes_left == 0 {
            return cursor;
        }
        while let Some(node) = current.node {
            let (parent, placed) = (form.node(node), Placed { offset: current.offset, node });
            let index = if offset == 0 { 0 } else { form.child_at(parent, offset) };
            offset -= form.bytes_before(parent, index);
            cursor.path.push(Frame { placed, next_child: index + usize::from(offset > 0) });
            if offset == 0 {
                return cursor;
            }
            current = form.child(parent, index);
            current.offset = current.offset.wrapping_add(placed.offset);
        }
        cursor.head = Some((current.offset.wrapping_add_unsigned(offset), current.size - offset));
        cursor
    }

    #[inline(always)]
    fn region(&mut self, offset: isize, bytes: usize) -> Step {
        let bytes = bytes.min(self.bytes_left);
        self.bytes_left -= bytes;
        Step::Region { offset, bytes }
    }

    /// Goes on by one step. Where `fewest(node)` is a number, that many whole children or more come as one step.
    #[inline(always)]
    pub fn step(&mut self, fewest: impl Fn(u32) -> Option<usize>) -> Option<Step> {
        if self.bytes_left == 0 {
            return None;
        }
        if let Some((offset, bytes)) = self.head.take() {
            return Some(self.region(offset, bytes));
        }
        loop {
            let frame = self.path.last_mut()?;
            let (placed, first, parent) = (frame.placed, frame.next_child, self.form.node(frame.placed.node));
            if first == parent.count {
                self.path.pop();
                continue;
            }
            if let Some(fewest) = fewest(placed.node) {
                let start = self.form.bytes_before(parent, first);
                let (last, end) = if parent.size - start <= self.bytes_left {
                    (parent.count, parent.size)
                } else {
                    let last = self.form.child_at(parent, start + self.bytes_left);
                    (last, self.form.bytes_before(parent, last))
                };
                if last - first >= fewest {
                    frame.next_child = last;
                    self.bytes_left -= end - start;
                    return Some(Step::Children { of: placed, children: first..last, bytes: end - start });
                }
            }
            frame.next_child += 1;
            let child = self.form.child(parent, first);
            let offset = placed.offset.wrapping_add(child.offset);
            match child.node {
                Some(node) => self.path.push(Frame { placed: Placed { offset, node }, next_child: 0 }),
                None => return Some(self.region(offset, child.size)),
            }
        }
    }
}

/// The regions, as offsets and lengths.
impl Iterator for Cursor<'_> {
    type Item = (isize, usize);

    fn next(&mut self) -> Option<Self::Item> {
        match self.step(|_| None)? {
            Step::Region { offset, bytes } => Some((offset, bytes)),
            Step::Children { .. } => unreachable!("no node was offered a run of children"),
        }
    }

    /// Takes blocks at a stride in a plain loop.
    fn fold<T, F: FnMut(T, Self::Item) -> T>(mut self, mut folded: T, mut combine: F) -> T {
        let form = self.form;
        let stride_of = |node: u32| match form.node(node).shape {
            Shape::Strided { child, stride } if form.node(child).shape == Shape::Block => Some(stride),
            _ => None,
        };
        while let Some(step) = self.step(|node| stride_of(node).map(|_| 1)) {
            folded = match step {
                Step::Region { offset, bytes } => combine(folded, (offset, bytes)),
                Step::Children { of, children, bytes } => {
                    let (stride, length) = (stride_of(of.node).unwrap_or(0), bytes / children.len());
                    let block = |index: usize| (of.offset.wrapping_add(stride.wrapping_mul(index as isize)), length);
                    children.map(block).fold(folded, &mut combine)
                }
            };
        }
        folded
    }
}
