//! Memory that the processes of a machine share, for those who work on it without messages.

use crate::{Engine, Members, Process, SharedAddress, SharedBlock};
use tutti_base::{Result, error};
use tutti_transport::Neighbour;

impl Engine {
    /// Whether `process` and this one can map each other's shared blocks.
    pub fn shares_memory_with(&self, process: Process) -> bool {
        self.node().is_neighbour(process.index())
    }

    #[inline]
    fn neighbour(&self, process: Process) -> Result<&Neighbour> {
        let neighbour = self.node().neighbour(process.index());
        neighbour.map(|found| &**found).ok_or_else(|| error!(Intern, "{process:?} does not share memory with this one"))
    }

    /// A zeroed block that the machine's other processes can map. A large one costs memory only where it is touched.
    pub fn allocate_shared(&self, bytes: usize) -> Result<SharedBlock> {
        let mut block = self.allocate_shared_unzeroed(bytes)?;
        block.zero();
        Ok(block)
    }

    /// Like [`Engine::allocate_shared`], with whatever the memory held before.
    pub fn allocate_shared_unzeroed(&self, bytes: usize) -> Result<SharedBlock> {
        self.node().allocate(bytes)
    }

    /// Where `bytes` of one of `owner`'s shared blocks lie in this process. They stay mapped, even after the block is
    /// freed or its owner has exited.
    #[inline]
    pub fn resolve(&self, owner: Process, address: SharedAddress, bytes: usize) -> Result<*mut u8> {
        self.neighbour(owner)?.resolve(address, bytes)
    }

    /// What others need to [`resolve`](Engine::resolve) these bytes, if they lie in this process's shared blocks.
    #[inline]
    pub fn shared_address_of(&self, pointer: *const u8, bytes: usize) -> Option<SharedAddress> {
        self.node().own().shared_address_of(pointer, bytes)
    }

    /// Wakes those of `members` that sleep. Call it after a store that they may be waiting for.
    #[inline(always)]
    pub fn wake(&self, members: &Members) {
        if self.must_wake() {
            self.wake_each(members);
        }
    }

    /// The first half of [`Engine::wake`], for those who then work out whom to wake: false if no process sleeps.
    #[inline(always)]
    pub fn must_wake(&self) -> bool {
        self.note_activity();
        self.node().has_sleepers()
    }

    #[cold]
    #[inline(never)]
    fn wake_each(&self, members: &Members) {
        members.iter().for_each(|process| self.wake_one(process));
    }

    /// Like [`Engine::wake`], for one process.
    #[inline]
    pub fn wake_one(&self, process: Process) {
        self.note_activity();
        if let Some(neighbour) = self.node().neighbour(process.index()) {
            self.node().wake(neighbour);
        }
    }

    /// Wakes this process's sleeping threads, after a change that they may be waiting for.
    #[inline(always)]
    pub fn wake_threads(&self) {
        self.node().wake(self.node().own());
    }

    /// Whether [`Engine::gather_remote`] and [`Engine::scatter_remote`] work on `process`. Ask only after a message
    /// from it. Another process may get another answer.
    pub fn can_copy_remotely(&self, process: Process) -> bool {
        self.neighbour(process).is_ok_and(Neighbour::allows_single_copy)
    }

    /// Copies `ranges` of the private memory of `process`, each an address and a length, one after another to `to`.
    ///
    /// # Safety
    /// `to` may be written for their total length.
    pub unsafe fn gather_remote(
        &self,
        process: Process,
        ranges: impl Iterator<Item = (usize, usize)>,
        to: *mut u8,
    ) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { self.neighbour(process)?.gather(ranges, to) }
    }

    /// The inverse of [`Engine::gather_remote`].
    ///
    /// # Safety
    /// `from` may be read for the ranges' total length, and `process` has offered them to be written.
    pub unsafe fn scatter_remote(
        &self,
        process: Process,
        ranges: impl Iterator<Item = (usize, usize)>,
        from: *const u8,
    ) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { self.neighbour(process)?.scatter(ranges, from) }
    }
}
