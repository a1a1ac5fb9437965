//! Finding the other processes of a job, through the launcher that started them.
//!
//! [`wire`] is the PMI-1 protocol without I/O, which `mpiexec` shares. [`Client`] is a process's end of it.

mod client;
mod nodes;
pub mod wire;

pub use client::{Client, exit_status};
pub use nodes::NodeMap;
pub use wire::Program;
