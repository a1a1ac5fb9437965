//! Values that users cache on an object, with their copy and delete callbacks.
//!
//! Each language layer keeps an [`Attributes`] beside its own form of the object. `Object` is what its callbacks are
//! shown (a handle, in C), and `Value` is what they store. No callback runs under a lock, so one may use the same
//! object again.

use std::sync::{Arc, Mutex, MutexGuard};
use tutti_base::{Result, lock};

type CopyCallback<Object, Value> = dyn Fn(&Object, &Value) -> Result<Option<Value>> + Send + Sync;
type DeleteCallback<Object, Value> = dyn Fn(&Object, &Value) -> Result<()> + Send + Sync;

/// Names one attribute. Clones are the same key, and its callbacks live for as long as it is set anywhere.
pub struct AttributeKey<Object, Value>(Arc<Callbacks<Object, Value>>);

struct Callbacks<Object, Value> {
    copy: Box<CopyCallback<Object, Value>>,
    delete: Box<DeleteCallback<Object, Value>>,
}

impl<Object, Value> AttributeKey<Object, Value> {
    /// A new key. `copy` gives the value for a duplicate of the object, if it is to have one.
    pub fn new(
        copy: impl Fn(&Object, &Value) -> Result<Option<Value>> + Send + Sync + 'static,
        delete: impl Fn(&Object, &Value) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(Callbacks { copy: Box::new(copy), delete: Box::new(delete) }))
    }
}

impl<Object, Value> Clone for AttributeKey<Object, Value> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<Object, Value> PartialEq for AttributeKey<Object, Value> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// The attributes of one object, in the order of setting. An empty one holds no memory.
///
/// Dropping it runs no callback: the owner calls [`Attributes::clear`] while the object is still usable.
pub struct Attributes<Object, Value>(Mutex<List<Object, Value>>);

struct List<Object, Value> {
    entries: Vec<Entry<Object, Value>>,
    next_serial: u64,
}

struct Entry<Object, Value> {
    key: AttributeKey<Object, Value>,
    value: Value,
    /// Finds the entry again after a callback, which may have changed the list.
    serial: u64,
    /// Its delete callback is running: it can still be read, but nobody else may delete it.
    leaving: bool,
}

impl<Object, Value> Default for Attributes<Object, Value> {
    fn default() -> Self {
        Self::new()
    }
}

impl<Object, Value> Attributes<Object, Value> {
    /// No attributes.
    pub const fn new() -> Self {
        Self(Mutex::new(List { entries: Vec::new(), next_serial: 0 }))
    }

    fn list(&self) -> MutexGuard<'_, List<Object, Value>> {
        lock(&self.0)
    }
}

impl<Object, Value: Clone> Attributes<Object, Value> {
    /// The value stored under `key`.
    pub fn get(&self, key: &AttributeKey<Object, Value>) -> Option<Value> {
        self.list().entries.iter().rfind(|entry| entry.key == *key).map(|entry| entry.value.clone())
    }

    /// Stores `value`, after deleting the one before it. If that deletion fails, the old value stays.
    pub fn set(&self, object: &Object, key: &AttributeKey<Object, Value>, value: Value) -> Result<()> {
        loop {
            let mut list = self.list();
            if let Some(index) = list.last_staying(Some(key)) {
                self.delete_at(list, index, object)?;
            } else {
                let serial = list.next_serial;
                list.next_serial += 1;
                list.entries.push(Entry { key: key.clone(), value, serial, leaving: false });
                return Ok(());
            }
        }
    }

    /// Deletes the value under `key`, if there is one. If its callback fails, it stays.
    pub fn delete(&self, object: &Object, key: &AttributeKey<Object, Value>) -> Result<()> {
        self.delete_last(object, Some(key)).map(drop)
    }

    /// Deletes every value, the latest first, and those that the callbacks set meanwhile. Stops at a failure.
    pub fn clear(&self, object: &Object) -> Result<()> {
        while self.delete_last(object, None)? {}
        Ok(())
    }

    /// Runs the copy callbacks of `object` in the order of setting, and stores what they give in `duplicate`.
    /// After a failure `duplicate` holds the copies made so far, which its owner should [`clear`](Self::clear).
    pub fn copy_into(&self, object: &Object, duplicate: &Self) -> Result<()> {
        let keys: Vec<_> = self.list().entries.iter().map(|entry| entry.key.clone()).collect();
        for key in keys {
            // An earlier callback may have deleted or replaced this value.
            let Some(value) = self.get(&key) else { continue };
            if let Some(copy) = (key.0.copy)(object, &value)? {
                duplicate.set(object, &key, copy)?;
            }
        }
        Ok(())
    }

    /// Deletes the latest value, of `key` or of any key, and tells whether there was one.
    fn delete_last(&self, object: &Object, key: Option<&AttributeKey<Object, Value>>) -> Result<bool> {
        let list = self.list();
        let Some(index) = list.last_staying(key) else { return Ok(false) };
        self.delete_at(list, index, object).map(|()| true)
    }

    fn delete_at(&self, mut list: MutexGuard<'_, List<Object, Value>>, index: usize, object: &Object) -> Result<()> {
        let entry = &mut list.entries[index];
        entry.leaving = true;
        let (key, value, serial) = (entry.key.clone(), entry.value.clone(), entry.serial);
        drop(list);
        let outcome = (key.0.delete)(object, &value);
        let mut list = self.list();
        if let Some(index) = list.entries.iter().rposition(|entry| entry.serial == serial) {
            list.entries[index].leaving = false;
            if outcome.is_ok() {
                list.entries.remove(index);
            }
        }
        drop(list);
        outcome
    }
}

impl<Object, Value> List<Object, Value> {
    fn last_staying(&self, key: Option<&AttributeKey<Object, Value>>) -> Option<usize> {
        self.entries.iter().rposition(|entry| !entry.leaving && key.is_none_or(|key| entry.key == *key))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tutti_base::{ensure, error};

    /// An object whose callbacks can reach its attributes, and which logs the values deleted.
    #[derive(Default)]
    struct Object {
        attributes: Attributes<Object, i32>,
        deleted: Mutex<Vec<i32>>,
    }

    /// Doubles even values on copying, drops odd ones, and refuses to delete negative ones.
    fn key() -> AttributeKey<Object, i32> {
        AttributeKey::new(
            |_, value| Ok((value % 2 == 0).then_some(value * 2)),
            |object: &Object, &value| {
                ensure!(value >= 0, Other, "negative");
                object.deleted.lock().unwrap().push(value);
                Ok(())
            },
        )
    }

    #[test]
    fn values_are_deleted_in_reverse_order_of_setting() -> Result<()> {
        let (object, keys) = (Object::default(), [key(), key(), key()]);
        for (key, value) in [(0, 1), (1, 2), (2, 3), (0, 4)] {
            object.attributes.set(&object, &keys[key], value)?;
        }
        object.attributes.clear(&object)?;
        assert_eq!(*object.deleted.lock().unwrap(), [1, 4, 3, 2]);
        Ok(())
    }

    #[test]
    fn a_failed_deletion_keeps_the_value() -> Result<()> {
        let (object, key) = (Object::default(), key());
        object.attributes.set(&object, &key, -1)?;
        assert!(object.attributes.set(&object, &key, 5).is_err());
        assert!(object.attributes.delete(&object, &key).is_err());
        assert!(object.attributes.clear(&object).is_err());
        assert_eq!(object.attributes.get(&key), Some(-1));
        Ok(())
    }

    #[test]
    fn copies_follow_the_callbacks_until_one_fails() -> Result<()> {
        let (object, duplicate) = (Object::default(), Object::default());
        let keys = [key(), key(), AttributeKey::new(|_, _| Err(error!(Other, "no copy")), |_, _| Ok(())), key()];
        for (key, value) in keys.iter().zip([2, 3, 4, 6]) {
            object.attributes.set(&object, key, value)?;
        }
        assert!(object.attributes.copy_into(&object, &duplicate.attributes).is_err());
        assert_eq!(keys.map(|key| duplicate.attributes.get(&key)), [Some(4), None, None, None]);
        Ok(())
    }

    #[test]
    fn a_callback_may_change_the_same_object() -> Result<()> {
        let (object, earlier, later) = (Object::default(), key(), key());
        object.attributes.set(&object, &earlier, 1)?;
        let meddler = AttributeKey::new(
            |_, _| Ok(None),
            move |object: &Object, _| {
                object.attributes.delete(object, &earlier)?;
                object.attributes.set(object, &later, 2)
            },
        );
        object.attributes.set(&object, &meddler, 0)?;
        object.attributes.clear(&object)?;
        assert_eq!(*object.deleted.lock().unwrap(), [1, 2]);
        assert_eq!(object.attributes.get(&meddler), None);
        Ok(())
    }
}
