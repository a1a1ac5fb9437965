//! Partitioned transfers: a packed stream that leaves in ranges, each as soon as it is ready.
//!
//! A sender introduces itself once, with a [`Greeting`] that is matched like a message. Its ranges then go one of
//! two ways. A short stream to a neighbour is [`staging`]: each partition is copied to shared memory and stamped.
//! Any other goes as messages, in a context of the pair's own, whose source is the first partition and whose tag is
//! the round.

mod partitions;
mod receive;
mod send;
mod staging;

pub use partitions::Partitions;
pub use receive::PartitionedReceive;
pub use send::PartitionedSend;

use crate::{Context, Engine, Process};
use tutti_datatype::Buffer;
use tutti_transport::Pallets;

/// What a receiver must know about its sender.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Greeting {
    /// The context of the pair's messages.
    context: u64,
    bytes: usize,
    partitions: usize,
    /// Not 0 if the partitions are unequal, in which case their ends follow as a message.
    has_list: u64,
    /// The address of the staging block, or 0.
    staging: u64,
}

/// The tag of a list of ends. Rounds have the others.
const LIST_TAG: i32 = i32::MAX;

fn round_tag(round: u32) -> i32 {
    (round % (1 << 30)) as i32
}

/// # Safety
/// `values` must stay where they are, and otherwise unused, while the buffer is in use; any bytes must be a valid `T`.
unsafe fn buffer_over<T>(values: *const [T]) -> Buffer {
    // SAFETY: as the caller promises.
    unsafe { Buffer::from_raw(values.cast_mut().cast(), values.len() * size_of::<T>()) }
}

/// The pallets that this process shares with `neighbour` on the lane of `context`.
fn pallets(engine: &Engine, neighbour: Process, context: Context) -> Option<&'static Pallets> {
    Some(engine.node().neighbour(neighbour.index())?.pallets(context.lane()))
}
