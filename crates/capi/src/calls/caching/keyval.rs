//! Attribute keys. One stays valid until it is freed and no attribute uses it.

use super::predefined;
use crate::prelude::*;
use std::sync::Mutex;
use tutti_world::AttributeKey;

static KEYVALS: Table<Keyval> = Table::new();

pub(super) struct Keyval {
    number: i32,
    /// The kind of object that it is for.
    kind: ObjectKind,
    key: AttributeKey<Word, Attribute>,
    life: Mutex<Life>,
}

#[derive(Default)]
struct Life {
    is_freed: bool,
    uses: usize,
}

/// Keeps a key valid.
pub(super) struct Use(&'static Keyval);

/// A new key for objects of `kind`.
pub(super) fn create(kind: ObjectKind, copy: CopyCallback, delete: DeleteCallback, state: usize) -> Result<i32> {
    let make = |handle| {
        let number = handle as i32;
        let on_copy = move |&object: &Word, value: &Attribute| {
            let copied = copy.run(object, number, state, value)?;
            Ok(copied.inspect(|_| Use::of(number).into_iter().for_each(Use::attach)))
        };
        let on_delete = move |&object: &Word, value: &Attribute| {
            delete.run(object, number, state, value)?;
            // This ends the use that `attach` left running.
            drop(KEYVALS.get(handle).map(Use));
            Ok(())
        };
        Keyval { number, kind, key: AttributeKey::new(on_copy, on_delete), life: Mutex::default() }
    };
    Ok(KEYVALS.insert(ObjectKind::Keyval as u8, make)?.number)
}

impl Use {
    fn of(number: i32) -> Option<Self> {
        let keyval = KEYVALS.get(number.into())?;
        lock(&keyval.life).uses += 1;
        Some(Self(keyval))
    }

    /// The key `number`, which must be one that the user created for objects of `kind`.
    pub(super) fn find(number: i32, kind: ObjectKind, flavor: Flavor) -> Result<Self> {
        let is_predefined = predefined::is_key(predefined::in_c(number, flavor), flavor);
        ensure!(!is_predefined, Keyval, "keyval: a predefined key can only be read, and only from its kind of object");
        let found =
            Self::of(number).ok_or_else(|| ObjectKind::Keyval.invalid(number.into(), flavor).within("keyval"))?;
        let (made, wanted) = (found.0.kind.noun(), kind.noun());
        ensure!(found.0.kind == kind, Keyval, "keyval: it is for a {made}; give one that was created for a {wanted}");
        Ok(found)
    }

    pub(super) fn key(&self) -> &AttributeKey<Word, Attribute> {
        &self.0.key
    }

    /// Leaves this use to an attribute that was just set, until that is deleted.
    pub(super) fn attach(self) {
        std::mem::forget(self);
    }

    /// Ends the key, once nothing uses it.
    pub(super) fn free(self) {
        lock(&self.0.life).is_freed = true;
    }
}

impl Drop for Use {
    fn drop(&mut self) {
        let mut life = lock(&self.0.life);
        life.uses -= 1;
        if life.uses == 0 && life.is_freed {
            drop(life);
            // SAFETY: this was the last use.
            unsafe { KEYVALS.remove(self.0.number.into()) };
        }
    }
}
