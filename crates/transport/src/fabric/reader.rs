//! The reading end: one lane's frames, in the order in which each peer sent them.

use super::Label;
use super::network::{Arrival, Fabric};
use crate::{Flow, Frame};
use std::collections::HashMap;
use std::marker::PhantomData;

/// The most frames in one poll.
const BATCH: usize = 32;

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
        let Some((Label { rank, sequence, .. }, ..)) = Label::decode(message) else { return Flow::Continue };
        let next = self.next.entry(rank).or_default();
        if sequence != *next {
            self.early.insert((rank, sequence), message.to_vec());
            return Flow::Continue;
        }
        let mut pass_on = |message: &[u8]| {
            let (_, prefix, payload) = Label::decode(message).expect("it was read before");
            let (header, details, from) = (prefix.header, &prefix.details, rank as usize);
            deliver(Frame {
                header,
                from,
                details,
                payload: payload.as_ptr(),
                length: payload.len(),
                lent: PhantomData,
            })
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
            }
            let wants_more = flow == Flow::Continue && taken < BATCH;
            let Some(arrival) = state.arrivals[self.lane].pop_front_if(|_| wants_more) else { break };
            // Whoever gets a frame may answer it, which needs the lock.
            drop(locked);
            happened = true;
            flow = match arrival {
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
    use crate::Header;
    use crate::sockets::Prefix;

    #[test]
    fn each_peers_frames_come_out_in_order() {
        let (mut order, mut seen) = (Order::default(), Vec::new());
        for (rank, sequence) in [(1, 2), (2, 0), (1, 1), (1, 0), (2, 2), (1, 3), (2, 1)] {
            let prefix = Prefix { header: Header { kind: 1, words: [0; 2] }, details: [sequence; 4], length: 0 };
            let message = [&Label { token: [0; 16], rank, lane: 0, sequence }.encode()[..], &prefix.encode()].concat();
            order.accept(&message, &mut |frame| (seen.push((frame.from, frame.details()[3])), Flow::Pause).1);
        }
        assert_eq!(seen, [(2, 0), (1, 0), (1, 1), (1, 2), (1, 3), (2, 1), (2, 2)]);
        assert!(order.early.is_empty());
    }
}
