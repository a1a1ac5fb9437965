//! What a process shows to the others on its machine. Zeroed memory is the desk of a process that has not started.

use super::channel::Apart;
use crate::sync::{AtomicU32, AtomicU64};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

/// How many pieces a heap may have. Each is at least twice the one before.
pub(super) const SLABS: usize = 24;

#[repr(C)]
pub(super) struct Desk {
    /// Read after every send, and so written seldom.
    pub signs: Apart<Signs>,
    /// The name of the socket that wakes the process.
    pub doorbell: AtomicU64,
    pub process_id: AtomicU32,
    /// The rings that others have opened towards it.
    pub rings: AtomicU32,
    /// An address in its private memory and the value there, to try single copy on.
    pub probe: [AtomicU64; 2],
    /// Where in the segment each piece of its heap starts, and its length.
    pub slabs: [[AtomicU64; 2]; SLABS],
}

#[derive(Default)]
#[repr(C)]
pub(super) struct Signs {
    sleep: AtomicU32,
    /// It holds too many unreceived bytes, and wants senders to keep theirs.
    pub congested: AtomicU32,
    /// It will match no more messages.
    pub closed: AtomicU32,
}

const AWAKE: u32 = 0;

/// A sleeper announces, fences heavily, and looks for work once more. A waker publishes its work, fences lightly,
/// and looks at the sign. The fences make at least one of them see the other.
impl Signs {
    pub(super) fn announce_sleep(&self) {
        self.sleep.swap(1, AcqRel);
    }

    pub(super) fn announce_waking(&self) {
        self.sleep.swap(AWAKE, Release);
    }

    /// Whether the process may be asleep. Call it after publishing work.
    #[inline(always)]
    pub(super) fn may_be_asleep(&self) -> bool {
        super::fence::light();
        self.sleep.load(Relaxed) != AWAKE
    }

    /// True for just one of the wakers, which must then ring the doorbell.
    pub(super) fn claim_waking(&self) -> bool {
        self.sleep.swap(AWAKE, Acquire) != AWAKE
    }
}
