//! The shared file pointer, which any rank moves without another's help.

use crate::storage::{self, Storage};
use crate::{Direction, OpenMode, Permission, agreement, lock};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use tutti_base::{Class, Result};
use tutti_collective::{Root, Team};
use tutti_engine::{SharedAddress, SharedBlock};

/// A number of bytes into the view's stream.
pub(crate) enum SharedPointer {
    /// All ranks map rank 0's word.
    InMemory { word: &'static AtomicU64, _block: Option<SharedBlock> },
    /// A hidden file beside the user's, made on first use. Until then the pointer is where it started.
    OnDisk { path: PathBuf, start: u64, storage: Mutex<Option<Storage>> },
}

impl SharedPointer {
    /// Collective. `start` is rank 0's.
    pub fn new(team: &Team, beside: &Path, start: u64) -> Result<(Self, u64)> {
        let engine = team.engine();
        let near = team.members().iter().all(|process| engine.shares_memory_with(process));
        let block = (near && team.rank() == 0).then(|| engine.allocate_shared(size_of::<u64>()).ok()).flatten();
        if let Some(block) = &block {
            // SAFETY: the block is ours alone so far, and holds an aligned word.
            unsafe { block.pointer().cast::<u64>().write(start) };
        }
        let mut words = [block.as_ref().map_or(0, |block| block.address().to_bits()), start];
        team.broadcast(&mut words, Root::Rank(0))?;
        let [address, start] = words;
        let pointer = match SharedAddress::from_bits(address) {
            Some(address) => engine.resolve(team.members().get(0), address, size_of::<u64>()).map(|word| {
                // SAFETY: a shared block stays mapped for good, and all ranks use this word only as an atomic.
                Self::InMemory { word: unsafe { AtomicU64::from_ptr(word.cast()) }, _block: block }
            }),
            None => {
                let path = beside.with_file_name(format!(".tutti-pointer-{:016x}", team.context().to_bits()));
                Ok(Self::OnDisk { path, start, storage: Mutex::new(None) })
            }
        };
        agreement::agree(team, pointer, agreement::NOTHING).map(|pointer| (pointer, start))
    }

    /// Replaces the pointer by `change` of it, as one step, and returns what it was.
    pub fn update(&self, change: impl Fn(u64) -> u64) -> Result<u64> {
        let (path, start, storage) = match self {
            Self::InMemory { word, .. } => return Ok(word.update(Ordering::AcqRel, Ordering::Acquire, change)),
            Self::OnDisk { path, start, storage } => (path, *start, &mut *lock(storage)),
        };
        let storage = match storage {
            Some(storage) => storage,
            None => {
                // A read-only directory is no obstacle while the pointer stays put.
                let mode = OpenMode {
                    permission: Permission::ReadWrite,
                    create: change(start) != start,
                    ..OpenMode::default()
                };
                match Storage::open(path, mode, 0o600) {
                    Err(error) if error.class() == Class::NoSuchFile && !mode.create => return Ok(start),
                    opened => storage.insert(opened.map_err(|error| error.within("the shared file pointer"))?),
                }
            }
        };
        let mut bytes = start.to_le_bytes();
        storage.locked(0..bytes.len() as u64, Direction::Write, || {
            storage.read(0, &mut bytes)?;
            let old = u64::from_le_bytes(bytes);
            storage.write(0, &change(old).to_le_bytes()).map(|()| old)
        })
    }

    /// Removes the hidden file, if there is one. One rank calls it, after all have finished with the pointer.
    pub fn remove(&self) -> Result<()> {
        match self {
            Self::OnDisk { path, .. } if path.exists() => storage::delete(path),
            _ => Ok(()),
        }
    }
}
