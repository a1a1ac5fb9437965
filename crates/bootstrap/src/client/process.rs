//! What the client does to its own process. Apart from PMIx's, all of the crate's `unsafe` is here.

use super::discovery::TAKEN;
use rustix::io::{FdFlags, fcntl_setfd};
use std::ffi::{CStr, OsStr};
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use tutti_base::{Result, ensure, error};

unsafe extern "C" {
    static stdin: *mut libc::FILE;
    static stdout: *mut libc::FILE;
}

/// Takes over the socket that the launcher left open, and hides it from programs that this one runs.
///
/// Returns it with the id of the process that made it.
pub(super) fn take_socket(descriptor: i32) -> Result<(OwnedFd, u32)> {
    let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
    let mut length = size_of_val(&peer) as libc::socklen_t;
    // SAFETY: both pointers are to locals of the stated size, and any descriptor number may be asked about.
    let status = unsafe {
        libc::getsockopt(descriptor, libc::SOL_SOCKET, libc::SO_PEERCRED, (&raw mut peer).cast(), &raw mut length)
    };
    ensure!(
        status == 0,
        Other,
        "PMI_FD names descriptor {descriptor} as the launcher's socket, but it is no open socket; a program between \
         the launcher and this one must leave it open (or unset the PMI_ variables, to run this one by itself)"
    );
    // SAFETY: it is open, the launcher gave it to the MPI library, and `Client::connect` comes here only once.
    let socket = unsafe { OwnedFd::from_raw_fd(descriptor) };
    fcntl_setfd(&socket, FdFlags::CLOEXEC).map_err(|cause| error!(Other, "cannot use PMI_FD: {cause}"))?;
    Ok((socket, peer.pid as u32))
}

/// Tells this process's children that no launcher's connection is for them.
pub(super) fn mark_taken() {
    ["PMI_FD", "PMI_PORT", "PMIX_RANK"].into_iter().for_each(|variable| replace_variable(variable, TAKEN));
}

/// Changes a variable, if it is set.
pub(super) fn replace_variable(variable: &str, value: &str) {
    if std::env::var_os(variable).is_none() {
        return;
    }
    // SAFETY: for a variable that exists, the C library only swaps one pointer and frees no inherited string,
    // so a thread that reads the environment meanwhile sees the old value or the new.
    unsafe { std::env::set_var(variable, value) };
}

/// Makes C's standard streams act as on a terminal, although they are pipes to the launcher: a line shows when it
/// is complete and so survives a crash, and a prompt shows when the program starts to read.
pub(super) fn buffer_by_line() {
    // SAFETY: the C library's own streams, which it locks; with no buffer given, only their mode changes.
    unsafe {
        libc::setvbuf(stdin, std::ptr::null_mut(), libc::_IOLBF, 0);
        libc::setvbuf(stdout, std::ptr::null_mut(), libc::_IOLBF, 0);
        libc::fflush(stdout);
    }
}

/// The file that this code was loaded from.
pub(super) fn own_file() -> Option<PathBuf> {
    // SAFETY: all zeros are a valid `Dl_info`, and on success its name is a C string that outlives this code.
    let name = unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        let known = libc::dladdr(own_file as *const _, &raw mut found) != 0 && !found.dli_fname.is_null();
        known.then(|| CStr::from_ptr(found.dli_fname))?
    };
    std::fs::canonicalize(OsStr::from_bytes(name.to_bytes())).ok()
}

/// Writes out what C's standard output still holds.
pub(super) fn flush_output() {
    // SAFETY: the C library's own stream, which it locks.
    unsafe { libc::fflush(stdout) };
}

/// Has `handler` called when the process exits normally.
pub(super) fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the handler is a safe function, and the C library forgets it if this code is unloaded.
    unsafe { libc::atexit(handler) };
}

/// Ends the process without its exit handlers, which might call MPI and wait for ranks that are being killed.
pub(super) fn exit_at_once(status: u8) -> ! {
    // SAFETY: it takes no pointer and does not return.
    unsafe { libc::_exit(status.into()) }
}
