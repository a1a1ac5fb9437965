//! How a team gets its board, takes turns on it and gives it up.

use super::channel::Channel;
use crate::call::Call;
use crate::device::Census;
use crate::link::Link;
use crate::memory::Span;
use crate::messages::broadcast::down_tree;
use crate::messages::reduce::recursive_doubling;
use crate::shared::{Board, Forecast, Geometry};
use std::future::poll_fn;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use std::task::Poll;
use tutti_base::{Result, lock};
use tutti_datatype::{Buffer, Datatype, Operator, Predefined, Reduction};
use tutti_engine::{Engine, SharedAddress, SharedBlock};

/// The most boards that one process keeps for the teams in which it is rank 0. Further teams use messages.
pub const MOST_BOARDS: usize = 256;

static BOARDS: AtomicUsize = AtomicUsize::new(0);
/// A board whose pages are mapped already costs a hundredth of a new one, so this many are kept for later teams.
const SPARE_BOARDS: usize = 2;
/// Boards that this process owns and has left, the latest last. Slower ranks may still be reading them.
static RETIRED: Mutex<Vec<Attached>> = Mutex::new(Vec::new());

#[derive(Default)]
pub struct Attachment {
    /// The number of calls that have had their turn.
    turns_done: AtomicU64,
    /// Set by the first call that wants the board: to `None` if some rank could not have the memory.
    outcome: OnceLock<Option<Box<Attached>>>,
    pub census: Census,
    forecast: Forecast,
}

struct Attached {
    board: Board,
    /// The memory, on rank 0.
    memory: Option<Memory>,
}

// SAFETY: only the call whose turn it is uses the board, and turns pass with release and acquire.
unsafe impl Send for Attached {}
// SAFETY: as for `Send`.
unsafe impl Sync for Attached {}

struct Memory(SharedBlock);

impl Drop for Memory {
    fn drop(&mut self) {
        BOARDS.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Attachment {
    #[inline(always)]
    pub fn board(&self) -> Option<&Board> {
        self.outcome.get()?.as_ref().map(|attached| &attached.board)
    }

    /// The board, if the call with this turn can use it at once.
    #[inline(always)]
    pub fn board_for(&self, turn: u64) -> Option<&Board> {
        self.board().filter(|_| self.turns_done.load(Ordering::Acquire) == turn)
    }

    /// Waits for the calls before `turn`. If `call` takes one step, in which it posts its input, that may go earlier.
    #[inline]
    pub fn turn(
        &self,
        turn: u64,
        channel: &Channel<'_>,
        call: &Call,
        takes_one_step: bool,
    ) -> impl Future<Output = ()> {
        let mut early = self.board().filter(|board| takes_one_step && board.takes_early(call.bytes));
        poll_fn(move |_| {
            if self.turns_done.load(Ordering::Acquire) == turn {
                early.inspect(|board| self.forecast.pass_on(turn, board.step()));
                return Poll::Ready(());
            }
            early.take_if(|board| self.forecast.post(channel, board, call, turn));
            Poll::Pending
        })
    }

    #[inline]
    pub fn is_untried(&self) -> bool {
        self.outcome.get().is_none()
    }

    /// Tries, with the other ranks, to make the board. It uses messages on `channel`, whose turn it must be.
    pub async fn attach(&self, channel: &Channel<'_>) {
        let attached = attach(channel).await.ok().flatten();
        self.outcome.get_or_init(|| attached.map(Box::new));
    }

    #[inline]
    pub fn leave(&self, turn: u64) {
        self.turns_done.store(turn + 1, Ordering::Release);
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        if let Some(attached) = self.outcome.take().flatten() {
            attached.board.leave();
            free_deserted(Some(*attached).filter(|attached| attached.memory.is_some()));
        }
    }
}

/// Retires one more board, and frees the older ones that all their ranks have left.
fn free_deserted(retiring: Option<Attached>) {
    let mut retired = lock(&RETIRED);
    retired.extend(retiring);
    let older = retired.len().saturating_sub(SPARE_BOARDS);
    retired.extract_if(..older, |attached| attached.board.is_deserted()).for_each(drop);
}

/// The memory of a deserted board of this shape, or else new memory.
fn find_memory(engine: &Engine, geometry: Geometry) -> Option<Memory> {
    free_deserted(None);
    let mut retired = lock(&RETIRED);
    if let Some(spare) = retired.iter().rposition(|it| it.board.geometry() == geometry && it.board.is_deserted()) {
        return retired.remove(spare).memory;
    }
    if BOARDS.load(Ordering::Relaxed) >= MOST_BOARDS {
        retired.retain(|attached| !attached.board.is_deserted());
    }
    let block =
        (BOARDS.load(Ordering::Relaxed) < MOST_BOARDS).then(|| engine.allocate_shared_unzeroed(geometry.bytes()));
    block?.ok().map(Memory).inspect(|_| _ = BOARDS.fetch_add(1, Ordering::Relaxed))
}

/// Rank 0 makes the board and says where it is. Then all agree on whether every one of them can reach it.
async fn attach(channel: &Channel<'_>) -> Result<Option<Attached>> {
    let (team, rank) = (channel.team(), channel.rank());
    let mut geometry = Geometry { ranks: channel.size(), crowded: team.engine.is_crowded() };
    let mut attached = if rank == 0 { create(channel, geometry) } else { None };
    let address = attached.as_ref().and_then(|it| it.memory.as_ref()).map_or(0, |memory| memory.0.address().to_bits());
    let mut offer = [address, geometry.crowded.into(), tutti_device::is_supported().into()];
    // SAFETY: the array outlives the transfers.
    let span = unsafe { Span::new(offer.as_mut_ptr().cast(), size_of_val(&offer)) };
    down_tree(channel, &span.into(), 0, 4).await;
    let Some(address) = SharedAddress::from_bits(offer[0]) else { return Ok(None) };
    if offer[2] != 0 {
        team.attachment.census.enable();
    }
    if rank != 0 {
        geometry.crowded = offer[1] != 0;
        let start = team.engine.resolve(team.members.get(0), address, geometry.bytes());
        // SAFETY: rank 0 cleared the memory, and keeps it until every rank has left.
        let board = start.and_then(|start| unsafe { Board::new(start, geometry, rank) });
        attached = board.ok().map(|board| Attached { board, memory: None });
    }
    let engine = team.engine;
    if engine.ranks_on_node() == channel.size() {
        attached.iter().for_each(|attached| attached.board.claim_cores());
    }
    let mut all_attached = u8::from(attached.is_some());
    // SAFETY: the byte outlives the call.
    let flag = unsafe { Buffer::from_raw(&raw mut all_attached, 1) };
    let minimum = Reduction::new(&Operator::Min.into(), &Datatype::predefined(Predefined::Uint8))?;
    recursive_doubling(channel, &Call::allreduce(None, flag, minimum)).await?;
    Ok(attached.filter(|_| all_attached == 1))
}

fn create(channel: &Channel<'_>, geometry: Geometry) -> Option<Attached> {
    let memory = find_memory(channel.team().engine, geometry)?;
    // SAFETY: the block is long enough, and is kept with the board until every rank has left.
    let board = unsafe { Board::new(memory.0.pointer(), geometry, 0) }.ok()?;
    board.clear();
    Some(Attached { board, memory: Some(memory) })
}
