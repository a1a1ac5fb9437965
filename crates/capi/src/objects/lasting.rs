//! Requests whose handles outlive one operation of the engine: persistent, partitioned and generalised ones.

use super::{Managed, Object, Table, managed_as};
use crate::constants::MPI_MESSAGE_NO_PROC;
use crate::kinds::GrequestCallbacks;
use crate::{Flavor, Word};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicU8, AtomicU32};
use tutti_base::{Result, ensure, error};
use tutti_engine::{Context, PartitionedReceive, PartitionedSend, Request};
use tutti_world::Message;

/// The tag of their handles.
const TAG: u8 = 12;
/// No request has these bits.
const INACTIVE: u32 = u32::MAX;

static TABLE: Table<Lasting> = Table::new();

/// What a lasting request does.
pub enum Purpose {
    /// Each start calls this.
    Persistent(Box<dyn Fn() -> Result<Request> + Send + Sync>),
    /// See [`PartitionedSend`].
    PartitionedSend(PartitionedSend),
    /// See [`PartitionedReceive`].
    PartitionedReceive(PartitionedReceive),
    /// The user's own operation, and which of `MPI_Grequest_complete` and `MPI_Request_free` it has had.
    Generalised(GrequestCallbacks, AtomicU8),
}

/// A request with a handle of its own.
pub struct Lasting {
    /// What it does.
    pub purpose: Purpose,
    /// That of its communicator, which gets its errors.
    pub context: Option<Context>,
    handle: Word,
    /// The operation under way.
    active: AtomicU32,
}

impl Lasting {
    /// Gives a request a handle.
    pub fn create(purpose: Purpose, context: Option<Context>) -> Result<&'static Self> {
        TABLE.insert(TAG, |handle| Self { purpose, context, handle, active: AtomicU32::new(INACTIVE) })
    }

    /// The one that `handle` names, if it names one.
    #[inline]
    pub fn find(handle: Word) -> Option<&'static Self> {
        TABLE.get(handle)
    }

    /// Its handle.
    pub fn handle(&self) -> Word {
        self.handle
    }

    /// The operation under way.
    #[inline]
    pub fn active(&self) -> Option<Request> {
        Some(self.active.load(Acquire)).filter(|&bits| bits != INACTIVE).map(Request::from_bits)
    }

    /// Records the operation under way.
    #[inline]
    pub fn set_active(&self, request: Option<Request>) {
        self.active.store(request.map_or(INACTIVE, Request::to_bits), Release);
    }

    /// Starts its operation.
    #[inline(always)]
    pub fn start(&self) -> Result<()> {
        ensure!(self.active().is_none(), Request, "the request is active; complete it before you start it again");
        self.set_active(Some(match &self.purpose {
            Purpose::Persistent(start) => start(),
            Purpose::PartitionedSend(send) => send.start(),
            Purpose::PartitionedReceive(receive) => receive.start(),
            Purpose::Generalised(..) => Err(error!(Request, "a generalised request cannot be started")),
        }?));
        Ok(())
    }

    /// Ends the handle. The caller must not use the reference afterwards, as the standard forbids the user to.
    pub(crate) fn destroy(&'static self) {
        // SAFETY: as above.
        drop(unsafe { TABLE.remove(self.handle) });
    }
}

impl Managed for Message {
    managed_as!(Message, Message);

    fn predefined(handle: Word, flavor: Flavor) -> Option<&'static Object<Self>> {
        static NO_PROCESS: OnceLock<Object<Message>> = OnceLock::new();
        let make = || Object::predefined(MPI_MESSAGE_NO_PROC, Message::default());
        (handle == MPI_MESSAGE_NO_PROC.word(flavor)).then(|| NO_PROCESS.get_or_init(make))
    }
}
