//! Sending without a copy: a pipe takes references to the payload's pages, and hands them on to the socket. The
//! kernel reads the pages until the peer has received them, and does not say when that is.

use rustix::io::Errno;
use rustix::pipe::{self, IoSliceRaw, PipeFlags, SpliceFlags};
use std::os::fd::OwnedFd;
use std::sync::Mutex;
use tutti_base::lock;

/// More is no faster, and all of a user's pipes share one allowance.
const PIPE_BYTES: usize = 256 << 10;
/// A link keeps its pipe while its socket is full. Those that find none left copy their payloads.
const MOST_PIPES: usize = 2;

/// The pipes that no link is using, and how many there are in all.
static SPARE: Mutex<(Vec<[OwnedFd; 2]>, usize)> = Mutex::new((Vec::new(), 0));

pub(super) struct Pipe {
    /// The reading and the writing end, until it is dropped.
    ends: Option<[OwnedFd; 2]>,
    /// The bytes that it has taken and not yet handed on.
    filled: usize,
}

impl Pipe {
    /// An empty one, if there is one to be had.
    pub(super) fn take() -> Option<Self> {
        let (spare, made) = &mut *lock(&SPARE);
        if spare.is_empty() && *made < MOST_PIPES {
            let (reading, writing) = pipe::pipe_with(PipeFlags::CLOEXEC | PipeFlags::NONBLOCK).ok()?;
            let size = pipe::fcntl_setpipe_size(&writing, PIPE_BYTES);
            // A user who is over the allowance gets pipes too small to be of use.
            spare.extend(size.ok().map(|_| [reading, writing]));
            *made += 1;
        }
        spare.pop().map(|ends| Self { ends: Some(ends), filled: 0 })
    }

    /// Like a write of `rest`, which starts where the last one ended. None if the kernel cannot lend those pages.
    pub(super) fn send(&mut self, socket: &OwnedFd, rest: &[u8]) -> Option<Result<usize, Errno>> {
        let [reading, writing] = self.ends.as_ref()?;
        if self.filled == 0 {
            // SAFETY: on a pipe's writing end, the call only reads the memory.
            self.filled =
                unsafe { pipe::vmsplice(writing, &[IoSliceRaw::from_slice(rest)], SpliceFlags::NONBLOCK) }.ok()?;
        }
        let more = if self.filled < rest.len() { SpliceFlags::MORE } else { SpliceFlags::empty() };
        let splice = || pipe::splice(reading, None, socket, None, self.filled, SpliceFlags::NONBLOCK | more);
        Some(without_broken_pipe(self.filled, splice).inspect(|sent| self.filled -= sent))
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        let (spare, made) = &mut *lock(&SPARE);
        match self.filled {
            0 => spare.extend(self.ends.take()),
            _ => *made -= 1,
        }
    }
}

/// Runs a `write` of that many bytes, which has no flag against `SIGPIPE`, so that the program never sees one.
fn without_broken_pipe(bytes: usize, write: impl FnOnce() -> Result<usize, Errno>) -> Result<usize, Errno> {
    // SAFETY: the sets are initialised before they are read, and the caller's mask is put back.
    unsafe {
        let (mut broken_pipe, mut before) = std::mem::zeroed();
        libc::sigemptyset(&mut broken_pipe);
        libc::sigaddset(&mut broken_pipe, libc::SIGPIPE);
        libc::pthread_sigmask(libc::SIG_BLOCK, &broken_pipe, &mut before);
        let written = write();
        if written != Ok(bytes) && written != Err(Errno::AGAIN) {
            libc::sigtimedwait(&broken_pipe, std::ptr::null_mut(), &libc::timespec { tv_sec: 0, tv_nsec: 0 });
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
        written
    }
}
