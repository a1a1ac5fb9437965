//! The checker behind `mpiexec --check`. `docs/checking.md` says what it finds.
//!
//! Each [`rank`] finds the mistakes that concern only itself, and sends a [`record`] of its communication to the
//! launcher, whose [`Analysis`] pairs the records of all ranks. Nothing is added to the program's own messages, and no
//! call waits for another rank, so a checked program behaves as it would unchecked.

mod analysis;
mod mistake;
pub mod rank;
pub mod record;
mod signature;

pub use analysis::{Analysis, Locator, Who};
pub use mistake::Mistake;
pub use signature::Signature;

/// The topic under which records travel to the launcher.
pub const TOPIC: &str = "check";
