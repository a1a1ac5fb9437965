//! The reading end: one lane's frames, in the order in which each peer sent them.

use super::label::{Label, Parts};
use super::network::{Arrival, Fabric};
use crate::{Flow, Frame, Header};
use std::collections::HashMap;
use std::marker::PhantomData;

/// The most frames in one poll.
const BATCH: usize = 32;

fn frame<'a>(from: usize, header: Header, details: &'a [u64; 4], payload: &'a [u8]) -> Frame<'a> {
    Frame { header, from, details, payload: payload.as_ptr(), length: payload.len(), lent: PhantomData }
}

/// Puts each peer's frames back in order.
#[derive(Default)]
struct Order {
    /// For each peer that has been heard from, the number of its next frame.
    next: HashMap<u32, u64>,
    early: HashMap<(u32, u64), Vec<u8>>,
}

impl Order {
    /// Delivers `message` if its turn has come, and then all that waited for it.
    fn accept(&mut self, message: &[u8], deliver: &mut impl FnMut(Frame<'_>) -> Flow) -> Flow {
        let Some(Parts { label: Label { rank, sequence, .. }, .. }) = Parts::of(message) else { return Flow::Continue };
        let next = self.next.entry(rank).or_default();
        if sequence != *next {
            // A frame that comes again is a recording.
            if sequence > *next {
                self.early.entry((rank, sequence)).or_insert_with(|| message.to_vec());
            }
            return Flow::Continue;
        }
        let mut pass_on = |message: &[u8]| {
            let Parts { prefix, payload, .. } = Parts::of(message).expect("it was read before");
            deliver(frame(rank as usize, prefix.header, &prefix.details, payload))
        };
        let mut flow = pass_on(message);
        *next += 1;
        while !self.early.is_empty()
            && let Some(waiting) = self.early.remove(&(rank, *next))
        {
            flow = pass_on(&waiting);
            *next += 1;
        }
        flow
    }
}

pub(crate) struct FabricReader {
    fabric: &'static Fabric,
    lane: usize,
    order: Order,
}

impl FabricReader {
    pub(crate) fn new(fabric: &'static Fabric, lane: usize) -> Self {
        Self { fabric, lane, order: Order::default() }
    }

    /// Makes progress, and delivers a bounded number of frames. True if anything happened.
    pub(crate) fn poll(&mut self, mut deliver: impl FnMut(Frame<'_>) -> Flow) -> bool {
        let (mut happened, mut flow, mut spent) = (false, Flow::Continue, None);
        for taken in 0..=BATCH {
            let Some(mut locked) = self.fabric.lock() else { break };
            let state = locked.state();
            state.free_receives.extend(spent.take());
            if taken == 0 && state.arrivals[self.lane].is_empty() {
                happened = self.fabric.advance(state, Some(self.lane));
                if happened {
                    self.fabric.spread_news();
                }
            }
            let wants_more = flow == Flow::Continue && taken < BATCH;
            let Some(arrival) = state.arrivals[self.lane].pop_front_if(|_| wants_more) else { break };
            // Whoever gets a frame may answer it, which needs the lock.
            drop(locked);
            happened = true;
            flow = match arrival {
                Arrival::Ending(peer, header) => deliver(frame(peer, header, &[0; 4], &[])),
                Arrival::Copied(message) => self.order.accept(&message, &mut deliver),
                Arrival::InSlot(slot, message) => {
                    spent = Some(slot);
                    // SAFETY: the slot is this reader's until it gives it back, above.
                    self.order.accept(unsafe { &*message }, &mut deliver)
                }
            };
        }
        happened
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Secret;
    use crate::fabric::label::Sealer;
    use crate::sockets::Prefix;

    #[test]
    fn each_peers_frames_come_out_once_and_in_order() {
        let (mut order, mut seen) = (Order::default(), Vec::new());
        for (rank, sequence) in [(1, 2), (2, 0), (1, 1), (1, 0), (2, 2), (1, 1), (2, 2), (1, 3), (2, 1)] {
            let prefix = Prefix {
                header: Header { kind: 1, words: [0; 2] },
                details: [sequence; 4],
                length: 0,
                wants_haste: false,
            };
            let address = &b"here"[..if sequence == 0 { 4 } else { 0 }];
            let head = Sealer::new(&Secret::default(), 0).head(0, Label { rank, lane: 0, sequence }, prefix, address);
            let message = [&head[..], address].concat();
            order.accept(&message, &mut |frame| {
                seen.push((frame.from, frame.details()[3]));
                Flow::Pause
            });
        }
        assert_eq!(seen, [(2, 0), (1, 0), (1, 1), (1, 2), (1, 3), (2, 1), (2, 2)]);
        assert!(order.early.is_empty());
    }
}
