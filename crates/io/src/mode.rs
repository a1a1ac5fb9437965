//! How a file is opened.

use crate::Direction;
use tutti_base::{Result, ensure};

/// What may be done with a file's data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Permission {
    /// `MPI_MODE_RDONLY`.
    #[default]
    Read,
    /// `MPI_MODE_WRONLY`.
    Write,
    /// `MPI_MODE_RDWR`.
    ReadWrite,
}

/// The access mode of `MPI_File_open`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OpenMode {
    /// Reading, writing or both.
    pub permission: Permission,
    /// Make the file if it does not exist.
    pub create: bool,
    /// With `create`: fail if it exists.
    pub exclusive: bool,
    /// Remove it when it is closed.
    pub delete_on_close: bool,
    /// Nobody else has it open.
    pub unique_open: bool,
    /// Only the shared pointer is used, and it only goes forward.
    pub sequential: bool,
    /// All pointers start at its end.
    pub append: bool,
}

impl OpenMode {
    pub(crate) fn check(self) -> Result<()> {
        let creates = self.create || self.exclusive;
        ensure!(
            self.permission != Permission::Read || !creates,
            Amode,
            "amode: MPI_MODE_RDONLY cannot create a file; use MPI_MODE_RDWR"
        );
        ensure!(
            self.permission != Permission::ReadWrite || !self.sequential,
            Amode,
            "amode: MPI_MODE_SEQUENTIAL needs MPI_MODE_RDONLY or MPI_MODE_WRONLY"
        );
        Ok(())
    }

    pub(crate) fn allow(self, direction: Direction) -> Result<()> {
        match direction {
            Direction::Read => ensure!(
                self.permission != Permission::Write,
                Access,
                "the file is open only for writing; open it with MPI_MODE_RDWR"
            ),
            Direction::Write => ensure!(
                self.permission != Permission::Read,
                ReadOnly,
                "the file is open only for reading; open it with MPI_MODE_RDWR"
            ),
        }
        Ok(())
    }

    pub(crate) fn allow_random_access(self) -> Result<()> {
        ensure!(
            !self.sequential,
            UnsupportedOperation,
            "a file opened with MPI_MODE_SEQUENTIAL allows only shared and ordered access"
        );
        Ok(())
    }

    /// A number that differs between modes.
    pub(crate) fn fingerprint(self) -> u64 {
        let flags = [self.create, self.exclusive, self.delete_on_close, self.unique_open, self.sequential, self.append];
        flags.into_iter().fold(self.permission as u64, |bits, flag| bits << 1 | u64::from(flag))
    }
}
