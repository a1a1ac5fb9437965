//! The engine of a process: its start, its end, and what it knows about the job.

use crate::joining::{self, Joined};
use crate::lane::{Guard, Lane, State};
use crate::waiting::{Rivalry, patience};
use crate::{Context, Process, Worker};
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, OnceLock};
use tutti_base::{Error, Result, lock, settings};
use tutti_bootstrap::{Client, NodeMap};
use tutti_transport::{Network, Node, spawn_quietly};

/// The process's one means of communication. Any thread may use it at any time.
pub struct Engine {
    lanes: [Lane; Context::LANES],
    node: &'static Node,
    is_crowded: bool,
    is_profiled: bool,
    /// See [`Engine::spins`].
    pub(crate) spins: u32,
    /// Whether some of the job's own traffic goes through sockets.
    uses_network: bool,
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
        let _alone = lock(&STARTING);
        if let Some(engine) = ENGINE.get() {
            engine.node.set_closed(false);
            return engine.client.reopen().and_then(|()| engine.start_profile()).map(|()| engine);
        }
        let engine = Self::join(threaded)?;
        let engine = ENGINE.get_or_init(|| engine);
        if engine.uses_network {
            engine.node.network.open()?;
        }
        if settings::PROGRESS_THREAD.get() {
            spawn_quietly("tutti-progress", || engine.progress_in_background())?;
        }
        engine.start_profile()?;
        // Last, since it costs least if no library is loaded after it.
        tutti_device::install();
        Ok(engine)
    }

    /// The engine, once it has started.
    #[inline(always)]
    pub fn get() -> Option<&'static Self> {
        ENGINE.get()
    }

    fn join(threaded: bool) -> Result<Self> {
        crate::alone::claim_process()?;
        tutti_base::memory::ensure_not_exhausted("MPI to start")?;
        tutti_base::memcheck::excuse_interior_pointers();
        let warnings = settings::check_environment()?;
        let client = Client::connect()?;
        let (rank, nodes) = (client.rank(), client.nodes());
        warnings.iter().filter(|_| rank == 0).for_each(|warning| eprintln!("{warning}"));
        let is_profiled = tutti_profile::prepare(&client)?;
        let Joined { node, job, threaded, uses_network } = joining::join(&client, threaded)?;
        let is_crowded = node.is_crowded();
        Ok(Self {
            lanes: std::array::from_fn(|index| Lane::new(node, index)),
            node,
            is_crowded,
            is_profiled,
            spins: if is_profiled { 0 } else { patience(is_crowded) },
            uses_network,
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
        self.wait_until(0, || (!Worker::is_any_busy()).then_some(()));
        self.node.set_closed(true);
        if self.uses_network {
            self.outlast_job()?;
        } else {
            self.settle_debts(|_| true);
        }
        tutti_profile::finish();
        self.client.finalize()
    }

    /// Serves the others until all have come this far. Closing a socket sooner could destroy what is on its way.
    fn outlast_job(&self) -> Result<()> {
        self.while_progressing(|| self.client.barrier())?;
        self.settle_debts(|peer| peer.index() >= self.job_size());
        Ok(())
    }

    /// Waits until nothing is owed to those peers that `count` and can still receive.
    fn settle_debts(&self, count: impl Fn(Process) -> bool) {
        let is_settled = |lane| self.enter(lane).protocol.creditors().all(|peer| !count(peer));
        self.wait_until(0, || (0..Context::LANES).all(is_settled).then_some(()));
    }

    /// Lets the processes of other jobs connect.
    pub fn answer_calls(&self) {
        self.node.network.open().unwrap_or_else(|error| self.fail(&error));
    }

    /// The way to processes that are not neighbours, for meeting those of other jobs.
    pub fn network(&self) -> &'static Network {
        &self.node.network
    }

    /// Ends the job over a failure that no call can be told of.
    #[cold]
    pub fn fail(&self, error: &Error) -> ! {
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

    /// Sets `flag`, and says whether it was set. All who set it must give the same `context`, whose lane's lock then
    /// spares its one busy thread an atomic exchange.
    #[inline(always)]
    pub fn test_and_set(&self, context: Context, flag: &AtomicBool) -> bool {
        let _lane = self.enter(context.lane());
        let was_set = flag.load(Acquire);
        if !was_set {
            flag.store(true, Relaxed);
        }
        was_set
    }

    #[inline(always)]
    pub(crate) fn node(&self) -> &'static Node {
        self.node
    }

    pub(crate) fn rivalry(&self) -> &Rivalry {
        &self.rivalry
    }

    /// Keeps waiters awake for a while: a future has got on through shared memory.
    #[inline(always)]
    pub fn note_activity(&self) {
        if !self.activity.load(Relaxed) {
            self.activity.store(true, Relaxed);
        }
    }

    pub(crate) fn take_activity(&self) -> bool {
        self.activity.load(Relaxed) && self.activity.swap(false, Relaxed)
    }

    /// The conversation with the launcher.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The context of the job as a whole, from which others derive.
    pub fn world_context(&self) -> Context {
        self.world_context
    }

    /// A context on the lane of `parent` that no other call, in any process, gives.
    pub(crate) fn private_context(&self, parent: Context) -> Context {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let me = self.me().identity();
        parent.private(me.job ^ u64::from(me.rank), MADE.fetch_add(1, Relaxed))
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

    /// The machine of a process, counted from 0. Those of other jobs count as on this one.
    pub fn node_of(&self, process: Process) -> usize {
        self.nodes.node_of(if process.index() < self.job_size() { process } else { self.me() }.index())
    }

    /// Whether the profile is to be told what happens.
    #[inline(always)]
    pub fn is_profiled(&self) -> bool {
        self.is_profiled
    }

    /// How many of the job's processes this machine has.
    pub fn ranks_on_node(&self) -> usize {
        self.nodes.ranks_on(self.node_of(self.me())).count()
    }

    /// Whether this machine has more of the job's processes than cores for them.
    #[inline(always)]
    pub fn is_crowded(&self) -> bool {
        self.is_crowded
    }
}
