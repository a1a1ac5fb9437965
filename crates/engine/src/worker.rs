//! Work that blocks in the kernel, done on a thread beside the program's.

use crate::{Context, Engine, Request, Status, until};
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize, fence};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use tutti_base::{Result, error, lock, system_error};
use tutti_transport::spawn_quietly;

type Job = Box<dyn FnOnce() + Send>;

/// The workers that have a job.
static BUSY: AtomicUsize = AtomicUsize::new(0);

/// Does jobs in the order in which it got them. It has a thread only while it has a job.
#[derive(Clone, Default)]
pub struct Worker(Arc<Mutex<Option<VecDeque<Job>>>>);

impl Worker {
    /// Whether any worker has a job, in which case the process is neither stuck nor finished.
    pub(crate) fn is_any_busy() -> bool {
        BUSY.load(SeqCst) > 0
    }

    /// The jobs that have not begun, or `None` if there is no thread.
    fn queue(&self) -> MutexGuard<'_, Option<VecDeque<Job>>> {
        lock(&self.0)
    }

    /// A request for the result of `work`. If no thread can be had, the caller does the work.
    pub fn start(
        &self,
        engine: &'static Engine,
        context: Context,
        work: impl FnOnce() -> Result<Status> + Send + 'static,
    ) -> Result<Request> {
        // The thread leaves the result to be fetched, since entering the lane would end the program's favour there.
        let result = Arc::new(OnceLock::new());
        let awaited = Arc::clone(&result);
        let request = engine.spawn_with_status(context, until(move || awaited.get().cloned()))?;
        let job = Box::new(move || {
            let panicked = |_| Err(error!(Intern, "a panic ended an operation in the background"));
            result.get_or_init(|| catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(panicked));
        });
        let mut queue = self.queue();
        let has_thread = queue.is_some();
        queue.get_or_insert_default().push_back(job);
        drop(queue);
        if !has_thread {
            BUSY.fetch_add(1, SeqCst);
            let own = self.clone();
            spawn_quietly("tutti-worker", move || own.work(engine)).unwrap_or_else(|_| self.work(engine));
        }
        Ok(request)
    }

    /// Makes progress until all of its jobs are done.
    pub fn wait(&self, engine: &Engine) {
        engine.wait_until(0, || self.queue().is_none().then_some(()));
    }

    fn work(&self, engine: &Engine) {
        while let Some(job) = self.next_job() {
            job();
            engine.announce_work_done();
        }
        BUSY.fetch_sub(1, SeqCst);
        engine.announce_work_done();
    }

    fn next_job(&self) -> Option<Job> {
        let mut queue = self.queue();
        queue.take_if(|jobs| jobs.is_empty());
        queue.as_mut()?.pop_front()
    }
}

impl Engine {
    /// Runs `work`, which blocks in the kernel, on a thread of its own. This one keeps the process's messages moving.
    pub fn while_progressing<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        /// Ends the wait, even if the work panics.
        struct Done<'a>(&'a AtomicBool, &'a Engine);
        impl Drop for Done<'_> {
            fn drop(&mut self) {
                self.0.store(true, SeqCst);
                self.1.announce_work_done();
            }
        }
        let is_done = AtomicBool::new(false);
        std::thread::scope(|scope| {
            let worker = std::thread::Builder::new().name("tutti-blocking".into()).spawn_scoped(scope, || {
                let _done = Done(&is_done, self);
                work()
            });
            let worker = worker.map_err(|cause| system_error("start a thread", cause))?;
            self.wait_until(0, || is_done.load(SeqCst).then_some(()));
            worker.join().unwrap_or_else(|panic| resume_unwind(panic))
        })
    }

    fn announce_work_done(&self) {
        fence(SeqCst);
        self.wake_threads();
    }
}
