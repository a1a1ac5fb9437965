//! Going to sleep without losing a wake-up. One thread watches the doorbell and the sockets, and the others wait for that one.

use super::node::Node;
use crate::fabric::{Fabric, Outlook};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use std::os::fd::BorrowedFd;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use tutti_base::lock;

/// Where libfabric has no descriptor to wait on, a sleeper looks at it this often.
const DOZE: Duration = Duration::from_micros(250);

#[derive(Default)]
pub(super) struct Bedroom {
    state: Mutex<Occupancy>,
    morning: Condvar,
}

#[derive(Default)]
struct Occupancy {
    threads: usize,
    is_watched: bool,
    /// How often the watcher has woken.
    mornings: u64,
}

impl Bedroom {
    fn lock(&self) -> MutexGuard<'_, Occupancy> {
        lock(&self.state)
    }
}

/// A thread that has announced its sleep. It must look for work once more before it calls [`Sleeper::sleep`].
pub struct Sleeper<'a> {
    node: &'a Node,
    mornings: u64,
}

impl<'a> Sleeper<'a> {
    /// From now on, those who publish work for this process ring its doorbell.
    pub fn announce(node: &'a Node) -> Self {
        let mut state = node.bedroom.lock();
        if state.threads == 0 {
            node.segment.sleepers().fetch_add(1, SeqCst);
        }
        state.threads += 1;
        node.own().desk().signs.0.announce_sleep();
        Self { node, mornings: state.mornings }
    }

    /// Makes sure that work published by anyone who missed the announcement is now visible. Without this, such
    /// work may, for the few nanoseconds that a store is in flight, go unseen until the sleep's limit. It interrupts
    /// every running rank, so it is for long sleeps. False if the kernel refused.
    pub fn fence(&self) -> bool {
        super::fence::heavy_on_node()
    }

    /// Sleeps until woken, which gives true, or for `limit`.
    pub fn sleep(self, limit: Duration) -> bool {
        let Node { bedroom, doorbell, network, .. } = self.node;
        let mut state = bedroom.lock();
        if state.mornings != self.mornings {
            return true;
        }
        if state.is_watched {
            let waited = bedroom.morning.wait_timeout_while(state, limit, |state| state.mornings == self.mornings);
            return !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out();
        }
        state.is_watched = true;
        drop(state);

        let connections = network.connections();
        let sockets = connections.iter().filter_map(|connection| connection.watch());
        let watched: Vec<_> = sockets.chain([PollFd::new(doorbell, PollFlags::IN)]).collect();
        let is_rung_within = |limit, also: Option<BorrowedFd<'_>>| {
            let also = also.map(|also| PollFd::from_borrowed_fd(also, PollFlags::IN));
            poll(&mut Vec::from_iter(watched.iter().cloned().chain(also)), Timespec::try_from(limit).ok().as_ref())
                != Ok(0)
        };
        let rung = match Fabric::get() {
            None => is_rung_within(limit, None),
            Some(fabric) => {
                let mut limits = std::iter::successors(Some(limit), |left| left.checked_sub(DOZE));
                let outcome = limits.find_map(|left| match fabric.outlook() {
                    Outlook::News => Some(true),
                    Outlook::Watch(descriptor) => Some(is_rung_within(left, Some(descriptor))),
                    Outlook::Uncertain => (is_rung_within(DOZE, None) || fabric.take_stall()).then_some(true),
                });
                outcome.unwrap_or(false)
            }
        };
        let mut state = bedroom.lock();
        if rung {
            doorbell.silence();
        }
        (state.is_watched, state.mornings) = (false, state.mornings + 1);
        if state.threads > 1 {
            bedroom.morning.notify_all();
        }
        rung
    }
}

impl Drop for Sleeper<'_> {
    fn drop(&mut self) {
        let mut state = self.node.bedroom.lock();
        state.threads -= 1;
        if state.threads == 0 {
            self.node.own().desk().signs.0.announce_waking();
            self.node.segment.sleepers().fetch_sub(1, SeqCst);
        }
    }
}
