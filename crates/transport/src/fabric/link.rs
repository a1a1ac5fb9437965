//! The writing end of a link over the fabric.

use super::LONGEST_PAYLOAD;
use super::endpoint::Sent;
use super::label::{HEAD, Label};
use super::network::{Account, Fabric, State, Use};
use crate::Header;
use crate::sockets::Prefix;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use tutti_base::Result;

/// Enough to keep a wire busy, and few enough that a peer outside MPI leaves slots for the others.
const MOST_IN_FLIGHT: usize = 8;

/// Carries frames through libfabric. It holds at most one that the provider has not taken.
pub struct FabricLink {
    fabric: &'static Fabric,
    account: Arc<Account>,
    handle: u64,
    /// That of the next frame.
    label: Label,
    /// The slot and the length of the frame that is held.
    held: Option<(usize, usize)>,
}

impl FabricLink {
    pub(crate) fn new(fabric: &'static Fabric, peer: usize, lane: usize) -> Result<Self> {
        let label = Label { rank: fabric.rank as u32, lane: lane as u32, sequence: 0 };
        let account = Arc::new(Account { peer, in_flight: 0.into() });
        Ok(Self { fabric, account, handle: fabric.handle_of(peer)?, label, held: None })
    }

    /// A provider may need this process's progress until it completes a frame, so only then has that left.
    pub(crate) fn is_flushed(&self) -> bool {
        self.held.is_none() && self.account.in_flight.load(Relaxed) == 0
    }

    pub(crate) fn flush(&mut self) -> bool {
        if self.held.is_some()
            && let Some(mut locked) = self.fabric.lock()
        {
            self.release(locked.state());
        }
        self.is_flushed()
    }

    /// Offers the provider the frame that is held.
    fn release(&mut self, state: &mut State) {
        let Some((slot, bytes)) = self.held.take() else { return };
        let lose = |error| {
            self.fabric.lose(Some(self.account.peer), error);
            Sent::Copied
        };
        match state.endpoint.send(slot, bytes, self.handle).unwrap_or_else(lose) {
            Sent::Copied => state.free_sends.push(slot),
            Sent::Started => {
                self.account.in_flight.fetch_add(1, Relaxed);
                state.uses[slot] = Some(Use::Frame(self.account.clone()));
            }
            Sent::NotYet => (self.held, state.is_stalled) = (Some((slot, bytes)), true),
        }
    }

    fn is_ready(&self, state: &State) -> bool {
        self.held.is_none() && self.account.in_flight.load(Relaxed) < MOST_IN_FLIGHT && !state.free_sends.is_empty()
    }

    pub(crate) fn has_room(&self) -> bool {
        self.fabric.lock().is_some_and(|mut locked| self.is_ready(locked.state()))
    }

    pub(crate) fn post(
        &mut self,
        header: Header,
        details: [u64; 4],
        length: usize,
        fill: impl FnOnce(*mut u8),
    ) -> bool {
        assert!(length <= LONGEST_PAYLOAD);
        let Some(mut locked) = self.fabric.lock() else { return false };
        let state = locked.state();
        // Completions that nobody has read must not hold a frame back.
        if !self.is_ready(state) && self.held.is_none() && self.fabric.advance(state, None) {
            self.fabric.spread_news();
        }
        let is_ready = self.is_ready(state);
        let Some(slot) = state.free_sends.pop_if(|_| is_ready) else { return false };
        let (start, address) =
            (state.endpoint.slot(slot), if self.label.sequence == 0 { state.endpoint.address() } else { &[] });
        let prefix = Prefix { header, details, length, wants_haste: false };
        // SAFETY: the slot was free, and has room for any frame.
        unsafe {
            start.cast::<[u8; HEAD]>().write(self.fabric.sealer.head(self.account.peer, self.label, prefix, address));
            fill(start.add(HEAD));
            start.add(HEAD + length).copy_from_nonoverlapping(address.as_ptr(), address.len());
        }
        self.label.sequence += 1;
        self.held = Some((slot, HEAD + length + address.len()));
        self.release(state);
        true
    }
}
