//! Starting a process without copying this one. `posix_spawn` can neither bind it nor tie it to its parent's life.

use super::{checked, signals};
use rustix::io::{Errno, FdFlags, fcntl_setfd};
use rustix::process::{self, Pid, Signal, WaitOptions};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};
use rustix::thread::{CpuSet, sched_setaffinity};
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::BorrowedFd;

const STACK_BYTES: usize = 32 << 10;

/// Everything about a new process.
pub struct Start<'a> {
    pub path: &'a CStr,
    /// With the program's name first.
    pub arguments: &'a [CString],
    /// `NAME=value`, in two parts so that ranks can share one.
    pub environment: [&'a [CString]; 2],
    pub directory: Option<BorrowedFd<'a>>,
    pub input: BorrowedFd<'a>,
    pub output: BorrowedFd<'a>,
    pub errors: BorrowedFd<'a>,
    /// Stays open, under its own number.
    pub socket: Option<BorrowedFd<'a>>,
    pub processors: Option<&'a CpuSet>,
    /// The process group to join. With none, it leads a new one.
    pub group: Option<Pid>,
}

/// What the child works from. It shares the launcher's memory, so it must not allocate.
struct Child<'a> {
    start: &'a Start<'a>,
    arguments: Vec<*const c_char>,
    environment: Vec<*const c_char>,
    launcher: Pid,
    failure: Option<Errno>,
}

/// Returns once the process runs its program, or has failed to.
pub fn start(start: &Start<'_>) -> io::Result<Pid> {
    let pointers = |parts: &[&[CString]]| {
        parts.iter().copied().flatten().map(|text| text.as_ptr()).chain([std::ptr::null()]).collect()
    };
    let (arguments, environment) = (pointers(&[start.arguments]), pointers(&start.environment));
    let mut child = Child { start, arguments, environment, launcher: process::getpid(), failure: None };
    let mut stack = [MaybeUninit::<u128>::uninit(); STACK_BYTES / size_of::<u128>()];
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
    // SAFETY: `CLONE_VFORK` suspends this, the only thread, for as long as the child uses `stack` and `child`.
    // The stack is aligned and ample for a few system calls, and no handler for an outside signal can run on it.
    let pid =
        checked(unsafe { libc::clone(enter, stack.as_mut_ptr_range().end.cast(), flags, (&raw mut child).cast()) })?;
    let pid = Pid::from_raw(pid).expect("clone gives the parent a positive id");
    match child.failure {
        None => Ok(pid),
        Some(failure) => process::waitpid(Some(pid), WaitOptions::empty()).and(Err(failure)).map_err(Into::into),
    }
}

extern "C" fn enter(child: *mut c_void) -> c_int {
    // SAFETY: `start` passed its `Child`, and does not touch it until this process has exited or changed program.
    let child = unsafe { &mut *child.cast::<Child<'_>>() };
    let Err(failure) = child.become_program();
    child.failure = Some(failure);
    1
}

impl Child<'_> {
    fn become_program(&self) -> Result<std::convert::Infallible, Errno> {
        let start = self.start;
        // The group's tripwire is not set yet for the first rank, and misses a rank that leaves the group.
        process::set_parent_process_death_signal(Some(Signal::KILL))?;
        if process::getppid() != Some(self.launcher) {
            return Err(Errno::SRCH);
        }
        process::setpgid(None, start.group)?;
        start.processors.map_or(Ok(()), |processors| sched_setaffinity(None, processors))?;
        start.directory.map_or(Ok(()), process::fchdir)?;
        dup2_stdin(start.input)?;
        dup2_stdout(start.output)?;
        dup2_stderr(start.errors)?;
        start.socket.map_or(Ok(()), |socket| fcntl_setfd(socket, FdFlags::empty()))?;
        signals::unblock_all();
        // SAFETY: the strings outlive the call and both lists end with null. Signal actions are this process's own,
        // and Rust's start-up code had set this one to be ignored.
        unsafe {
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            libc::execve(start.path.as_ptr(), self.arguments.as_ptr(), self.environment.as_ptr());
        }
        Err(Errno::from_io_error(&io::Error::last_os_error()).unwrap_or(Errno::NOEXEC))
    }
}
