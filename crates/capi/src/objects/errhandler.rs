//! Error handlers. A user's lives for as long as the user has a handle to it or an object has it set.

use super::{Managed, Object, ObjectKind, managed_as};
use crate::constants::{MPI_ERRORS_ABORT, MPI_ERRORS_ARE_FATAL, MPI_ERRORS_RETURN};
use crate::{Flavor, Word};
use std::ops::Deref;
use std::sync::Mutex;
use tutti_base::{Result, ensure, lock};

/// What an `MPI_Errhandler` names.
pub enum Errhandler {
    /// `MPI_ERRORS_ARE_FATAL` or `MPI_ERRORS_ABORT`. Both end the job.
    Fatal,
    /// `MPI_ERRORS_RETURN`.
    Return,
    /// One that the user created.
    User(ErrhandlerCallback, Mutex<Holders>),
}

/// A user's handler function.
#[derive(Clone, Copy)]
pub struct ErrhandlerCallback {
    pub(crate) function: unsafe extern "C" fn(*mut Word, *mut i32, ...),
    /// The kind of object that it is for.
    pub(crate) kind: ObjectKind,
}

/// Who keeps a user's handler alive. They are counted apart, so that freeing a handle twice cannot rob an object.
#[derive(Default, PartialEq, Eq)]
pub struct Holders {
    handles: usize,
    objects: usize,
}

static PREDEFINED: [Object<Errhandler>; 3] = [
    Object::predefined(MPI_ERRORS_ARE_FATAL, Errhandler::Fatal),
    Object::predefined(MPI_ERRORS_ABORT, Errhandler::Fatal),
    Object::predefined(MPI_ERRORS_RETURN, Errhandler::Return),
];

impl Managed for Errhandler {
    managed_as!(Errhandler, Errhandler);

    fn predefined(handle: Word, flavor: Flavor) -> Option<&'static Object<Self>> {
        PREDEFINED.iter().find(|object| object.handle(flavor) == handle)
    }
}

impl Errhandler {
    /// A new handler, to which the user has one handle.
    pub fn user(callback: ErrhandlerCallback) -> Self {
        Self::User(callback, Mutex::new(Holders { handles: 1, objects: 0 }))
    }
}

/// A handler that is kept alive.
pub struct HeldErrhandler(&'static Object<Errhandler>);

impl HeldErrhandler {
    /// `MPI_ERRORS_ARE_FATAL`.
    pub fn fatal() -> Self {
        Self(&PREDEFINED[0])
    }

    /// `MPI_ERRORS_RETURN`.
    pub fn returning() -> Self {
        Self(&PREDEFINED[2])
    }

    /// This handler, if it suits an object of `kind`.
    pub fn for_kind(self, kind: ObjectKind) -> Result<Self> {
        if let Errhandler::User(callback, _) = &**self {
            let (made, wanted) = (callback.kind.noun(), kind.noun());
            ensure!(callback.kind == kind, Errhandler, "errhandler: it is for a {made}; give one for a {wanted}");
        }
        Ok(self)
    }

    /// Keeps `errhandler` alive.
    pub fn hold(errhandler: &'static Object<Errhandler>) -> Self {
        let held = Self(errhandler);
        held.count(|holders| holders.objects += 1);
        held
    }

    /// Counts a handle that is about to be given to the user.
    pub fn add_handle(&self) {
        self.count(|holders| holders.handles += 1);
    }

    /// Counts a handle that the user frees.
    pub fn remove_handle(&self) -> Result<()> {
        let removed = self.count(|holders| holders.handles.checked_sub(1).map(|left| holders.handles = left));
        ensure!(removed != Some(None), Errhandler, "errhandler: it was already freed; free each handle once");
        Ok(())
    }

    fn count<R>(&self, change: impl FnOnce(&mut Holders) -> R) -> Option<R> {
        let Errhandler::User(_, holders) = &**self.0 else { return None };
        Some(change(&mut lock(holders)))
    }
}

impl Deref for HeldErrhandler {
    type Target = Object<Errhandler>;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl Clone for HeldErrhandler {
    fn clone(&self) -> Self {
        Self::hold(self.0)
    }
}

impl Drop for HeldErrhandler {
    fn drop(&mut self) {
        let is_last = self.count(|holders| {
            holders.objects -= 1;
            *holders == Holders::default()
        });
        if is_last == Some(true) {
            // SAFETY: no object holds it and the user has no handle to it. A user's handle is the same in both ABIs.
            unsafe { Object::<Errhandler>::destroy(self.0.handle(Flavor::Standard)) };
        }
    }
}
