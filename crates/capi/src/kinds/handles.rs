//! Handles: by value, in arrays, and by address to be made or freed.

use super::Argument;
use crate::errors::Culprit;
use crate::objects::{Errhandler, HeldErrhandler, Managed, Object, ObjectKind, SharedInfo, Type};
use crate::{Call, Flavor, Word};
use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::NonNull;
use tutti_base::{Class, Error, Result, lock, memory};
use tutti_world::Info;

/// The object that a handle names.
#[inline(always)]
pub fn object<T: Managed>(argument: Argument) -> Result<&'static Object<T>> {
    let Argument { name, word, flavor, .. } = argument;
    Object::find(word, flavor).ok_or_else(|| invalid_handle(name, T::KIND, word, flavor))
}

/// The object that a handle names, or None for the null handle.
pub fn object_or_null<T: Managed>(argument: Argument) -> Result<Option<&'static Object<T>>> {
    (!argument.is(T::KIND.null())).then(|| object(argument)).transpose()
}

#[cold]
#[inline(never)]
pub(super) fn invalid_handle(name: &str, kind: ObjectKind, handle: Word, flavor: Flavor) -> Error {
    kind.invalid(handle, flavor).within(name)
}

/// A datatype that is fit for moving data.
#[inline(always)]
pub fn committed(argument: Argument) -> Result<&'static Type> {
    let datatype: &Type = object(argument)?;
    if !datatype.is_committed() {
        return Err(argument.refuse(Class::Type, format_args!("it is not committed; call MPI_Type_commit first")));
    }
    Ok(datatype)
}

/// A copy of an info object's hints, or None for `MPI_INFO_NULL`.
pub fn hints(argument: Argument) -> Result<Option<Info>> {
    Ok(object_or_null::<SharedInfo>(argument)?.map(|info| lock(info).clone()))
}

/// A handle in the caller's memory.
#[derive(Clone, Copy)]
pub(crate) struct HandleCell {
    place: NonNull<u8>,
    is_int: bool,
}

impl HandleCell {
    #[inline]
    pub(super) fn new(place: NonNull<u8>, kind: ObjectKind, flavor: Flavor) -> Self {
        Self { place, is_int: flavor == Flavor::Mpich && kind != ObjectKind::File }
    }

    /// The one that `argument` points to.
    #[inline]
    pub(crate) unsafe fn at(argument: Argument, kind: ObjectKind) -> Result<Self> {
        Ok(Self::new(argument.pointer()?, kind, argument.flavor))
    }

    /// The first of the `length` that `argument` points to.
    #[inline]
    pub(super) unsafe fn array(argument: Argument, kind: ObjectKind, length: usize) -> Result<Self> {
        Ok(Self::new(super::arrays::first::<Word>(argument, length)?.cast(), kind, argument.flavor))
    }

    /// The one `index` places on, which must be in the same array.
    #[inline]
    pub(super) unsafe fn add(self, index: usize) -> Self {
        // SAFETY: the caller's.
        Self { place: unsafe { self.place.add(index * if self.is_int { 4 } else { 8 }) }, ..self }
    }

    #[inline]
    pub(crate) fn get(self) -> Word {
        // SAFETY: its maker's contract.
        unsafe { if self.is_int { self.place.cast::<u32>().read().into() } else { self.place.cast().read() } }
    }

    /// Whether `holds` for the `length` handles from this one on, which must be in the same array. It looks at them
    /// all, so that the compiler may look at several at once.
    #[inline(always)]
    pub(super) unsafe fn all(self, length: usize, holds: impl Fn(u32) -> bool) -> bool {
        // SAFETY: the caller's.
        unsafe {
            if self.is_int {
                let handles = std::slice::from_raw_parts(self.place.cast::<u32>().as_ptr(), length);
                handles.iter().fold(true, |all, &handle| all & holds(handle))
            } else {
                let handles = std::slice::from_raw_parts(self.place.cast::<u64>().as_ptr(), length);
                handles.iter().fold(true, |all, &handle| all & (handle >> 32 == 0) & holds(handle as u32))
            }
        }
    }

    #[inline]
    pub(super) fn set(self, handle: Word) {
        // SAFETY: its maker's contract.
        unsafe { if self.is_int { self.place.cast().write(handle as u32) } else { self.place.cast().write(handle) } }
    }
}

/// The objects that an array of handles names.
pub unsafe fn objects<T: Managed>(argument: Argument, length: usize) -> Result<Vec<&'static Object<T>>> {
    // SAFETY: the same contract.
    let first = unsafe { HandleCell::array(argument, T::KIND, length) }?;
    memory::ensure_room(length, 2 * size_of::<usize>(), argument.name)?;
    let element = |index| {
        // SAFETY: the index is within the array.
        let handle = unsafe { first.add(index) }.get();
        let invalid = || invalid_handle(&format!("{}[{index}]", argument.name), T::KIND, handle, argument.flavor);
        Object::find(handle, argument.flavor).ok_or_else(invalid)
    };
    (0..length).map(element).collect()
}

/// Where the handle of a new object goes.
pub struct New<T> {
    cell: HandleCell,
    flavor: Flavor,
    /// Whose error handler the object inherits.
    parent: Culprit,
    value: PhantomData<T>,
}

/// See [`New`].
#[inline]
pub unsafe fn new<T: Managed>(argument: Argument) -> Result<New<T>> {
    // SAFETY: the same contract.
    let cell = unsafe { HandleCell::at(argument, T::KIND) }?;
    Ok(New { cell, flavor: argument.flavor, parent: Culprit::NONE, value: PhantomData })
}

/// A [`New`] whose object takes the error handler that serves `call`: its parent's, or the one given as an argument.
pub unsafe fn heir<T: Managed>(argument: Argument, call: &Call) -> Result<New<T>> {
    // SAFETY: the same contract.
    Ok(New { parent: call.culprit(), ..unsafe { new(argument) }? })
}

impl<T: Managed> New<T> {
    /// Gives `value` a handle, and stores that.
    pub fn create(&self, value: impl Into<T>) -> Result<&'static Object<T>> {
        let errhandler = self.parent.inheritance(self.flavor).map(|held| held.for_kind(T::KIND)).transpose()?;
        let object = Object::create(value.into())?;
        if let Some(errhandler) = errhandler {
            object.set_errhandler(errhandler);
        }
        self.set(object);
        Ok(object)
    }

    /// As [`New::create`], with copies of the attributes of `original`. If a copy fails, the handle is null.
    pub fn create_duplicate(&self, value: T, original: &Object<T>) -> Result<&'static Object<T>> {
        let duplicate = self.create(value)?;
        original.copy_attributes(duplicate, self.flavor).map(|()| duplicate).inspect_err(|_| {
            // The copy's failure is the one to report.
            let _ = duplicate.delete_attributes(self.flavor);
            self.set_null();
            // SAFETY: the caller never gets the handle.
            unsafe { Object::<T>::destroy(duplicate.handle(self.flavor)) };
        })
    }

    /// Stores the handle of an object that exists, such as a predefined one.
    #[inline]
    pub fn set(&self, object: &Object<T>) {
        self.cell.set(object.handle(self.flavor));
    }

    /// Stores the null handle.
    #[inline]
    pub fn set_null(&self) {
        self.cell.set(T::KIND.null().word(self.flavor));
    }
}

/// Room for the handles of new objects.
pub struct NewObjects<T> {
    first: New<T>,
    length: usize,
}

/// See [`NewObjects`].
pub unsafe fn new_objects<T: Managed>(argument: Argument, length: usize) -> Result<NewObjects<T>> {
    // SAFETY: the same contract.
    let cell = unsafe { HandleCell::array(argument, T::KIND, length) }?;
    Ok(NewObjects { first: New { cell, flavor: argument.flavor, parent: Culprit::NONE, value: PhantomData }, length })
}

impl<T> NewObjects<T> {
    /// The place of each handle in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = New<T>> {
        // SAFETY: the index is within the array.
        (0..self.length).map(|index| New { cell: unsafe { self.first.cell.add(index) }, ..self.first })
    }
}

/// An object whose handle was given by address, so that the call may free it.
pub struct Owned<T: 'static> {
    object: &'static Object<T>,
    cell: HandleCell,
    argument: Argument,
}

/// See [`Owned`].
#[inline]
pub unsafe fn owned<T: Managed>(argument: Argument) -> Result<Owned<T>> {
    // SAFETY: the same contract.
    let cell = unsafe { HandleCell::at(argument, T::KIND) }?;
    Ok(Owned { object: object(argument.with(cell.get()))?, cell, argument })
}

impl<T> Deref for Owned<T> {
    type Target = Object<T>;

    fn deref(&self) -> &Object<T> {
        self.object
    }
}

impl<T: Managed> Owned<T> {
    /// Runs the attributes' delete callbacks, ends the handle, stores the null one, and gives the value.
    /// It refuses a predefined object, and leaves the object in being if a callback fails.
    pub fn free(self) -> Result<T> {
        let Argument { name, flavor, .. } = self.argument;
        if self.object.is_predefined() {
            let reason = format_args!("a predefined {} cannot be freed; free only those you created", T::KIND.noun());
            return Err(self.argument.refuse(T::KIND.class(), reason));
        }
        let handle = self.object.handle(flavor);
        self.object.delete_attributes(flavor)?;
        self.set_null();
        // SAFETY: the references that this call had went with `self`, and the standard allows no others.
        unsafe { Object::destroy(handle) }.ok_or_else(|| invalid_handle(name, T::KIND, handle, flavor))
    }

    /// Stores the null handle and leaves the object in being, as for `MPI_GROUP_EMPTY`.
    pub fn set_null(self) {
        self.cell.set(T::KIND.null().word(self.argument.flavor));
    }
}

impl Owned<Errhandler> {
    /// Ends this handle. The handler lives on while anything else holds it.
    pub fn release(self) -> Result<()> {
        HeldErrhandler::hold(self.object).remove_handle()?;
        self.set_null();
        Ok(())
    }
}
