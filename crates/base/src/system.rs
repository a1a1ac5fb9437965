//! Failed system calls, as the user should read them.

use crate::{Class, Error};
use std::io;

/// What to add to a message if `cause` is that a limit was reached, and else nothing.
pub fn cure_for(cause: &io::Error) -> &'static str {
    match cause.raw_os_error() {
        Some(libc::ENOMEM) => "; free memory, or raise ulimit -v",
        Some(libc::EMFILE) => "; close some files, or raise ulimit -n",
        Some(libc::EFBIG) => "; raise ulimit -f, or use a file system that takes longer files",
        Some(libc::EAGAIN) => "; free memory, or raise ulimit -u or -v",
        _ => "",
    }
}

/// The error for an `action`, such as "start a thread", that the system refused.
#[cold]
pub fn system_error(action: &str, cause: impl Into<io::Error>) -> Error {
    let cause = cause.into();
    // Shared memory is a file.
    let class =
        if matches!(cause.raw_os_error(), Some(libc::ENOMEM | libc::ENOSPC)) { Class::NoMem } else { Class::Other };
    Error::new(class, format_args!("cannot {action}: {cause}{}", cure_for(&cause)))
}
