//! Telling the launcher of a call that has long been blocked, so that it can report a deadlock.
//!
//! None of this runs until a sleep has timed out. Even the call's name is found only then, on the stack.

use crate::matching::Key;
use crate::{Context, Engine, Members, Process, Worker};
use rustix::time::{ClockId, clock_gettime};
use std::ffi::CStr;
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use tutti_bootstrap::wire::{Blockage, Direction, Operation, Peer, Place};

/// The most sends and receives, and the most unmatched messages, that are described.
const DESCRIBED: usize = 6;
/// A process that uses more than this part of a core has another thread at work.
const IDLE_SHARE: u32 = 20;

/// Gives the name of the communicator that has a context, and the processes that its ranks stand for.
pub type Namer = fn(Context) -> Option<(String, Members)>;

static NAMER: OnceLock<Namer> = OnceLock::new();

/// A wait in which nothing has happened for a while. Dropping it takes back what it has reported.
pub(crate) struct Vigil {
    engine: &'static Engine,
    /// When the process was last looked at, and the processor time that it had used by then.
    looked: (Instant, Duration),
    is_reported: bool,
}

fn look() -> (Instant, Duration) {
    (Instant::now(), clock_gettime(ClockId::ProcessCPUTime).try_into().unwrap_or_default())
}

impl Vigil {
    /// Call it after each sleep that timed out. `collective` is the context of the call, if that is one.
    #[cold]
    pub(crate) fn keep(vigil: &mut Option<Box<Self>>, collective: Option<Context>) {
        let Some(engine) = Engine::get().filter(|engine| engine.client().hears_of_blockages()) else { return };
        let vigil = vigil.get_or_insert_with(|| Box::new(Self { engine, looked: look(), is_reported: false }));
        if vigil.looked.0.elapsed() < Blockage::DELAY {
            return;
        }
        let before = std::mem::replace(&mut vigil.looked, look());
        let is_idle = vigil.looked.1.saturating_sub(before.1) < (vigil.looked.0 - before.0) / IDLE_SHARE
            && !Worker::is_any_busy();
        if std::mem::replace(&mut vigil.is_reported, is_idle) != is_idle {
            engine.client().report_blockage(is_idle.then(|| engine.blockage(collective)).as_ref());
        }
    }
}

impl Drop for Vigil {
    #[cold]
    fn drop(&mut self) {
        if self.is_reported {
            self.engine.client().report_blockage(None);
        }
    }
}

impl Engine {
    /// Lets reports of a deadlock name communicators. Any thread may call `namer` at any time.
    pub fn name_contexts_with(namer: Namer) {
        NAMER.get_or_init(|| namer);
    }

    fn blockage(&self, collective: Option<Context>) -> Blockage {
        let (mut pending, mut unmatched, mut omitted) = (Vec::new(), Vec::new(), 0);
        for lane in 0..Context::LANES {
            let state = self.enter(lane);
            let is_users = |&(_, key, _): &(Direction, Key, _)| key.context() == key.context().point_to_point();
            for operation in state.protocol.unfinished().filter(is_users) {
                let is_pending = operation.0 != Direction::Unmatched;
                let list = if is_pending { &mut pending } else { &mut unmatched };
                if list.len() < DESCRIBED { list.push(operation) } else { omitted += usize::from(is_pending) }
            }
        }
        let beyond_the_job = Process::from_index(self.job_size()).identity();
        Blockage {
            call: current_call().unwrap_or_else(|| "an MPI call".to_owned()),
            collective: collective.map(|context| self.place(context.point_to_point()).0),
            operations: pending.into_iter().chain(unmatched).map(|operation| self.describe(operation)).collect(),
            omitted,
            knows_others: beyond_the_job.job_size > 0,
        }
    }

    fn describe(&self, (direction, key, process): (Direction, Key, Option<Process>)) -> Operation {
        let (status, (place, peers)) = (key.status(0), self.place(key.context()));
        let source = usize::try_from(status.source).ok();
        let process = process.or_else(|| {
            peers.zip(source).filter(|(peers, rank)| *rank < peers.len()).map(|(peers, rank)| peers.get(rank))
        });
        let peer = match process {
            Some(process) if process.index() < self.job_size() => Peer::Rank(process.index()),
            None if source.is_none() => Peer::Any,
            _ => Peer::Unknown,
        };
        Operation { direction, peer, tag: Some(status.tag).filter(|&tag| tag >= 0), place }
    }

    fn place(&self, context: Context) -> (Place, Option<Members>) {
        let (name, peers) = NAMER.get().and_then(|namer| namer(context)).unzip();
        // The top of the id is enough to tell the few communicators of one report apart.
        let unnamed = || format!("communicator {:06x}", context.to_bits() >> 40);
        let name = name.filter(|name| !name.is_empty()).unwrap_or_else(unnamed);
        let is_own =
            |peers: &Members| peers.len() == self.job_size() && peers.iter().all(|peer| peer.index() < peers.len());
        (Place { id: context.to_bits(), name, is_whole_job: peers.as_ref().is_some_and(is_own) }, peers)
    }
}

/// The innermost exported MPI function on this thread's stack.
fn current_call() -> Option<String> {
    let mut frames = [std::ptr::null_mut(); 64];
    // SAFETY: it fills at most the given number of entries.
    let depth = unsafe { libc::backtrace(frames.as_mut_ptr(), frames.len() as i32) };
    frames.iter().take(depth as usize).find_map(|&address| {
        // SAFETY: zeros are a valid `Dl_info`, and the name of a function on the stack stays loaded.
        let name = unsafe {
            let mut found: libc::Dl_info = std::mem::zeroed();
            let known = libc::dladdr(address, &raw mut found) != 0 && !found.dli_sname.is_null();
            known.then(|| CStr::from_ptr(found.dli_sname))?.to_str().ok()?
        };
        let name = name.strip_prefix('P').unwrap_or(name);
        (name.starts_with("MPI_") || name.starts_with("MPIX_")).then(|| name.to_owned())
    })
}
