//! What a rank tells the launcher. Times are in [ticks](crate::clock::ticks) unless they say otherwise.

use serde::{Deserialize, Serialize};

/// The topic of a [`Summary`], which replaces the rank's earlier ones.
pub const SUMMARY_TOPIC: &str = "profile";
/// The topic of a list of [`Event`]s, which adds to the rank's earlier ones.
pub const EVENTS_TOPIC: &str = "trace";
/// The request whose reply has the number of `events` that the rank may send. It is 0 if there is no trace.
pub const ALLOWANCE_REQUEST: &str = "trace_allowance";
/// The request whose reply has the `nanoseconds` of the launcher's monotonic clock.
pub const CLOCK_REQUEST: &str = "clock";

/// All that a rank has counted so far.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    /// The name of its job in others' [`Peer`]s.
    pub job: u64,
    /// Its host's clock, when MPI had started and when this was made.
    pub span: [Reading; 2],
    /// The launcher's clock at the start and at the end, if this rank has asked for its host.
    pub soundings: Vec<Reading>,
    /// Whether it has finalized.
    pub is_final: bool,
    /// When it used up its allowance of events.
    pub full_since: Option<u64>,
    /// Its threads, in the order of their first use of MPI. One that has ended leaves its place to the next.
    pub threads: Vec<Thread>,
}

/// One moment by two clocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reading {
    /// By the rank's.
    pub ticks: u64,
    /// By a monotonic clock.
    pub nanoseconds: u64,
}

/// One thread's counts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Thread {
    /// They include the call in progress.
    pub counters: Vec<(Subject, Amounts)>,
    /// The counter of the call or the wait in progress, and since when it has run.
    pub unfinished: Option<(u32, u64)>,
}

/// What a counter counts.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Subject {
    /// Calls of a C function.
    Call {
        /// The function.
        name: String,
        /// The communicator or window, if it takes one.
        place: Option<String>,
    },
    /// Waits outside any such call, as a Rust program's are.
    Waiting,
    /// Data between this rank and another. Only one of the two counts them.
    Traffic(Kind, Way, Peer),
    /// Collectives that used an algorithm.
    Algorithm {
        /// The collective.
        collective: String,
        /// The algorithm.
        name: String,
    },
}

/// The sort of operation that moves data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Kind {
    /// A send of any mode, or a round of a partitioned one.
    PointToPoint,
    /// A block of a collective, whichever way its algorithm carries it.
    Collective,
    /// An access to a window.
    OneSided,
}

/// Which way data go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Way {
    /// To the peer.
    Out,
    /// From it.
    In,
}

/// A process of any job.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Peer {
    /// See [`Summary::job`].
    pub job: u64,
    /// Its rank there.
    pub rank: u32,
}

/// A counter's value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Amounts {
    /// How often.
    pub count: u64,
    /// How much data.
    pub bytes: u64,
    /// How long, without the calls that callbacks made meanwhile.
    pub ticks: u64,
    /// How much of that was waiting.
    pub waited: u64,
}

/// What a send has in common with its receive, beside the receiver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Envelope {
    /// The communicator's context.
    pub context: u64,
    /// The sender's rank in it.
    pub source: i32,
    /// The tag.
    pub tag: i32,
}

/// Something on the timeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    /// Which of [`Summary::threads`].
    pub thread: u32,
    /// When it began.
    pub start: u64,
    /// The data that it moved.
    pub bytes: u64,
    /// What it is.
    pub what: What,
}

/// See [`Event`]. A `counter` is a place in [`Thread::counters`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the fields are those of `Amounts`")]
pub enum What {
    /// A call, or a run of `count` tests in vain.
    Call { counter: u32, count: u32, ticks: u64, waited: u64 },
    /// A stretch of waiting.
    Wait { ticks: u64 },
    /// A message was handed over for the peer of `counter`.
    Send { counter: u32, envelope: Envelope },
    /// A message was complete in the buffer of its receive.
    Receive { envelope: Envelope },
}
