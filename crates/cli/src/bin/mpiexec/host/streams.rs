//! Moving bytes to and from the ranks, without ever waiting for one.

use super::{ADOPTED, Host};
use crate::job::{RankId, StreamId};
use crate::tree::{Event, Exit};
use rustix::event::{PollFd, PollFlags};
use rustix::io::{Errno, ioctl_fionbio, ioctl_fionread, read, write};
use rustix::net::{RecvFlags, SendFlags, recv, send};
use rustix::pipe::{PipeFlags, pipe_with};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;

/// The pipe that is rank 0's standard input.
#[derive(Debug)]
pub(super) struct Feed {
    pipe: OwnedFd,
    unsent: Vec<u8>,
}

impl Host {
    /// What to wait for: requests, output unless that is `paused`, and room for input.
    pub fn interests(&self, paused: bool) -> [Option<PollFd<'_>>; 3] {
        let feed = self.feed.as_ref().filter(|feed| !feed.unsent.is_empty());
        let feed = feed.map(|feed| PollFd::new(&feed.pipe, PollFlags::OUT));
        [Some(self.sockets.interest()), (!paused).then(|| self.pipes.interest()), feed]
    }

    /// Acts on those of the [`Host::interests`] that are ready.
    pub fn serve(&mut self, [requests, output, feed]: [bool; 3]) -> io::Result<()> {
        if requests {
            self.sockets.ready()?.into_iter().for_each(|id| _ = self.read_requests(id));
        }
        for id in if output { self.pipes.ready()? } else { Vec::new() } {
            if self.read_output(id) == 0 {
                self.close_output(id);
            }
        }
        if feed {
            self.write_input();
        }
        Ok(())
    }

    /// Says whether anything had come.
    pub(super) fn read_requests(&mut self, id: RankId) -> bool {
        let (Some(socket), mut bytes) = (self.sockets.get(id), [MaybeUninit::uninit(); 64 << 10]) else { return false };
        match recv(socket, &mut bytes, RecvFlags::DONTWAIT) {
            Err(Errno::AGAIN) => return false,
            Ok((_, 0)) | Err(_) => {
                self.sockets.close(id);
                // That is all that the launcher ever learns of its parent's end.
                if self.adopted.take_if(|_| id == ADOPTED).is_some() {
                    self.events.push_back(Event::Exited(id, Exit::Status(0)));
                }
            }
            Ok(((bytes, _), _)) => self.events.push_back(Event::Request(id, bytes.to_vec())),
        }
        true
    }

    /// A rank has one request open at most, so the reply fits. If the rank has gone, its exit is judged later.
    pub(super) fn reply(&mut self, id: RankId, text: &str) {
        let Some(socket) = self.sockets.get(id) else { return };
        let sent = send(socket, text.as_bytes(), SendFlags::DONTWAIT | SendFlags::NOSIGNAL);
        if sent == Err(Errno::AGAIN) || sent.is_ok_and(|length| length < text.len()) {
            self.events.push_back(Event::Stuck(id, "does not read the replies to its PMI requests".to_owned()));
        }
    }

    /// Returns how many bytes came. The pipe must be ready.
    fn read_output(&mut self, id: StreamId) -> usize {
        let mut buffer = [MaybeUninit::uninit(); 64 << 10];
        let Some(Ok((text, _))) = self.pipes.get(id).map(|pipe| read(pipe, &mut buffer)) else { return 0 };
        self.events.extend((!text.is_empty()).then(|| Event::Output(id, text.to_vec())));
        text.len()
    }

    fn close_output(&mut self, id: StreamId) {
        self.events.extend(self.pipes.close(id).then(|| Event::Output(id, Vec::new())));
        self.retire(id.0.job);
    }

    /// Takes what the pipes hold now, and closes them.
    pub(super) fn drain(&mut self) {
        while let Some(id) = self.pipes.first_in(..) {
            let mut left = self.pipes.get(id).and_then(|pipe| ioctl_fionread(pipe).ok()).unwrap_or(0) as usize;
            while left > 0 {
                left = left.saturating_sub(self.read_output(id).max(1));
            }
            self.close_output(id);
        }
    }

    /// Returns the end that rank 0 reads.
    pub(super) fn open_feed(&mut self) -> io::Result<OwnedFd> {
        let (far_end, pipe) = pipe_with(PipeFlags::CLOEXEC)?;
        ioctl_fionbio(&pipe, true)?;
        self.feed = Some(Feed { pipe, unsent: Vec::new() });
        Ok(far_end)
    }

    pub(super) fn take_input(&mut self, text: Vec<u8>) {
        match &mut self.feed {
            Some(feed) if !text.is_empty() => feed.unsent = text,
            _ => self.feed = None,
        }
    }

    fn write_input(&mut self) {
        let Some(feed) = &mut self.feed else { return };
        match write(&feed.pipe, &feed.unsent) {
            Ok(length) => {
                feed.unsent.drain(..length);
                self.events.extend(feed.unsent.is_empty().then_some(Event::InputTaken));
            }
            Err(Errno::AGAIN) => {}
            Err(_) => self.feed = None,
        }
    }
}
