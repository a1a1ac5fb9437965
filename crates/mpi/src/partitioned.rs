//! One message that many threads fill, and whose parts can be used as they arrive.

use crate::forms::{Held, keep_until_complete};
use crate::{Communicator, Element, Output, Ragged};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use tutti_base::{Result, ensure};
use tutti_datatype::Buffer;
use tutti_engine::{Engine, Partitions, Request};

/// The elements of either side, and the round that may be using them.
struct Rounds<T: Element> {
    engine: &'static Engine,
    data: Ragged<T>,
    /// The first element. During a round they are reached only from here.
    start: *mut T,
    round: Option<Request>,
}

// SAFETY: the pointer is into `data`, whose elements are `Send` and `Sync`.
unsafe impl<T: Element> Send for Rounds<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Element> Sync for Rounds<T> {}

impl<T: Element> Rounds<T> {
    fn new(engine: &'static Engine, mut data: Ragged<T>) -> Result<(Self, Buffer, Partitions)> {
        let partitions = Partitions::uneven(data.iter().map(|part| part.len() * T::PACKED_SIZE))?;
        let view = data.output();
        let (start, buffer) = (view.start()?, view.buffer()?);
        drop(view);
        Ok((Self { engine, data, start, round: None }, buffer, partitions))
    }

    fn begin(&mut self, start: impl FnOnce() -> Result<Request>) -> Result<()> {
        ensure!(self.round.is_none(), Request, "start: the last round is still active; wait for it first");
        start().map(|round| self.round = Some(round))
    }

    fn wait(&mut self) -> Result<&Ragged<T>> {
        self.round.take().map_or(Ok(()), |round| self.engine.wait(round).result().map(drop)).map(|()| &self.data)
    }

    fn part(&self, index: usize) -> *mut [T] {
        let range = self.data.range(index);
        std::ptr::slice_from_raw_parts_mut(self.start.wrapping_add(range.start), range.len())
    }
}

impl<T: Element> Drop for Rounds<T> {
    fn drop(&mut self) {
        if let Some(round) = self.round {
            // SAFETY: elements are `Send` and `'static`.
            unsafe { keep_until_complete(self.engine, round, Held::new(std::mem::take(&mut self.data))) };
        }
    }
}

/// A message that is sent again and again, each partition as soon as a thread has filled it.
///
/// ```
/// use tutti::Ragged;
///
/// let world = tutti::init()?;
/// let mut send = world.partitioned_send(Ragged::even(vec![0; 8], 4), world.rank(), 0)?;
/// let mut receive = world.partitioned_receive(Ragged::even(vec![0_usize; 8], 2), world.rank(), 0)?;
/// receive.start()?;
/// let partitions = send.start()?;
/// std::thread::scope(|threads| {
///     for mut partition in partitions {
///         threads.spawn(move || {
///             let index = partition.index();
///             partition.fill(index);
///             partition.ready();
///         });
///     }
/// });
/// send.wait()?;
/// assert_eq!(receive.wait()?.flat(), [0, 0, 1, 1, 2, 2, 3, 3]);
/// # tutti::Result::<()>::Ok(())
/// ```
///
/// A partition that has been given back is gone, so it can be neither touched nor made ready twice.
///
/// ```compile_fail,E0382
/// let mut send = tutti::init().unwrap().partitioned_send(tutti::Ragged::even(vec![0; 8], 4), 0, 0).unwrap();
/// for mut partition in send.start().unwrap() {
///     partition.ready();
///     partition[0] = 1;
/// }
/// ```
pub struct PartitionedSend<T: Element> {
    rounds: Rounds<T>,
    inner: tutti_engine::PartitionedSend,
    /// The partitions of this round that have not been given back.
    outstanding: AtomicUsize,
}

impl<T: Element> PartitionedSend<T> {
    /// Starts a round, and hands out its partitions. They still hold what the last round sent.
    pub fn start(&mut self) -> Result<Vec<Partition<'_, T>>> {
        self.rounds.begin(|| self.inner.start())?;
        let (send, count) = (&*self, self.rounds.data.len());
        send.outstanding.store(count, Relaxed);
        Ok((0..count).map(|index| Partition { send, index, elements: PhantomData }).collect())
    }

    /// Waits until the round has left.
    pub fn wait(&mut self) -> Result<()> {
        self.give_back_leaked();
        self.rounds.wait().map(drop)
    }

    /// With the send borrowed mutably, a partition that is not back was leaked, and nobody can use it any more.
    fn give_back_leaked(&mut self) {
        if std::mem::take(self.outstanding.get_mut()) > 0 {
            // The engine refuses those that are ready already.
            (0..self.rounds.data.len()).for_each(|index| _ = self.inner.ready_one(index));
        }
    }
}

impl<T: Element> Drop for PartitionedSend<T> {
    fn drop(&mut self) {
        self.give_back_leaked();
    }
}

/// One partition of a [`PartitionedSend`], for one thread to fill. It leaves when it is dropped.
pub struct Partition<'a, T: Element> {
    send: &'a PartitionedSend<T>,
    index: usize,
    elements: PhantomData<&'a mut [T]>,
}

impl<T: Element> Partition<'_, T> {
    /// Which partition it is.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Gives it back to be sent. It does not wait for the receiver.
    pub fn ready(self) {}
}

impl<T: Element> Deref for Partition<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: this is the only value for its index, and the engine reads the part only once it is ready.
        unsafe { &*self.send.rounds.part(self.index) }
    }
}

impl<T: Element> DerefMut for Partition<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`.
        unsafe { &mut *self.send.rounds.part(self.index) }
    }
}

impl<T: Element> Drop for Partition<'_, T> {
    fn drop(&mut self) {
        self.send.outstanding.fetch_sub(1, Relaxed);
        self.send.inner.ready_one(self.index).expect("each partition of an active round is given back once");
    }
}

/// The receiving side of a [`PartitionedSend`]. Its partitions need not be the sender's, but their total must be.
pub struct PartitionedReceive<T: Element> {
    rounds: Rounds<T>,
    inner: tutti_engine::PartitionedReceive,
}

impl<T: Element> PartitionedReceive<T> {
    /// Starts a round.
    pub fn start(&mut self) -> Result<()> {
        self.rounds.begin(|| self.inner.start())
    }

    /// Makes some progress, and gives a partition if all of it has arrived. Any threads may ask at once.
    pub fn arrived(&self, index: usize) -> Result<Option<&[T]>> {
        // SAFETY: the engine writes it no more until the next start, which needs the receive to itself.
        Ok(self.inner.has_arrived(index)?.then(|| unsafe { &*self.rounds.part(index) }))
    }

    /// Waits until the round has arrived, and gives every partition.
    pub fn wait(&mut self) -> Result<&Ragged<T>> {
        self.rounds.wait()
    }
}

/// Partitioned transfers. A send and a receive match once, by rank, tag and the order in which they are made.
impl Communicator {
    /// Sets up a send whose partitions are the parts of `data`. It does not wait for the receiver.
    pub fn partitioned_send<T: Element>(
        &self,
        data: Ragged<T>,
        to: impl Into<Option<usize>>,
        tag: i32,
    ) -> Result<PartitionedSend<T>> {
        let (rounds, buffer, partitions) = Rounds::new(self.core.inner.engine(), data)?;
        let inner = self.core.inner.partitioned_send(buffer, partitions, to.into(), tag);
        let inner = inner.map_err(|error| error.within("partitioned_send"))?;
        Ok(PartitionedSend { rounds, inner, outstanding: AtomicUsize::new(0) })
    }

    /// Sets up a receive whose partitions are the parts of `room`. It does not wait for the sender.
    pub fn partitioned_receive<T: Element>(
        &self,
        room: Ragged<T>,
        from: impl Into<Option<usize>>,
        tag: i32,
    ) -> Result<PartitionedReceive<T>> {
        let (rounds, buffer, partitions) = Rounds::new(self.core.inner.engine(), room)?;
        let inner = self.core.inner.partitioned_receive(buffer, partitions, from.into(), tag);
        Ok(PartitionedReceive { rounds, inner: inner.map_err(|error| error.within("partitioned_receive"))? })
    }
}
