//! Making communicators from communicators. All of these are collective.

use super::{Communicator, Group};
use tutti_base::{Result, ensure};
use tutti_world::{Communicator as Inner, Resource, SplitType};

impl<F> Communicator<F> {
    /// Runs the constructor `name`, which may leave this process out.
    pub(super) fn construct(
        &self,
        name: &str,
        make: impl FnOnce(&Inner) -> Result<Option<Inner>>,
    ) -> Result<Option<Communicator>> {
        self.core.collectively(make).map(|made| made.map(Communicator::new)).map_err(|error| error.within(name))
    }

    /// Runs the constructor `name`.
    pub(crate) fn construct_for_all(
        &self,
        name: &str,
        make: impl FnOnce(&Inner) -> Result<Inner>,
    ) -> Result<Communicator> {
        self.core.collectively(make).map(Communicator::new).map_err(|error| error.within(name))
    }

    /// The same ranks and topology, with messages of its own. Every rank must call it, but it sends nothing.
    pub fn duplicate(&self) -> Communicator {
        Communicator::new(self.core.inner.duplicate())
    }

    /// A communicator for each colour under 2^31, ranked by `key` and then by the old rank. A rank gets none if it
    /// gives no colour, or if nobody on the other side of two groups gives the same.
    pub fn split(&self, color: impl Into<Option<usize>>, key: i32) -> Result<Option<Communicator>> {
        let color = color.into();
        ensure!(color.is_none_or(|color| i32::try_from(color).is_ok()), Arg, "split: the colour must be under 2^31");
        self.construct("split", |comm| comm.split(color.map(|color| color as u32), key))
    }

    /// The ranks that share memory with this one.
    pub fn split_shared(&self) -> Result<Option<Communicator>> {
        self.construct("split_shared", |comm| comm.split_type(Some(SplitType::SharedMemory), 0))
    }

    /// The ranks that are bound within the same piece of hardware as this one, if it is bound within one.
    pub fn split_hardware(&self, resource: Resource) -> Result<Option<Communicator>> {
        self.construct("split_hardware", |comm| comm.split_type(Some(SplitType::Hardware(resource)), 0))
    }

    /// The communicator of `group`, for its members. All ranks call it.
    pub fn create(&self, group: &Group) -> Result<Option<Communicator>> {
        self.construct("create", |comm| comm.create(&group.0))
    }

    /// The communicator of `group`, called only by its members. Calls at the same time must differ in `tag`.
    pub fn create_group(&self, group: &Group, tag: i32) -> Result<Option<Communicator>> {
        let made = self.core.inner.create_group(&group.0, tag).map_err(|error| error.within("create_group"))?;
        Ok(made.map(Communicator::new))
    }

    /// Joins these ranks to another group. This one's `leader` and the other's, which is `remote_leader` in `bridge`,
    /// meet there with `tag`.
    pub fn join(&self, leader: usize, bridge: &Communicator, remote_leader: usize, tag: i32) -> Result<Communicator> {
        let find_peer = || Ok((bridge.core.inner.clone(), remote_leader));
        self.construct_for_all("join", |comm| comm.intercommunicator(leader, find_peer, tag))
    }

    /// One group of both sides. If only one side gives `high`, it comes second.
    pub fn merge(&self, high: bool) -> Result<Communicator> {
        self.construct_for_all("merge", |comm| comm.merge(high))
    }
}
