//! Receiving an object.

use super::head::{Parts, Route};
use super::pieces::Channel;
use super::{ObjectSink, Stage};
use crate::protocol::{Message, Sequel};
use crate::{Engine, Pattern, Request, Status};
use tutti_base::{Result, ensure};
use tutti_datatype::Buffer;

impl Engine {
    /// Posts a receive that has no buffer yet. It is matched, in its turn among all others, and can be cancelled
    /// until then; it costs progress nothing meanwhile. The request completes with the future that `then` makes.
    pub fn start_deferred_receive<F: Future<Output = Result<Status>> + Send>(
        &self,
        pattern: Pattern,
        then: impl FnOnce(Message) -> F + Send + 'static,
    ) -> Result<Request> {
        let mut sequel = Some(Sequel::new(|message| {
            Box::pin(async move {
                let Some(message) = message else { return Ok(Status { cancelled: true, ..Status::EMPTY }) };
                then(message).await
            })
        }));
        let request = self.enter(pattern.context.lane()).protocol.start_deferred_receive(pattern.into(), &mut sequel);
        self.wake_threads();
        request
    }

    /// Receives a matched message, an object's or an ordinary one, as an object. The sender finishes whatever fails here.
    pub async fn receive_object(&self, sink: &mut dyn ObjectSink, message: Message) -> Result<Status> {
        let status @ Status { source, tag, bytes, .. } = message.status();
        let received = match self.plan(sink, &message) {
            Ok(Plan::Body(room)) => self.receive_body(&room, message.into_body(bytes)).await,
            Ok(Plan::Done) => self.decline(message).await,
            Ok(Plan::Pieces(channel, room)) => {
                channel.wish().await.and(self.decline(message).await)?;
                channel.receive_all(sink, room.as_ref(), bytes).await
            }
            Ok(Plan::Staged(mut stage)) => {
                // SAFETY: the receive is complete before the stage is read.
                let received = self.receive_body(&unsafe { stage.buffer() }, message).await;
                received.and_then(|()| sink.unpack(0, &stage.bytes))
            }
            Err(error) => {
                _ = self.decline(message).await;
                Err(error)
            }
        };
        let finished = received.and_then(|()| sink.finish());
        finished.map(|()| status).map_err(|error| error.within(format_args!("from rank {source} with tag {tag}")))
    }

    /// Prepares the object, and fills it if the content is here already.
    fn plan(&self, sink: &mut dyn ObjectSink, message: &Message) -> Result<Plan<'_>> {
        let head = message.head().map(|(head, sender)| Parts::of(head).map(|parts| (parts, sender))).transpose()?;
        let bytes = message.status().bytes;
        let room = sink.prepare(head.as_ref().map_or(&[], |(parts, _)| parts.header), bytes)?;
        let capacity = room.as_ref().map_or(bytes, Buffer::len);
        ensure!(
            capacity >= bytes,
            Truncate,
            "the object has {bytes} bytes, but the data interface made room for {capacity}; size it from the header"
        );
        let arrived = match &head {
            Some((parts, _)) => (parts.route == Route::Within).then_some(parts.content),
            None => message.whole(),
        };
        Ok(match (arrived, room, head) {
            (Some([]), ..) => Plan::Done,
            (Some(content), Some(room), _) => {
                // SAFETY: the length is within both.
                unsafe { room.unpack(0, content.as_ptr(), content.len().min(bytes)) };
                Plan::Done
            }
            (Some(content), None, _) => sink.unpack(0, content).map(|()| Plan::Done)?,
            (None, Some(room), None | Some((Parts { route: Route::Body, .. }, _))) => Plan::Body(room),
            (None, room, Some((parts, peer))) => {
                Plan::Pieces(Channel { engine: self, context: parts.channel, peer }, room)
            }
            (None, None, None) => Plan::Staged(Stage::new(bytes)?),
        })
    }

    async fn receive_body(&self, room: &Buffer, body: Message) -> Result<()> {
        self.completion(self.start_claimed_receive(room, body)?).await.map(drop)
    }

    /// Takes nothing more of the message, and tells its sender so if that one waits.
    async fn decline(&self, message: Message) -> Result<()> {
        let body = message.into_body(0);
        if body.whole().is_some() { Ok(()) } else { self.receive_body(&Buffer::empty(), body).await }
    }
}

/// What is left to do once the object is prepared.
enum Plan<'a> {
    Done,
    Body(Buffer),
    Pieces(Channel<'a>, Option<Buffer>),
    /// A long ordinary message cannot be had in pieces.
    Staged(Stage),
}
