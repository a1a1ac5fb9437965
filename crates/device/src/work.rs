//! Copies and reductions that are queued on a device.

use crate::driver::{Handle, RowCopy, Rows};
use crate::gpu::{Direction, Gpu};
use crate::memory::{Block, Mapping};
use crate::ptx::Kernel;
use crate::view::Located;
use crate::{Card, Formula, View};
use std::sync::Arc;
use tutti_base::Result;
use tutti_datatype::Buffer;

const THREADS: u64 = 256;
/// Enough blocks to fill any device several times. Threads loop over the rest.
const MOST_BLOCKS: u64 = 8192;
/// The driver sends a shorter upload through the compute engine, unless it has several rows.
const INLINE_UPLOAD: u64 = 32 << 10;
/// A copy engine takes about 14 ns a row, so with more of them a kernel is faster.
const MOST_ROWS: u64 = 1024;
const DISABLE_TIMING: u32 = 2;

/// Steps that a device takes in order. It holds the scratch memory and the mappings that they use.
///
/// Processes that share a device take turns on its compute engine, and a change of turn costs as much as fourteen short
/// copies. The copy engines, which serve the host, have no turns. So what can go through them does.
pub struct Work {
    gpu: &'static Gpu,
    direction: Direction,
    is_busy: bool,
    /// Recorded after the last step, or 0.
    event: Handle,
    blocks: Vec<Block>,
    mappings: Vec<Arc<Mapping>>,
}

impl Work {
    /// The bytes that a reduction should take at a time, to bound its scratch memory.
    pub const REDUCTION_PIECE: usize = 64 << 20;

    pub(crate) fn new(gpu: &'static Gpu, direction: Direction) -> Self {
        Self { gpu, direction, is_busy: false, event: 0, blocks: Vec::new(), mappings: Vec::new() }
    }

    /// Work on the device that holds `buffer`, and a view of that. The buffer or a clone must outlive the work.
    pub fn on(buffer: &Buffer) -> Result<(Self, View)> {
        Located::new(buffer).map(|Located { gpu, view, .. }| (Self::new(gpu, Direction::Within), view))
    }

    /// A view of another device buffer of this process, if it is in the same context.
    pub(crate) fn view(&self, buffer: &Buffer) -> Result<Option<View>> {
        Located::new(buffer).map(|other| std::ptr::eq(other.gpu, self.gpu).then_some(other.view))
    }

    /// A view of the buffer that `card` shows, unless this device cannot reach it.
    ///
    /// # Safety
    /// The card must come from [`Card::of`] on this machine, and stay good while steps use the view.
    pub unsafe fn open(&mut self, card: &Card) -> Option<View> {
        card.open(self.gpu, &mut self.mappings)
    }

    /// Scratch memory, until the next [`Work::wait`].
    fn scratch(&mut self, bytes: u64) -> Result<View> {
        let block = self.gpu.scratch.take(self.gpu, bytes as usize)?;
        let view = View::contiguous(block.address, bytes as usize);
        self.blocks.push(block);
        Ok(view)
    }

    /// Copies a stream over one of the same length, unless they are the same.
    pub fn copy(&mut self, from: &View, to: &View) -> Result<()> {
        assert_eq!(from.bytes, to.bytes);
        if from.bytes == 0 || bytemuck::bytes_of(from) == bytemuck::bytes_of(to) {
            return Ok(());
        }
        let (_current, bytes) = (self.gpu.enter()?, from.bytes);
        self.is_busy = true;
        if from.table | to.table | from.is_split | to.is_split == 0 {
            if matches!(self.direction, Direction::FromHost) && (2..INLINE_UPLOAD).contains(&bytes) {
                let halves = |at: u64, width| {
                    self.copy_rows(Rows::new(from.address + at, width), Rows::new(to.address + at, width), width, 2)
                };
                return halves(0, bytes / 2).and_then(|()| if bytes % 2 == 1 { halves(bytes - 2, 1) } else { Ok(()) });
            }
            // SAFETY: views name memory that their makers vouch for.
            return unsafe { (self.gpu.driver.copy)(to.address, from.address, bytes, self.stream()) }.check("copy");
        }
        let packed = |view: &View, width| Rows::new(view.address, width);
        let rows = match self.direction {
            Direction::Within => None,
            Direction::ToHost => from.as_rows().map(|(rows, width)| (rows, packed(to, width), width)),
            Direction::FromHost => to.as_rows().map(|(rows, width)| (packed(from, width), rows, width)),
        };
        // The driver refuses rows with unmapped memory between them, which a kernel does not mind.
        if let Some((from, to, width)) = rows
            && bytes / width <= MOST_ROWS
            && self.copy_rows(from, to, width, bytes / width).is_ok()
        {
            return Ok(());
        }
        let word = from.word().min(to.word());
        let arguments = [bytes / word, from.address, from.table, from.skip, to.address, to.table, to.skip];
        self.launch(Kernel::Copy { word }, arguments)
    }

    fn copy_rows(&self, from: Rows, to: Rows, width: u64, rows: u64) -> Result<()> {
        // SAFETY: the rows are those of views, whose makers vouch for them.
        unsafe { (self.gpu.driver.copy_rows)(&RowCopy { from, to, width, rows }, self.stream()) }.check("copy rows")
    }

    /// Computes `left ∘ right`, and gives where it lies: in `place`, which may be an operand, if that suits the kernel.
    pub fn combine(&mut self, formula: Formula, left: &View, right: &View, place: Option<&View>) -> Result<View> {
        let bytes = left.bytes;
        assert!(right.bytes == bytes && place.is_none_or(|place| place.bytes == bytes));
        let suits = |view: &&View| view.table == 0 && view.address.is_multiple_of(formula.alignment());
        let mut operands = [*left, *right];
        let mut spare = None;
        for operand in operands.iter_mut().filter(|operand| !suits(&&**operand)) {
            let packed = self.scratch(bytes)?;
            self.copy(operand, &packed)?;
            (*operand, spare) = (packed, Some(packed));
        }
        let out = place.filter(suits).copied().or(spare).map_or_else(|| self.scratch(bytes), Ok)?;
        let _current = self.gpu.enter()?;
        self.is_busy = true;
        let arguments = [bytes / formula.size(), operands[0].address, operands[1].address, out.address];
        self.launch(Kernel::Reduce(formula), arguments).map(|()| out)
    }

    /// The first argument is the number of items, for each of which the kernel has a turn of its loop.
    fn launch<const N: usize>(&self, kernel: Kernel, arguments: [u64; N]) -> Result<()> {
        let (function, places) = (self.gpu.function(kernel)?, arguments.each_ref().map(std::ptr::from_ref));
        let (blocks, threads) = (arguments[0].div_ceil(THREADS).clamp(1, MOST_BLOCKS) as u32, THREADS as u32);
        let (launch, stream) = (self.gpu.driver.launch, self.stream());
        // SAFETY: the arguments are the kernel's, and it touches only the bytes of the views that they come from.
        unsafe { launch(function, blocks, 1, 1, threads, 1, 1, 0, stream, places.as_ptr(), std::ptr::null()) }
            .check("start a kernel")
    }

    fn stream(&self) -> Handle {
        self.gpu.stream(self.direction)
    }

    /// Says that there are no more steps, so that waiting for these does not wait for others' later ones.
    pub fn seal(&mut self) -> Result<()> {
        let (_current, driver) = (self.gpu.enter()?, self.gpu.driver);
        // SAFETY: the event is this work's own.
        unsafe {
            (driver.create_event)(&mut self.event, DISABLE_TIMING).check("create an event")?;
            (driver.record_event)(self.event, self.stream()).check("record an event")
        }
    }

    /// Whether work that has been sealed is over.
    pub fn is_done(&mut self) -> Result<bool> {
        // SAFETY: the event is this work's own.
        let code = unsafe { (self.gpu.driver.query_event)(self.event) };
        self.is_busy = code.is_pending();
        if self.is_busy { Ok(false) } else { code.check("finish a transfer").map(|()| true) }
    }

    /// Waits for the steps so far. Views that [`Work::combine`] gave are void afterwards.
    pub fn wait(&mut self) -> Result<()> {
        if std::mem::take(&mut self.is_busy) {
            let (_current, driver) = (self.gpu.enter()?, self.gpu.driver);
            // SAFETY: the handles are the context's.
            unsafe {
                if self.event == 0 { (driver.await_stream)(self.stream()) } else { (driver.await_event)(self.event) }
            }
            .check("finish a transfer")?;
        }
        self.blocks.clear();
        Ok(())
    }
}

impl Drop for Work {
    fn drop(&mut self) {
        _ = self.wait();
        if self.event != 0 {
            // SAFETY: the event is this work's own.
            _ = unsafe { (self.gpu.driver.destroy_event)(self.event) };
        }
    }
}
