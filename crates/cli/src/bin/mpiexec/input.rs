//! Standard input for rank 0.
//!
//! A file or a pipe is simply handed over. A terminal is read by the launcher, because the ranks have a process
//! group of their own, and only the foreground group may read it.

use rustix::event::{PollFd, PollFlags};
use rustix::io::{Errno, ioctl_fionbio, read, write};
use rustix::pipe::{PIPE_BUF, PipeFlags, pipe_with};
use rustix::stdio::stdin;
use std::io;
use std::os::fd::OwnedFd;

/// Carries what is typed to rank 0.
#[derive(Debug)]
pub struct Keyboard {
    pipe: OwnedFd,
    unsent: Vec<u8>,
}

/// What [`Keyboard::advance`] did.
#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    ReadLine,
    Other,
    Ended,
}

impl Keyboard {
    /// Returns the end that rank 0 reads as well.
    pub fn new() -> io::Result<(Self, OwnedFd)> {
        let (far_end, pipe) = pipe_with(PipeFlags::CLOEXEC)?;
        ioctl_fionbio(&pipe, true)?;
        Ok((Self { pipe, unsent: Vec::new() }, far_end))
    }

    /// What to wait for. None in the background, where reading would stop the launcher.
    pub fn interest(&self) -> Option<PollFd<'_>> {
        if !self.unsent.is_empty() {
            return Some(PollFd::new(&self.pipe, PollFlags::OUT));
        }
        in_foreground().then(|| PollFd::from_borrowed_fd(stdin(), PollFlags::IN))
    }

    /// Moves some text. The [`Keyboard::interest`] must be ready.
    pub fn advance(&mut self) -> Step {
        if !self.unsent.is_empty() {
            return match write(&self.pipe, &self.unsent) {
                Ok(length) => {
                    self.unsent.drain(..length);
                    Step::Other
                }
                Err(Errno::AGAIN) => Step::Other,
                Err(_) => Step::Ended,
            };
        }
        if !in_foreground() {
            return Step::Other;
        }
        let mut text = [0; PIPE_BUF];
        match read(stdin(), &mut text) {
            Err(Errno::AGAIN | Errno::INTR) => Step::Other,
            Ok(0) | Err(_) => Step::Ended,
            Ok(length) => {
                self.unsent.extend_from_slice(&text[..length]);
                if self.unsent.ends_with(b"\n") { Step::ReadLine } else { Step::Other }
            }
        }
    }
}

/// A terminal that is not this session's has no background.
fn in_foreground() -> bool {
    rustix::termios::tcgetpgrp(stdin()).map_or(true, |group| group == rustix::process::getpgrp())
}
