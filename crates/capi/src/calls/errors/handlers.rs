//! Error handlers, for every kind of object that has one.

use crate::errors::describe;
use crate::prelude::*;

pub(crate) fn create_errhandler(callback: ErrhandlerCallback, errhandler: New<Errhandler>) -> Result<()> {
    errhandler.create(Errhandler::user(callback)).map(drop)
}

pub(crate) fn errhandler_free(errhandler: Owned<Errhandler>) -> Result<()> {
    errhandler.release()
}

pub(crate) fn set_errhandler<T: Managed>(object: &Object<T>, errhandler: &'static Object<Errhandler>) -> Result<()> {
    object.set_errhandler(HeldErrhandler::hold(errhandler).for_kind(T::KIND)?);
    Ok(())
}

pub(crate) fn get_errhandler<T: Managed>(object: &Object<T>, errhandler: New<Errhandler>) -> Result<()> {
    let held = object.errhandler().unwrap_or_else(HeldErrhandler::fatal);
    held.add_handle();
    errhandler.set(&held);
    Ok(())
}

pub(crate) fn call_errhandler<T: Managed>(call: &Call, _object: &Object<T>, code: i32) -> Result<()> {
    let text = describe(code, call.flavor()).unwrap_or_default();
    let message = format_args!("the program raised error {code} on a {}: {}", T::KIND.noun(), text.display());
    call.culprit().invoke(call.flavor(), code, &message);
    Ok(())
}
