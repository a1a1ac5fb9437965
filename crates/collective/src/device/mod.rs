//! Long calls on a board, when buffers may be on GPUs.
//!
//! The board's algorithms are right for any memory, but take it all through the host. No rank knows where another's
//! buffers are, so before a long call the ranks take a census on the board, and all draw the same conclusion from it.

mod reduce;

use crate::call::Call;
use crate::link::{Link, mismatch};
use reduce::Operands;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use tutti_base::Result;

/// Up to here, the way through the host costs no more.
const SHORT_CALL: usize = 64 << 10;
/// Until a rank has device buffers, censuses grow this many bytes apart, and so cost a host program next to nothing.
const LONGEST_PAUSE: usize = 16 << 20;

/// What a rank says of its buffers, in the low bits of its note.
const ON_HOST: usize = 0;
const ON_DEVICE: usize = 1;
/// Its post holds the cards of a reduction's input and output.
const SHOWN: usize = 2;
const STATE_BITS: u32 = 2;

/// When a team's next census is due. Only the call whose turn it is on the board comes here, so all ranks agree.
pub struct Census {
    /// The bytes of long calls that may pass without one.
    credit: AtomicUsize,
    pause: AtomicUsize,
    /// Once this is set, every long call has one.
    has_met_device: AtomicBool,
}

/// How a call goes on after a census.
pub enum Verdict {
    AsPlanned,
    /// Messages go from device to device.
    ByMessages,
    Done,
}

impl Default for Census {
    fn default() -> Self {
        Self {
            credit: AtomicUsize::new(usize::MAX),
            pause: AtomicUsize::new(0),
            has_met_device: AtomicBool::new(false),
        }
    }
}

impl Census {
    /// Says that the team's machine has a GPU. Without that, none is ever due.
    pub fn enable(&self) {
        self.credit.store(0, Relaxed);
    }

    /// Whether `call` needs one. If not, it is counted.
    #[inline(always)]
    pub fn is_due(&self, call: &Call) -> bool {
        call.bytes > SHORT_CALL
            && self.credit.load(Relaxed).checked_sub(call.bytes).map(|left| self.credit.store(left, Relaxed)).is_none()
    }

    /// Takes one, and does a reduction on the devices if every rank's buffers are there.
    pub async fn take(&self, link: &impl Link, call: &Call) -> Result<Verdict> {
        let board = link.board();
        let is_on_device = call.send.is_on_device() || call.receive.is_on_device();
        let own = is_on_device.then(|| Operands::show(call, link.rank())).flatten();
        let draft = board.draft_for(Operands::POSTED_BYTES, true).await;
        own.iter().for_each(|operands| operands.write(draft.room));
        let state = if own.is_some() { SHOWN } else { usize::from(is_on_device) * ON_DEVICE };
        board.post(link, draft, call.bytes << STATE_BITS | state, None);

        let (mut are_all_on_host, mut cards, mut agreed) = (true, Vec::new(), Ok(()));
        for rank in 0..link.size() {
            let note = board.arrival(rank, 0).await;
            let (bytes, state) = (note >> STATE_BITS, note % (1 << STATE_BITS));
            are_all_on_host &= state == ON_HOST;
            if bytes != call.bytes {
                agreed = Err(mismatch(rank, bytes, call.bytes));
            } else if state == SHOWN {
                cards.push(Operands::read(board.posted(rank)));
            }
        }
        board.finish_together(link);
        agreed?;

        let has_met_device = self.has_met_device.fetch_or(!are_all_on_host, Relaxed) || !are_all_on_host;
        let pause = if has_met_device { 0 } else { (2 * self.pause.load(Relaxed) + call.bytes).min(LONGEST_PAUSE) };
        self.pause.store(pause, Relaxed);
        self.credit.store(pause, Relaxed);
        match own {
            Some(own) if cards.len() == link.size() => own.reduce(link, call, &cards).await,
            _ if are_all_on_host || call.reduction.is_some() => Ok(Verdict::AsPlanned),
            _ => Ok(Verdict::ByMessages),
        }
    }
}
