//! Signals as a descriptor to poll.

use super::checked;
use rustix::process::Signal;
use std::ffi::CStr;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, FromRawFd, OwnedFd};

/// Signals that wait to be read instead of being delivered.
#[derive(Debug)]
pub struct Signals(OwnedFd);

impl Signals {
    /// Catches `SIGCHLD`, and those of `signals` that whoever started this process (`nohup`, say) does not ignore.
    pub fn catch(signals: &[Signal]) -> io::Result<Self> {
        // SAFETY: zeros are valid for both structures, all pointers are to locals, and the descriptor is new.
        unsafe {
            // While it is ignored, the kernel throws the ranks' statuses away.
            libc::signal(libc::SIGCHLD, libc::SIG_DFL);
            let mut set = std::mem::zeroed();
            for signal in signals.iter().chain([&Signal::CHILD]) {
                let mut action: libc::sigaction = std::mem::zeroed();
                checked(libc::sigaction(signal.as_raw(), std::ptr::null(), &raw mut action))?;
                if action.sa_sigaction != libc::SIG_IGN {
                    libc::sigaddset(&raw mut set, signal.as_raw());
                }
            }
            checked(libc::sigprocmask(libc::SIG_BLOCK, &raw const set, std::ptr::null_mut()))?;
            let descriptor = checked(libc::signalfd(-1, &raw const set, libc::SFD_CLOEXEC | libc::SFD_NONBLOCK))?;
            Ok(Self(OwnedFd::from_raw_fd(descriptor)))
        }
    }

    /// The next signal that has come, if any.
    pub fn take(&self) -> Option<Signal> {
        let mut record = [0; size_of::<libc::signalfd_siginfo>()];
        rustix::io::read(&self.0, &mut record).ok()?;
        Signal::from_named_raw(i32::from_ne_bytes(*record.first_chunk()?))
    }
}

impl AsFd for Signals {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// Lets every signal through again. It is safe between `clone` and `execve`.
pub(super) fn unblock_all() {
    // SAFETY: zeros are the empty set.
    unsafe { libc::sigprocmask(libc::SIG_SETMASK, &std::mem::zeroed(), std::ptr::null_mut()) };
}

/// Ends this process as `signal` would have, had it not been caught, so that a shell's loop stops too.
pub fn die_of(signal: Signal) {
    _ = rustix::process::kill_process(rustix::process::getpid(), signal);
    unblock_all();
}

/// Such as "signal 11 (Segmentation fault)".
pub fn describe_signal(signal: i32) -> String {
    // SAFETY: it returns a C string for any number, which stays valid until this one thread calls it again.
    let name = unsafe { CStr::from_ptr(libc::strsignal(signal)) };
    format!("signal {signal} ({})", name.to_string_lossy())
}
