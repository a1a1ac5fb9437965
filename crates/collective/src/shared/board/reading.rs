//! Waiting for the other ranks' posts.

use super::{Board, FIRST_TRADED, HEADER, PLACE_BITS, further_lines};
use crate::link::{Link, mismatch};
use crate::memory::Span;
use crate::shared::crowd::Cores;
use crate::shared::geometry::APART;
use std::future::poll_fn;
use std::sync::atomic::Ordering;
use std::task::{Poll, ready};
use tutti_base::{Error, Result};
use tutti_engine::{Engine, Line};

/// About as long as the ranks of another core take for a turn each.
const SPINS_IN_CROWD: u32 = 300;

impl Board {
    /// Waits for the post of `rank` in this step, which is thought to hold `bytes`, and gives its note.
    #[inline(always)]
    pub fn arrival(&self, rank: usize, bytes: usize) -> impl Future<Output = usize> {
        let mut spins = self.spins.get();
        poll_fn(move |_| self.poll_arrival(rank, bytes, &mut spins))
    }

    /// Waits for the post of `rank`, whose note must be the length of the call. If it is not, the step ends.
    #[inline(always)]
    pub fn expect(&self, link: &impl Link, rank: usize, bytes: usize) -> impl Future<Output = Result<Span<'_>>> {
        let mut spins = self.spins.get();
        poll_fn(move |_| {
            let note = ready!(self.poll_arrival(rank, bytes, &mut spins));
            Poll::Ready(if note == bytes { Ok(self.posted(rank)) } else { Err(self.refuse(link, rank, note, bytes)) })
        })
    }

    #[inline(always)]
    fn poll_arrival(&self, rank: usize, bytes: usize, spins: &mut u32) -> Poll<usize> {
        let (header, step) = (self.header(rank), self.step.get());
        // A short post's other lines are fetched beside the stamp, and not after it.
        let reach = if bytes + HEADER <= self.stamp_cell { bytes + HEADER } else { 0 };
        self.reach.set(reach);
        loop {
            further_lines(std::ptr::from_ref(header).cast(), reach, Line::prefetch_to_read);
            let stamp = header.stamp.load(Ordering::Acquire);
            if stamp >> PLACE_BITS == step {
                if let Some(index) = (stamp as usize % (1 << PLACE_BITS)).checked_sub(FIRST_TRADED) {
                    self.hand.expect(index);
                }
                return Poll::Ready(header.note.load(Ordering::Relaxed) as usize);
            }
            let Some(fewer) = spins.checked_sub(1) else { return Poll::Pending };
            *spins = fewer;
            if !self.geometry.crowded {
                std::hint::spin_loop();
            } else if !self.give_way(rank) {
                *spins = 0;
            }
        }
    }

    /// Lets time pass in a crowd, until the post of `writer` may be there. False if this rank had better sleep.
    #[inline(never)]
    fn give_way(&self, writer: usize) -> bool {
        let (header, step) = (self.header(writer), self.step.get());
        // SAFETY: the cores follow the team's counters, and are only used atomically.
        let cores = unsafe { &*self.start.add(APART).cast::<Cores>() };
        let is_idle = self.owns_cores.get()
            && cores.is_idle([self.rank, writer, self.geometry.ranks], step, |rank| self.waiting(rank));
        let arrives = |_| {
            std::hint::spin_loop();
            header.stamp.load(Ordering::Relaxed) >> PLACE_BITS == step
        };
        is_idle && (0..SPINS_IN_CROWD).any(arrives) || Engine::get().is_some_and(Engine::offer_core)
    }

    #[cold]
    fn refuse(&self, link: &impl Link, rank: usize, note: usize, bytes: usize) -> Error {
        self.finish(link);
        mismatch(rank, note, bytes)
    }

    /// The post of `rank` in this step, which must have arrived.
    #[inline(always)]
    pub fn posted(&self, rank: usize) -> Span<'_> {
        self.room(rank, self.header(rank).stamp.load(Ordering::Relaxed) as usize % (1 << PLACE_BITS))
    }
}
