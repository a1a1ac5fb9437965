//! Remote memory access: copies between this process's memory and what a peer has registered.
//!
//! Nothing is cached, since that would need hooks in `malloc`. Where a provider demands that the local side is
//! registered too, a short copy goes through a slot. So does a long one whose memory cannot be registered.

use super::endpoint::Region;
use super::network::{Arrival, Fabric, State, Use};
use super::{LONGEST_PAYLOAD, api};
use crate::Header;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Release;
use tutti_base::{Result, memcheck};

/// Copies leave this many slots to frames.
const SLOTS_FOR_FRAMES: usize = 32;

/// How a peer names a byte of registered memory.
#[derive(Clone, Copy, Debug)]
pub struct RemoteAddress {
    /// An address or an offset, as the provider has it. The next byte's is one more.
    pub address: u64,
    /// The registration's key.
    pub key: u64,
}

impl RemoteAddress {
    /// That of the byte so much further on.
    #[must_use]
    pub fn plus(self, bytes: usize) -> Self {
        Self { address: self.address + bytes as u64, ..self }
    }
}

/// Memory that peers can reach, until this is dropped.
pub struct Registration {
    fabric: &'static Fabric,
    region: Option<Region>,
}

impl Registration {
    /// That of its first byte.
    pub fn address(&self) -> RemoteAddress {
        self.region.as_ref().expect("only a drop takes it").remote
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        if let Some((mut locked, region)) = self.fabric.lock().zip(self.region.take()) {
            locked.state().endpoint.release(region);
        }
    }
}

/// What to copy.
#[derive(Clone, Copy)]
pub struct RemoteCopy {
    /// The first byte here.
    pub local: *mut u8,
    /// The first byte there.
    pub remote: RemoteAddress,
    /// How many; at least one.
    pub bytes: usize,
    /// Whether they go from here to there.
    pub is_write: bool,
}

// SAFETY: whoever starts a copy vouches for the memory on every thread.
unsafe impl Send for RemoteCopy {}

/// How the end of a copy is made known.
pub enum Ending {
    /// As an empty frame from the peer, on that lane.
    Frame(usize, Header),
    /// By setting this.
    Flag(Arc<AtomicBool>),
}

/// A copy that has not ended. It has at most one piece under way.
pub(super) struct Copying {
    pub peer: usize,
    handle: u64,
    rest: RemoteCopy,
    way: Way,
    ending: Ending,
}

enum Way {
    /// Memory is registered only when its turn comes, which bounds how much is.
    Undecided,
    Direct(Option<Region>),
    ThroughSlots,
}

impl Fabric {
    /// Lets peers read these bytes, and write them if `is_writable`. None if the provider cannot.
    ///
    /// # Safety
    /// They must stay mapped, and open to such access, until the registration is dropped.
    pub unsafe fn register(&'static self, start: *mut u8, bytes: usize, is_writable: bool) -> Option<Registration> {
        // Valgrind would not see what the network stores.
        if memcheck::is_running() {
            return None;
        }
        let access = api::REMOTE_READ | if is_writable { api::REMOTE_WRITE } else { 0 };
        // SAFETY: as the caller promises.
        let region = unsafe { self.lock()?.state().endpoint.register(start, bytes, access) }.ok()?;
        Some(Registration { fabric: self, region: Some(region) })
    }

    /// Starts a copy, which any lane's polls drive. Copies end in any order.
    ///
    /// # Safety
    /// The local bytes must last until the ending, and `peer` must keep the remote ones registered.
    pub unsafe fn start_copy(&self, peer: usize, copy: RemoteCopy, ending: Ending) -> Result<()> {
        let handle = self.handle_of(peer)?;
        if let Some(mut locked) = self.lock() {
            let state = locked.state();
            state.copies.push_back(Copying { peer, handle, rest: copy, way: Way::Undecided, ending });
            self.issue_copies(state);
        }
        Ok(())
    }

    /// Hands the provider as many waiting copies as it takes.
    pub(super) fn issue_copies(&self, state: &mut State) {
        while !state.free_bare.is_empty()
            && state.free_sends.len() > SLOTS_FOR_FRAMES
            && let Some(mut copying) = state.copies.pop_front()
        {
            let (slot, piece) = copying.next_piece(state);
            let region = if let Way::Direct(region) = &copying.way { region.as_ref() } else { None };
            // SAFETY: the copy's starter vouches for its memory, and the piece lies where its way says.
            match unsafe { state.endpoint.copy(slot, piece, region, copying.handle) } {
                Ok(true) => state.uses[slot] = Some(Use::Piece(copying, piece.bytes)),
                // It may be only this peer that is not ready, so the others go first next time.
                Ok(false) => {
                    state.free(slot);
                    return state.copies.push_back(copying);
                }
                Err(error) => {
                    state.free(slot);
                    self.lose(Some(copying.peer), error);
                }
            }
        }
    }
}

impl Copying {
    /// Takes a slot for it.
    fn next_piece(&mut self, State { endpoint, free_bare, free_sends, .. }: &mut State) -> (usize, RemoteCopy) {
        let RemoteCopy { local, bytes, is_write, .. } = self.rest;
        if let Way::Undecided = self.way {
            let access = if is_write { api::WRITE } else { api::READ };
            self.way = match endpoint.demands_local_regions() {
                false => Way::Direct(None),
                true if bytes <= LONGEST_PAYLOAD => Way::ThroughSlots,
                // SAFETY: the copy's starter vouches for the memory until the ending, which releases the region.
                true => unsafe { endpoint.register(local, bytes, access) }
                    .map_or(Way::ThroughSlots, |region| Way::Direct(Some(region))),
            };
        }
        if let Way::Direct(_) = self.way {
            let slot = free_bare.pop().expect("the caller saw one");
            return (slot, RemoteCopy { bytes: bytes.min(endpoint.longest_copy()), ..self.rest });
        }
        let slot = free_sends.pop().expect("the caller saw one");
        let piece = RemoteCopy { local: endpoint.slot(slot), bytes: bytes.min(LONGEST_PAYLOAD), ..self.rest };
        if is_write {
            // SAFETY: the slot was free, and has room for any payload.
            unsafe { piece.local.copy_from_nonoverlapping(local, piece.bytes) };
        }
        (slot, piece)
    }

    /// Goes on after the piece of that many `bytes` that had `slot`.
    pub(super) fn resume(mut self, state: &mut State, slot: usize, bytes: usize) {
        let RemoteCopy { local, remote, is_write, .. } = self.rest;
        if matches!(self.way, Way::ThroughSlots) && !is_write {
            // SAFETY: the provider has written the piece to the slot, and the copy's starter vouches for its place.
            unsafe { local.copy_from_nonoverlapping(state.endpoint.slot(slot), bytes) };
        }
        self.rest = RemoteCopy {
            local: local.wrapping_add(bytes),
            remote: remote.plus(bytes),
            bytes: self.rest.bytes - bytes,
            is_write,
        };
        if self.rest.bytes > 0 {
            return state.copies.push_front(self);
        }
        if let Way::Direct(Some(region)) = self.way {
            state.endpoint.release(region);
        }
        match self.ending {
            Ending::Frame(lane, header) => state.arrivals[lane].push_back(Arrival::Ending(self.peer, header)),
            Ending::Flag(flag) => flag.store(true, Release),
        }
    }
}
