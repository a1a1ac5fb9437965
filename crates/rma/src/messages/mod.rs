//! Windows over the engine's ordinary messages, for memory that cannot be reached.
//!
//! An origin's [`Link`] sends a request to the target's service, which all windows of a lane share: the request's
//! source is the origin's rank, and its tag the target's number for the window. The service carries out each origin's
//! requests in order. Long inputs, and all replies, travel in the window's own context under the tag that the request
//! names. A reply that is shorter than the origin expects is a refusal.

mod direct;
mod link;
mod service;

pub(crate) use direct::{Direct, DirectCard};
pub(crate) use link::Link;
pub(crate) use service::{Service, Subscription};

use crate::LockKind;
use crate::access::Action;
use bytemuck::{Pod, Zeroable};
use std::ops::Range;
use tutti_engine::Context;

/// An input up to this long is copied into its request.
const INLINE: usize = 4 << 10;
/// The tag of `MPI_Win_post`'s notices. Replies have higher ones.
pub(crate) const POST_TAG: i32 = 0;

/// What a request asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verb {
    /// An [`Order`](crate::access::Order), a layout and any inline input follow the head.
    Access,
    /// Nothing but the reply, which shows that all earlier requests are done.
    Flush,
    /// The end of an `MPI_Win_start` epoch.
    Complete,
    Lock(LockKind),
    Unlock(LockKind),
}

impl Verb {
    const ALL: [Self; 7] = [
        Self::Access,
        Self::Flush,
        Self::Complete,
        Self::Lock(LockKind::Shared),
        Self::Lock(LockKind::Exclusive),
        Self::Unlock(LockKind::Shared),
        Self::Unlock(LockKind::Exclusive),
    ];
}

/// How every request starts.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Head {
    verb: u32,
    /// That of the replies and the input, or 0 for none.
    tag: i32,
}

impl Head {
    fn new(verb: Verb, tag: i32) -> Self {
        Self { verb: Verb::ALL.iter().take_while(|&&other| other != verb).count() as u32, tag }
    }
}

/// Where the requests for a window go.
fn requests_context(window: Context) -> Context {
    Context::from_key(b"one-sided").on_lane_of(window)
}

/// The ranges of a place that each have a message for their input and one for their output. A copy moves straight
/// between the two buffers; an update is staged at its target, which bounds its pieces.
fn pieces(action: Action, bytes: usize) -> impl Iterator<Item = Range<usize>> {
    action.cut(0..bytes, if action == Action::Copy { usize::MAX } else { 1 << 20 })
}
