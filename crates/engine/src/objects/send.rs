//! Sending an object.

use super::head::{self, LONGEST_HEAD, Route};
use super::pieces::Channel;
use super::{Content, ObjectSource, Stage};
use crate::protocol::Head;
use crate::{Engine, Envelope, Process};
use tutti_base::Result;
use tutti_datatype::Buffer;

impl Engine {
    /// Sends an object. Its message takes its place among others at the first poll, and is sent even if `source`
    /// fails, so that the receiver fails too and does not wait.
    pub async fn send_object(&self, source: &mut dyn ObjectSource, to: Process, envelope: Envelope) -> Result<()> {
        let channel = Channel::new(self, envelope.context, to);
        let (head, content, route) = match describe(source, channel) {
            Ok(described) => described,
            Err(error) => {
                self.send_head(head::failure(&error)?, 0, None, to, envelope).await?;
                return Err(error);
            }
        };
        self.note_object(to, envelope, content.len());
        let body = match &content {
            _ if route == Route::Within => None,
            Content::Memory(buffer) => Some(buffer.clone()),
            Content::Streamed(_) => Some(Buffer::empty()),
        };
        self.send_head(head, content.len(), body, to, envelope).await?;
        if route != Route::Within && channel.is_wished_for() {
            return channel.send_all(source, &content).await;
        }
        Ok(())
    }

    /// With a body, even an empty one, it waits for the match.
    async fn send_head(
        &self,
        bytes: Vec<u8>,
        length: usize,
        body: Option<Buffer>,
        to: Process,
        envelope: Envelope,
    ) -> Result<()> {
        let mut stage = Stage { bytes };
        // SAFETY: the stage outlasts the send.
        let head = Head { bytes: unsafe { stage.buffer() }, length, is_alone: body.is_none() };
        let (body, lane) = (body.unwrap_or(Buffer::empty()), envelope.context.lane());
        let request = self.enter(lane).protocol.start_headed_send(head, body, to, envelope.into())?;
        self.wake_threads();
        self.completion(request).await.map(drop)
    }
}

/// The head, with the content in it if that is short.
fn describe(source: &mut dyn ObjectSource, channel: Channel<'_>) -> Result<(Vec<u8>, Content, Route)> {
    let mut head = head::begin();
    let content = source.describe(&mut head)?;
    let (start, length) = (head.len(), content.len());
    let route = match content {
        _ if length <= LONGEST_HEAD.saturating_sub(start) => Route::Within,
        Content::Memory(_) => Route::Body,
        Content::Streamed(_) => Route::Pieces,
    };
    head::seal(&mut head, route, channel.context)?;
    if route == Route::Within && length > 0 {
        head.resize(start + length, 0);
        match &content {
            // SAFETY: the head has just grown by the buffer's length.
            Content::Memory(buffer) => unsafe { buffer.pack(0, head[start..].as_mut_ptr(), length) },
            Content::Streamed(_) => source.pack(0, &mut head[start..])?,
        }
    }
    Ok((head, content, route))
}
