//! What the code from `#[derive(Element)]` calls.

use super::Element;
use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock};
use tutti_base::Result;
pub use tutti_datatype::Datatype;

/// An element that is one element when it stands alone. An array stands for its own elements.
pub trait Single: Element {}

/// Whether fields, each an offset, a packed size and whether it is packed itself, fill a `T` in their order.
pub const fn is_packed<T>(mut fields: &[(usize, usize, bool)]) -> bool {
    let mut end = 0;
    while let [(offset, size, is_packed), rest @ ..] = fields {
        if !*is_packed || (*offset != end && *size > 0) {
            return false;
        }
        (end, fields) = (end + *size, rest);
    }
    end == size_of::<T>()
}

/// A field's offset, and what gives its datatype.
pub type Field = (usize, fn() -> Datatype);

/// The datatype of a struct with these fields.
pub fn structure<T: Element>(fields: &[Field]) -> Datatype {
    let fields = fields.iter().map(|&(offset, datatype)| (1, offset as i64, datatype()));
    remembered::<T>(|| Datatype::structure(fields)?.resized(0, size_of::<T>() as i64))
}

/// The datatype of `T`, which is made once. A generic function has no statics of its own.
pub(super) fn remembered<T: Element>(make: impl FnOnce() -> Result<Datatype>) -> Datatype {
    static MADE: RwLock<BTreeMap<TypeId, Datatype>> = RwLock::new(BTreeMap::new());
    let known = MADE.read().unwrap_or_else(PoisonError::into_inner).get(&TypeId::of::<T>()).cloned();
    known.unwrap_or_else(|| {
        let made = make().expect("a Rust type fits the address space").commit().clone();
        MADE.write().unwrap_or_else(PoisonError::into_inner).insert(TypeId::of::<T>(), made.clone());
        made
    })
}
