//! Attributes and their keys, for every kind of object that has them.

use super::keyval::{self, Use};
use super::predefined::{self, HasAttributes};
use crate::prelude::*;

pub(crate) fn comm_create_keyval(
    copy: CopyCallback,
    delete: DeleteCallback,
    key: Out<i32>,
    state: usize,
) -> Result<()> {
    keyval::create(ObjectKind::Comm, copy, delete, state).map(|number| key.set(number))
}

pub(crate) fn type_create_keyval(
    copy: CopyCallback,
    delete: DeleteCallback,
    key: Out<i32>,
    state: usize,
) -> Result<()> {
    keyval::create(ObjectKind::Datatype, copy, delete, state).map(|number| key.set(number))
}

pub(crate) fn win_create_keyval(copy: CopyCallback, delete: DeleteCallback, key: Out<i32>, state: usize) -> Result<()> {
    keyval::create(ObjectKind::Win, copy, delete, state).map(|number| key.set(number))
}

pub(crate) fn comm_free_keyval(call: &Call, key: Out<i32>) -> Result<()> {
    free_keyval(call, key, ObjectKind::Comm)
}

pub(crate) fn type_free_keyval(call: &Call, key: Out<i32>) -> Result<()> {
    free_keyval(call, key, ObjectKind::Datatype)
}

pub(crate) fn win_free_keyval(call: &Call, key: Out<i32>) -> Result<()> {
    free_keyval(call, key, ObjectKind::Win)
}

fn free_keyval(call: &Call, key: Out<i32>, kind: ObjectKind) -> Result<()> {
    Use::find(key.get(), kind, call.flavor())?.free();
    key.set(MPI_KEYVAL_INVALID.int(call.flavor()));
    Ok(())
}

pub(crate) fn set_attr<T: Managed>(call: &Call, object: &Object<T>, key: i32, value: Attribute) -> Result<()> {
    let keyval = Use::find(key, T::KIND, call.flavor())?;
    object.attributes().set(&object.handle(call.flavor()), keyval.key(), value)?;
    keyval.attach();
    Ok(())
}

pub(crate) fn get_attr<T: HasAttributes>(
    call: &Call,
    object: &Object<T>,
    key: i32,
    value: AttributeOut,
    is_set: Out<bool>,
) -> Result<()> {
    let found = match T::predefined_attribute(object, predefined::in_c(key, call.flavor()), call.flavor()) {
        Some(predefined) => predefined,
        None => object.attributes().get(Use::find(key, T::KIND, call.flavor())?.key()),
    };
    is_set.set(found.inspect(|found| value.set(found)).is_some());
    Ok(())
}

pub(crate) fn delete_attr<T: Managed>(call: &Call, object: &Object<T>, key: i32) -> Result<()> {
    object.attributes().delete(&object.handle(call.flavor()), Use::find(key, T::KIND, call.flavor())?.key())
}
