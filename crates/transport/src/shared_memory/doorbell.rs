//! Doorbells: datagram sockets with abstract names. Any number of peers can be rung through one descriptor, and a
//! sleeper can wait for one beside its network sockets.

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
    let mut bytes = [0; 8];
    rustix::rand::getrandom(&mut bytes, rustix::rand::GetRandomFlags::empty())
        .map_err(|cause| system_error("get random bytes", cause))?;
    Ok(u64::from_ne_bytes(bytes))
}

pub(super) fn address(name: u64) -> SocketAddrUnix {
    SocketAddrUnix::new_abstract_name(format!("tutti-{name:016x}").as_bytes()).expect("the name is short")
}

fn new_socket() -> Result<OwnedFd, Errno> {
    net::socket_with(AddressFamily::UNIX, SocketType::DGRAM, SocketFlags::CLOEXEC | SocketFlags::NONBLOCK, None)
}

impl Doorbell {
    pub(super) fn new() -> Result<Self> {
        let name = random_name()?;
        let socket = new_socket().and_then(|socket| net::bind(&socket, &address(name)).map(|()| socket));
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
            let _ = new_socket().and_then(|fresh| ring(&fresh));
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
