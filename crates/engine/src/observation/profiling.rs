//! What the engine tells the profile of messages. All of it is out of line, and runs only in a profiled job.

use crate::lane::State;
use crate::matching::Key;
use crate::protocol::take_whole;
use crate::{Context, Engine, Envelope, Outcome, Process, Status};
use tutti_base::Result;
use tutti_datatype::Buffer;
use tutti_profile::records::{self, Peer};

impl Engine {
    pub(crate) fn start_profile(&'static self) -> Result<()> {
        let identify = |index| {
            let identity = Process::from_index(index).identity();
            Peer { job: identity.job, rank: identity.rank }
        };
        if self.is_profiled() { tutti_profile::start(self.client(), identify) } else { Ok(()) }
    }

    /// Counts a message of the program's own. Call it only if the job [is profiled](Engine::is_profiled).
    #[cold]
    #[inline(never)]
    pub fn note_send(to: Process, context: Context, source: i32, tag: i32, bytes: usize) {
        tutti_profile::sent(to.index(), Some(records::Envelope { context: context.to_bits(), source, tag }), bytes);
    }

    /// As [`Engine::note_send`], for a message that may be the library's own.
    pub(crate) fn note_object(&self, to: Process, Envelope { context, source, tag }: Envelope, bytes: usize) {
        if self.is_profiled() && context == context.point_to_point() {
            Self::note_send(to, context, source, tag, bytes);
        }
    }

    /// Takes a message that has come already as quickly as ever. Any waiting is left to the loop that times it.
    #[inline(never)]
    pub(crate) fn receive_profiled(&self, buffer: Buffer, pattern: Key) -> Outcome {
        let started = {
            let State { inbound, protocol, .. } = &mut *self.enter(pattern.context().lane());
            let tries = protocol.has_nothing_to_match().into();
            if let Some(status) = inbound.take_any(tries, |frame| take_whole(frame, pattern, &buffer)) {
                note_receive(pattern.context(), status);
                return Outcome::of(status);
            }
            protocol.start_receive(buffer, pattern)
        };
        started.map_or_else(Outcome::failed, |request| self.wait(request))
    }
}

/// Counts a receive that has become complete, unless it is one of a collective or the like.
pub(crate) fn note_receive(context: Context, Status { source, tag, bytes, cancelled }: Status) {
    if context == context.point_to_point() && !cancelled {
        tutti_profile::received(records::Envelope { context: context.to_bits(), source, tag }, bytes);
    }
}
