//! Sending, receiving and broadcasting objects.

use super::Interface;
use super::transfer::Transfer;
use crate::forms::Started;
use crate::{Communicator, Form, Pointer, Root, Source, Status, Tag};
use std::ops::DerefMut;
use tutti_base::Result;

/// Objects with an [`Interface`], in every [`Form`] but the persistent one.
impl<F> Communicator<F> {
    /// Sends an object, which must be received as one.
    pub fn send_object<B>(&self, object: B, to: impl Into<Option<usize>>, tag: i32) -> Result<F::Output<()>>
    where
        B: Pointer<Target: Interface>,
        F: Form<B>,
    {
        let to = to.into();
        self.perform("send_object", object, |object| {
            // SAFETY: the form holds the pointer until the request completes, before which the transfer is dropped.
            let transfer = unsafe { Transfer::of(&raw const **object) };
            Started::by(move |core| core.inner.start_object_send(transfer, to, tag))
        })
    }

    /// Receives an object, or an ordinary message, into `object`, which is shaped for it at the match.
    pub fn receive_object<B>(
        &self,
        object: B,
        from: impl Into<Source>,
        tag: impl Into<Tag>,
    ) -> Result<F::Output<Status>>
    where
        B: Pointer<Target: Interface> + DerefMut,
        F: Form<B>,
    {
        let (source, tag) = (from.into().0, tag.into().0);
        self.perform("receive_object", object, |object| {
            // SAFETY: as for a send, and the pointer is the only one.
            let transfer = unsafe { Transfer::of(&raw mut **object) };
            Started::by(move |core| core.inner.start_object_receive(transfer, source, tag))
        })
    }

    /// Makes every rank's `object` like the root's, whatever its size was.
    pub fn broadcast_object<B>(&self, object: B, root: impl Into<Root>) -> Result<F::Output<()>>
    where
        B: Pointer<Target: Interface> + DerefMut,
        F: Form<B>,
    {
        let role = self.role(root.into());
        self.perform("broadcast_object", object, |object| {
            // SAFETY: as for a receive.
            let (root, transfer) = (role?.root, unsafe { Transfer::of(&raw mut **object) });
            Started::by(move |core| core.collectively(|comm| comm.team().start_object_broadcast(transfer, root)))
        })
    }
}

impl Communicator {
    /// Receives a new `Vec`, `String` or other object, of whatever size was sent. From nobody, it is the default.
    pub fn receive<O: Interface + Default>(&self, from: impl Into<Source>, tag: impl Into<Tag>) -> Result<(O, Status)> {
        let mut object = O::default();
        self.receive_object(&mut object, from, tag).map(|status| (object, status))
    }
}
