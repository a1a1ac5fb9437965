//! An open file: its life, size, view and hints.

mod accessing;
mod seeking;

pub use seeking::Whence;

use crate::access::Backing;
use crate::agreement::{NOTHING, agree, once};
use crate::hints::Hints;
use crate::pointer::SharedPointer;
use crate::storage::{self, Storage};
use crate::{Direction, OpenMode, Representation, View, lock};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use tutti_base::{Result, ensure};
use tutti_collective::Team;
use tutti_datatype::Datatype;
use tutti_engine::Worker;
use tutti_world::{Communicator, Info};

/// A file that the ranks of a communicator have opened together.
///
/// Its collective methods fail on all ranks if they fail on any. Call [`File::close`]: dropping it only lets go of
/// this rank's descriptor.
pub struct File {
    /// A private duplicate.
    communicator: Communicator,
    name: PathBuf,
    mode: OpenMode,
    on_one_machine: bool,
    backing: Arc<Backing>,
    shared: SharedPointer,
    /// Does the long nonblocking accesses that need no other rank.
    worker: Worker,
    state: Mutex<State>,
}

struct State {
    view: Arc<View>,
    hints: Hints,
    /// The individual pointer, in bytes of the view's stream.
    position: usize,
    atomic: bool,
    /// Whether this rank may have written, for itself or for others.
    written: bool,
    /// The outcome of a split collective that has begun.
    split: Option<(Direction, usize)>,
    /// The nonblocking collectives so far, each of which gets a context of its own.
    started: u64,
}

fn natural_size(size: i64) -> Result<u64> {
    ensure!(size >= 0, Arg, "size: {size} is negative; give 0 or more");
    Ok(size as u64)
}

impl File {
    /// Collective. A `mode` that is an error, because this rank could not make sense of it, fails on all ranks.
    pub fn open(communicator: &Communicator, name: &Path, mode: Result<OpenMode>, info: Option<&Info>) -> Result<Self> {
        communicator.check_intra()?;
        let communicator = communicator.duplicate();
        let (team, engine) = (communicator.team(), communicator.engine());
        let machine =
            |process: tutti_engine::Process| (process.index() < engine.job_size()).then(|| engine.node_of(process));
        let machines = team.members().iter().map(machine).collect::<HashSet<_>>().len();
        let mut hints = Hints::new(team.size(), machines);
        info.inspect(|info| hints.update(info, team.size()));

        let fingerprint = mode.as_ref().map_or(0, |mode| mode.fingerprint());
        let checked = mode.and_then(|mode| mode.check().and_then(|()| Ok((mode, storage::path_of(name)?))));
        // Rank 0 goes first, so that only one makes the file.
        let mut first = None;
        let (mode, path) = once(team, checked, ("amode", fingerprint), |&(mode, path)| {
            Storage::open(path, mode, hints.permissions).map(|storage| first = Some(storage))
        })?;
        let later = OpenMode { exclusive: false, ..mode };
        let opened = first.map_or_else(|| Storage::open(path, later, hints.permissions), Ok);
        let measured = opened.and_then(|storage| Ok((if mode.append { storage.size()? } else { 0 }, storage)));
        let (start, storage) = agree(team, measured, NOTHING)?;
        let (shared, start) = SharedPointer::new(team, storage.path(), start)?;

        let view = Arc::new(View::bytes()?);
        let state =
            State { view, hints, position: start as usize, atomic: false, written: false, split: None, started: 0 };
        let backing = Arc::new(Backing { storage, mapping: Default::default(), spare: Mutex::default() });
        Ok(Self {
            communicator,
            name: name.into(),
            mode,
            on_one_machine: machines == 1,
            backing,
            shared,
            worker: Worker::default(),
            state: Mutex::new(state),
        })
    }

    /// Collective. What was written reaches the device first.
    pub fn close(&self) -> Result<()> {
        self.worker.wait(self.communicator.engine());
        self.backing.mapping.forget();
        let flush = lock(&self.state).written && !self.mode.delete_on_close;
        let flushed = agree(self.team(), if flush { self.backing.storage.sync() } else { Ok(()) }, NOTHING);
        let tidy = || match self.mode.delete_on_close {
            true => self.shared.remove().and(storage::delete(self.backing.storage.path())),
            false => self.shared.remove(),
        };
        flushed.and(agree(self.team(), if self.team().rank() == 0 { tidy() } else { Ok(()) }, NOTHING))
    }

    /// Removes the file of this name.
    pub fn delete(name: &Path) -> Result<()> {
        storage::delete(storage::path_of(name)?)
    }

    fn team(&self) -> &Team {
        self.communicator.team()
    }

    /// The private communicator of the ranks that opened it.
    pub fn communicator(&self) -> &Communicator {
        &self.communicator
    }

    /// How it was opened.
    pub fn mode(&self) -> OpenMode {
        self.mode
    }

    /// Its length in bytes.
    pub fn size(&self) -> Result<u64> {
        self.backing.storage.size()
    }

    fn change_size(&self, size: i64, change: fn(&Storage, u64) -> Result<()>) -> Result<()> {
        let checked = self.mode.allow_random_access().and(self.mode.allow(Direction::Write)).and(natural_size(size));
        lock(&self.state).written |= checked.is_ok();
        self.backing.mapping.forget();
        once(self.team(), checked, ("size", size as u64), |&size| change(&self.backing.storage, size)).map(drop)
    }

    /// Collective: cuts it short, or makes it longer.
    pub fn set_size(&self, size: i64) -> Result<()> {
        self.change_size(size, Storage::resize)
    }

    /// Collective: reserves space for its first `size` bytes.
    pub fn preallocate(&self, size: i64) -> Result<()> {
        self.change_size(size, Storage::preallocate)
    }

    /// Collective: returns when every rank's writes have reached the device.
    pub fn sync(&self) -> Result<()> {
        self.worker.wait(self.communicator.engine());
        self.backing.mapping.forget();
        let synced = self.backing.storage.sync().inspect(|()| lock(&self.state).written = false);
        agree(self.team(), synced, NOTHING)
    }

    /// Whether each access is one step for the other ranks.
    pub fn is_atomic(&self) -> bool {
        lock(&self.state).atomic
    }

    /// Collective: see [`File::is_atomic`].
    pub fn set_atomic(&self, atomic: bool) -> Result<()> {
        agree(self.team(), Ok(()), ("flag", atomic.into())).map(|()| lock(&self.state).atomic = atomic)
    }

    /// The hints in use.
    pub fn info(&self) -> Result<Info> {
        let mut info = Info::new();
        lock(&self.state).hints.report(&mut info)?;
        info.set("mpi_memory_alloc_kinds", self.communicator.session().memory_kinds())?;
        // A name that is too long for a value is left out.
        let _ = info.set("filename", &self.name);
        Ok(info)
    }

    /// Changes the hints that `info` has. Collective accesses follow rank 0's.
    pub fn set_info(&self, info: &Info) {
        lock(&self.state).hints.update(info, self.team().size());
    }

    /// This rank's view.
    pub fn view(&self) -> Arc<View> {
        lock(&self.state).view.clone()
    }

    /// Collective: replaces the view, and sets all pointers to 0. With no `displacement`, the view of a sequential
    /// file starts at the shared pointer.
    pub fn set_view(
        &self,
        displacement: Option<i64>,
        etype: &Datatype,
        filetype: &Datatype,
        representation: &str,
    ) -> Result<()> {
        if self.mode.sequential {
            // The pointer must have stopped moving.
            self.team().barrier()?;
        }
        let current = || {
            ensure!(
                self.mode.sequential,
                Arg,
                "disp: MPI_DISPLACEMENT_CURRENT needs MPI_MODE_SEQUENTIAL; give a byte offset"
            );
            Ok(self.view().place_of(self.shared.update(|position| position)? as usize)? as i64)
        };
        let view = displacement.map_or_else(current, Ok).and_then(|start| {
            View::new(start, etype, filetype, Representation::named(representation)?, self.mode.permission)
        });
        let converts = |direction| view.as_ref().is_ok_and(|view| view.representation().converts(direction));
        let same = ("datarep", u64::from(converts(Direction::Read)) << 1 | u64::from(converts(Direction::Write)));
        let view = once(self.team(), view, same, |_| self.shared.update(|_| 0).map(drop))?;
        let mut state = lock(&self.state);
        (state.view, state.position) = (Arc::new(view), 0);
        Ok(())
    }
}
