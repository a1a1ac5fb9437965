//! The PMI-1 wire protocol, with no I/O in it.
//!
//! A message is one line, `cmd=NAME key=value ...`, and each request gets one reply. Only a spawn request takes a
//! line for each field. Tutti's own launcher understands two additions, which save a starting rank all but one of
//! its round trips: the [`Welcome`] in its environment, and requests marked [`Message::unanswered`].
//! It also hears of each [`Blockage`], and takes [records](Message::record) of any size.

mod blockage;
mod decoder;
mod message;
mod spawn;
#[cfg(test)]
mod tests;
pub(crate) mod version2;
mod welcome;

pub use blockage::{Blockage, Direction, Operation, Peer, Place, STATUS_SOCKET};
pub use decoder::Decoder;
pub use message::{Message, escape, unescape};
pub use spawn::{Program, Spawn, SpawnCollector};
pub use welcome::Welcome;

/// The key under which a launcher stores the job's [`NodeMap`](crate::NodeMap).
pub const MAPPING_KEY: &str = "PMI_process_mapping";
/// The longest key, with its terminating zero, that MPICH's launcher and Tutti's accept.
pub const KEY_LIMIT: usize = 64;
/// The longest value, likewise.
pub const VALUE_LIMIT: usize = 1024;
/// The option that makes `mpiexec` serve the singleton that started it, over the socket on its standard input.
pub const ADOPT_OPTION: &str = "--serve-singleton";
