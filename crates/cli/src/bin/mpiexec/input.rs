//! The launcher's standard input, on its way to rank 0.
//!
//! A file or a pipe is simply handed to a rank 0 on this host. A terminal is read by the launcher, because the ranks
//! have a process group of their own, and only the foreground group may read it.

use rustix::event::{PollFd, PollFlags};
use rustix::io::{Errno, read};
use rustix::stdio::stdin;
use std::io::IsTerminal;
use std::mem::MaybeUninit;
use std::time::{Duration, Instant};

/// No signal says that a running job has been brought to the foreground.
const FOREGROUND_CHECK: Duration = Duration::from_millis(500);

/// Reads a piece of input whenever rank 0 has taken the last.
#[derive(Debug)]
pub struct Reader {
    /// Where rank 0 is.
    pub host: usize,
    pub is_terminal: bool,
    pub may_read: bool,
}

impl Reader {
    pub fn new(host: usize) -> Self {
        Self { host, is_terminal: stdin().is_terminal(), may_read: true }
    }

    /// What to wait for. None in the background, where reading would stop the launcher.
    pub fn interest(&self) -> Option<PollFd<'static>> {
        (self.may_read && self.in_foreground()).then(|| PollFd::from_borrowed_fd(stdin(), PollFlags::IN))
    }

    /// When to ask for the [`Reader::interest`] again.
    pub fn deadline(&self) -> Option<Instant> {
        (!self.in_foreground()).then(|| Instant::now() + FOREGROUND_CHECK)
    }

    /// The next piece, which is empty at the end. The [`Reader::interest`] must be ready.
    pub fn read(&mut self) -> Option<Vec<u8>> {
        self.interest()?;
        let text = match read(stdin(), &mut [MaybeUninit::uninit(); 64 << 10]) {
            Err(Errno::AGAIN | Errno::INTR) => return None,
            Err(_) => Vec::new(),
            Ok((text, _)) => text.to_vec(),
        };
        self.may_read = false;
        Some(text)
    }

    /// A terminal that is not this session's has no background.
    fn in_foreground(&self) -> bool {
        !self.is_terminal
            || rustix::termios::tcgetpgrp(stdin()).map_or(true, |group| group == rustix::process::getpgrp())
    }
}
