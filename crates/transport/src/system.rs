//! What every transport asks of the system.

use rustix::io::Errno;
use rustix::net::{self, AddressFamily, SocketAddrUnix, SocketFlags, SocketType};
use std::os::fd::OwnedFd;
use tutti_base::{Result, system_error};

/// Starts a thread of the library's own, which leaves all signals to the program's threads.
pub fn spawn_quietly(name: &str, work: impl FnOnce() + Send + 'static) -> Result<()> {
    // SAFETY: the sets are initialised before they are read, and the caller's mask is put back.
    let spawned = unsafe {
        let (mut all, mut before) = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let spawned = std::thread::Builder::new().name(name.into()).spawn(work);
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
        spawned
    };
    spawned.map(drop).map_err(|cause| system_error("start a thread", cause))
}

/// Bytes that no other process can guess.
pub fn random_bytes<const COUNT: usize>() -> Result<[u8; COUNT]> {
    let mut bytes = [0; COUNT];
    rustix::rand::getrandom(&mut bytes, rustix::rand::GetRandomFlags::empty())
        .map_err(|cause| system_error("get random bytes", cause))?;
    Ok(bytes)
}

/// A socket that programs which this one runs do not inherit.
pub(crate) fn new_socket(family: AddressFamily, kind: SocketType, flags: SocketFlags) -> Result<OwnedFd, Errno> {
    net::socket_with(family, kind, flags | SocketFlags::CLOEXEC, None)
}

/// A Unix address that leaves no file behind.
pub(crate) fn abstract_address(name: impl std::fmt::Display) -> SocketAddrUnix {
    SocketAddrUnix::new_abstract_name(format!("tutti-{name}").as_bytes()).expect("the name is short")
}

/// Whether the other end of a Unix socket is this user's.
pub(crate) fn is_same_user(connection: &OwnedFd) -> Result<bool, Errno> {
    Ok(net::sockopt::socket_peercred(connection)?.uid == rustix::process::geteuid())
}
