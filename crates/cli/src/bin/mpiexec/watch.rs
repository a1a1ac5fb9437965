//! Finding the ready ones among thousands of descriptors.

use rustix::event::Timespec;
use rustix::event::epoll::{self, CreateFlags, EventData, EventFlags};
use std::collections::BTreeMap;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};

const BATCH: usize = 64;

/// Descriptors to read from, each known by a key. It is itself readable when any of them is.
#[derive(Debug)]
pub struct Watch<Key> {
    epoll: OwnedFd,
    keys: BTreeMap<u64, Key>,
}

impl<Key: Copy> Watch<Key> {
    pub fn new() -> io::Result<Self> {
        Ok(Self { epoll: epoll::create(CreateFlags::CLOEXEC)?, keys: BTreeMap::new() })
    }

    pub fn add(&mut self, descriptor: &OwnedFd, key: Key) -> io::Result<()> {
        let number = descriptor.as_raw_fd() as u64;
        self.keys.insert(number, key);
        Ok(epoll::add(&self.epoll, descriptor, EventData::new_u64(number), EventFlags::IN)?)
    }

    /// Closing is not enough, since a child that is still changing program has a copy of the descriptor.
    pub fn remove(&mut self, descriptor: &OwnedFd) {
        self.keys.remove(&(descriptor.as_raw_fd() as u64));
        _ = epoll::delete(&self.epoll, descriptor);
    }

    /// Some of those that can be read, or have ended. It does not wait.
    pub fn ready(&self) -> io::Result<Vec<Key>> {
        let mut buffer = [MaybeUninit::uninit(); BATCH];
        let (events, _) = epoll::wait(&self.epoll, &mut buffer, Some(&Timespec::default()))?;
        Ok(events.iter().filter_map(|event| self.keys.get(&event.data.u64()).copied()).collect())
    }
}

impl<Key> AsFd for Watch<Key> {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.epoll.as_fd()
    }
}
