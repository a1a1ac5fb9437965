//! A send and a receive in one call.

use super::{SendMode, Snapshot, Source};
use crate::Communicator;
use tutti_base::Result;
use tutti_datatype::Buffer;
use tutti_engine::{Outcome, Request};

impl Communicator {
    /// Sends `outgoing` while it receives into `incoming`. With no `outgoing`, it sends what `incoming` holds now.
    #[inline(always)]
    pub fn exchange(
        &self,
        outgoing: Option<&Buffer>,
        (to, send_tag): (Option<usize>, i32),
        incoming: &Buffer,
        (source, receive_tag): (Source, Option<i32>),
    ) -> Outcome {
        let engine = self.engine();
        let (send, _snapshot) = match self.start_sending(outgoing, incoming, to, send_tag) {
            Ok(started) => started,
            Err(error) => return Outcome::failed(error),
        };
        let mut outcome = self.receive(incoming, source, receive_tag);
        if let Err(error) = engine.finish_send(send) {
            outcome.error.get_or_insert(error);
        }
        outcome
    }

    /// Starts an [exchange](Communicator::exchange).
    pub fn start_exchange(
        &self,
        outgoing: Option<&Buffer>,
        (to, send_tag): (Option<usize>, i32),
        incoming: &Buffer,
        (source, receive_tag): (Source, Option<i32>),
    ) -> Result<Request> {
        let engine = self.engine();
        let (send, snapshot) = self.start_sending(outgoing, incoming, to, send_tag)?;
        let receive = self.start_receive(incoming, source, receive_tag);
        if send == Request::COMPLETE {
            return receive;
        }
        engine.spawn_with_status(self.context(), async move {
            let sent = engine.completion(send).await;
            drop(snapshot);
            let received = engine.completion(receive?).await;
            sent.and(received)
        })
    }

    #[inline(always)]
    fn start_sending(
        &self,
        outgoing: Option<&Buffer>,
        incoming: &Buffer,
        to: Option<usize>,
        tag: i32,
    ) -> Result<(Request, Option<Snapshot>)> {
        let snapshot = (outgoing.is_none() && to.is_some()).then(|| Snapshot::of(incoming)).transpose()?;
        let buffer = outgoing.or(snapshot.as_ref().map(|snapshot| &snapshot.buffer)).unwrap_or(incoming);
        Ok((self.start_send(SendMode::Standard, buffer, to, tag)?, snapshot))
    }
}
