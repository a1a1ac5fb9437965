//! The operating system's file, with its errors as MPI's classes.

use crate::{Direction, OpenMode, Permission, lock};
use std::ffi::OsStr;
use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use tutti_base::{Class, Error, Result, cure_for, ensure, memcheck};

/// ROMIO's ways to name a file system, all of which Tutti reaches through POSIX calls.
const PREFIXES: [&str; 7] = ["ufs:", "nfs:", "lustre:", "gpfs:", "xfs:", "panfs:", "beegfs:"];

/// The path that a user's file name stands for.
pub(crate) fn path_of(name: &Path) -> Result<&Path> {
    let name = name.as_os_str().as_bytes();
    let path = PREFIXES.iter().find_map(|prefix| name.strip_prefix(prefix.as_bytes())).unwrap_or(name);
    ensure!(!path.is_empty(), BadFile, "filename: it is empty; give a path");
    Ok(Path::new(OsStr::from_bytes(path)))
}

/// The error for `cause`, which arose on trying to do `action` to `path`.
#[cold]
pub(crate) fn failure(action: &str, path: &Path, cause: &io::Error) -> Error {
    let class = match cause.kind() {
        ErrorKind::NotFound => Class::NoSuchFile,
        ErrorKind::AlreadyExists => Class::FileExists,
        ErrorKind::PermissionDenied => Class::Access,
        ErrorKind::ReadOnlyFilesystem => Class::ReadOnly,
        ErrorKind::StorageFull => Class::NoSpace,
        ErrorKind::QuotaExceeded => Class::Quota,
        ErrorKind::InvalidFilename | ErrorKind::IsADirectory | ErrorKind::NotADirectory => Class::BadFile,
        ErrorKind::ResourceBusy | ErrorKind::ExecutableFileBusy => Class::FileInUse,
        _ => Class::Io,
    };
    Error::new(class, format_args!("cannot {action} {}: {cause}{}", path.display(), cure_for(cause)))
}

pub(crate) fn delete(path: &Path) -> Result<()> {
    fs::remove_file(path).map_err(|cause| failure("delete", path, &cause))
}

pub(crate) struct Storage {
    file: fs::File,
    /// Absolute, since the program may change its directory.
    path: PathBuf,
    /// The system's locks do not keep apart threads that share a descriptor.
    locking: Mutex<()>,
    is_writable: bool,
    can_be_mapped: OnceLock<bool>,
}

impl AsFd for Storage {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}

impl Storage {
    /// A file that is made gets `permissions`, less the umask.
    pub fn open(path: &Path, mode: OpenMode, permissions: u32) -> Result<Self> {
        let mut options = OpenOptions::new();
        let is_writable = mode.permission != Permission::Read;
        options.read(mode.permission != Permission::Write).write(is_writable);
        options.create(mode.create).create_new(mode.create && mode.exclusive).mode(permissions);
        let open = || {
            // Mapping needs the right to read, so that is asked for even if the program will only write.
            let file = options.clone().read(true).open(path).or_else(|_| options.open(path))?;
            if file.metadata()?.is_dir() {
                return Err(ErrorKind::IsADirectory.into());
            }
            let (locking, can_be_mapped) = Default::default();
            Ok(Self { file, path: std::path::absolute(path)?, locking, is_writable, can_be_mapped })
        };
        open().map_err(|cause| failure("open", path, &cause))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_writable(&self) -> bool {
        self.is_writable
    }

    /// Whether it is a plain file on a local file system that writes pages where they lie. Memcheck would
    /// carry a buffer's undefined padding into a mapping and back.
    pub fn can_be_mapped(&self) -> bool {
        const SYSTEMS: [libc::c_long; 3] = [libc::EXT4_SUPER_MAGIC, libc::XFS_SUPER_MAGIC, libc::TMPFS_MAGIC];
        *self.can_be_mapped.get_or_init(|| {
            self.file.metadata().is_ok_and(|metadata| metadata.is_file() && !memcheck::is_running())
                && rustix::fs::fstatfs(self).is_ok_and(|system| SYSTEMS.contains(&system.f_type))
        })
    }

    /// Makes now the time of its last change.
    pub fn touch(&self) {
        // SAFETY: it takes no times, which means now.
        unsafe { libc::futimens(self.file.as_raw_fd(), std::ptr::null()) };
    }

    fn attempt<T>(&self, action: &str, result: io::Result<T>) -> Result<T> {
        result.map_err(|cause| failure(action, &self.path, &cause))
    }

    /// Fills `memory` from `offset` on, and returns how much the file had.
    pub fn read(&self, offset: u64, memory: &mut [u8]) -> Result<usize> {
        let mut done = 0;
        while done < memory.len() {
            match self.file.read_at(&mut memory[done..], offset + done as u64) {
                Ok(0) => break,
                Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                result => done += self.attempt("read", result)?,
            }
        }
        Ok(done)
    }

    pub fn write(&self, offset: u64, memory: &[u8]) -> Result<()> {
        self.attempt("write", memcheck::unreported(|| self.file.write_all_at(memory, offset)))
    }

    pub fn size(&self) -> Result<u64> {
        // Unlike its metadata, this also gives a block device's size.
        self.attempt("measure", io::Seek::seek(&mut &self.file, io::SeekFrom::End(0)))
    }

    pub fn resize(&self, size: u64) -> Result<()> {
        self.attempt("resize", self.file.set_len(size))
    }

    pub fn preallocate(&self, size: u64) -> Result<()> {
        // SAFETY: it takes only numbers. The C library writes the blocks where the file system cannot reserve them.
        match if size == 0 { 0 } else { unsafe { libc::posix_fallocate(self.file.as_raw_fd(), 0, size as i64) } } {
            0 => Ok(()),
            code => self.attempt("preallocate", Err(io::Error::from_raw_os_error(code))),
        }
    }

    pub fn sync(&self) -> Result<()> {
        match self.file.sync_data() {
            // A device such as /dev/null has nothing to flush.
            Err(cause) if cause.kind() == ErrorKind::InvalidInput => Ok(()),
            result => self.attempt("sync", result),
        }
    }

    /// Runs `work` while no other locker, on any machine, writes `range`, or reads it if this one writes.
    pub fn locked<T>(&self, range: Range<u64>, direction: Direction, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let _one_thread = lock(&self.locking);
        self.set_lock(&range, if direction == Direction::Write { libc::F_WRLCK } else { libc::F_RDLCK })?;
        let result = work();
        let unlocked = self.set_lock(&range, libc::F_UNLCK);
        result.and_then(|value| unlocked.map(|()| value))
    }

    fn set_lock(&self, range: &Range<u64>, kind: i32) -> Result<()> {
        let (l_start, l_len) = (range.start as i64, (range.end - range.start) as i64);
        let request = libc::flock { l_type: kind as i16, l_whence: libc::SEEK_SET as i16, l_start, l_len, l_pid: 0 };
        // SAFETY: the command takes a pointer to such a request, and only reads it.
        while unsafe { libc::fcntl(self.file.as_raw_fd(), libc::F_OFD_SETLKW, &raw const request) } != 0 {
            let cause = io::Error::last_os_error();
            if cause.kind() != ErrorKind::Interrupted {
                return self.attempt("lock (is the file system mounted with locks?)", Err(cause));
            }
        }
        Ok(())
    }
}
