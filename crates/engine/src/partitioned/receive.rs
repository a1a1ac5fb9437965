//! The receiving side of a partitioned transfer.

use super::staging::{Hint, Staging};
use super::{Greeting, LIST_TAG, Partitions, buffer_over, pallets, round_tag};
use crate::{Context, Engine, Envelope, Pattern, Process, Request, SharedAddress, Status, until};
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};
use std::sync::{Arc, OnceLock};
use tutti_base::{Class, Error, Result, ensure, memory};
use tutti_datatype::Buffer;

/// How often the stamps are looked at without a reason: every few microseconds.
const POLLS_BETWEEN_LOOKS: u32 = 64;
/// Copying such a partition while the next is written gains more than looking for it costs.
const LONG_PARTITION: usize = 1 << 10;

/// A partitioned receive. Any threads may ask at once whether partitions have arrived.
pub struct PartitionedReceive(Arc<Shared>);

struct Shared {
    engine: &'static Engine,
    buffer: Buffer,
    partitions: Partitions,
    /// None for the null process.
    from: Option<Process>,
    envelope: Envelope,
    sender: OnceLock<Result<Sender>>,
    round: AtomicU32,
    is_active: AtomicBool,
    /// Someone wants to know about a single partition.
    is_asked: AtomicBool,
    /// The bytes that each partition still lacks. Only the round's future changes them.
    missing: Box<[AtomicUsize]>,
    /// Whether `missing` is as a round starts with it.
    lacks_all: AtomicBool,
}

/// What the greeting said.
struct Sender {
    process: Process,
    context: Context,
    partitions: Partitions,
    staging: Option<Staging>,
}

impl PartitionedReceive {
    /// Posts the receive for the first partitioned send with this envelope that no other has. It does not wait.
    pub fn new(
        engine: &'static Engine,
        buffer: Buffer,
        partitions: Partitions,
        from: Option<Process>,
        envelope: Envelope,
    ) -> Result<Self> {
        assert_eq!(partitions.total(), buffer.len(), "partitions cover their buffer");
        let envelope = Envelope { context: envelope.context.partitioned(), ..envelope };
        let missing = memory::filled(partitions.count(), "so many partitions")?.into();
        let shared = Arc::new(Shared {
            engine,
            buffer,
            partitions,
            from,
            envelope,
            sender: OnceLock::new(),
            round: AtomicU32::new(0),
            is_active: AtomicBool::new(false),
            is_asked: AtomicBool::new(false),
            missing,
            lacks_all: AtomicBool::new(false),
        });
        if let Some(from) = from {
            let shared = shared.clone();
            let meeting = async move {
                let sender = shared.meet(from).await;
                shared.sender.get_or_init(|| sender);
                Ok(())
            };
            engine.abandon(engine.spawn(envelope.context, meeting)?)?;
        }
        Ok(Self(shared))
    }

    /// Starts a round, which is over when the whole stream has arrived.
    pub fn start(&self) -> Result<Request> {
        let Shared { engine, envelope, .. } = *self.0;
        let shared = self.0.clone();
        if shared.from.is_none() {
            return engine.completed(envelope.context, Ok(Status::NULL));
        }
        ensure!(!shared.is_active.load(Acquire), Request, "the partitioned receive is still active; complete it first");
        let round = shared.round.load(Relaxed).wrapping_add(1);
        shared.round.store(round, Relaxed);
        let request = engine.promise(envelope.context)?;
        if !shared.lacks_all.load(Relaxed) {
            // The standard's partitions are empty only if all are, and then they arrive with the end of the round.
            let least = usize::from(shared.partitions.ends().is_none());
            for (index, missing) in shared.missing.iter().enumerate() {
                missing.store(shared.partitions.bytes(index..index + 1).len().max(least), Relaxed);
            }
            shared.lacks_all.store(true, Relaxed);
        }
        shared.is_active.store(true, Release);
        engine.keep_promise(request, async move {
            let result = shared.receive_round(round, request).await;
            shared.is_active.store(false, Release);
            result
        });
        Ok(request)
    }

    /// Whether all of a partition has arrived, after some progress if it has not. True when no round is under way.
    #[inline]
    pub fn has_arrived(&self, partition: usize) -> Result<bool> {
        let Shared { engine, partitions, envelope, is_active, missing, sender, .. } = &*self.0;
        partitions.check(partition)?;
        let check = || (missing[partition].load(Acquire) == 0 || !is_active.load(Acquire)).then_some(());
        self.0.is_asked.store(true, Relaxed);
        let has_arrived = engine.try_once(envelope.context.lane(), check).is_some();
        match sender.get() {
            Some(Ok(sender)) => self.0.check_total(sender).map(|()| has_arrived),
            Some(Err(error)) => Err(error.clone()),
            None => Ok(has_arrived),
        }
    }
}

impl Shared {
    async fn fetch<T>(&self, values: &mut [T], envelope: Envelope) -> Result<Status> {
        // SAFETY: the values are plain numbers, borrowed until the receive is complete.
        let request = self.engine.start_receive(&unsafe { buffer_over(values as *mut [T]) }, envelope.into())?;
        self.engine.completion(request).await
    }

    async fn meet(&self, process: Process) -> Result<Sender> {
        let mut greeting = [Greeting::default()];
        self.fetch(&mut greeting, self.envelope).await?;
        let [Greeting { context, bytes, partitions: count, has_list, staging }] = greeting;
        let (context, mut partitions) = (Context::from_bits(context), Partitions::even(count, bytes));
        if has_list != 0 {
            let mut ends = memory::filled::<usize>(count, "the sender's partitions")?;
            self.fetch(&mut ends, Envelope { context, source: 0, tag: LIST_TAG }).await?;
            partitions = Partitions::from_ends(ends.into());
        }
        let block = SharedAddress::from_bits(staging).zip(Staging::footprint(count, bytes));
        let start = block.map(|(address, footprint)| self.engine.resolve(process, address, footprint)).transpose()?;
        let shared = start.zip(pallets(self.engine, process, context));
        // SAFETY: the sender keeps the block until every round that it started has been finished here.
        let staging = shared.map(|(start, pallets)| unsafe { Staging::at(start, count, bytes, pallets) });
        Ok(Sender { process, context, partitions, staging })
    }

    #[inline]
    fn check_total(&self, sender: &Sender) -> Result<()> {
        let (sent, wanted, source) = (sender.partitions.total(), self.buffer.len(), self.envelope.source);
        if sent == wanted {
            return Ok(());
        }
        let class = if sent > wanted { Class::Truncate } else { Class::Count };
        let cure = "partitions times count must describe the same data on both sides";
        Err(Error::new(
            class,
            format_args!("rank {source} sends {sent} bytes in all, but this side takes {wanted}; {cure}"),
        ))
    }

    /// A stream of the wrong length is an error, but what fits of it arrives, and its sender does not hang.
    async fn receive_round(&self, round: u32, request: Request) -> Result<Status> {
        let sender = until(|| self.sender.get()).await.as_ref().map_err(Error::clone)?;
        match &sender.staging {
            Some(staging) => self.receive_staged(sender, staging, round).await,
            None => self.receive_messages(sender, round).await?,
        }
        self.check_total(sender).unwrap_or_else(|error| self.engine.taint(request, error));
        let Envelope { source, tag, .. } = self.envelope;
        Ok(Status { source, tag, bytes: self.buffer.len().min(sender.partitions.total()), cancelled: false })
    }

    /// What the buffer takes of these bytes of the stream.
    fn fitting(&self, bytes: Range<usize>) -> Range<usize> {
        bytes.start.min(self.buffer.len())..bytes.end.min(self.buffer.len())
    }

    fn credit(&self, bytes: Range<usize>, sender: &Sender) {
        // The whole stream at once ends the round, after which every partition counts as arrived.
        if bytes.is_empty() || bytes.len() == sender.partitions.total() {
            return;
        }
        self.lacks_all.store(false, Relaxed);
        for (index, overlap) in self.partitions.overlaps(bytes) {
            self.missing[index].store(self.missing[index].load(Relaxed) - overlap, Release);
        }
        self.engine.note_activity();
    }

    async fn receive_staged(&self, sender: &Sender, staging: &Staging, round: u32) {
        let mut awaited: smallvec::SmallVec<[_; 4]> = std::iter::once(0..sender.partitions.count()).collect();
        let (engine, mut polls, mut stage) = (self.engine, 0_u32, None);
        self.is_asked.store(false, Relaxed);
        let are_long = sender.partitions.total() >= sender.partitions.count() * LONG_PARTITION;
        let between_looks = if are_long { 4 } else { POLLS_BETWEEN_LOOKS };
        until(|| {
            polls = polls.wrapping_add(1);
            let is_urgent = self.is_asked.load(Relaxed) || engine.is_crowded() || engine.node().has_sleepers();
            let is_whole = match staging.take_hint(round) {
                Hint::Whole(whole) => {
                    stage = Some(whole);
                    true
                }
                Hint::None if !(is_urgent || polls.is_multiple_of(between_looks)) => return None,
                _ => false,
            };
            let before = awaited.len();
            for index in 0..before {
                let mut range = awaited[index].clone();
                while !range.is_empty() {
                    let (count, are_here) =
                        if is_whole { (range.len(), true) } else { staging.first_run(round, range.clone()) };
                    let run = range.start..range.start + count;
                    range.start = run.end;
                    stage = stage.or_else(|| are_here.then(|| staging.chosen_stage(round)).flatten());
                    let Some(stage) = stage.filter(|_| are_here) else {
                        awaited.push(run);
                        continue;
                    };
                    let bytes = self.fitting(sender.partitions.bytes(run));
                    if !bytes.is_empty() {
                        staging.get(stage, &self.buffer, bytes.clone());
                        self.credit(bytes, sender);
                    }
                }
            }
            awaited.drain(..before);
            awaited.is_empty().then_some(())
        })
        .await;
        if let Some(pallet) = stage.and_then(|stage| stage.pallet) {
            let _lane = engine.enter(sender.context.lane());
            staging.pallets.keep(pallet);
        }
        staging.finish(round);
        self.engine.wake_one(sender.process);
    }

    async fn receive_messages(&self, sender: &Sender, round: u32) -> Result<()> {
        let pattern = Pattern { context: sender.context, source: None, tag: Some(round_tag(round)) };
        let (mut unclaimed, mut receives, mut result) = (sender.partitions.total(), Vec::new(), Ok(()));
        until(|| {
            while let Some(message) = self.engine.claim_message(pattern) {
                let Status { source, bytes, .. } = message.status();
                let start = sender.partitions.bytes(source as usize..source as usize).start;
                unclaimed -= bytes;
                let bytes = self.fitting(start..start + bytes);
                match self.engine.start_claimed_receive(&self.buffer.slice(bytes.start, bytes.len()), message) {
                    Ok(request) => receives.push((request, bytes)),
                    Err(error) => result = Err(error),
                }
            }
            receives.retain(|(request, bytes)| {
                match self.engine.take(*request).map(|outcome| outcome.error) {
                    None => return true,
                    Some(Some(error)) if error.class() != Class::Truncate => result = Err(error),
                    Some(_) => self.credit(bytes.clone(), sender),
                }
                false
            });
            (unclaimed == 0 && receives.is_empty()).then_some(())
        })
        .await;
        result
    }
}
