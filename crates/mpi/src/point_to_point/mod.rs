//! Sends, receives and probes.

mod address;

pub use address::{Any, Source, Status, Tag};

use crate::data::{View, zeroed};
use crate::forms::{Receive, Send};
use crate::{Communicator, Element, Form, Input, Output};
use tutti_base::{Result, ensure};
use tutti_world::SendMode;

/// Point-to-point, in every [`Form`]. A destination is a rank, or an `Option` of one, where `None` is nobody.
impl<F> Communicator<F> {
    /// Sends `data`. It is complete once `data` may be reused, which for a long message is after it has been matched.
    #[inline(always)]
    pub fn send<B: Input>(&self, data: B, to: impl Into<Option<usize>>, tag: i32) -> Result<F::Output<()>>
    where
        F: Form<B>,
    {
        self.send_as(SendMode::Standard, data, to.into(), tag)
    }

    /// Sends `data`. It is complete only once a receive has matched it.
    #[inline]
    pub fn send_synchronous<B: Input>(&self, data: B, to: impl Into<Option<usize>>, tag: i32) -> Result<F::Output<()>>
    where
        F: Form<B>,
    {
        self.send_as(SendMode::Synchronous, data, to.into(), tag)
    }

    #[inline(always)]
    fn send_as<B: Input>(&self, mode: SendMode, data: B, to: Option<usize>, tag: i32) -> Result<F::Output<()>>
    where
        F: Form<B>,
    {
        self.perform("send", data, |data| Ok(Send { mode, buffer: data.input().buffer()?, to, tag }))
    }

    /// Receives a message into the start of `room`. One that is too long for it is an error.
    #[inline(always)]
    pub fn receive_into<B: Output>(
        &self,
        room: B,
        from: impl Into<Source>,
        tag: impl Into<Tag>,
    ) -> Result<F::Output<Status>>
    where
        F: Form<B>,
    {
        let (source, tag) = (from.into().0, tag.into().0);
        self.perform("receive_into", room, |room| Ok(Receive { buffer: room.output().buffer()?, source, tag }))
    }
}

/// Point-to-point, in the blocking form only.
impl Communicator {
    /// Receives a message of one element. From nobody, that is all zeros.
    #[inline]
    pub fn receive_value<T: Element>(&self, from: impl Into<Source>, tag: impl Into<Tag>) -> Result<(T, Status)> {
        let mut value = [zeroed::<T>()];
        let status = self.receive_into(&mut value, from, tag)?;
        let (bytes, name) = (status.bytes(), std::any::type_name::<T>());
        let is_whole = bytes == T::PACKED_SIZE || status.source().is_none();
        ensure!(is_whole, Type, "receive_value: {bytes} bytes are not one {name}; use the sender's type");
        Ok((value[0], status))
    }

    /// Sends `data` while it receives into `room`, so that a ring of such calls cannot deadlock.
    #[inline]
    pub fn exchange(
        &self,
        data: impl Input,
        to: impl Into<Option<usize>>,
        mut room: impl Output,
        from: impl Into<Source>,
        tag: i32,
    ) -> Result<Status> {
        self.exchange_views(Some(data.input()), to.into(), room.output(), from.into(), tag)
    }

    /// Sends `data` while it receives into the same place.
    pub fn exchange_in_place(
        &self,
        mut data: impl Output,
        to: impl Into<Option<usize>>,
        from: impl Into<Source>,
        tag: i32,
    ) -> Result<Status> {
        self.exchange_views(None::<View<'_, u8>>, to.into(), data.output(), from.into(), tag)
    }

    #[inline(always)]
    fn exchange_views(
        &self,
        data: Option<View<'_, impl Element>>,
        to: Option<usize>,
        room: View<'_, impl Element>,
        from: Source,
        tag: i32,
    ) -> Result<Status> {
        let (data, room) = (data.map(|data| data.buffer()).transpose()?, room.buffer()?);
        let outcome = self.core.inner.exchange(data.as_ref(), (to, tag), &room, (from.0, Some(tag)));
        outcome.result().map(Status).map_err(|error| error.within("exchange"))
    }

    /// Waits for a message, and describes it without receiving it.
    pub fn probe(&self, from: impl Into<Source>, tag: impl Into<Tag>) -> Result<Status> {
        let found = self.core.inner.probe(from.into().0, tag.into().0, true).map_err(|error| error.within("probe"))?;
        Ok(Status(found.expect("a probe that waits finds a message")))
    }

    /// Describes a message if one is here, without receiving it.
    pub fn try_probe(&self, from: impl Into<Source>, tag: impl Into<Tag>) -> Result<Option<Status>> {
        let found = self.core.inner.probe(from.into().0, tag.into().0, false);
        Ok(found.map_err(|error| error.within("try_probe"))?.map(Status))
    }
}
