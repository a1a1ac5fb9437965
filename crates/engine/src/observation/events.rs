//! Events. They are raised under a lane's lock, so they queue here until the progress loop hands them to the listener.

use crate::{Context, Engine, until};
use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{LazyLock, Mutex, MutexGuard, OnceLock};
use std::time::Instant;
use tutti_base::lock;

/// Something that a tool may want to hear of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// A message came before its receive.
    UnexpectedArrived,
    /// A receive or a matched probe took such a message.
    UnexpectedMatched,
    /// This process got a new communicator.
    CommunicatorCreated,
}

/// One time that an [`Event`] happened.
#[derive(Clone, Copy, Debug)]
pub struct Occurrence {
    /// What happened.
    pub event: Event,
    /// Where.
    pub context: Context,
    /// When, by [`Event::clock`]. Occurrences are handed over in this order.
    pub time: i64,
    /// The values of [`Event::fields`].
    pub values: [i64; 3],
}

/// The most occurrences that wait for the listener. Later ones are only counted.
const CAPACITY: usize = 1 << 16;

struct Queue {
    waiting: VecDeque<Occurrence>,
    dropped: [u64; Event::ALL.len()],
}

static QUEUE: Mutex<Queue> = Mutex::new(Queue { waiting: VecDeque::new(), dropped: [0; Event::ALL.len()] });
/// The events that are listened for, one bit each.
static WANTED: AtomicU32 = AtomicU32::new(0);
static LISTENER: OnceLock<fn()> = OnceLock::new();

fn queue() -> MutexGuard<'static, Queue> {
    lock(&QUEUE)
}

impl Event {
    /// Every event, in the order of its discriminant.
    pub const ALL: &[Self] = &[Self::UnexpectedArrived, Self::UnexpectedMatched, Self::CommunicatorCreated];

    /// Its name for tools.
    pub const fn name(self) -> &'static str {
        match self {
            Self::UnexpectedArrived => "unexpected_arrived",
            Self::UnexpectedMatched => "unexpected_matched",
            Self::CommunicatorCreated => "communicator_created",
        }
    }

    /// When it happens.
    pub const fn description(self) -> &'static str {
        match self {
            Self::UnexpectedArrived => "A message on the communicator came before its receive.",
            Self::UnexpectedMatched => "A receive or a matched probe on the communicator took an unexpected message.",
            Self::CommunicatorCreated => "This process got a new communicator.",
        }
    }

    /// The names of its values.
    pub const fn fields(self) -> [&'static str; 3] {
        if self.concerns_messages() { ["source", "tag", "bytes"] } else { ["rank", "size", "remote_size"] }
    }

    /// Whether it happens within one communicator.
    pub const fn concerns_messages(self) -> bool {
        !matches!(self, Self::CommunicatorCreated)
    }

    /// Nanoseconds since it was first read.
    pub fn clock() -> i64 {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        START.elapsed().as_nanos() as i64
    }

    /// Records it, if it is listened for. Otherwise this is one load.
    #[inline(always)]
    pub fn raise(self, context: Context, values: impl FnOnce() -> [i64; 3]) {
        if WANTED.load(Relaxed) >> self as u32 & 1 != 0 {
            self.record(context, values());
        }
    }

    #[cold]
    fn record(self, context: Context, values: [i64; 3]) {
        let mut queue = queue();
        if queue.waiting.len() < CAPACITY {
            queue.waiting.push_back(Occurrence { event: self, context, time: Self::clock(), values });
        } else {
            queue.dropped[self as usize] += 1;
        }
    }

    /// Records just these events from now on. Call [`Event::set_listener`] afterwards.
    pub fn listen(events: impl Iterator<Item = Self>) {
        WANTED.store(events.fold(0, |wanted, event| wanted | 1 << event as u32), Relaxed);
    }

    /// Has progress call the first `listener` given, with no lock held, when there is something for [`Event::next`].
    pub fn set_listener(listener: fn()) {
        LISTENER.get_or_init(|| listener);
        if let Some(engine) = Engine::get() {
            engine.attend_to_events();
        }
    }

    /// Takes the oldest occurrence, with the number of its kind that were dropped since the last was taken.
    pub fn next() -> Option<(Occurrence, u64)> {
        let mut queue = queue();
        let occurrence = queue.waiting.pop_front()?;
        Some((occurrence, std::mem::take(&mut queue.dropped[occurrence.event as usize])))
    }
}

impl Engine {
    /// Has the progress loop call the listener, for as long as any event is listened for.
    pub fn attend_to_events(&'static self) {
        static ATTENDING: AtomicBool = AtomicBool::new(false);
        static CHANGING: Mutex<()> = Mutex::new(());
        // Settles whether a task should run, and tells whether that is a change.
        let settle = |running: bool| {
            let _alone = lock(&CHANGING);
            running == (WANTED.load(Relaxed) != 0) && ATTENDING.swap(running, Relaxed) != running
        };
        let attend = until(move || {
            let has_news = !queue().waiting.is_empty();
            if has_news && let Some(listener) = LISTENER.get() {
                listener();
            }
            settle(false).then_some(Ok(()))
        });
        if settle(true) && self.spawn(self.world_context(), attend).and_then(|task| self.abandon(task)).is_err() {
            ATTENDING.store(false, Relaxed);
        }
    }
}
