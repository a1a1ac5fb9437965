//! Buffered sends. An attached buffer is an allowance: the copies live on the heap, so it never fragments, a message
//! has no overhead, and freeing its owner early can do no harm.

use super::Snapshot;
use crate::Communicator;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};
use tutti_base::{Result, ensure, error, lock};
use tutti_datatype::Buffer;
use tutti_engine::{Engine, Envelope, Mode, Process, Request, until};

/// What a user attached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Allowance {
    /// `MPI_BUFFER_AUTOMATIC`: as much as is needed.
    Automatic,
    /// Memory of the user's, which is only given back.
    Fixed {
        /// Its address.
        address: usize,
        /// The most bytes that may be on their way.
        bytes: usize,
    },
}

/// The place for a buffer of a process, a session or a communicator.
#[derive(Default)]
pub struct SendBuffer(OnceLock<Arc<Mutex<Ledger>>>);

#[derive(Default)]
struct Ledger {
    allowance: Option<Allowance>,
    /// Sends under way, oldest first, each with its number.
    sends: VecDeque<(u64, Request, Snapshot)>,
    ever_sent: u64,
    bytes: usize,
}

impl Ledger {
    /// Forgets the oldest sends as far as they are complete.
    fn reap_oldest(&mut self, engine: &Engine) {
        while let Some((_, _, snapshot)) = self.sends.pop_front_if(|(_, request, _)| engine.take(*request).is_some()) {
            self.bytes -= snapshot.buffer.len();
        }
    }

    fn has_room(&mut self, engine: &Engine, bytes: usize) -> bool {
        self.reap_oldest(engine);
        let Some(Allowance::Fixed { bytes: most, .. }) = self.allowance else { return true };
        if self.bytes + bytes > most {
            self.sends.retain(|(_, request, _)| engine.take(*request).is_none());
            self.bytes = self.sends.iter().map(|(_, _, snapshot)| snapshot.buffer.len()).sum();
        }
        self.bytes + bytes <= most
    }
}

impl SendBuffer {
    /// That of the whole process.
    pub fn of_process() -> &'static Self {
        static BUFFER: SendBuffer = SendBuffer(OnceLock::new());
        &BUFFER
    }

    fn ledger(&self) -> &Arc<Mutex<Ledger>> {
        self.0.get_or_init(Arc::default)
    }

    fn is_attached(&self) -> bool {
        self.0.get().is_some_and(|ledger| lock(ledger).allowance.is_some())
    }

    /// Allows buffered sends.
    pub fn attach(&self, allowance: Allowance) -> Result<()> {
        let mut ledger = lock(self.ledger());
        ensure!(ledger.allowance.is_none(), Buffer, "a buffer is attached already; detach it first");
        ledger.allowance = Some(allowance);
        Ok(())
    }

    /// Waits for the buffered sends, and gives back what was attached, if anything was.
    pub fn detach(&self, engine: &'static Engine) -> Result<Option<Allowance>> {
        engine.wait(self.start_flush(engine)?).result()?;
        Ok(lock(self.ledger()).allowance.take())
    }

    /// Starts to wait for the sends that are buffered now.
    pub fn start_flush(&self, engine: &'static Engine) -> Result<Request> {
        let ledger = self.ledger().clone();
        let last = lock(&ledger).ever_sent;
        let flushed = until(move || {
            let mut ledger = lock(&ledger);
            ledger.reap_oldest(engine);
            ledger.sends.front().is_none_or(|&(number, ..)| number > last).then_some(Ok(()))
        });
        engine.spawn(engine.world_context(), flushed)
    }

    fn send(&self, engine: &Engine, buffer: &Buffer, to: Process, envelope: Envelope) -> Result<()> {
        let (ledger, bytes) = (self.ledger(), buffer.len());
        let room = || {
            let mut ledger = lock(ledger);
            ledger.has_room(engine, bytes).then_some(ledger)
        };
        let mut ledger = engine.try_once(envelope.context.lane(), room).ok_or_else(|| {
            let used = lock(ledger).bytes;
            error!(
                Buffer,
                "{bytes} bytes do not fit in the attached buffer beside {used} on their way; attach a larger one"
            )
        })?;
        let snapshot = Snapshot::of(buffer)?;
        let request = engine.start_send(Mode::Standard, &snapshot.buffer, to, envelope)?;
        ledger.ever_sent += 1;
        ledger.bytes += bytes;
        let number = ledger.ever_sent;
        ledger.sends.push_back((number, request, snapshot));
        Ok(())
    }
}

impl Drop for SendBuffer {
    /// A flush that no one waits for keeps the copies until they have left.
    fn drop(&mut self) {
        if let Some((ledger, engine)) = self.0.get().zip(Engine::get())
            && self.start_flush(engine).and_then(|flush| engine.abandon(flush)).is_err()
        {
            std::mem::forget(ledger.clone());
        }
    }
}

impl Communicator {
    /// Uses the communicator's buffer, or else its session's, or else the process's.
    pub(super) fn send_buffered(&self, buffer: &Buffer, to: Process, envelope: Envelope) -> Result<()> {
        let candidates = [self.send_buffer(), self.session().send_buffer(), SendBuffer::of_process()];
        let attached = candidates.into_iter().find(|candidate| candidate.is_attached());
        let attached = attached.ok_or_else(|| error!(Buffer, "no buffer is attached; call MPI_Buffer_attach first"))?;
        attached.send(self.engine(), buffer, to, envelope)
    }
}
