//! Making sure that a process has one engine, although it may hold several copies of this code.

use std::fs::{File, TryLockError};
use std::sync::OnceLock;
use tutti_base::{Result, ensure};

/// Fails if another copy has an engine. The copies share no symbol, so they meet at a lock on the process's own folder
/// in `/proc`. A child has another folder, and a program that replaces this one loses the lock with its descriptor.
pub(crate) fn claim_process() -> Result<()> {
    static FOLDER: OnceLock<Option<File>> = OnceLock::new();
    let locked = FOLDER.get_or_init(|| File::open("/proc/self").ok()).as_ref().map(File::try_lock);
    ensure!(
        !matches!(locked, Some(Err(TryLockError::WouldBlock))),
        Other,
        "another copy of Tutti has already started MPI in this process; the tutti-mpi crate, libmpi and libmpi_abi \
         each hold an engine, and a process can run only one, so make all of its MPI calls through one of them"
    );
    Ok(())
}
