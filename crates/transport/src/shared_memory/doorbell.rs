//! Doorbells: datagram sockets with abstract names. Any number of peers can be rung through one descriptor, and a
//! sleeper can wait for one beside its network sockets.

use crate::system::{abstract_address, new_socket, random_bytes};
use crate::system_error;
use rustix::io::Errno;
use rustix::net::{self, AddressFamily, RecvFlags, SendFlags, SocketAddrUnix, SocketFlags, SocketType};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use tutti_base::Result;

pub(super) struct Doorbell {
    socket: OwnedFd,
    name: u64,
}

/// A number that no other process can guess.
pub(super) fn random_name() -> Result<u64> {
    random_bytes().map(u64::from_ne_bytes)
}

pub(super) fn address(name: u64) -> SocketAddrUnix {
    abstract_address(format_args!("{name:016x}"))
}

impl Doorbell {
    pub(super) fn new() -> Result<Self> {
        let name = random_name()?;
        let socket = new_socket(AddressFamily::UNIX, SocketType::DGRAM, SocketFlags::NONBLOCK)
            .and_then(|socket| net::bind(&socket, &address(name)).map(|()| socket));
        Ok(Self { socket: socket.map_err(|cause| system_error("make a Unix socket", cause))?, name })
    }

    pub(super) fn name(&self) -> u64 {
        self.name
    }

    /// Rings the doorbell of that name. One that is gone, or rings already, needs nothing more.
    pub(super) fn ring(&self, name: u64) {
        let ring = |socket: &OwnedFd| net::sendto(socket, &[0], SendFlags::NOSIGNAL, &address(name));
        // Unread datagrams count against their sender, who may have just rung hundreds of others.
        if ring(&self.socket) == Err(Errno::AGAIN) {
            let _ = new_socket(AddressFamily::UNIX, SocketType::DGRAM, SocketFlags::NONBLOCK)
                .and_then(|fresh| ring(&fresh));
        }
    }

    pub(super) fn silence(&self) {
        while net::recv(&self.socket, &mut [0], RecvFlags::empty()).is_ok() {}
    }
}

impl AsFd for Doorbell {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}
