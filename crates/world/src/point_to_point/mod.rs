//! Point-to-point communication by rank. A destination of `None` is the null process.

mod buffered;
mod exchange;
mod objects;
mod partitioned;

pub use buffered::{Allowance, SendBuffer};

use crate::Communicator;
use tutti_base::{Result, ensure};
use tutti_datatype::Buffer;
use tutti_engine::{Context, Engine, Envelope, Mode, Outcome, Pattern, Process, Request, Status};

/// Where a message may come from, or came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// A rank of the communicator, or of its remote group.
    Rank(usize),
    /// `MPI_ANY_SOURCE`.
    Any,
    /// `MPI_PROC_NULL`.
    Null,
}

impl Source {
    /// The source that `status` reports.
    #[inline]
    pub fn of(status: &Status) -> Self {
        match status.source {
            Status::NONE => Self::Any,
            Status::NULL_SOURCE => Self::Null,
            rank => Self::Rank(rank as usize),
        }
    }
}

/// When a send may complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SendMode {
    /// Once its buffer may be reused.
    Standard,
    /// Once a receive has also matched it.
    Synchronous,
    /// At once, against the allowance of a [`SendBuffer`].
    Buffered,
}

/// A message that a matched probe has set aside.
#[derive(Default)]
pub struct Message(Option<Box<tutti_engine::Message>>);

impl Message {
    /// Its source, tag and length. The default message is that from the null process.
    pub fn status(&self) -> Status {
        self.0.as_ref().map_or(Status::NULL, |message| message.status())
    }

    /// The context of its communicator, unless it is from the null process.
    pub fn context(&self) -> Option<Context> {
        self.0.as_ref().map(|message| message.context())
    }

    /// Receives it.
    #[inline]
    pub fn receive(self, engine: &Engine, buffer: &Buffer) -> Outcome {
        // A profile learns of receives from their requests.
        match self.0.as_ref().filter(|_| !engine.is_profiled()).and_then(|message| message.receive_at_once(buffer)) {
            Some(status) => Outcome::of(status),
            None => self.start_receive(engine, buffer).map_or_else(Outcome::failed, |request| engine.wait(request)),
        }
    }

    /// Starts to receive it.
    pub fn start_receive(self, engine: &Engine, buffer: &Buffer) -> Result<Request> {
        match self.0 {
            Some(message) => engine.start_claimed_receive(buffer, *message),
            None => engine.completed(engine.world_context(), Ok(Status::NULL)),
        }
    }
}

#[inline(always)]
fn check_tag(tag: i32) -> Result<()> {
    ensure!(tag >= 0, Tag, "the tag {} is negative; give one from 0 to {}", { tag }, i32::MAX);
    Ok(())
}

impl Communicator {
    #[inline(always)]
    fn envelope(&self, source: usize, tag: i32) -> Result<Envelope> {
        check_tag(tag).map(|()| Envelope { context: self.context(), source: source as i32, tag })
    }

    /// The pattern and the process that it names. `source` is not the null process.
    #[inline(always)]
    fn pattern(&self, source: Source, tag: Option<i32>) -> Result<(Pattern, Option<Process>)> {
        tag.map_or(Ok(()), check_tag)?;
        let (source, from) = match source {
            Source::Rank(rank) => (Some(rank as i32), Some(self.peer(rank)?)),
            _ => (None, None),
        };
        Ok((Pattern { context: self.context(), source, tag }, from))
    }

    /// Starts to send `buffer`.
    #[inline(always)]
    pub fn start_send(&self, mode: SendMode, buffer: &Buffer, to: Option<usize>, tag: i32) -> Result<Request> {
        let Some(to) = to else { return Ok(Request::COMPLETE) };
        let (to, envelope) = (self.peer(to)?, self.envelope(self.rank(), tag)?);
        if self.engine().is_profiled() {
            Engine::note_send(to, envelope.context, envelope.source, tag, buffer.len());
        }
        match mode {
            SendMode::Standard => self.engine().start_send(Mode::Standard, buffer, to, envelope),
            SendMode::Synchronous => self.engine().start_send(Mode::Synchronous, buffer, to, envelope),
            SendMode::Buffered => self.send_buffered(buffer, to, envelope).map(|()| Request::COMPLETE),
        }
    }

    /// Sends `buffer`.
    #[inline(always)]
    pub fn send(&self, mode: SendMode, buffer: &Buffer, to: Option<usize>, tag: i32) -> Result<()> {
        // Another thread may free the communicator while this one waits.
        let engine = self.engine();
        engine.finish_send(self.start_send(mode, buffer, to, tag)?)
    }

    /// Starts to receive into `buffer`. A tag of `None` is any tag.
    #[inline(always)]
    pub fn start_receive(&self, buffer: &Buffer, source: Source, tag: Option<i32>) -> Result<Request> {
        if source == Source::Null {
            return self.engine().completed(self.context(), Ok(Status::NULL));
        }
        self.engine().start_receive(buffer, self.pattern(source, tag)?.0)
    }

    /// Receives into `buffer`.
    #[inline(always)]
    pub fn receive(&self, buffer: &Buffer, source: Source, tag: Option<i32>) -> Outcome {
        match self.pattern(source, tag) {
            Ok(_) if source == Source::Null => Outcome::of(Status::NULL),
            Ok((pattern, from)) => self.engine().receive(buffer, from, pattern),
            Err(error) => Outcome::failed(error),
        }
    }

    /// The status of the message that such a receive would get. Unless it is to `wait`, there may be none.
    #[inline]
    pub fn probe(&self, source: Source, tag: Option<i32>, wait: bool) -> Result<Option<Status>> {
        if source == Source::Null {
            return Ok(Some(Status::NULL));
        }
        Ok(self.engine().probe(self.pattern(source, tag)?.0, wait))
    }

    /// Like [`Communicator::probe`], but it sets the message aside.
    #[inline]
    pub fn claim(&self, source: Source, tag: Option<i32>, wait: bool) -> Result<Option<Message>> {
        if source == Source::Null {
            return Ok(Some(Message::default()));
        }
        let (pattern, from) = self.pattern(source, tag)?;
        let message = self.engine().claim(from, pattern, wait);
        Ok(message.map(|message| Message(Some(Box::new(message)))))
    }
}

/// The packed bytes of a buffer, in memory of the library's.
struct Snapshot {
    buffer: Buffer,
    _memory: Vec<u8>,
}

impl Snapshot {
    fn of(original: &Buffer) -> Result<Self> {
        let bytes = original.len();
        tutti_base::memory::ensure_not_exhausted("a copy of the message")?;
        let mut memory = tutti_base::memory::vector(bytes, "a copy of the message")?;
        // SAFETY: the memory stays beside the buffer, and both are dropped only when no send uses them.
        let buffer = unsafe { Buffer::from_raw(memory.as_mut_ptr(), bytes) };
        buffer.copy_from(original, bytes);
        Ok(Self { buffer, _memory: memory })
    }
}
