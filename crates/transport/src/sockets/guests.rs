//! Meeting processes that do not know this job's secret, and whose addresses its launcher does not have.
//!
//! A process opens a door with a key, which is a secret of its own. Whoever is told the key can knock, and both sides
//! get a socket. Over that they can trade the keys and cards by which whole groups are introduced to each other.

use super::addresses;
use super::connection::Connection;
use super::network::{Name, Network};
use super::reception::Dial;
use crate::Secret;
use rustix::net::SocketAddrAny;
use std::collections::HashMap;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use tutti_base::{Result, error};

/// How to reach a process of any job.
#[derive(Clone)]
pub struct Introduction {
    /// Who it is.
    pub name: Name,
    /// Its [card](Network::public_card), or None if a Unix socket reaches it.
    pub card: Option<String>,
    /// What it admits callers by.
    pub key: Secret,
}

impl Introduction {
    pub(super) fn addresses(&self) -> Result<Vec<SocketAddrAny>> {
        let Some(card) = &self.card else { return Ok(vec![addresses::local_address(self.name)]) };
        addresses::read_card(card, false).ok_or_else(|| error!(Port, "{card:?} is no list of addresses"))
    }
}

#[derive(Default)]
pub(super) struct Guests {
    doors: HashMap<usize, (Secret, Sender<OwnedFd>)>,
    /// The keys of groups that this process was introduced with.
    keys: Vec<Secret>,
    pub introduced: HashMap<Name, Introduction>,
    /// The card of a port that other machines can reach.
    pub public_card: Option<String>,
}

impl Guests {
    /// What a caller from another job may have signed its greeting with.
    pub(super) fn keys(&self) -> Vec<Secret> {
        self.keys.iter().rev().copied().collect()
    }

    pub(super) fn door(&self, number: usize) -> Option<(Secret, Sender<OwnedFd>)> {
        self.doors.get(&number).cloned()
    }
}

/// It stands in a knock where a greeting has its lane.
fn door_number(key: &Secret) -> usize {
    (u64::from_le_bytes(key.sign(&[b"door"]).as_chunks().0[0]) >> 8) as usize
}

impl Network {
    /// The card of a port that other machines can reach. If there is none yet, it opens one on `interfaces`.
    pub fn public_card(&'static self, interfaces: &str) -> Result<String> {
        let mut state = self.lock();
        if let Some(card) = &state.guests.public_card {
            return Ok(card.clone());
        }
        let (listener, card) = addresses::listen_on_network(Some(interfaces))?;
        state.listeners.push(listener);
        state.guests.public_card = Some(card.clone());
        drop(state);
        self.open().map(|()| card)
    }

    /// Gives the sockets of those who knock with `key`, until the door is closed.
    pub fn open_door(&'static self, key: Secret) -> Result<Receiver<OwnedFd>> {
        let (sender, sockets) = channel();
        self.lock().guests.doors.insert(door_number(&key), (key, sender));
        self.open().map(|()| sockets)
    }

    /// Turns away those who knock with `key` from now on.
    pub fn close_door(&self, key: &Secret) {
        self.lock().guests.doors.remove(&door_number(key));
    }

    /// Starts to knock at the door that has the introduction's key. Gives the socket in time, or what was tried.
    pub fn knock(&'static self, owner: &Introduction) -> Result<Receiver<Result<OwnedFd>>> {
        let (sender, outcome) = channel();
        let connection = Arc::new(Connection::new(usize::MAX, door_number(&owner.key)));
        let dial = Dial::new(connection, owner.name, owner.addresses()?, owner.key, Some(sender));
        self.lock().dials.push(dial);
        self.open().map(|()| outcome)
    }

    /// Lets processes of other jobs connect if they know `key`.
    pub fn admit(&self, key: Secret) {
        self.lock().guests.keys.push(key);
    }

    /// Says how to connect to a process of another job.
    pub fn introduce(&self, other: Introduction) {
        self.lock().guests.introduced.insert(other.name, other);
    }
}
