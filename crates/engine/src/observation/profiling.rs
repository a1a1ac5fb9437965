//! What the engine tells the profile of messages. All of it is out of line, and runs only in a profiled job.

use crate::lane::State;
use crate::matching::Key;
use crate::point_to_point::QUICK_ANSWER;
use crate::protocol::take_whole;
use crate::waiting::patience;
use crate::{Context, Engine, Envelope, Outcome, Process, Status};
use tutti_base::Result;
use tutti_datatype::Buffer;
use tutti_profile::Stopwatch;
use tutti_profile::records::{self, Peer};
use tutti_transport::{Frame, Line};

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

    /// The short path of [`Engine::receive`], with its waiting timed.
    #[inline(never)]
    pub(crate) fn receive_profiled(&self, buffer: Buffer, pattern: Key) -> Outcome {
        let started = {
            let State { inbound, protocol, .. } = &mut *self.enter(pattern.context().lane());
            if protocol.has_nothing_to_match() {
                let tries = patience(self.is_crowded()).min(protocol.spare_polls());
                let mut take = |frame: Frame<'_>| {
                    let from = (buffer.len() <= QUICK_ANSWER).then_some(Process::from_index(frame.from));
                    let answer = from.and_then(|from| protocol.next_lines_to(from, buffer.len()));
                    answer.into_iter().flatten().for_each(Line::prefetch_to_write);
                    take_whole(frame, pattern, &buffer)
                };
                let taken = inbound.take_any(1, &mut take).or_else(|| {
                    let stopwatch = Stopwatch::start();
                    let taken = inbound.take_any(tries, |frame| {
                        stopwatch.lap(true);
                        take(frame)
                    });
                    if taken.is_none() {
                        stopwatch.lap(true);
                    }
                    taken
                });
                if let Some(status) = taken {
                    note_receive(pattern.context(), status);
                    return Outcome::of(status);
                }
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
