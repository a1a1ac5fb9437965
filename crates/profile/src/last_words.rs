//! Reporting once more when the process exits, or gets a signal that is about to kill it.
//!
//! A handler may do next to nothing, so it only rings for the reporter's thread, waits a moment for its answer, and
//! then lets the signal do what it would have done. A signal that the program handles or ignores is left alone.

use libc::{SIGABRT, SIGBUS, SIGFPE, SIGHUP, SIGILL, SIGINT, SIGQUIT, SIGSEGV, SIGTERM, c_int};
use rustix::event::{EventfdFlags, PollFd, PollFlags, Timespec, eventfd, poll};
use std::os::fd::OwnedFd;
use std::sync::OnceLock;
use std::time::Duration;
use tutti_base::{Result, error};

const FATAL: [c_int; 9] = [SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL];
/// The dying thread may hold a lock that the report needs, such as the allocator's.
const PATIENCE: Duration = Duration::from_millis(500);

pub(crate) struct Listener {
    process: u32,
    at_exit: fn(),
    bell: OwnedFd,
    answer: OwnedFd,
}

static LISTENER: OnceLock<Listener> = OnceLock::new();

/// Has `at_exit` run at the process's exit, and fatal signals wait for [`Listener::serve`].
pub(crate) fn listen(at_exit: fn()) -> Result<&'static Listener> {
    let open =
        || eventfd(0, EventfdFlags::CLOEXEC).map_err(|cause| error!(Other, "cannot profile: {cause}; raise ulimit -n"));
    let (bell, answer) = (open()?, open()?);
    let listener = LISTENER.get_or_init(|| Listener { process: std::process::id(), at_exit, bell, answer });
    // SAFETY: zeros are a valid `sigaction`, and the handler makes only calls that a handler may make.
    unsafe {
        libc::atexit(on_exit);
        for signal in FATAL {
            let mut action: libc::sigaction = std::mem::zeroed();
            if libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0 && action.sa_sigaction == libc::SIG_DFL {
                action.sa_sigaction = on_signal as extern "C" fn(c_int) as usize;
                libc::sigfillset(&raw mut action.sa_mask);
                libc::sigaction(signal, &raw const action, std::ptr::null_mut());
            }
        }
    }
    Ok(listener)
}

impl Listener {
    /// Runs `report` after `pause`, or as soon as a signal asks for it.
    pub fn serve(&self, pause: Duration, report: fn()) {
        let is_asked = is_rung(&self.bell, pause) && rustix::io::read(&self.bell, &mut [0; 8]).is_ok();
        report();
        if is_asked {
            ring(&self.answer);
        }
    }
}

fn ring(bell: &OwnedFd) {
    _ = rustix::io::write(bell, &1u64.to_ne_bytes());
}

fn is_rung(bell: &OwnedFd, within: Duration) -> bool {
    let mut waited_for = [PollFd::new(bell, PollFlags::IN)];
    _ = poll(&mut waited_for, Timespec::try_from(within).ok().as_ref());
    waited_for[0].revents().contains(PollFlags::IN)
}

extern "C" fn on_exit() {
    LISTENER.get().inspect(|listener| (listener.at_exit)());
}

extern "C" fn on_signal(signal: c_int) {
    if let Some(listener) = LISTENER.get().filter(|listener| listener.process == std::process::id()) {
        ring(&listener.bell);
        is_rung(&listener.answer, PATIENCE);
    }
    // SAFETY: both are safe in a handler. The signal is blocked until this returns.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}
