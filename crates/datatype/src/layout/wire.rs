//! A layout as bytes, so that a one-sided call can describe memory to its target.

use super::{Entry, Form, Layout, Node, Placed, Shape};
use crate::kernel::Isa;
use tutti_base::{Result, error, memory};

impl Layout {
    /// Its description, in little-endian words. The kernels are left out: each processor chooses its own.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let Form { nodes, offsets, starts, entries } = &self.form;
        let bytes = size_of_val(&**nodes) + size_of_val(&**entries) + size_of_val(&**offsets) + size_of_val(&**starts);
        memory::ensure_room(bytes, 4, "the description of a datatype")?;
        let placed = |placed: Placed| [placed.offset as usize, placed.node as usize];
        let mut words = vec![nodes.len(), entries.len(), offsets.len(), starts.len(), self.extent as usize];
        words.extend([self.item, self.array].into_iter().flat_map(placed));
        for node in nodes {
            words.extend(match node.shape {
                Shape::Block => [0, 0, 0],
                Shape::Strided { child, stride } => [1, child as usize, stride as usize],
                Shape::Gather { child, offsets } => [2, child as usize, offsets],
                Shape::Ragged { offsets, starts } => [3, offsets, starts],
                Shape::List { entries } => [4, entries, 0],
            });
            words.extend([node.count, node.size, node.regions]);
        }
        for entry in entries {
            words.extend(placed(entry.child).into_iter().chain([entry.bytes_before, entry.regions_before]));
        }
        let halves = offsets.iter().map(|&offset| offset as u32).chain(starts.iter().copied());
        Ok(words.into_iter().flat_map(usize::to_le_bytes).chain(halves.flat_map(u32::to_le_bytes)).collect())
    }

    /// Reads what [`Layout::to_bytes`] wrote. Tables that do not agree with each other are refused.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        memory::ensure_room(bytes.len(), 4, "another rank's datatype")?;
        read(Reader(bytes)).ok_or_else(|| error!(Type, "the description of a datatype arrived damaged"))
    }
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn take<const BYTES: usize>(&mut self) -> Option<[u8; BYTES]> {
        let (taken, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*taken)
    }

    fn word(&mut self) -> Option<usize> {
        self.take().map(usize::from_le_bytes)
    }

    fn placed(&mut self) -> Option<Placed> {
        Some(Placed { offset: self.word()? as isize, node: self.word()?.try_into().ok()? })
    }

    fn node(&mut self) -> Option<Node> {
        let shape = match (self.word()?, self.word()?, self.word()?) {
            (0, ..) => Shape::Block,
            (1, child, stride) => Shape::Strided { child: child.try_into().ok()?, stride: stride as isize },
            (2, child, offsets) => Shape::Gather { child: child.try_into().ok()?, offsets },
            (3, offsets, starts) => Shape::Ragged { offsets, starts },
            (4, entries, _) => Shape::List { entries },
            _ => return None,
        };
        Some(Node { shape, count: self.word()?, size: self.word()?, regions: self.word()? })
    }

    fn entry(&mut self) -> Option<Entry> {
        Some(Entry { child: self.placed()?, bytes_before: self.word()?, regions_before: self.word()? })
    }

    fn list<T>(&mut self, count: usize, read: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..count).map(|_| read(self)).collect()
    }
}

fn read(mut reader: Reader) -> Option<Layout> {
    let [nodes, entries, offsets, starts] = [reader.word()?, reader.word()?, reader.word()?, reader.word()?];
    let (extent, item, array) = (reader.word()? as isize, reader.placed()?, reader.placed()?);
    let form = Form {
        nodes: reader.list(nodes, Reader::node)?,
        entries: reader.list(entries, Reader::entry)?,
        offsets: reader.list(offsets, |reader| reader.take().map(i32::from_le_bytes))?,
        starts: reader.list(starts, |reader| reader.take().map(u32::from_le_bytes))?,
    };
    let agrees =
        |(index, node): (usize, &Node)| measure(&form, &form.nodes[..index], node) == Some((node.size, node.regions));
    let whole = reader.0.is_empty() && (item.node.max(array.node) as usize) < nodes;
    (whole && form.nodes.iter().enumerate().all(agrees)).then(|| Layout::new(form, item, array, extent, Isa::best()))
}

/// The size and the regions of `node`, if its lists are whole and its children are `earlier` nodes with data.
fn measure(form: &Form, earlier: &[Node], node: &Node) -> Option<(usize, usize)> {
    let with_data = |child: u32| earlier.get(child as usize).filter(|child| child.size > 0);
    if let Shape::Gather { offsets, .. } | Shape::Ragged { offsets, .. } = node.shape {
        form.offsets.get(offsets..)?.get(..node.count)?;
    }
    match node.shape {
        Shape::Block => Some((node.size, usize::from(node.size > 0))),
        _ if node.count == 0 => None,
        Shape::Strided { child, .. } | Shape::Gather { child, .. } => {
            let child = with_data(child)?;
            Some((node.count.checked_mul(child.size)?, node.count * child.regions))
        }
        Shape::Ragged { starts, .. } => {
            let starts = form.starts.get(starts..)?.get(..=node.count)?;
            (starts[0] == 0 && starts.is_sorted_by(|a, b| a < b)).then_some((starts[node.count] as usize, node.count))
        }
        Shape::List { entries } => {
            form.entries.get(entries..)?.get(..node.count)?.iter().try_fold((0_usize, 0), |(size, regions), entry| {
                let child = with_data(entry.child.node)
                    .filter(|_| (entry.bytes_before, entry.regions_before) == (size, regions))?;
                Some((size.checked_add(child.size)?, regions + child.regions))
            })
        }
    }
}
