//! The endpoint as all lanes share it: whose each slot is, and what has arrived for whom.

use super::Label;
use super::endpoint::{Endpoint, RECEIVE_SLOTS, SEND_SLOTS};
use crate::{Directory, Node};
use std::collections::{HashMap, VecDeque};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use tutti_base::{Error, Result};

/// The way to the job's other processes through libfabric.
pub struct Fabric {
    node: &'static Node,
    directory: &'static dyn Directory,
    pub(super) rank: usize,
    job_size: usize,
    pub(super) token: [u8; 16],
    process: u32,
    /// None once the process is exiting.
    state: Mutex<Option<State>>,
}

static FABRIC: OnceLock<Fabric> = OnceLock::new();

/// A frame that its lane has yet to read.
pub(super) enum Arrival {
    /// In this slot, which is the reader's until it gives it back.
    InSlot(usize, *const [u8]),
    Copied(Vec<u8>),
}

// SAFETY: a slot's bytes last for ever, and whoever has the arrival has them.
unsafe impl Send for Arrival {}

/// A link's peer, and how many of its frames the provider has yet to complete.
pub(super) struct Account {
    pub peer: usize,
    pub in_flight: AtomicUsize,
}

pub(super) struct State {
    pub endpoint: Endpoint,
    addresses: HashMap<usize, u64>,
    pub free_sends: Vec<usize>,
    /// For each slot, who is sending from it.
    pub senders: Vec<Option<Arc<Account>>>,
    /// Slots to offer for receiving.
    pub free_receives: Vec<usize>,
    pub arrivals: Vec<VecDeque<Arrival>>,
    /// Whether a link waits for the provider to take a frame, of which no completion tells.
    pub is_stalled: bool,
}

/// The state of an endpoint that is open.
pub(super) struct Locked<'a>(MutexGuard<'a, Option<State>>);

impl Locked<'_> {
    pub(super) fn state(&mut self) -> &mut State {
        self.0.as_mut().expect("it was checked when it was locked")
    }
}

extern "C" fn close_at_exit() {
    // A forked child inherits the handler, but not the endpoint.
    let own = FABRIC.get().filter(|fabric| fabric.process == std::process::id());
    if let Some(mut state) = own.and_then(|fabric| fabric.state.try_lock().ok()?.take()) {
        // SAFETY: nothing can reach it any more.
        unsafe { state.endpoint.close() }
    }
}

impl Fabric {
    /// Sends all that does not go to a neighbour or another job through `endpoint`. Call it once, before any link or
    /// inbound is made. Only frames from those who know `secret` are read.
    pub fn settle(
        node: &'static Node,
        directory: &'static dyn Directory,
        own: crate::Name,
        lanes: usize,
        endpoint: Endpoint,
        secret: [u8; 32],
    ) {
        let state = State {
            endpoint,
            addresses: HashMap::new(),
            free_sends: SEND_SLOTS.collect(),
            senders: vec![None; SEND_SLOTS.end],
            free_receives: RECEIVE_SLOTS.collect(),
            arrivals: (0..lanes).map(|_| VecDeque::new()).collect(),
            is_stalled: false,
        };
        let token = hmac_sha256::HMAC::mac(format!("fabric {}", own.job), secret).as_chunks().0[0];
        let (rank, job_size, process) = (own.rank as usize, own.job_size as usize, std::process::id());
        FABRIC.get_or_init(|| Self { node, directory, rank, job_size, token, process, state: Mutex::new(Some(state)) });
        // SAFETY: the handler may run at any time.
        unsafe { libc::atexit(close_at_exit) };
    }

    /// The process's own, if its job uses one.
    pub(crate) fn get() -> Option<&'static Self> {
        FABRIC.get()
    }

    pub(crate) fn reaches(&self, peer: usize) -> bool {
        peer < self.job_size
    }

    /// None if the process is exiting, when frames go nowhere.
    pub(super) fn lock(&self) -> Option<Locked<'_>> {
        self.state.lock().ok().filter(|state| state.is_some()).map(Locked)
    }

    pub(super) fn address_of(&self, peer: usize) -> Result<u64> {
        if let Some(known) = self.lock().and_then(|mut locked| locked.state().addresses.get(&peer).copied()) {
            return Ok(known);
        }
        let card = self.directory.fabric_card(peer)?;
        let Some(mut locked) = self.lock() else { return Ok(0) };
        let State { endpoint, addresses, .. } = locked.state();
        let address = addresses.get(&peer).map_or_else(|| endpoint.meet(&card), |&known| Ok(known))?;
        addresses.insert(peer, address);
        Ok(address)
    }

    /// Makes progress for a caller that will soon read `lane`, if any. True if an operation has ended.
    pub(super) fn advance(&self, state: &mut State, lane: Option<usize>) -> bool {
        while let Some(&slot) = state.free_receives.last()
            && state.endpoint.receive(slot).unwrap_or_else(|error| self.directory.fail(&error))
        {
            state.free_receives.pop();
        }
        let mut has_news = false;
        for (slot, result) in state.endpoint.completions() {
            has_news = true;
            match (slot, result) {
                (Some(slot), result) if RECEIVE_SLOTS.contains(&slot) => {
                    self.sort(state, slot, result.unwrap_or(0), lane)
                }
                (slot, result) => {
                    let account = slot.and_then(|slot| state.senders[slot].take());
                    state.free_sends.extend(slot);
                    account.as_ref().inspect(|account| _ = account.in_flight.fetch_sub(1, Relaxed));
                    _ = result.map_err(|error| self.lose(account.map(|account| account.peer), error));
                }
            }
        }
        if has_news && lane.is_some() {
            // Some of it may be for a thread that sleeps.
            self.node.wake(self.node.own());
        }
        has_news
    }

    /// Queues a message for its lane. One that is no frame of this job's is dropped.
    fn sort(&self, state: &mut State, slot: usize, bytes: usize, reader: Option<usize>) {
        // SAFETY: the provider has written that much of the slot, and is done with it.
        let message = unsafe { std::slice::from_raw_parts(state.endpoint.slot(slot), bytes) };
        let label = Label::decode(message).map(|(label, ..)| label);
        let label = label.filter(|label| label.token == self.token && self.reaches(label.rank as usize));
        match label.map(|label| label.lane as usize).filter(|&lane| lane < state.arrivals.len()) {
            Some(lane) if Some(lane) == reader => {
                return state.arrivals[lane].push_back(Arrival::InSlot(slot, message));
            }
            // A lane that nobody reads must not keep the slots from the others.
            Some(lane) => state.arrivals[lane].push_back(Arrival::Copied(message.to_vec())),
            None => {}
        }
        state.free_receives.push(slot);
    }

    /// Ends the job over a frame that did not arrive, unless this process is leaving, when peers may have left.
    #[cold]
    pub(super) fn lose(&self, peer: Option<usize>, error: Error) {
        if !self.node.own().is_closed() {
            let place = peer.map_or_else(|| "the fabric".to_owned(), |peer| format!("the way to rank {peer}"));
            self.directory.fail(&error.within(format_args!("{place} broke")))
        }
    }

    /// Makes progress for a sleeper. True if it should wake.
    pub(crate) fn has_news(&self) -> bool {
        self.lock().is_some_and(|mut locked| {
            let state = locked.state();
            self.advance(state, None)
                | std::mem::take(&mut state.is_stalled)
                | state.arrivals.iter().any(|lane| !lane.is_empty())
        })
    }
}
