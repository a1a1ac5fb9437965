//! The endpoint as all lanes share it: whose each slot is, and what has arrived for whom.

use super::endpoint::{BARE_SLOTS, Endpoint, RECEIVE_SLOTS, SEND_SLOTS};
use super::label::{Parts, Sealer};
use super::remote::Copying;
use crate::{Directory, Header, Node, Secret};
use std::collections::{HashMap, VecDeque};
use std::os::fd::BorrowedFd;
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
    pub(super) sealer: Sealer,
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
    /// What stands for the end of a copy with that peer.
    Ending(usize, Header),
}

// SAFETY: a slot's bytes last for ever, and whoever has the arrival has them.
unsafe impl Send for Arrival {}

/// A link's peer, and how many of its frames the provider has yet to complete.
pub(super) struct Account {
    pub peer: usize,
    pub in_flight: AtomicUsize,
}

/// What a slot that is not for receiving is in use for.
pub(super) enum Use {
    Frame(Arc<Account>),
    /// So many bytes of a copy.
    Piece(Copying, usize),
}

/// What a thread that is about to sleep must know.
pub(crate) enum Outlook {
    /// It has work.
    News,
    /// This can be read when it has.
    Watch(BorrowedFd<'static>),
    /// Nothing will tell it, so it must look again soon.
    Uncertain,
}

pub(super) struct State {
    pub endpoint: Endpoint,
    /// The provider's names for the peers that have been met.
    handles: HashMap<usize, u64>,
    pub free_sends: Vec<usize>,
    pub free_bare: Vec<usize>,
    pub uses: Vec<Option<Use>>,
    /// Slots to offer for receiving.
    pub free_receives: Vec<usize>,
    pub arrivals: Vec<VecDeque<Arrival>>,
    /// Those with a piece to start.
    pub copies: VecDeque<Copying>,
    /// Whether a link waits for the provider to take a frame, of which no completion tells.
    pub is_stalled: bool,
}

impl State {
    pub(super) fn free(&mut self, slot: usize) {
        if BARE_SLOTS.contains(&slot) { &mut self.free_bare } else { &mut self.free_sends }.push(slot);
    }

    fn meet(&mut self, peer: usize, address: &[u8]) -> Result<u64> {
        let handle = self.handles.get(&peer).copied().map_or_else(|| self.endpoint.meet(address), Ok)?;
        self.handles.insert(peer, handle);
        Ok(handle)
    }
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
        secret: Secret,
    ) {
        let state = State {
            endpoint,
            handles: HashMap::new(),
            free_sends: SEND_SLOTS.collect(),
            free_bare: BARE_SLOTS.collect(),
            uses: (0..BARE_SLOTS.end).map(|_| None).collect(),
            free_receives: RECEIVE_SLOTS.collect(),
            arrivals: (0..lanes).map(|_| VecDeque::new()).collect(),
            copies: VecDeque::new(),
            is_stalled: false,
        };
        let sealer = Sealer::new(&secret, own.job);
        let (rank, job_size, process) = (own.rank as usize, own.job_size as usize, std::process::id());
        FABRIC.get_or_init(|| Self {
            node,
            directory,
            rank,
            job_size,
            sealer,
            process,
            state: Mutex::new(Some(state)),
        });
        // SAFETY: the handler may run at any time.
        unsafe { libc::atexit(close_at_exit) };
    }

    /// The process's own, if its job uses one.
    pub fn get() -> Option<&'static Self> {
        FABRIC.get()
    }

    /// Whether `peer` is of this job, and so has an endpoint.
    pub fn reaches(&self, peer: usize) -> bool {
        peer < self.job_size
    }

    /// None if the process is exiting, when frames go nowhere.
    pub(super) fn lock(&self) -> Option<Locked<'_>> {
        self.state.lock().ok().filter(|state| state.is_some()).map(Locked)
    }

    pub(super) fn handle_of(&self, peer: usize) -> Result<u64> {
        if let Some(known) = self.lock().and_then(|mut locked| locked.state().handles.get(&peer).copied()) {
            return Ok(known);
        }
        let address = Endpoint::read_card(&self.directory.fabric_card(peer)?)?;
        self.lock().map_or(Ok(0), |mut locked| locked.state().meet(peer, &address))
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
                (Some(slot), result) => self.conclude(state, slot, result.err()),
                (None, result) => _ = result.map_err(|error| self.lose(None, error)),
            }
        }
        self.issue_copies(state);
        has_news
    }

    /// Wakes this process's sleepers, for whom some of the news may be.
    pub(super) fn spread_news(&self) {
        self.node.wake(self.node.own());
    }

    /// Frees the slot of a frame or a piece that has ended.
    fn conclude(&self, state: &mut State, slot: usize, error: Option<Error>) {
        let Some(usage) = state.uses[slot].take() else { return };
        match (usage, error) {
            (Use::Frame(account), error) => {
                account.in_flight.fetch_sub(1, Relaxed);
                error.into_iter().for_each(|error| self.lose(Some(account.peer), error));
            }
            (Use::Piece(copying, bytes), None) => copying.resume(state, slot, bytes),
            (Use::Piece(copying, _), Some(error)) => self.lose(Some(copying.peer), error),
        }
        state.free(slot);
    }

    /// Queues a message for its lane. One that is no frame of this job's is dropped.
    fn sort(&self, state: &mut State, slot: usize, bytes: usize, reader: Option<usize>) {
        // SAFETY: the provider has written that much of the slot, and is done with it.
        let message = unsafe { std::slice::from_raw_parts(state.endpoint.slot(slot), bytes) };
        let is_known = |parts: &Parts| {
            self.reaches(parts.label.rank as usize) && (parts.label.lane as usize) < state.arrivals.len()
        };
        let parts = self.sealer.open(self.rank, message).filter(is_known);
        if let Some(Parts { label, address: address @ [_, ..], .. }) = parts {
            state.meet(label.rank as usize, address).unwrap_or_else(|error| self.directory.fail(&error));
        }
        match parts.map(|parts| parts.label.lane as usize) {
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

    /// Makes progress for a sleeper.
    pub(crate) fn outlook(&self) -> Outlook {
        let Some(mut locked) = self.lock() else { return Outlook::Uncertain };
        let state = locked.state();
        if self.advance(state, None) || state.arrivals.iter().any(|lane| !lane.is_empty()) {
            return Outlook::News;
        }
        // What the provider has refused must be offered again, and it does not say when.
        if state.is_stalled || !state.copies.is_empty() || !state.free_receives.is_empty() {
            return Outlook::Uncertain;
        }
        state.endpoint.prepare_wait().map_or(Outlook::Uncertain, Outlook::Watch)
    }

    /// Whether a link has waited for the provider since the last call, and so needs its lane to be polled.
    pub(crate) fn take_stall(&self) -> bool {
        self.lock().is_some_and(|mut locked| std::mem::take(&mut locked.state().is_stalled))
    }
}
