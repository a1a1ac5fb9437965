//! One round of progress: frames in, frames out, and the futures.

use crate::lane::{Slots, State, Task};
use crate::{Context, Engine, poll_once};
use std::sync::atomic::Ordering::Relaxed;

/// A waiter takes over another thread's lane when no one has polled it during this many of its own polls.
const NEGLECT: u32 = 1024;
/// The same for a caller that tests on a crowded machine, where each test may give away a whole time slice.
const CROWDED_NEGLECT: u32 = 16;
/// A caller that tests this often in vain is waiting, and should let other threads run.
const IDLE_TESTS: u32 = 256;

impl Engine {
    /// Makes progress on `lane`, and on other lanes unless their own threads do. True if anything happened.
    #[inline]
    pub fn progress(&self, lane: usize) -> bool {
        let (happened, polls) = self.progress_lane(lane);
        let others = Slots::used_lanes() & !(1 << lane);
        if others == 0 { happened } else { self.progress_others(others, polls.is_multiple_of(NEGLECT)) | happened }
    }

    #[inline(never)]
    fn progress_others(&self, others: u32, check_neglect: bool) -> bool {
        let needs_us = |&index: &usize| {
            let lane = self.lane(index);
            others >> index & 1 != 0
                && (lane.state.favours_caller() || check_neglect && !lane.attended.swap(false, Relaxed))
        };
        (0..Context::LANES).filter(needs_us).fold(false, |happened, lane| self.progress_lane(lane).0 | happened)
    }

    /// The last look before sleep: polls every lane, and asks for a wake-up where a send lacks room.
    /// False if there is nothing to do until the doorbell rings.
    pub(crate) fn progress_everything(&self) -> bool {
        (0..Context::LANES).fold(false, |happened, lane| {
            self.enter(lane).protocol.await_room();
            let progressed = self.progress_lane(lane).0;
            let state = self.enter(lane);
            happened | progressed | (state.borrowers > 0) | state.protocol.can_pull()
        })
    }

    /// Also gives the number of polls that the lane has had.
    #[inline(never)]
    fn progress_lane(&self, lane: usize) -> (bool, u32) {
        self.lane(lane).attended.store(true, Relaxed);
        let mut guard = self.enter(lane);
        let State { inbound, protocol, borrowers, idle_polls, polls } = &mut *guard;
        let arrived = inbound.poll(protocol).unwrap_or_else(|error| self.fail(&error));
        let mut happened = protocol.advance(arrived, self.is_crowded());
        *polls = polls.wrapping_add(1);
        *idle_polls = if happened { 0 } else { idle_polls.wrapping_add(1) };
        let polls = *polls;
        if !protocol.slots.tasks.is_empty() {
            *borrowers += 1;
            let tasks = std::mem::take(&mut protocol.slots.tasks);
            drop(guard);
            happened |= self.poll_tasks(lane, tasks);
        }
        if happened {
            self.wake_threads();
        }
        (happened, polls)
    }

    #[inline(never)]
    fn poll_tasks(&self, lane: usize, mut tasks: Vec<Task>) -> bool {
        let before = tasks.len();
        tasks.retain_mut(|task| {
            let Some(result) = poll_once(task.future.as_mut()) else { return true };
            self.enter(lane).protocol.conclude(task.slot, result);
            false
        });
        let finished = tasks.len() < before;
        let mut state = self.enter(lane);
        tasks.append(&mut state.protocol.slots.tasks);
        (state.protocol.slots.tasks, state.borrowers) = (tasks, state.borrowers - 1);
        finished
    }

    /// What `attempt` gives, after one round of progress on `lane` if it gives nothing at first.
    #[inline(always)]
    pub fn try_once<T>(&self, lane: usize, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
        attempt().or_else(|| {
            let happened = self.progress(lane);
            let result = attempt();
            if !happened && result.is_none() {
                self.tested_in_vain(lane);
            }
            result
        })
    }

    /// [`Engine::wait_until`] if it is to `wait`, and otherwise [`Engine::try_once`].
    #[inline(always)]
    pub fn attempt<T>(&self, lane: usize, wait: bool, attempt: impl FnMut() -> Option<T>) -> Option<T> {
        if wait { Some(self.wait_until(lane, attempt)) } else { self.try_once(lane, attempt) }
    }

    fn tested_in_vain(&self, lane: usize) {
        if self.is_profiled() && !self.take_activity() {
            tutti_profile::tested_in_vain();
        }
        let idle_polls = self.enter(lane).idle_polls;
        if self.is_crowded() || idle_polls.is_multiple_of(IDLE_TESTS) {
            std::thread::yield_now();
        }
        if self.is_crowded() && idle_polls.is_multiple_of(CROWDED_NEGLECT) {
            self.progress_others(Slots::used_lanes() & !(1 << lane), true);
        }
        if idle_polls.is_multiple_of(64 * NEGLECT) {
            self.progress_everything();
        }
    }
}
