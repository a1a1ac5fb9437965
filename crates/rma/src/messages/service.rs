//! The target's side: a future for each lane, which lives while a window there may need this process's help.

use super::{Head, INLINE, Verb, pieces, requests_context};
use crate::access::{Action, Order, Place, Work, buffer_over, part, read_layout, run_errand};
use crate::locked;
use crate::shared::Control;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, VecDeque};
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, Mutex};
use std::task::Poll;
use tutti_base::{Error, Result, error, memory};
use tutti_datatype::Buffer;
use tutti_engine::{Context, Engine, Envelope, Message, Mode, Pattern, until};
use tutti_world::Communicator;

/// What a service needs of a window.
pub(crate) struct Service {
    comm: Communicator,
    control: &'static Control,
    /// Only the target knows what is attached. In other windows, origins have checked their places.
    is_dynamic: bool,
    /// The origins that have yet to hear of a refusal.
    refused: Mutex<FxHashSet<i32>>,
}

struct Lane {
    windows: Mutex<Windows>,
    /// Set when the last window leaves, so that the future need not lock them at every poll.
    may_end: AtomicBool,
}

struct Windows {
    by_number: BTreeMap<i32, Arc<Service>>,
    is_running: bool,
}

static LANES: [Lane; Context::LANES] = [const {
    let windows = Mutex::new(Windows { by_number: BTreeMap::new(), is_running: false });
    Lane { windows, may_end: AtomicBool::new(false) }
}; _];

/// A window's place in its lane's service, which it leaves when this is dropped.
pub(crate) struct Subscription {
    lane: &'static Lane,
    pub number: i32,
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let mut windows = locked(&self.lane.windows);
        windows.by_number.remove(&self.number);
        self.lane.may_end.store(windows.by_number.is_empty(), Relaxed);
    }
}

type Job = Pin<Box<dyn Future<Output = Result<()>> + Send>>;

impl Lane {
    fn serve(&'static self, engine: &'static Engine, context: Context) -> impl Future<Output = Result<()>> {
        // For each origin of each window, a request that could not be finished at once, and those behind it.
        let mut stalled = FxHashMap::<(i32, i32), VecDeque<Job>>::default();
        poll_fn(move |task| {
            let mut is_over = |job: &mut Job| {
                job.as_mut().poll(task).map(|result| result.unwrap_or_else(|error| engine.fail(&error))).is_ready()
            };
            run_errand(engine);
            if !stalled.is_empty() {
                stalled.retain(|_, jobs| {
                    while jobs.pop_front_if(&mut is_over).is_some() {}
                    !jobs.is_empty()
                });
            }
            while let Some(message) = engine.claim_message(Pattern { context, source: None, tag: None }) {
                let sender = (message.status().tag, message.status().source);
                let service = locked(&self.windows).by_number.get(&sender.0).cloned();
                let mut job: Job = Box::pin(async { service.ok_or_else(damaged)?.carry_out(message).await });
                if stalled.contains_key(&sender) || !is_over(&mut job) {
                    stalled.entry(sender).or_default().push_back(job);
                }
            }
            if self.may_end.load(Relaxed) && stalled.is_empty() {
                let mut windows = locked(&self.windows);
                self.may_end.store(false, Relaxed);
                windows.is_running = !windows.by_number.is_empty();
                if !windows.is_running {
                    return Poll::Ready(Ok(()));
                }
            }
            Poll::Pending
        })
    }
}

#[cold]
fn damaged() -> Error {
    error!(Intern, "a one-sided request arrived damaged, or for a window that was freed")
}

fn take_value<T: bytemuck::Pod>(bytes: &mut &mut [u8]) -> Result<T> {
    Ok(bytemuck::pod_read_unaligned(bytes.split_off_mut(..size_of::<T>()).ok_or_else(damaged)?))
}

impl Service {
    /// Starts to serve the window that has `comm` to itself. Its guard must be required.
    pub(crate) fn subscribe(comm: &Communicator, control: &'static Control, is_dynamic: bool) -> Result<Subscription> {
        static NUMBERS: AtomicU32 = AtomicU32::new(0);
        let (engine, context) = (comm.engine(), requests_context(comm.context()));
        let lane = &LANES[context.lane()];
        let subscription = Subscription { lane, number: (NUMBERS.fetch_add(1, Relaxed) << 1 >> 1) as i32 };
        let service = Self { comm: comm.clone(), control, is_dynamic, refused: Mutex::default() };
        let mut windows = locked(&lane.windows);
        windows.by_number.insert(subscription.number, Arc::new(service));
        if !std::mem::replace(&mut windows.is_running, true) {
            drop(windows);
            let running = engine.spawn(context, lane.serve(engine, context));
            engine.abandon(running.inspect_err(|_| locked(&lane.windows).is_running = false)?)?;
        }
        Ok(subscription)
    }

    async fn carry_out(&self, message: Message) -> Result<()> {
        let (engine, origin) = (self.comm.engine(), message.status().source);
        let mut request = memory::filled(message.status().bytes, "another rank's one-sided request")?;
        // SAFETY: the request is not touched until the receive is over.
        engine.completion(engine.start_claimed_receive(&unsafe { buffer_over(&mut request) }, message)?).await?;
        let mut rest = &mut request[..];
        let Head { verb, tag } = take_value(&mut rest)?;
        let wake = || engine.wake(self.comm.members());
        match *Verb::ALL.get(verb as usize).ok_or_else(damaged)? {
            Verb::Access => return self.access(origin, tag, rest).await,
            Verb::Flush => {}
            Verb::Complete => {
                self.control.completions.fetch_add(1, Release);
                engine.wake_threads();
            }
            Verb::Lock(kind) => {
                let mut claim = self.control.lock.claim(kind);
                until(|| claim.try_take(wake)).await;
            }
            Verb::Unlock(kind) => self.control.lock.release(kind, wake),
        }
        if tag == 0 {
            return Ok(());
        }
        let is_refusal = self.is_dynamic && locked(&self.refused).remove(&origin);
        // SAFETY: the request outlives the send. Any byte of it will do.
        self.reply(origin, tag, &unsafe { buffer_over(&mut request[..usize::from(!is_refusal)]) }).await
    }

    async fn access(&self, origin: i32, tag: i32, mut rest: &mut [u8]) -> Result<()> {
        let (engine, order) = (self.comm.engine(), take_value::<Order>(&mut rest)?);
        let layout = read_layout(rest.split_off_mut(..order.layout_bytes as usize).ok_or_else(damaged)?)?;
        let action = order.action()?;
        let bytes = action.reach(order.input_bytes, order.output_bytes);
        let place = Place { address: order.address, bytes, layout: layout.as_ref() };
        let is_exposed = !self.is_dynamic || self.control.directory.covers(engine, engine.me(), place)?;
        if !is_exposed && order.output_bytes == 0 {
            locked(&self.refused).insert(origin);
        }
        // SAFETY: the place is exposed, and the request outlives its buffer. A refused operation takes its course on no
        // memory at all, which consumes its input and makes its replies empty.
        let (whole, inline) =
            unsafe { (if is_exposed { place.buffer(0)? } else { Buffer::empty() }, buffer_over(rest)) };
        let mut stage = Vec::new();
        for range in pieces(action, bytes) {
            let (target, is_inline) = (part(&whole, &range), order.input_bytes <= INLINE);
            let arriving = if is_inline { 0 } else { order.input_bytes.clamp(range.start, range.end) - range.start };
            let fetched = if order.output_bytes == 0 { 0 } else { target.len() };
            let (input, output) = match action {
                Action::Copy => (target.clone(), target.clone()),
                _ => {
                    stage.resize(arriving + fetched, 0);
                    let (input, output) = stage.split_at_mut(arriving);
                    // SAFETY: the stage is not touched again before the next piece.
                    unsafe { (buffer_over(input), buffer_over(output)) }
                }
            };
            if arriving > 0 {
                let envelope = Envelope { context: self.comm.context().internal(), source: origin, tag };
                let received = engine.completion(engine.start_receive(&input, envelope.into())?).await;
                received.map(drop).or_else(|error| if is_exposed { Err(error) } else { Ok(()) })?;
            }
            let input = if is_inline { part(&inline, &action.input_for(&range)) } else { input };
            match action {
                Action::Copy if is_inline => target.copy_from(&input, input.len()),
                Action::Copy => {}
                _ => Work { action, input, output: output.clone() }.apply_guarded(&target, &self.control.guard, [])?,
            }
            if order.output_bytes > 0 {
                self.reply(origin, tag, &output).await?;
            }
        }
        Ok(())
    }

    async fn reply(&self, origin: i32, tag: i32, buffer: &Buffer) -> Result<()> {
        let (engine, process) = (self.comm.engine(), self.comm.peer(origin as usize)?);
        let envelope = Envelope { context: self.comm.context(), source: self.comm.rank() as i32, tag };
        engine.completion(engine.start_send(Mode::Standard, buffer, process, envelope)?).await.map(drop)
    }
}
