//! The engine of a process: its start, its end, and what it knows about the job.

use crate::lane::{Guard, Lane, State};
use crate::waiting::Rivalry;
use crate::{Context, Identity, Process};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock, PoisonError};
use tutti_base::{Error, Result, ensure, error, settings};
use tutti_bootstrap::{Client, NodeMap};
use tutti_transport::{Host, Node};

/// The process's one means of communication. Any thread may use it at any time.
pub struct Engine {
    lanes: [Lane; Context::LANES],
    node: &'static Node,
    is_crowded: bool,
    rivalry: Rivalry,
    /// Set when a future gets on through shared memory, which progress cannot see.
    activity: AtomicBool,
    client: Client,
    nodes: NodeMap,
    world_context: Context,
}

static ENGINE: OnceLock<Engine> = OnceLock::new();

impl Engine {
    /// Joins the job, which waits for all of its processes; later calls give the same engine.
    ///
    /// Rank 0's first `threaded` decides whether the job's communicators spread over several lanes.
    pub fn start(threaded: bool) -> Result<&'static Self> {
        static STARTING: Mutex<()> = Mutex::new(());
        let _alone = STARTING.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(engine) = ENGINE.get() {
            engine.node.set_closed(false);
            return engine.client.reopen().map(|()| engine);
        }
        let engine = Self::join(threaded)?;
        Ok(ENGINE.get_or_init(|| engine))
    }

    /// The engine, once it has started.
    #[inline(always)]
    pub fn get() -> Option<&'static Self> {
        ENGINE.get()
    }

    fn join(threaded: bool) -> Result<Self> {
        crate::alone::claim_process()?;
        let warnings = settings::check_environment()?;
        let transports = settings::TRANSPORTS.get().to_ascii_lowercase();
        ensure!(
            matches!(&*transports, "auto" | "shm"),
            Arg,
            "TUTTI_TRANSPORTS={transports} is not known; use auto or shm"
        );
        let client = Client::connect()?;
        let (rank, nodes) = (client.rank(), client.nodes());
        ensure!(nodes.node_count() == 1, Other, "Tutti has no network transport; start all ranks on one machine");
        warnings.iter().filter(|_| rank == 0).for_each(|warning| eprintln!("{warning}"));

        let peers: Vec<_> = nodes.ranks_on(nodes.node_of(rank)).collect();
        let (node, job, threaded) = if rank == peers[0] {
            let host = Host::listen()?;
            let job = host.name();
            client.put("tutti-host", &format!("{job:x} {threaded}"))?;
            client.barrier()?;
            (Node::host(host, peers, rank, Context::LANES)?, job, threaded)
        } else {
            client.barrier()?;
            let card = client.get("tutti-host")?;
            let parsed = card
                .split_once(' ')
                .and_then(|(job, threaded)| u64::from_str_radix(job, 16).ok().zip(threaded.parse().ok()));
            let (job, threaded) =
                parsed.ok_or_else(|| error!(Other, "the launcher garbled rank 0's address: {card:?}"))?;
            (Node::join(job, peers, rank, Context::LANES)?, job, threaded)
        };
        if settings::SINGLE_COPY.get() {
            node.offer_single_copy(client.launcher_process());
        }
        Process::from_identity(Identity { job, job_size: client.size() as u32, rank: rank as u32 });
        Ok(Self {
            lanes: std::array::from_fn(|index| Lane::new(node, index)),
            node,
            is_crowded: node.population() > local_cores(),
            rivalry: Rivalry::default(),
            activity: AtomicBool::new(false),
            client,
            nodes,
            world_context: Context::root(job, threaded),
        })
    }

    /// Waits until no process that can still receive needs anything more from this one, and tells the launcher that
    /// this one may exit. [`Engine::start`] may follow.
    pub fn finish(&self) -> Result<()> {
        self.node.set_closed(true);
        self.wait_until(0, || (0..Context::LANES).all(|lane| self.enter(lane).protocol.owes_nothing()).then_some(()));
        self.client.finalize()
    }

    /// Ends the job over a failure that no call can be told of.
    #[cold]
    pub(crate) fn fail(&self, error: &Error) -> ! {
        self.client.abort(1, &format!("Tutti: rank {} cannot go on: {error}", self.client.rank()))
    }

    #[inline(always)]
    pub(crate) fn lane(&self, index: usize) -> &Lane {
        &self.lanes[index % Context::LANES]
    }

    #[inline(always)]
    pub(crate) fn enter(&self, lane: usize) -> Guard<'_, State> {
        self.lane(lane).state.lock()
    }

    #[inline(always)]
    pub(crate) fn node(&self) -> &'static Node {
        self.node
    }

    pub(crate) fn rivalry(&self) -> &Rivalry {
        &self.rivalry
    }

    #[inline(always)]
    pub(crate) fn note_activity(&self) {
        if !self.activity.load(Relaxed) {
            self.activity.store(true, Relaxed);
        }
    }

    pub(crate) fn take_activity(&self) -> bool {
        self.activity.load(Relaxed) && (self.activity.store(false, Relaxed), true).1
    }

    /// The conversation with the launcher.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The context of the job as a whole, from which others derive.
    pub fn world_context(&self) -> Context {
        self.world_context
    }

    /// This process.
    #[inline]
    pub fn me(&self) -> Process {
        Process::from_index(self.client.rank())
    }

    /// The number of processes in its job.
    #[inline]
    pub fn job_size(&self) -> usize {
        self.client.size()
    }

    /// `MPI_APPNUM`.
    pub fn app_number(&self) -> Option<usize> {
        self.client.app_number()
    }

    /// The machine of a process of this job, counted from 0.
    pub fn node_of(&self, process: Process) -> usize {
        self.nodes.node_of(process.index())
    }

    /// Whether this machine has more of the job's processes than cores for them.
    #[inline(always)]
    pub fn is_crowded(&self) -> bool {
        self.is_crowded
    }
}

/// The cores that this machine's ranks have between them. Another launcher may have bound this one to a few of them.
fn local_cores() -> usize {
    let own = || std::thread::available_parallelism().map_or(1, usize::from);
    match settings::LOCAL_CORES.get() {
        0 if own() == 1 => usize::MAX,
        0 => own(),
        cores => cores,
    }
}
