//! The sending side of a partitioned transfer.

use super::staging::{Stage, Staging};
use super::{Greeting, LIST_TAG, Partitions, buffer_over, pallets, round_tag};
use crate::{Context, Engine, Envelope, Mode, Process, Request, SharedBlock, until};
use std::cell::UnsafeCell;
use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use tutti_base::{Error, Result, ensure, lock, memory};
use tutti_datatype::{Buffer, Publisher, copy_bytes};
use tutti_transport::Line;

/// A longer range waits for its receive, and so goes straight into the receiver's buffer.
const BUFFERED_RANGE: usize = 16 << 10;

/// A partitioned send. Any threads may mark its partitions ready at once.
pub struct PartitionedSend(Arc<Shared>);

struct Shared {
    engine: &'static Engine,
    buffer: Buffer,
    partitions: Partitions,
    /// None for the null process.
    to: Option<Process>,
    context: Context,
    staging: Option<(Staging, SharedBlock)>,
    staged: CurrentRound,
    publisher: Publisher,
    round: AtomicU32,
    is_active: AtomicBool,
    /// Whether the staging area was free before this round started.
    stages_at_once: AtomicBool,
    /// All partitions while a round is active in which each takes only a plain copy and a stamp; else 0.
    plain_count: AtomicUsize,
    /// How many of this round's first partitions have been staged, each after the one before.
    in_order: AtomicUsize,
    /// The last round in which each partition was marked.
    marked: Box<[AtomicU32]>,
    /// Ranges for the pump. The thread that finds `queued` at 0 works it until it is 0 again.
    queue: Sender<Range<usize>>,
    queued: AtomicUsize,
    pump: Mutex<Pump>,
}

/// A round that goes through the staging area.
#[derive(Clone, Copy)]
struct StagedRound {
    staging: Staging,
    stage: Stage,
    /// The first byte and the length of each partition, which count only in a plain round.
    source: *const u8,
    length: usize,
}

/// Set by the start of a round, and read only while it is active.
#[derive(Default)]
struct CurrentRound(UnsafeCell<Option<StagedRound>>);

// SAFETY: `is_active` orders the accesses, and the request's maker vouches for the source.
unsafe impl Sync for CurrentRound {}
// SAFETY: as above.
unsafe impl Send for CurrentRound {}

struct Pump {
    queue: Receiver<Range<usize>>,
    /// Ranges that wait for the transport, and merge meanwhile.
    held: Vec<Range<usize>>,
    sends: Vec<Request>,
    /// A buffered send that found no room.
    blocked: Option<Request>,
    error: Option<Error>,
}

impl PartitionedSend {
    /// Introduces the send to its receiver, which matches it by `envelope`. It does not wait.
    pub fn new(
        engine: &'static Engine,
        buffer: Buffer,
        partitions: Partitions,
        to: Option<Process>,
        envelope: Envelope,
    ) -> Result<Self> {
        let (count, bytes) = (partitions.count(), partitions.total());
        assert_eq!(bytes, buffer.len(), "partitions cover their buffer");
        let pallets = to.and_then(|to| pallets(engine, to, envelope.context));
        let footprint = pallets.and(Staging::footprint(count, bytes));
        let block = footprint.map(|footprint| engine.allocate_shared(footprint)).transpose()?;
        // SAFETY: the block is zeroed, has the footprint, and is kept beside it.
        let staging = block
            .zip(pallets)
            .map(|(block, pallets)| (unsafe { Staging::at(block.pointer(), count, bytes, pallets) }, block));
        let envelope = Envelope { context: envelope.context.partitioned(), ..envelope };
        let context = engine.private_context(envelope.context);
        let (queue, ranges) = channel();
        let pump = Pump { queue: ranges, held: Vec::new(), sends: Vec::new(), blocked: None, error: None };
        let marked = memory::filled(count, "so many partitions")?.into();
        let shared = Arc::new(Shared {
            engine,
            buffer,
            partitions,
            to,
            context,
            staging,
            staged: CurrentRound::default(),
            publisher: Publisher::default(),
            round: AtomicU32::new(0),
            is_active: AtomicBool::new(false),
            stages_at_once: AtomicBool::new(false),
            plain_count: AtomicUsize::new(0),
            in_order: AtomicUsize::new(0),
            marked,
            queue,
            queued: AtomicUsize::new(0),
            pump: Mutex::new(pump),
        });
        if let Some(to) = to {
            engine.abandon(engine.spawn(context, shared.clone().greet(to, envelope))?)?;
        }
        Ok(Self(shared))
    }

    /// Starts a round, which is over when every partition has been marked ready and has left.
    pub fn start(&self) -> Result<Request> {
        let shared = self.0.clone();
        ensure!(!shared.is_active.load(Acquire), Request, "the partitioned send is still active; complete it first");
        let round = shared.round.load(Relaxed).wrapping_add(1);
        shared.round.store(round, Relaxed);
        if let Some(to) = shared.to.filter(|_| shared.engine.is_profiled()) {
            tutti_profile::sent(to.index(), None, shared.buffer.len());
        }
        if !shared.stages_at_once.load(Relaxed) {
            shared.prepare(round);
        }
        shared.choose_stage(round);
        shared.is_active.store(true, Release);
        self.0.engine.spawn(self.0.context, async move {
            let result = shared.finish_round(round).await;
            shared.plain_count.store(0, Relaxed);
            shared.prepare(round.wrapping_add(1));
            shared.is_active.store(false, Release);
            result
        })
    }

    /// [`PartitionedSend::ready`] for one partition.
    #[inline(always)]
    pub fn ready_one(&self, index: usize) -> Result<()> {
        let shared = &*self.0;
        if index < shared.plain_count.load(Acquire) {
            // SAFETY: a plain round is a staged one, and has this partition.
            let (staged, mark) = unsafe { (shared.staged().unwrap_unchecked(), shared.marked.get_unchecked(index)) };
            if mark.load(Relaxed) != staged.stage.round {
                let start = index * staged.length;
                // SAFETY: the partition lies in the buffer and in the stage, which is free.
                unsafe { copy_bytes(staged.source.add(start), staged.stage.stream.add(start), staged.length) };
                shared.publish(staged, index..index + 1);
                shared.mark(staged.stage.round, std::slice::from_ref(mark));
                return Ok(());
            }
        }
        self.partitions().check(index).and_then(|()| self.ready(index..index + 1))
    }

    /// Marks partitions ready, and sends them as far as the transport has room. It never waits for the receiver.
    #[inline(never)]
    pub fn ready(&self, partitions: Range<usize>) -> Result<()> {
        let shared = &*self.0;
        ensure!(shared.is_active.load(Acquire), Request, "the partitioned send is not active; call MPI_Start first");
        let round = shared.round.load(Relaxed);
        for index in partitions.clone() {
            shared.partitions.check(index)?;
            let is_new = shared.marked[index].load(Relaxed) != round;
            ensure!(is_new, Arg, "partition {} is already marked ready; mark each once after every MPI_Start", {
                index
            });
        }
        if partitions.is_empty() {
            return Ok(());
        }
        match shared.staged() {
            Some(staged) if shared.stages_at_once.load(Relaxed) => shared.stage(staged, partitions.clone()),
            _ => shared.enqueue(partitions.clone()),
        }
        shared.mark(round, &shared.marked[partitions]);
        Ok(())
    }

    /// How its stream is cut.
    pub fn partitions(&self) -> &Partitions {
        &self.0.partitions
    }
}

impl Drop for PartitionedSend {
    /// The staging block must outlast the receiver's reading.
    fn drop(&mut self) {
        let Shared { engine, context, staging: Some((staging, _)), round, .. } = &*self.0 else { return };
        let (shared, staging, round) = (self.0.clone(), *staging, round.load(Relaxed));
        let linger = async move {
            until(|| (staging.lead(round) == 0).then_some(())).await;
            drop(shared);
            Ok(())
        };
        if engine.spawn(*context, linger).and_then(|request| engine.abandon(request)).is_err() {
            std::mem::forget(self.0.clone());
        }
    }
}

impl Shared {
    async fn greet(self: Arc<Self>, to: Process, envelope: Envelope) -> Result<()> {
        let ends = self.partitions.ends();
        let greeting = [Greeting {
            context: self.context.to_bits(),
            bytes: self.buffer.len(),
            partitions: self.partitions.count(),
            has_list: ends.is_some().into(),
            staging: self.staging.as_ref().map_or(0, |(_, block)| block.address().to_bits()),
        }];
        let send = |buffer: Buffer, envelope| self.engine.start_send(Mode::Standard, &buffer, to, envelope);
        let list_envelope = Envelope { context: self.context, source: 0, tag: LIST_TAG };
        // SAFETY: this future keeps both until their sends are complete.
        let (first, list) = unsafe { (buffer_over(&greeting), ends.map(|ends| buffer_over(ends))) };
        let sends = [Some(send(first, envelope)), list.map(|list| send(list, list_envelope))];
        for send in sends.into_iter().flatten().flatten() {
            self.engine.completion(send).await?;
        }
        Ok(())
    }

    /// Takes back the staging area for `round`, if it is free. Between rounds, no one waits for that.
    fn prepare(&self, round: u32) {
        let free = self.staging.as_ref().filter(|(staging, _)| staging.lead(round) <= 2);
        if let Some((staging, _)) = free {
            let had_no_pallet = self.staged().is_none_or(|staged| staged.stage.pallet.is_none());
            staging.first_lines(round, had_no_pallet).for_each(Line::prefetch_to_write);
        }
        self.stages_at_once.store(free.is_some(), Relaxed);
    }

    /// Part of the start of a round.
    fn choose_stage(&self, round: u32) {
        let Some(((staging, _), to)) = self.staging.as_ref().zip(self.to) else { return };
        let pallet = self.engine.enter(self.context.lane()).protocol.lend_pallet(to, self.buffer.len());
        let stage = staging.stage(round, pallet).expect("a pallet that is here has a known place");
        let plain = self.buffer.contiguous().zip(self.partitions.even_length());
        let (source, length) = plain.unwrap_or_default();
        // SAFETY: no round is active, so nothing reads it.
        unsafe { *self.staged.0.get() = Some(StagedRound { staging: *staging, stage, source, length }) };
        self.in_order.store(0, Relaxed);
        if plain.is_some() && self.stages_at_once.load(Relaxed) && (pallet.is_some() || length < Publisher::SHORTEST) {
            self.plain_count.store(self.marked.len(), Release);
        }
    }

    #[inline(always)]
    fn staged(&self) -> Option<&StagedRound> {
        // SAFETY: only the start of a round writes it, when no other call may be using the request.
        unsafe { &*self.staged.0.get() }.as_ref()
    }

    /// The staging area must be free for this round, and the partitions must exist.
    fn stage(&self, staged: &StagedRound, partitions: Range<usize>) {
        let (Stage { stream, pallet, .. }, bytes) = (staged.stage, self.partitions.bytes(partitions.clone()));
        // SAFETY: the range lies in the buffer and in the stage, which the receiver leaves alone until the stamp.
        unsafe {
            self.publisher.pack_over(&self.buffer, bytes.start, stream.add(bytes.start), bytes.len(), pallet.is_some())
        };
        self.publish(staged, partitions);
    }

    #[inline(always)]
    fn publish(&self, staged: &StagedRound, partitions: Range<usize>) {
        // SAFETY: they have just been staged.
        unsafe { staged.stage.stamp(partitions.clone()) };
        // Only the thread that continues the order can find it so, and so no update is lost.
        let is_in_order = self.in_order.load(Acquire) == partitions.start;
        if is_in_order {
            self.in_order.store(partitions.end, Release);
        }
        if partitions.end == self.marked.len() {
            staged.staging.give_hint(staged.stage, is_in_order);
        }
    }

    #[inline(always)]
    fn mark(&self, round: u32, marks: &[AtomicU32]) {
        #[cold]
        fn wake(engine: &Engine, to: Option<Process>) {
            to.into_iter().chain([engine.me()]).for_each(|process| engine.wake_one(process));
        }
        // The round, and with it the request, may end as soon as the last mark is stored.
        let (engine, to) = (self.engine, self.to);
        marks.iter().for_each(|mark| mark.store(round, Release));
        if engine.node().has_sleepers() {
            wake(engine, to);
        }
    }

    #[inline(never)]
    fn enqueue(&self, partitions: Range<usize>) {
        self.queue.send(partitions).expect("the pump lives as long as its queue");
        let mut owed = usize::from(self.queued.fetch_add(1, AcqRel) == 0);
        while owed > 0 {
            self.work(&mut lock(&self.pump));
            owed = self.queued.fetch_sub(owed, AcqRel) - owed;
        }
    }

    /// Sends the queued ranges, merged, unless the way is blocked. True if none is left.
    fn work(&self, pump: &mut Pump) -> bool {
        let round = self.round.load(Relaxed);
        pump.held.extend(pump.queue.try_iter());
        pump.blocked = pump.blocked.filter(|&send| self.engine.peek(send).is_none());
        if pump.blocked.is_some() || self.staging.as_ref().is_some_and(|(staging, _)| staging.lead(round) > 2) {
            return pump.held.is_empty();
        }
        pump.held.sort_unstable_by_key(|range| range.start);
        for run in pump.held.chunk_by(|before, after| before.end == after.start) {
            let partitions = run[0].start..run[run.len() - 1].end;
            let bytes = self.partitions.bytes(partitions.clone());
            match (self.staged(), self.to) {
                (Some(staged), Some(to)) => {
                    self.stage(staged, partitions);
                    self.engine.wake_one(to);
                }
                (None, Some(to)) if !bytes.is_empty() => {
                    let mode = if bytes.len() <= BUFFERED_RANGE { Mode::Standard } else { Mode::Synchronous };
                    let envelope =
                        Envelope { context: self.context, source: partitions.start as i32, tag: round_tag(round) };
                    match self.engine.start_send(mode, &self.buffer.slice(bytes.start, bytes.len()), to, envelope) {
                        Ok(Request::COMPLETE) => {}
                        Ok(send) => {
                            pump.sends.push(send);
                            pump.blocked = (mode == Mode::Standard).then_some(send);
                        }
                        Err(error) => pump.error = Some(error),
                    }
                }
                _ => {}
            }
        }
        pump.held.clear();
        true
    }

    async fn finish_round(&self, round: u32) -> Result<()> {
        let (mut marked, uses_pump) = (0, !self.stages_at_once.load(Relaxed));
        until(|| {
            marked += self.marked[marked..].iter().take_while(|mark| mark.load(Acquire) == round).count();
            let is_drained = !uses_pump || self.work(&mut lock(&self.pump));
            (is_drained && marked == self.marked.len()).then_some(())
        })
        .await;
        if !uses_pump {
            return Ok(());
        }
        let (sends, mut error) = {
            let pump = &mut *lock(&self.pump);
            pump.blocked = None;
            (std::mem::take(&mut pump.sends), pump.error.take())
        };
        for send in sends {
            error = error.or(self.engine.completion(send).await.err());
        }
        error.map_or(Ok(()), Err)
    }
}
