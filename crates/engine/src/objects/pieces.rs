//! A long content that one side packs or unpacks itself.
//!
//! It goes as ordinary messages in a context of the transfer's own. One piece is made or used while the transport
//! holds those around it, so both sides work at once in little memory. An empty piece says that the sender failed.

use super::{Content, ObjectSink, ObjectSource, Stage};
use crate::{Context, Engine, Envelope, Mode, Process};
use tutti_base::{Result, ensure};
use tutti_datatype::Buffer;

/// Short enough to stay in a core's cache, and to leave without waiting for its match.
const PIECE: usize = 64 << 10;
const WISH_TAG: i32 = 0;
const PIECE_TAG: i32 = 1;

/// One end of one transfer.
#[derive(Clone, Copy)]
pub(super) struct Channel<'a> {
    pub engine: &'a Engine,
    pub context: Context,
    pub peer: Process,
}

impl<'a> Channel<'a> {
    /// The sender's end of a new channel, on the lane of `parent`.
    pub(super) fn new(engine: &'a Engine, parent: Context, peer: Process) -> Self {
        Self { engine, context: engine.private_context(parent.internal()), peer }
    }

    fn envelope(self, tag: i32) -> Envelope {
        Envelope { context: self.context, source: 0, tag }
    }

    async fn send(self, buffer: &Buffer, tag: i32) -> Result<()> {
        let request = self.engine.start_send(Mode::Standard, buffer, self.peer, self.envelope(tag))?;
        self.engine.completion(request).await.map(drop)
    }

    /// Asks for pieces. It comes before the answer to the offer, so the sender has it when its send completes.
    pub(super) async fn wish(self) -> Result<()> {
        self.send(&Buffer::empty(), WISH_TAG).await
    }

    pub(super) fn is_wished_for(self) -> bool {
        self.engine.claim_message(self.envelope(WISH_TAG).into()).is_some()
    }

    pub(super) async fn send_all(self, source: &mut dyn ObjectSource, content: &Content) -> Result<()> {
        let sent = self.send_pieces(source, content).await;
        if sent.is_err() {
            self.send(&Buffer::empty(), PIECE_TAG).await?;
        }
        sent
    }

    async fn send_pieces(self, source: &mut dyn ObjectSource, content: &Content) -> Result<()> {
        let mut stage = Stage::new(if matches!(content, Content::Streamed(_)) { PIECE } else { 0 })?;
        for (offset, length) in cuts(content.len()) {
            let piece = match content {
                Content::Memory(buffer) => buffer.slice(offset, length),
                Content::Streamed(_) => {
                    source.pack(offset, &mut stage.bytes[..length])?;
                    // SAFETY: the send is complete before the stage is used again.
                    unsafe { stage.buffer() }.slice(0, length)
                }
            };
            self.send(&piece, PIECE_TAG).await?;
        }
        Ok(())
    }

    /// Once unpacking has failed, the remaining pieces are taken and dropped, so that the sender can finish.
    pub(super) async fn receive_all(
        self,
        sink: &mut dyn ObjectSink,
        room: Option<&Buffer>,
        bytes: usize,
    ) -> Result<()> {
        let mut stage = Stage { bytes: vec![0; if room.is_none() { PIECE } else { 0 }] };
        let mut unpacked = Ok(());
        for (offset, length) in cuts(bytes) {
            // SAFETY: the receive is complete before the stage is read.
            let piece = room.map_or_else(|| unsafe { stage.buffer() }, |room| room.slice(offset, length));
            let request = self.engine.start_receive(&piece, self.envelope(PIECE_TAG).into())?;
            let is_whole = self.engine.completion(request).await?.bytes == length;
            ensure!(is_whole, Other, "the sender's data interface failed to pack from byte {offset} on");
            if room.is_none() {
                unpacked = unpacked.and_then(|()| sink.unpack(offset, &stage.bytes[..length]));
            }
        }
        unpacked
    }
}

/// The offset and the length of each piece.
fn cuts(bytes: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..bytes).step_by(PIECE).map(move |offset| (offset, PIECE.min(bytes - offset)))
}
