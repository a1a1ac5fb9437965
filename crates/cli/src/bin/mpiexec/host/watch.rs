//! Finding the ready ones among thousands of descriptors.

use rustix::event::epoll::{self, CreateFlags, EventData, EventFlags};
use rustix::event::{PollFd, PollFlags, Timespec};
use std::collections::BTreeMap;
use std::io;
use std::mem::MaybeUninit;
use std::ops::RangeBounds;
use std::os::fd::{AsRawFd, OwnedFd};

const BATCH: usize = 64;

/// Descriptors to read from, each known by a key.
#[derive(Debug)]
pub struct Watch<Key> {
    epoll: OwnedFd,
    descriptors: BTreeMap<Key, OwnedFd>,
    keys: BTreeMap<u64, Key>,
}

impl<Key: Copy + Ord> Watch<Key> {
    pub fn new() -> io::Result<Self> {
        Ok(Self { epoll: epoll::create(CreateFlags::CLOEXEC)?, descriptors: BTreeMap::new(), keys: BTreeMap::new() })
    }

    pub fn add(&mut self, key: Key, descriptor: OwnedFd) -> io::Result<()> {
        let number = descriptor.as_raw_fd() as u64;
        epoll::add(&self.epoll, &descriptor, EventData::new_u64(number), EventFlags::IN)?;
        self.keys.insert(number, key);
        self.descriptors.insert(key, descriptor);
        Ok(())
    }

    pub fn get(&self, key: Key) -> Option<&OwnedFd> {
        self.descriptors.get(&key)
    }

    pub fn first_in(&self, range: impl RangeBounds<Key>) -> Option<Key> {
        self.descriptors.range(range).next().map(|(&key, _)| key)
    }

    /// Says whether it was open.
    pub fn close(&mut self, key: Key) -> bool {
        let Some(descriptor) = self.descriptors.remove(&key) else { return false };
        self.keys.remove(&(descriptor.as_raw_fd() as u64));
        // Closing is not enough, since a child that is still changing program has a copy of the descriptor.
        _ = epoll::delete(&self.epoll, &descriptor);
        true
    }

    /// Ready when any of the descriptors is.
    pub fn interest(&self) -> PollFd<'_> {
        PollFd::new(&self.epoll, PollFlags::IN)
    }

    /// Some of those that can be read, or have ended. It does not wait.
    pub fn ready(&self) -> io::Result<Vec<Key>> {
        let mut buffer = [MaybeUninit::uninit(); BATCH];
        let (events, _) = epoll::wait(&self.epoll, &mut buffer, Some(&Timespec::default()))?;
        Ok(events.iter().filter_map(|event| self.keys.get(&event.data.u64()).copied()).collect())
    }
}
