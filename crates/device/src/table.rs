//! A layout's normal form as the copy kernel reads it.
//!
//! A table is 64-bit words. Nodes refer to each other and to lists by their distance in bytes from its start, so it
//! works wherever a process has mapped it. The first node is the root.
//!
//! | kind | second word | third | fourth |
//! |---|---|---|---|
//! | `BLOCK` | | | |
//! | `STRIDED` | a child's size | the stride | the child |
//! | `GATHER` | a child's size | a list of offsets | the child |
//! | `LIST` | the number of children | a list of (bytes before, offset, child) | |

use crate::driver::Address;
use crate::gpu::Gpu;
use crate::memory::Block;
use crate::relay;
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, Weak};
use tutti_base::{Result, lock};
use tutti_datatype::Layout;
use tutti_datatype::layout::{Form, Node, Placed, Shape};

pub const BLOCK: u64 = 0;
pub const STRIDED: u64 = 1;
pub const GATHER: u64 = 2;
pub const LIST: u64 = 3;
pub const ENTRY_BYTES: u64 = 24;

const NODE_WORDS: usize = 4;
/// After the root comes a block, for the children of ragged lists; and then the form's nodes.
const ANY_BLOCK: u64 = 8 * NODE_WORDS as u64;
const FIRST_NODE: usize = 2;

fn reference(node: u32) -> u64 {
    (8 * NODE_WORDS * (FIRST_NODE + node as usize)) as u64
}

/// The words of a table, and what is known about its layout.
pub struct Encoding {
    pub words: Vec<u64>,
    /// Every length and offset, joined by "or". Its lowest bit is the widest word that no block cuts or misaligns.
    pub grain: u64,
    /// The offsets that one item covers.
    pub item_span: Range<isize>,
}

impl Encoding {
    pub fn new(layout: &Layout) -> Self {
        let form = layout.form();
        let words = vec![BLOCK; NODE_WORDS * (FIRST_NODE + form.nodes.len())];
        let mut encoding = Self { words, grain: 0, item_span: 0..0 };
        let mut spans = Vec::with_capacity(form.nodes.len());
        for (index, node) in form.nodes.iter().enumerate() {
            let (head, span) = encoding.add(form, node, &spans);
            encoding.words[NODE_WORDS * (FIRST_NODE + index)..][..NODE_WORDS].copy_from_slice(&head);
            spans.push(span);
        }
        let root = NODE_WORDS * (FIRST_NODE + layout.array().node as usize);
        encoding.words.copy_within(root..root + NODE_WORDS, 0);
        encoding.item_span = moved(&spans[layout.item().node as usize], layout.item().offset);
        encoding
    }

    /// Appends the list of `node`, if it has one. Gives its own words and its span.
    fn add(&mut self, form: &Form, node: &Node, spans: &[Range<isize>]) -> ([u64; NODE_WORDS], Range<isize>) {
        let (list, count) = (8 * self.words.len() as u64, node.count);
        let size = |child: u32| form.nodes[child as usize].size as u64;
        let mut whole: Option<Range<isize>> = None;
        let mut cover = |span: &Range<isize>, offset: isize| {
            let span = moved(span, offset);
            let so_far = whole.get_or_insert(span.clone());
            *so_far = so_far.start.min(span.start)..so_far.end.max(span.end);
            self.grain |= offset as u64;
        };
        let mut lengths = 0;
        let head = match node.shape {
            Shape::Block => {
                cover(&(0..node.size as isize), 0);
                lengths = node.size as u64;
                [BLOCK, 0, 0, 0]
            }
            Shape::Strided { child, stride } => {
                for index in [0, 1.min(count - 1), count - 1] {
                    cover(&spans[child as usize], stride.wrapping_mul(index as isize));
                }
                [STRIDED, size(child), stride as u64, reference(child)]
            }
            Shape::Gather { child, offsets } => {
                for &offset in &form.offsets[offsets..][..count] {
                    cover(&spans[child as usize], offset as isize);
                    self.words.push(offset as u64);
                }
                [GATHER, size(child), list, reference(child)]
            }
            Shape::Ragged { offsets, starts } => {
                for (&offset, ends) in form.offsets[offsets..][..count].iter().zip(form.starts[starts..].windows(2)) {
                    cover(&(0..(ends[1] - ends[0]) as isize), offset as isize);
                    lengths |= u64::from(ends[1]);
                    self.words.extend([ends[0].into(), offset as u64, ANY_BLOCK]);
                }
                [LIST, count as u64, list, 0]
            }
            Shape::List { entries } => {
                for entry in &form.entries[entries..][..count] {
                    let Placed { offset, node: child } = entry.child;
                    cover(&spans[child as usize], offset);
                    self.words.extend([entry.bytes_before as u64, offset as u64, reference(child)]);
                }
                [LIST, count as u64, list, 0]
            }
        };
        self.grain |= lengths;
        (head, whole.unwrap_or(0..0))
    }
}

fn moved(span: &Range<isize>, offset: isize) -> Range<isize> {
    span.start.wrapping_add(offset)..span.end.wrapping_add(offset)
}

/// A table on a device. It stays there for as long as its layout lives.
#[derive(Clone)]
pub struct Table {
    pub address: Address,
    pub grain: u64,
    pub item_span: Range<isize>,
}

struct Kept {
    table: Table,
    /// Also keeps the layout's address, which is the key, from being reused.
    layout: Weak<Layout>,
    _block: Block,
}

/// A context's tables, and how many there may be before those of dead layouts are dropped.
#[derive(Default)]
pub struct Tables(Mutex<(FxHashMap<usize, Kept>, usize)>);

impl Tables {
    pub fn get(&self, gpu: &'static Gpu, layout: &Arc<Layout>) -> Result<Table> {
        let (key, (kept, limit)) = (Arc::as_ptr(layout).addr(), &mut *lock(&self.0));
        if let Some(known) = kept.get(&key) {
            return Ok(known.table.clone());
        }
        if kept.len() >= *limit {
            kept.retain(|_, known| known.layout.strong_count() > 0);
            *limit = 2 * kept.len();
        }
        let Encoding { words, grain, item_span } = Encoding::new(layout);
        let bytes: &[u8] = bytemuck::cast_slice(&words);
        let block = gpu.scratch.take(gpu, bytes.len())?;
        relay::upload(gpu, crate::View::contiguous(block.address, bytes.len()), bytes)?;
        let table = Table { address: block.address, grain, item_span };
        kept.insert(key, Kept { table: table.clone(), layout: Arc::downgrade(layout), _block: block });
        Ok(table)
    }
}
