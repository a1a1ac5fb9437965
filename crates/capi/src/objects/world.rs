//! Communicators, groups and sessions, with their predefined handles.

use super::table::Slot;
use super::{Managed, Object, managed_as};
use crate::constants::{MPI_COMM_SELF, MPI_COMM_WORLD, MPI_GROUP_EMPTY};
use crate::{Constant, Flavor, Word};
use std::sync::OnceLock;
use tutti_engine::{Context, Members};
use tutti_world::{Communicator, Group, Session};

/// A communicator with its handle.
pub type Comm = Object<Communicator>;

static WORLD: Slot<Comm> = Slot::empty();
static SELF: Slot<Comm> = Slot::empty();
/// The key of either slot, from `MPI_Init` to `MPI_Finalize`.
const LIVE: Word = 1;

/// `MPI_COMM_WORLD`, from `MPI_Init` to `MPI_Finalize`.
#[inline]
pub fn comm_world() -> Option<&'static Comm> {
    WORLD.get(LIVE)
}

/// `MPI_COMM_SELF`, from `MPI_Init` to `MPI_Finalize`.
#[inline]
pub fn comm_self() -> Option<&'static Comm> {
    SELF.get(LIVE)
}

/// The name and the peers of the communicator that has `context`, for the report of a deadlock.
pub(crate) fn name_context(context: Context) -> Option<(String, Members)> {
    let describe = |comm: &Comm| {
        let name = || comm.given_name().unwrap_or_else(|| Communicator::default_name(comm).into());
        (comm.context() == context).then(|| (name().to_string_lossy().into_owned(), comm.peers().clone()))
    };
    comm_world().into_iter().chain(comm_self()).find_map(describe).or_else(|| Communicator::table().search(describe))
}

/// Makes the two predefined communicators valid.
///
/// # Safety
/// It may be called only once.
pub(crate) unsafe fn install_world(world: Communicator, alone: Communicator) {
    // SAFETY: the only call finds the slots empty.
    unsafe {
        WORLD.fill(LIVE, Object::predefined(MPI_COMM_WORLD, world));
        SELF.fill(LIVE, Object::predefined(MPI_COMM_SELF, alone));
    }
}

/// Undoes [`install_world`].
///
/// # Safety
/// No reference to either communicator may be used afterwards.
pub(crate) unsafe fn remove_world() {
    // SAFETY: the caller's.
    drop(unsafe { (SELF.take(LIVE), WORLD.take(LIVE)) });
}

impl Managed for Communicator {
    managed_as!(Comm, Communicator);

    #[inline]
    fn predefined(handle: Word, flavor: Flavor) -> Option<&'static Comm> {
        if handle == MPI_COMM_WORLD.word(flavor) {
            comm_world()
        } else if handle == MPI_COMM_SELF.word(flavor) {
            comm_self()
        } else {
            None
        }
    }

    fn default_name(comm: &Comm) -> &'static str {
        let is_named = |constant: &Constant| constant.word(Flavor::Standard) == comm.handle(Flavor::Standard);
        [MPI_COMM_WORLD, MPI_COMM_SELF].into_iter().find(is_named).map_or("", Constant::name)
    }
}

impl Managed for Group {
    managed_as!(Group, Group);

    fn predefined(handle: Word, flavor: Flavor) -> Option<&'static Object<Self>> {
        static EMPTY: OnceLock<Object<Group>> = OnceLock::new();
        let make = || Object::predefined(MPI_GROUP_EMPTY, Group::empty());
        (handle == MPI_GROUP_EMPTY.word(flavor)).then(|| EMPTY.get_or_init(make))
    }
}

impl Managed for Session {
    managed_as!(Session, Session);
}
