//! A window, and what it knows of each of its ranks.

mod creation;
mod hints;

use crate::access::Errands;
use crate::epoch::{Epochs, Permit};
use crate::locked;
use crate::messages::{Direct, Link, Subscription};
use crate::shared::{Attachments, Control};
use std::mem::ManuallyDrop;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Mutex, OnceLock};
use tutti_base::{Result, ensure, error, memcheck};
use tutti_collective::Call;
use tutti_engine::{Context, Engine, Process, Registration, Request, SharedBlock};
use tutti_profile::records::{Kind, Way};
use tutti_world::{Communicator, Group, Info};

/// How a window was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavor {
    /// [`Window::create`].
    Created,
    /// [`Window::allocate`].
    Allocated,
    /// [`Window::allocate_shared`].
    Shared,
    /// [`Window::dynamic`].
    Dynamic,
}

/// One rank's part of a window, as this process sees it.
#[derive(Clone, Copy, Debug)]
pub struct Memory {
    /// Its first byte.
    pub base: *mut u8,
    /// Its bytes.
    pub size: usize,
    /// The bytes that a displacement of 1 stands for.
    pub unit: usize,
}

/// Memory that each rank of a group opens to the others.
///
/// End it with [`Window::free`]. One that is merely dropped stays open, since other ranks may still be using it.
pub struct Window {
    /// A duplicate of the one it was made on.
    pub(crate) comm: Communicator,
    pub(crate) peers: Box<[Peer]>,
    pub(crate) epochs: Epochs,
    flavor: Flavor,
    exposure: ManuallyDrop<Exposure>,
    /// The links that have been used.
    links: Mutex<Vec<Arc<Link>>>,
    has_links: AtomicBool,
    hints: Mutex<Info>,
}

/// What this rank keeps for the sake of the others.
struct Exposure {
    /// Unless every rank can work on this one's memory by loads and stores.
    service: Option<Subscription>,
    control: &'static Control,
    attachments: Mutex<Attachments>,
    lent: Vec<memcheck::Lent>,
    /// It goes before the memory does.
    _registration: Option<Registration>,
    _blocks: (SharedBlock, Option<SharedBlock>),
}

pub(crate) struct Peer {
    pub process: Process,
    /// Where its memory starts, in its own process.
    pub base: usize,
    pub size: usize,
    pub unit: usize,
    pub route: Route,
    /// If it is on this machine.
    pub control: Option<&'static Control>,
    pub permit: Permit,
    pub link: OnceLock<Arc<Link>>,
    /// What its service calls the window.
    number: i32,
    direct: Option<Box<Direct>>,
}

/// The way to a rank's memory. In a dynamic window, the way to those regions that are not mapped.
pub(crate) enum Route {
    /// With the address at which it starts in this process.
    Mapped(usize),
    /// With errands, unless the machine is too crowded for the rank to be running.
    Kernel(Option<Errands>),
    Messages,
}

impl Window {
    /// The calling process's rank.
    #[inline]
    pub fn rank(&self) -> usize {
        self.comm.rank()
    }

    /// The number of ranks.
    #[inline]
    pub fn size(&self) -> usize {
        self.peers.len()
    }

    /// Its ranks.
    pub fn group(&self) -> Group {
        self.comm.group()
    }

    /// How it was made.
    #[inline]
    pub fn flavor(&self) -> Flavor {
        self.flavor
    }

    /// The engine that completes its requests.
    #[inline]
    pub fn engine(&self) -> &'static Engine {
        self.comm.engine()
    }

    /// The context of its requests' outcomes.
    #[inline]
    pub fn context(&self) -> Context {
        self.comm.context()
    }

    /// Counts an access to `rank`, if there is one. Call it only if the job [is profiled](Engine::is_profiled).
    #[cold]
    pub fn note_access(&self, rank: usize, way: Way, bytes: usize) {
        let share = self.peers.get(rank).map(|peer| (peer.process.index(), bytes));
        tutti_profile::moved(Kind::OneSided, way, share.into_iter());
    }

    /// This rank's own part. That of a dynamic window is null and empty.
    pub fn memory(&self) -> Memory {
        let Peer { base, size, unit, .. } = self.peers[self.rank()];
        Memory { base: std::ptr::with_exposed_provenance_mut(base), size, unit }
    }

    /// The part of `rank`, or of the first rank that has any. It is null and empty unless loads and stores reach it.
    pub fn shared_memory(&self, rank: Option<usize>) -> Result<Memory> {
        ensure!(
            self.flavor != Flavor::Dynamic,
            RmaFlavor,
            "win: a dynamic window has no parts; use MPI_Win_allocate_shared"
        );
        let first = || self.peers.iter().position(|peer| peer.size > 0 && matches!(peer.route, Route::Mapped(_)));
        let peer = self.peer(rank.or_else(first).unwrap_or(0))?;
        let (start, size) = if let Route::Mapped(start) = peer.route { (start, peer.size) } else { (0, 0) };
        Ok(Memory { base: std::ptr::with_exposed_provenance_mut(start), size, unit: peer.unit })
    }

    /// Opens `bytes` at `base` to the other ranks of a dynamic window, who name them by their address here.
    ///
    /// # Safety
    /// As for [`Window::create`], until they are detached.
    pub unsafe fn attach(&self, base: *mut u8, bytes: usize) -> Result<()> {
        self.check_dynamic()?;
        if creation::check_memory(base, bytes)? {
            self.control().directory.note_device_memory();
        }
        locked(&self.exposure.attachments).attach(self.engine(), &self.control().directory, base, bytes)
    }

    /// Undoes the [`Window::attach`] of `base`.
    pub fn detach(&self, base: *const u8) -> Result<()> {
        self.check_dynamic()?;
        locked(&self.exposure.attachments).detach(&self.control().directory, base.addr())
    }

    fn check_dynamic(&self) -> Result<()> {
        ensure!(
            self.flavor == Flavor::Dynamic,
            RmaFlavor,
            "win: it is not dynamic; make it with MPI_Win_create_dynamic"
        );
        Ok(())
    }

    /// Ends it, once every rank has called this. Ask [`Window::check_no_epoch`] first to keep it after a refusal.
    pub fn free(self) -> Result<()> {
        self.check_no_epoch()?;
        self.meet()?;
        drop(ManuallyDrop::into_inner(self.exposure));
        Ok(())
    }

    /// As [`Window::free`], but it waits only for this rank's own operations, and the request for the other ranks.
    pub fn start_free(self) -> Result<Request> {
        self.check_no_epoch()?;
        self.settle_links(Link::start_flush)?;
        let (engine, barrier) = (self.engine(), self.comm.team().start(Call::barrier().internal())?);
        engine.spawn(self.context(), async move {
            engine.completion(barrier).await.map(|_| drop(ManuallyDrop::into_inner(self.exposure)))
        })
    }

    #[inline]
    pub(crate) fn peer(&self, rank: usize) -> Result<&Peer> {
        let last = self.size() - 1;
        self.peers.get(rank).ok_or_else(|| error!(Rank, "the window has no rank {rank}; give one from 0 to {last}"))
    }

    #[inline(always)]
    pub(crate) fn control(&self) -> &'static Control {
        self.exposure.control
    }

    /// Whether other ranks may be waiting for this one's progress.
    #[inline(always)]
    pub(crate) fn is_served(&self) -> bool {
        self.exposure.service.is_some()
    }

    /// The link to `rank`, which must be one of the window's. It is made on first use.
    pub(crate) fn link(&self, rank: usize) -> &Arc<Link> {
        let peer = &self.peers[rank];
        peer.link.get_or_init(|| {
            let direct = peer.direct.as_deref().copied();
            let link = Link::new(self.engine(), self.context(), (self.rank(), rank), peer.process, peer.number, direct);
            let link = Arc::new(link);
            locked(&self.links).push(link.clone());
            self.has_links.store(true, Release);
            link
        })
    }

    /// Calls `start` on every link in use, and then waits for them all, even after a failure.
    #[inline]
    pub(crate) fn settle_links(&self, start: fn(&Link) -> Result<()>) -> Result<()> {
        if !self.has_links.load(Acquire) {
            return Ok(());
        }
        let links = locked(&self.links).clone();
        let started = links.iter().try_for_each(|link| start(link));
        links.iter().map(|link| link.wait()).fold(started, Result::and)
    }
}
