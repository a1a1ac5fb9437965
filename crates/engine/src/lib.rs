//! Matching, protocols, requests and progress.
//!
//! The [`Engine`] moves [`Buffer`](tutti_datatype::Buffer)s between [`Process`]es within a [`Context`]. It has no
//! thread of its own: calls that wait or test drive it, along with the futures that were given to it.

mod alone;
mod cores;
mod engine;
mod identity;
mod joining;
mod lane;
mod matching;
mod message;
mod objects;
mod observation;
mod partitioned;
mod point_to_point;
mod polling;
mod progress;
mod protocol;
mod request;
mod shared_memory;
mod vigil;
mod waiting;
mod worker;

pub use engine::Engine;
pub use identity::{Context, Identity, Members, Process};
pub use message::{Envelope, Mode, Pattern, Status};
pub use objects::{Content, LONGEST_HEADER, ObjectSink, ObjectSource};
pub use observation::{Event, Measure, Occurrence};
pub use partitioned::{PartitionedReceive, PartitionedSend, Partitions};
pub use polling::{poll_once, until};
pub use protocol::Message;
pub use request::{Outcome, Request};
pub use tutti_transport::{
    Ending, Fabric, Introduction, Line, Registration, RemoteAddress, RemoteCopy, Secret, SharedAddress, SharedBlock,
    random_bytes,
};
pub use worker::Worker;
