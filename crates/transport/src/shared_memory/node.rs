//! This process's place on its machine.

use super::doorbell::Doorbell;
use super::handover::{self, Host};
use super::heap::{Heap, SharedBlock};
use super::neighbour::Neighbour;
use super::segment::Segment;
use super::sleeper::Bedroom;
use rustix::process::{PTracer, Pid, getpid, set_ptracer};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::{Arc, OnceLock};
use tutti_base::Result;

/// The rings of this process that may use all of their memory.
const MOST_WIDE_RINGS: u32 = 6;

/// The shared memory of this machine, and this process's means to sleep and to wake others.
pub struct Node {
    pub(super) segment: Arc<Segment>,
    /// The job's processes on this machine, ascending.
    peers: Box<[usize]>,
    neighbours: Box<[OnceLock<Arc<Neighbour>>]>,
    own: Arc<Neighbour>,
    own_peer: usize,
    heap: Heap,
    pub(super) doorbell: Doorbell,
    pub(super) bedroom: Bedroom,
    wide_rings: AtomicU32,
    /// The way to all processes that are not neighbours.
    pub network: crate::Network,
}

impl Node {
    /// Makes the segment, as one of `peers`, and waits until all the others have called [`Node::join`].
    pub fn host(
        host: Host,
        peers: Vec<usize>,
        own_peer: usize,
        lanes: usize,
        is_crowded: bool,
    ) -> Result<&'static Self> {
        let segment = Segment::create(peers.len(), lanes)?;
        segment.is_crowded().store(is_crowded.into(), Relaxed);
        (1..peers.len()).try_for_each(|_| host.serve(segment.file()))?;
        Self::new(segment, peers, own_peer)
    }

    /// Gets the segment from the [`Host`] of that name.
    pub fn join(host: u64, peers: Vec<usize>, own_peer: usize, lanes: usize) -> Result<&'static Self> {
        Self::new(Segment::open(handover::fetch(host)?, peers.len(), lanes)?, peers, own_peer)
    }

    fn new(segment: Segment, peers: Vec<usize>, own_peer: usize) -> Result<&'static Self> {
        super::fence::is_available();
        let index = peers.binary_search(&own_peer).expect("a process is among its machine's");
        let segment = Arc::new(segment);
        let own = Arc::new(Neighbour::new(segment.clone(), index));
        let neighbours: Box<[_]> = peers.iter().map(|_| OnceLock::new()).collect();
        neighbours[index].get_or_init(|| own.clone());
        let (doorbell, peers) = (Doorbell::new()?, peers.into());
        own.desk().doorbell.store(doorbell.name(), Release);
        let (heap, bedroom, wide_rings, network) = Default::default();
        Ok(Box::leak(Box::new(Self {
            segment,
            peers,
            neighbours,
            own,
            own_peer,
            heap,
            doorbell,
            bedroom,
            wide_rings,
            network,
        })))
    }

    /// Lets neighbours copy to and from this process's private memory, as far as the system permits.
    pub fn offer_single_copy(&self, launcher: u32) {
        // Yama admits only ancestors, and the descendants of one that is named: here, the launcher's.
        if let Some(launcher) = Pid::from_raw(launcher as i32).filter(|_| self.peers.len() > 1) {
            let _ = set_ptracer(PTracer::ProcessID(launcher));
        }
        static KNOWN: OnceLock<u64> = OnceLock::new();
        let (desk, known) = (self.own.desk(), KNOWN.get_or_init(|| self.doorbell.name()));
        desk.process_id.store(getpid().as_raw_nonzero().get() as u32, Relaxed);
        desk.probe[1].store(*known, Relaxed);
        desk.probe[0].store(std::ptr::from_ref(known).expose_provenance() as u64, Release);
    }

    /// This process, as its own neighbour.
    #[inline]
    pub fn own(&self) -> &Neighbour {
        &self.own
    }

    pub(crate) fn own_peer(&self) -> usize {
        self.own_peer
    }

    /// What its host said: whether the machine has more of the job's processes than cores for them.
    pub fn is_crowded(&self) -> bool {
        self.segment.is_crowded().load(Relaxed) != 0
    }

    #[inline]
    fn index_of(&self, peer: usize) -> Option<usize> {
        let guess = peer.wrapping_sub(self.peers[0]);
        if self.peers.get(guess) == Some(&peer) { Some(guess) } else { self.peers.binary_search(&peer).ok() }
    }

    /// Whether the peer shares memory with this process.
    pub fn is_neighbour(&self, peer: usize) -> bool {
        self.index_of(peer).is_some()
    }

    /// The peer, if it shares memory with this process.
    #[inline]
    pub fn neighbour(&self, peer: usize) -> Option<&Arc<Neighbour>> {
        let index = self.index_of(peer)?;
        Some(self.neighbours[index].get_or_init(|| Arc::new(Neighbour::new(self.segment.clone(), index))))
    }

    /// A block that neighbours can map, with whatever it held before.
    pub fn allocate(&'static self, bytes: usize) -> Result<SharedBlock> {
        self.heap.allocate(&self.own, bytes)
    }

    pub(crate) fn admit_wide_ring(&self) -> bool {
        self.wide_rings.try_update(Relaxed, Relaxed, |rings| (rings < MOST_WIDE_RINGS).then_some(rings + 1)).is_ok()
    }

    /// Counts one of this process's lanes into or out of those that hold too many unreceived bytes.
    pub fn set_congested(&self, congested: bool) {
        self.own.desk().signs.0.congested.fetch_add(if congested { 1 } else { u32::MAX }, Relaxed);
    }

    /// Tells the neighbours whether this process has stopped matching messages.
    pub fn set_closed(&self, closed: bool) {
        self.own.desk().signs.0.closed.store(closed.into(), Release);
        self.wake_all();
    }

    /// Whether any process of the job may be asleep here. Call it after publishing work.
    #[inline(always)]
    pub fn has_sleepers(&self) -> bool {
        super::fence::light();
        self.segment.sleepers().load(Relaxed) != 0
    }

    /// Wakes a neighbour, or this process's other threads, after publishing work. It costs one load if none sleeps.
    #[inline(always)]
    pub fn wake(&self, neighbour: &Neighbour) {
        if neighbour.desk().signs.0.may_be_asleep() {
            self.ring(neighbour.desk());
        }
    }

    #[cold]
    pub(crate) fn wake_all(&self) {
        let desks = (0..self.peers.len()).map(|index| self.segment.desk(index));
        desks.filter(|desk| desk.signs.0.may_be_asleep()).for_each(|desk| self.ring(desk));
    }

    #[cold]
    fn ring(&self, desk: &super::desk::Desk) {
        if desk.signs.0.claim_waking() {
            self.doorbell.ring(desk.doorbell.load(Relaxed));
        }
    }
}
