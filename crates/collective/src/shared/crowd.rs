//! Waiting on a board whose ranks take turns on the cores.
//!
//! A yield costs a context switch. It is wasted if all the other ranks of this core wait in the same step, and the
//! post will come from another core: the last of them to arrive had better spin, and be the first to go on.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

/// With more ranks, a wait lasts so many turns that one more does not matter.
pub const MOST_WATCHED: usize = 32;

/// The core on which each rank last waited. It seldom changes, and so stays in every cache.
#[repr(transparent)]
pub struct Cores([AtomicU32; MOST_WATCHED]);

impl Cores {
    /// Says that `rank` of `ranks` waits in `step`, and gives whether its core has nothing better to do until the post
    /// of `writer` comes. `waiting` gives the last step in which a rank has waited. A wrong answer only costs time.
    #[inline]
    pub fn is_idle<'a>(
        &self,
        [rank, writer, ranks]: [usize; 3],
        step: u64,
        waiting: impl Fn(usize) -> &'a AtomicU64,
    ) -> bool {
        let (cores, core) = (&self.0[..ranks], rustix::thread::sched_getcpu() as u32);
        if cores[rank].load(Relaxed) != core {
            cores[rank].store(core, Relaxed);
        }
        waiting(rank).store(step, Relaxed);
        let shares_core = |other: &usize| cores[*other].load(Relaxed) == core;
        !shares_core(&writer) && (0..ranks).filter(shares_core).all(|other| waiting(other).load(Relaxed) == step)
    }
}
