//! A process group that cannot outlive the launcher.

use super::checked;
use rustix::process::{Pid, Signal, kill_process_group};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

/// Linux's number on every architecture that Rust supports. The `libc` crate lacks it.
const F_SETSIG: libc::c_int = 10;

/// A job's ranks and all that they start. The kernel kills them when this is dropped or the launcher dies.
///
/// That takes no watching process: each end of a socket pair, held by the launcher alone, is set to signal the
/// group when the other end closes. The kernel keeps a reference to the group, so a reused id is never hit.
#[derive(Debug)]
pub struct Group {
    leader: Pid,
    _tripwire: [UnixStream; 2],
}

impl Group {
    /// The group that `leader` leads.
    pub fn led_by(leader: Pid) -> io::Result<Self> {
        let tripwire: [UnixStream; 2] = UnixStream::pair()?.into();
        let group = -leader.as_raw_nonzero().get();
        for end in &tripwire {
            for (command, value) in [(libc::F_SETOWN, group), (F_SETSIG, libc::SIGKILL), (libc::F_SETFL, libc::O_ASYNC)]
            {
                // SAFETY: the descriptor is open, and these commands take an integer.
                checked(unsafe { libc::fcntl(end.as_raw_fd(), command, value) })?;
            }
        }
        Ok(Self { leader, _tripwire: tripwire })
    }

    pub fn leader(&self) -> Pid {
        self.leader
    }

    /// Signals every member, of which there may be none left.
    pub fn signal(&self, signal: Signal) {
        _ = kill_process_group(self.leader, signal);
    }
}
