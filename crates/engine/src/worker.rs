//! Work that blocks in the kernel, done on a thread beside the program's.

use crate::{Context, Engine, Request, Status};
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicUsize, fence};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::task::Poll;
use tutti_base::{Result, error};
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
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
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
        let fetch = std::future::poll_fn(move |_| awaited.get().cloned().map_or(Poll::Pending, Poll::Ready));
        let request = engine.spawn_with_status(context, fetch)?;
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
        let announce = || (fence(SeqCst), engine.wake_threads());
        while let Some(job) = self.next_job() {
            job();
            announce();
        }
        BUSY.fetch_sub(1, SeqCst);
        announce();
    }

    fn next_job(&self) -> Option<Job> {
        let mut queue = self.queue();
        queue.take_if(|jobs| jobs.is_empty());
        queue.as_mut()?.pop_front()
    }
}
