//! Writing to one of the launcher's own streams without ever waiting for its reader.

use super::lines::Lines;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{FileType, fstat};
use rustix::io::{Errno, write};
use rustix::pipe::PIPE_BUF;
use std::io::IsTerminal;
use std::os::fd::BorrowedFd;
use std::time::Duration;

/// How long an unfinished line keeps other ranks' lines waiting. A person would take a long wait for a hang.
const PATIENCE_ON_TERMINAL: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(10);

/// Standard output or standard error.
#[derive(Debug)]
pub struct Sink {
    pub descriptor: BorrowedFd<'static>,
    pub lines: Lines,
    pub is_terminal: bool,
    is_file: bool,
    broken: bool,
}

impl Sink {
    pub fn new(descriptor: BorrowedFd<'static>) -> Self {
        let is_file = fstat(descriptor).is_ok_and(|status| FileType::from_raw_mode(status.st_mode).is_file());
        let is_terminal = descriptor.is_terminal();
        let lines = Lines::new(if is_terminal { PATIENCE_ON_TERMINAL } else { PATIENCE });
        Self { descriptor, lines, is_terminal, is_file, broken: false }
    }

    /// Writes what the reader has room for. It fails once; after that, text is thrown away.
    pub fn flush(&mut self) -> Result<(), Errno> {
        let (mut written, mut outcome) = (0, Ok(()));
        while !self.broken && written < self.lines.merged.len() {
            match self.write_some(&self.lines.merged[written..]) {
                Ok(length) => written += length,
                Err(Errno::AGAIN | Errno::INTR) => break,
                Err(failure) => (self.broken, outcome) = (true, Err(failure)),
            }
        }
        self.lines.merged.drain(..if self.broken { self.lines.merged.len() } else { written });
        outcome
    }

    /// The descriptor is shared with the shell, so it cannot be made nonblocking. But when it polls as writable,
    /// `PIPE_BUF` bytes fit.
    fn write_some(&self, text: &[u8]) -> Result<usize, Errno> {
        if self.is_file {
            return write(self.descriptor, text);
        }
        if poll(&mut [PollFd::new(&self.descriptor, PollFlags::OUT)], Some(&Timespec::default()))? == 0 {
            return Err(Errno::AGAIN);
        }
        let piece = &text[..text.len().min(PIPE_BUF)];
        write(self.descriptor, piece.iter().rposition(|&byte| byte == b'\n').map_or(piece, |end| &piece[..=end]))
    }
}
