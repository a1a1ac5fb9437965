//! Lists of words over a stream socket.

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::net::{RecvFlags, SendFlags, recv, send};
use std::io::{self, Read, Write};
use std::os::fd::BorrowedFd;
use std::time::Duration;

/// Starts every list, so that another library or version is told apart.
const GREETING: u64 = u64::from_le_bytes(*b"tutti 1\n");

/// A socket that may be a user's, and so may be nonblocking. A closed peer raises no signal.
#[derive(Clone, Copy)]
pub(super) struct Stream<'a>(pub BorrowedFd<'a>);

impl Stream<'_> {
    pub fn send(mut self, words: &[u64]) -> io::Result<()> {
        self.write_all(bytemuck::cast_slice(&[&[GREETING, words.len() as u64], words].concat()))
    }

    pub fn receive(mut self) -> io::Result<Vec<u64>> {
        let (mut header, mut bytes) = ([0_u64; 2], Vec::new());
        self.read_exact(bytemuck::bytes_of_mut(&mut header))?;
        if header[0] != GREETING {
            return Err(io::Error::other("the other end is not this version of Tutti"));
        }
        // Memory grows with what arrives, and not with what was announced.
        let length = header[1].saturating_mul(size_of::<u64>() as u64);
        if self.take(length).read_to_end(&mut bytes)? as u64 != length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(bytes.as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word)).collect())
    }

    /// Waits for the socket to be ready, or to fail.
    pub fn wait(self, ready: PollFlags, limit: Option<Duration>) -> io::Result<()> {
        let limit = limit.and_then(|limit| Timespec::try_from(limit).ok());
        match rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&self.0, ready)], limit.as_ref()))? {
            0 => Err(io::ErrorKind::TimedOut.into()),
            _ => Ok(()),
        }
    }

    fn when(self, ready: PollFlags, mut transfer: impl FnMut() -> Result<usize, Errno>) -> io::Result<usize> {
        loop {
            match transfer() {
                Err(Errno::AGAIN) => self.wait(ready, None)?,
                outcome => return Ok(outcome?),
            }
        }
    }
}

impl Read for Stream<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.when(PollFlags::IN, || Ok(recv(self.0, &mut *bytes, RecvFlags::empty())?.0))
    }
}

impl Write for Stream<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.when(PollFlags::OUT, || send(self.0, bytes, SendFlags::NOSIGNAL))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::fd::AsFd;
    use std::os::unix::net::UnixStream;

    #[test]
    fn long_lists_cross_a_nonblocking_socket_and_leave_what_follows() -> io::Result<()> {
        let (near, mut far) = UnixStream::pair()?;
        near.set_nonblocking(true).and(far.set_nonblocking(true))?;
        let words: Vec<_> = (0..200_000).collect();
        std::thread::scope(|scope| {
            scope.spawn(|| Stream(near.as_fd()).send(&words).and_then(|()| Stream(near.as_fd()).write_all(b"!")));
            assert_eq!(Stream(far.as_fd()).receive().unwrap(), words);
        });
        assert_eq!(far.read(&mut [0; 2])?, 1);
        Ok(())
    }

    #[test]
    fn strangers_and_short_lists_are_refused() -> io::Result<()> {
        for header in [[7, 0], [GREETING, 1], [GREETING, u64::MAX]] {
            let (mut near, far) = UnixStream::pair()?;
            near.write_all(bytemuck::bytes_of(&header))?;
            drop(near);
            assert!(Stream(far.as_fd()).receive().is_err());
            assert!(Stream(far.as_fd()).send(&[]).is_err());
        }
        Ok(())
    }
}
