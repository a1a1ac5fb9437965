//! Finding the other processes of a job, through the launcher that started them.
//!
//! [`wire`] is the PMI protocol without I/O, whose first version `mpiexec` shares. [`Client`] is a process's end of it.

mod client;
mod nodes;
pub mod wire;

pub use client::{Client, exit_status};
pub use nodes::NodeMap;
pub use wire::Program;
