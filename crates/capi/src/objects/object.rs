//! What every object has in C: a handle, and perhaps an error handler, a name and attributes.

use super::{HeldErrhandler, Table};
use crate::constants::*;
use crate::kinds::Attribute;
use crate::{Constant, Flavor, Word, lifecycle};
use std::ffi::{OsStr, OsString};
use std::ops::Deref;
use std::sync::{Mutex, OnceLock};
use tutti_base::{Class, Error, Result, lock};
use tutti_world::Attributes;

macro_rules! object_kinds {
    ($($variant:ident $tag:literal $noun:literal $class:ident $null:ident)*) => {
        /// The kinds of handle. Each one's number is the tag of its handles, which avoids its predefined ones.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum ObjectKind {
            $(#[doc = concat!("The ", $noun, "s.")] $variant = $tag,)*
        }

        impl ObjectKind {
            /// What messages call one.
            pub const fn noun(self) -> &'static str {
                match self { $(Self::$variant => $noun,)* }
            }

            /// The error class of an invalid one.
            pub const fn class(self) -> Class {
                match self { $(Self::$variant => Class::$class,)* }
            }

            /// Its null handle.
            #[inline]
            pub const fn null(self) -> Constant {
                match self { $(Self::$variant => $null,)* }
            }
        }
    };
}

object_kinds! {
    Info 1 "info object" Info MPI_INFO_NULL
    Comm 2 "communicator" Comm MPI_COMM_NULL
    Group 3 "group" Group MPI_GROUP_NULL
    Datatype 4 "datatype" Type MPI_DATATYPE_NULL
    Op 5 "operation" Op MPI_OP_NULL
    Errhandler 6 "error handler" Errhandler MPI_ERRHANDLER_NULL
    Win 7 "window" Win MPI_WIN_NULL
    File 8 "file" File MPI_FILE_NULL
    Session 9 "session" Session MPI_SESSION_NULL
    Message 10 "message" Request MPI_MESSAGE_NULL
    Keyval 11 "attribute key" Keyval MPI_KEYVAL_INVALID
    Request 14 "request" Request MPI_REQUEST_NULL
}

impl ObjectKind {
    /// The error for a `handle` that names no object of this kind.
    #[cold]
    pub fn invalid(self, handle: Word, flavor: Flavor) -> Error {
        let (noun, null) = (self.noun(), self.null().name());
        if handle == self.null().word(flavor) {
            Error::new(self.class(), format_args!("{null} is not allowed here; give a valid {noun}"))
        } else {
            let cure = "check that it was created, and not freed since";
            Error::new(self.class(), format_args!("the handle {handle:#x} names no {noun}; {cure}"))
        }
    }
}

/// A type whose values C knows by handles.
pub trait Managed: Send + Sync + Sized + 'static {
    /// Which kind of handle.
    const KIND: ObjectKind;

    /// The objects that the user made.
    fn table() -> &'static Table<Object<Self>>;

    /// The object that `handle` names, if it is a constant of `mpi.h`.
    #[inline]
    fn predefined(_handle: Word, _flavor: Flavor) -> Option<&'static Object<Self>> {
        None
    }

    /// The name of `object` until the user gives it one.
    fn default_name(_object: &Object<Self>) -> &'static str {
        ""
    }
}

/// A value that has a handle.
///
/// A reference to one is good until the user frees the handle, which the standard forbids while a call uses it.
/// Whatever outlives a call clones the value.
pub struct Object<T> {
    value: T,
    handles: [Word; 2],
    extras: OnceLock<Box<Extras>>,
}

/// What most objects never have.
#[derive(Default)]
struct Extras {
    errhandler: Mutex<Option<HeldErrhandler>>,
    name: Mutex<Option<OsString>>,
    attributes: Attributes<Word, Attribute>,
}

impl<T> Deref for Object<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> Object<T> {
    /// The object that `constant` names.
    pub const fn predefined(constant: Constant, value: T) -> Self {
        Self {
            value,
            handles: [constant.word(Flavor::Mpich), constant.word(Flavor::Standard)],
            extras: OnceLock::new(),
        }
    }

    /// Its handle.
    #[inline]
    pub const fn handle(&self, flavor: Flavor) -> Word {
        self.handles[flavor as usize]
    }

    /// Whether it is a constant of `mpi.h`.
    pub fn is_predefined(&self) -> bool {
        self.handles[0] != self.handles[1]
    }

    /// The error handler, if one was set or inherited.
    pub fn errhandler(&self) -> Option<HeldErrhandler> {
        lock(&self.extras.get()?.errhandler).clone()
    }

    /// Replaces the error handler.
    pub fn set_errhandler(&self, errhandler: HeldErrhandler) {
        *lock(&self.extras().errhandler) = Some(errhandler);
    }

    /// The name, if the user gave one.
    pub fn given_name(&self) -> Option<OsString> {
        lock(&self.extras.get()?.name).clone()
    }

    /// Replaces the name.
    pub fn give_name(&self, name: &OsStr) {
        *lock(&self.extras().name) = Some(name.to_owned());
    }

    /// The attributes. Their callbacks are shown the handle.
    pub fn attributes(&self) -> &Attributes<Word, Attribute> {
        &self.extras().attributes
    }

    /// Runs the delete callbacks, up to the first that fails.
    pub fn delete_attributes(&self, flavor: Flavor) -> Result<()> {
        self.extras.get().map_or(Ok(()), |extras| extras.attributes.clear(&self.handle(flavor)))
    }

    /// Runs the copy callbacks, for `duplicate`.
    pub fn copy_attributes(&self, duplicate: &Self, flavor: Flavor) -> Result<()> {
        let handle = self.handle(flavor);
        self.extras.get().map_or(Ok(()), |extras| extras.attributes.copy_into(&handle, duplicate.attributes()))
    }

    fn extras(&self) -> &Extras {
        self.extras.get_or_init(Box::default)
    }
}

impl<T: Managed> Object<T> {
    /// Gives `value` a handle.
    pub fn create(value: T) -> Result<&'static Self> {
        let make = |handle| Self { value, handles: [handle; 2], extras: OnceLock::new() };
        let object = T::table().insert(T::KIND as u8, make)?;
        if T::KIND == ObjectKind::Session {
            lifecycle::open();
        }
        Ok(object)
    }

    /// The object that `handle` names, if it names one.
    #[inline(always)]
    pub fn find(handle: Word, flavor: Flavor) -> Option<&'static Self> {
        T::predefined(handle, flavor).or_else(|| T::table().get(handle))
    }

    /// Undoes [`Object::create`], if `handle` came from it. No callback runs.
    ///
    /// # Safety
    /// No reference to that object may be used afterwards.
    pub unsafe fn destroy(handle: Word) -> Option<T> {
        // SAFETY: the caller's.
        let object = unsafe { T::table().remove(handle) }?;
        if T::KIND == ObjectKind::Session {
            lifecycle::close();
        }
        Some(object.value)
    }
}
