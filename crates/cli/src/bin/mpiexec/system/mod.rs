//! The system calls that have no safe wrapper. All of the launcher's `unsafe` is here.

mod group;
mod signals;
mod start;

pub use group::Group;
pub use signals::{Signals, describe_signal, die_of};
pub use start::{Start, start};

use std::io;

/// Turns the C library's -1 into its error.
fn checked(result: libc::c_int) -> io::Result<libc::c_int> {
    if result == -1 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
