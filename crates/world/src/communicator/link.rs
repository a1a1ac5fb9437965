//! The library's own messages between processes that are not yet a team.

use super::Communicator;
use bytemuck::Pod;
use tutti_base::Result;
use tutti_datatype::Buffer;
use tutti_engine::{Context, Engine, Envelope, Members, Mode, Pattern};

/// Blocking messages of plain values, which users' receives never match. It keeps no state, so one context may serve
/// any number of calls in turn.
pub(crate) struct Link<'a> {
    pub engine: &'static Engine,
    pub context: Context,
    pub peers: &'a Members,
    /// The rank by which the peers know this process.
    pub rank: usize,
    pub tag: i32,
}

impl<'a> Link<'a> {
    /// A link to the peers of `comm`.
    pub fn within(comm: &'a Communicator, tag: i32) -> Self {
        Self { engine: comm.engine(), context: comm.context(), peers: comm.peers(), rank: comm.rank(), tag }
    }

    /// Sends `outgoing` to one peer while receiving any number of values from another, which does the same.
    pub fn exchange<T: Pod>(&self, outgoing: &[T], to: usize, from: usize) -> Result<Vec<T>> {
        let mut count = [0];
        self.transfer(Some((&[outgoing.len()], to)), Some((&mut count, from)))?;
        let mut incoming = tutti_base::memory::vector(count[0], "what another rank sends")?;
        incoming.resize(count[0], T::zeroed());
        let (send, receive) = (!outgoing.is_empty(), !incoming.is_empty());
        self.transfer(send.then_some((outgoing, to)), receive.then_some((&mut incoming, from)))?;
        Ok(incoming)
    }

    /// Rank 0's `value`, passed down a binomial tree.
    pub fn broadcast<T: Pod>(&self, value: T) -> Result<T> {
        let (mut value, size) = ([value], self.peers.len());
        let reach = 1 << (self.rank | size.next_power_of_two()).trailing_zeros();
        self.transfer(None, self.rank.checked_sub(reach).map(|parent| (&mut value[..], parent)))?;
        let children = (1..=reach.ilog2()).map(|level| self.rank + (reach >> level));
        children.filter(|&child| child < size).try_for_each(|child| self.transfer(Some((&value, child)), None))?;
        Ok(value[0])
    }

    /// Sends `value` to a peer that does not know this process yet, and calls [`Link::await_caller`].
    pub fn call<T: Pod>(&self, value: T, to: usize) -> Result<()> {
        self.transfer(Some((&[value], to)), None)
    }

    /// The value of a [`Link::call`] from any process that knows `context`.
    pub fn await_caller<T: Pod>(engine: &Engine, context: Context) -> Result<T> {
        let mut value = T::zeroed();
        // SAFETY: the receive ends before the borrow does, and any bytes are a value.
        let buffer = unsafe { Buffer::from_raw((&raw mut value).cast(), size_of::<T>()) };
        engine.receive(&buffer, None, Pattern { context: context.internal(), source: None, tag: None }).result()?;
        Ok(value)
    }

    fn transfer<T: Pod>(&self, send: Option<(&[T], usize)>, receive: Option<(&mut [T], usize)>) -> Result<()> {
        let envelope =
            |source: usize| Envelope { context: self.context.internal(), source: source as i32, tag: self.tag };
        let start = |(values, to): (&[T], usize)| {
            // SAFETY: a send only reads, and it is waited for before the borrow ends.
            let buffer = unsafe { Buffer::from_raw(values.as_ptr().cast_mut().cast(), size_of_val(values)) };
            self.engine.start_send(Mode::Standard, &buffer, self.peers.get(to), envelope(self.rank))
        };
        let sending = send.map(start).transpose()?;
        let received = receive.map(|(values, from)| {
            // SAFETY: the receive ends before the borrow does, and any bytes are a value.
            let buffer = unsafe { Buffer::from_raw(values.as_mut_ptr().cast(), size_of_val(values)) };
            self.engine.receive(&buffer, Some(self.peers.get(from)), envelope(from).into()).result()
        });
        sending.map(|request| self.engine.wait(request).result()).transpose().and(received.transpose()).map(drop)
    }
}
