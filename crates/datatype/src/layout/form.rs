//! The nodes of a layout, and arithmetic on their children.

/// How a node's children lie, relative to the node's own offset. They are packed in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, u32)]
pub enum Shape {
    /// Contiguous bytes; no children.
    Block,
    /// Child `i` lies at `i * stride`.
    Strided {
        /// The node of every child.
        child: u32,
        /// The bytes from one child to the next.
        stride: isize,
    },
    /// Child `i` lies at `Form::offsets[offsets + i]`.
    Gather {
        /// The node of every child.
        child: u32,
        /// Where its part of [`Form::offsets`] starts.
        offsets: usize,
    },
    /// Child `i` is a block at `Form::offsets[offsets + i]`, packed from `Form::starts[starts + i]` to the next start.
    Ragged {
        /// Where its part of [`Form::offsets`] starts.
        offsets: usize,
        /// Where its part of [`Form::starts`] starts.
        starts: usize,
    },
    /// Child `i` is `Form::entries[entries + i]`. This takes whatever is too mixed or too far apart for the others.
    List {
        /// Where its part of [`Form::entries`] starts.
        entries: usize,
    },
}

/// A set of bytes, in packed order. Only the root of a type without data is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Node {
    /// How its children lie.
    pub shape: Shape,
    /// The number of its children.
    pub count: usize,
    /// Its packed bytes.
    pub size: usize,
    /// The number of blocks under it.
    pub regions: usize,
}

/// A node at an offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Placed {
    /// Bytes from the parent's offset, or from the buffer's address.
    pub offset: isize,
    /// An index into [`Form::nodes`].
    pub node: u32,
}

/// One child of a [`Shape::List`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Entry {
    /// What and where it is.
    pub child: Placed,
    /// The packed bytes of the children before it.
    pub bytes_before: usize,
    /// The regions of the children before it.
    pub regions_before: usize,
}

/// The tables of a layout. Offsets add up modulo 2^64.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Form {
    /// Children come before their parents.
    pub nodes: Vec<Node>,
    /// For gathers and ragged lists.
    pub offsets: Vec<i32>,
    /// For ragged lists: each has one more than it has children, from 0 to its size.
    pub starts: Vec<u32>,
    /// For general lists.
    pub entries: Vec<Entry>,
}

/// One child of a node.
pub(crate) struct Child {
    pub offset: isize,
    pub size: usize,
    /// `None` for a block.
    pub node: Option<u32>,
}

impl Form {
    #[inline]
    pub(crate) fn node(&self, index: u32) -> &Node {
        &self.nodes[index as usize]
    }

    #[inline]
    pub(crate) fn describe(&self, placed: Placed) -> Child {
        let node = self.node(placed.node);
        Child { offset: placed.offset, size: node.size, node: (node.shape != Shape::Block).then_some(placed.node) }
    }

    #[inline]
    pub(crate) fn child(&self, parent: &Node, index: usize) -> Child {
        self.describe(match parent.shape {
            Shape::Block => return Child { offset: 0, size: parent.size, node: None },
            Shape::Strided { child, stride } => Placed { offset: stride.wrapping_mul(index as isize), node: child },
            Shape::Gather { child, offsets } => Placed { offset: self.offsets[offsets + index] as isize, node: child },
            Shape::Ragged { offsets, starts } => {
                let size = (self.starts[starts + index + 1] - self.starts[starts + index]) as usize;
                return Child { offset: self.offsets[offsets + index] as isize, size, node: None };
            }
            Shape::List { entries } => self.entries[entries + index].child,
        })
    }

    /// The packed bytes of the first `index` children, which must not be all.
    #[inline]
    pub(crate) fn bytes_before(&self, parent: &Node, index: usize) -> usize {
        match parent.shape {
            Shape::Block => 0,
            Shape::Strided { child, .. } | Shape::Gather { child, .. } => index * self.node(child).size,
            Shape::Ragged { starts, .. } => self.starts[starts + index] as usize,
            Shape::List { entries } => self.entries[entries + index].bytes_before,
        }
    }

    /// The regions of the first `index` children, which must not be all.
    pub(crate) fn regions_before(&self, parent: &Node, index: usize) -> usize {
        match parent.shape {
            Shape::Block | Shape::Ragged { .. } => index,
            Shape::Strided { child, .. } | Shape::Gather { child, .. } => index * self.node(child).regions,
            Shape::List { entries } => self.entries[entries + index].regions_before,
        }
    }

    /// The child that holds packed byte `byte`, which must be below the size.
    #[inline]
    pub(crate) fn child_at(&self, parent: &Node, byte: usize) -> usize {
        match parent.shape {
            Shape::Block => 0,
            Shape::Strided { child, .. } | Shape::Gather { child, .. } => byte / self.node(child).size,
            Shape::Ragged { starts, .. } => {
                self.starts[starts..][..parent.count].partition_point(|&start| start as usize <= byte) - 1
            }
            Shape::List { entries } => {
                self.entries[entries..][..parent.count].partition_point(|entry| entry.bytes_before <= byte) - 1
            }
        }
    }

    /// The child that holds region number `region`, which must exist.
    pub(crate) fn child_with_region(&self, parent: &Node, region: usize) -> usize {
        match parent.shape {
            Shape::Block | Shape::Ragged { .. } => region,
            Shape::Strided { child, .. } | Shape::Gather { child, .. } => region / self.node(child).regions,
            Shape::List { entries } => {
                self.entries[entries..][..parent.count].partition_point(|entry| entry.regions_before <= region) - 1
            }
        }
    }
}
