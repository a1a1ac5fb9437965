//! Passing a segment's descriptor over a Unix socket, to processes of the same user only.

use super::doorbell::{address, random_name};
use crate::system::{is_same_user, new_socket};
use crate::system_error;
use rustix::io::{Errno, retry_on_intr};
use rustix::net::{self, AddressFamily, SocketFlags, SocketType};
use std::io::{IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use tutti_base::{Result, error};

/// The process that makes a machine's segment and hands it to the others.
pub struct Host {
    listener: OwnedFd,
    name: u64,
}

impl Host {
    /// Starts to listen, under a random name.
    pub fn listen() -> Result<Self> {
        let name = random_name()?;
        let listen = || {
            let listener = new_socket(AddressFamily::UNIX, SocketType::STREAM, SocketFlags::empty())?;
            net::bind(&listener, &address(name))?;
            net::listen(&listener, i32::MAX).map(|()| listener)
        };
        Ok(Self { listener: listen().map_err(|cause| system_error("listen on a Unix socket", cause))?, name })
    }

    /// What the others need to find it.
    pub fn name(&self) -> u64 {
        self.name
    }

    /// Gives `file` to the next process of this user that asks.
    pub(super) fn serve(&self, file: BorrowedFd<'_>) -> Result<()> {
        let serve = || loop {
            let connection = retry_on_intr(|| net::accept_with(&self.listener, SocketFlags::CLOEXEC))?;
            if is_same_user(&connection)? {
                let (mut space, files) = ([MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))], [file]);
                let mut rights = net::SendAncillaryBuffer::new(&mut space);
                rights.push(net::SendAncillaryMessage::ScmRights(&files));
                return net::sendmsg(&connection, &[IoSlice::new(&[0])], &mut rights, net::SendFlags::NOSIGNAL);
            }
        };
        serve().map(drop).map_err(|cause: Errno| system_error("hand over shared memory", cause))
    }
}

/// Gets the file from the [`Host`] of that name.
pub(super) fn fetch(name: u64) -> Result<OwnedFd> {
    let fetch = || {
        let connection = new_socket(AddressFamily::UNIX, SocketType::STREAM, SocketFlags::empty())?;
        retry_on_intr(|| net::connect(&connection, &address(name)))?;
        if !is_same_user(&connection)? {
            return Err(Errno::ACCESS);
        }
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut rights = net::RecvAncillaryBuffer::new(&mut space);
        let flags = net::RecvFlags::CMSG_CLOEXEC;
        let heard = retry_on_intr(|| net::recvmsg(&connection, &mut [IoSliceMut::new(&mut [0])], &mut rights, flags))?;
        let file = rights.drain().find_map(|message| match message {
            net::RecvAncillaryMessage::ScmRights(mut files) => files.next(),
            _ => None,
        });
        // The kernel drops a descriptor for which this process has no room.
        file.ok_or(if heard.flags.contains(net::ReturnFlags::CTRUNC) { Errno::MFILE } else { Errno::CONNRESET })
    };
    fetch().map_err(|cause| match cause {
        Errno::MFILE => system_error("get shared memory", cause),
        _ => error!(
            Other,
            "cannot get shared memory from this machine's first rank: {cause}; \
             the ranks of one machine must have the same user and network namespace"
        ),
    })
}
