//! The error classes, codes and strings that the user added. Their values follow `MPI_ERR_LASTCODE`.

use crate::Flavor;
use crate::constants::MPI_ERR_LASTCODE;
use std::ffi::OsString;
use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use tutti_base::{Result, ensure, error};

pub(crate) static ADDED: Mutex<Added> = Mutex::new(Added { entries: Vec::new(), spare: Vec::new() });

/// What the attribute `MPI_LASTUSEDCODE` points to.
pub(crate) static LAST_USED_CODE: AtomicI32 = AtomicI32::new(0);

pub(crate) struct Added {
    entries: Vec<Option<Entry>>,
    /// The places of removed entries.
    spare: Vec<usize>,
}

/// A class or a code. A class is a code of its own class.
struct Entry {
    class: i32,
    text: Option<OsString>,
}

fn place(value: i32, flavor: Flavor) -> Option<usize> {
    usize::try_from(value.checked_sub(MPI_ERR_LASTCODE.int(flavor) + 1)?).ok()
}

impl Added {
    /// Adds a code of `class`, or a new class, and returns it.
    pub fn add(&mut self, class: Option<i32>, flavor: Flavor) -> Result<i32> {
        let doubled = if self.entries.len() == self.entries.capacity() { self.entries.len() } else { 0 };
        tutti_base::memory::ensure_room(doubled, 2 * size_of::<Entry>(), "more error codes")?;
        let place = self.spare.pop().unwrap_or_else(|| {
            self.entries.push(None);
            self.entries.len() - 1
        });
        let value = MPI_ERR_LASTCODE.int(flavor) + 1 + place as i32;
        self.entries[place] = Some(Entry { class: class.unwrap_or(value), text: None });
        LAST_USED_CODE.fetch_max(value, Relaxed);
        Ok(value)
    }

    pub fn class_of(&self, code: i32, flavor: Flavor) -> Option<i32> {
        self.get(code, flavor).map(|entry| entry.class)
    }

    pub fn text_of(&self, code: i32, flavor: Flavor) -> Option<OsString> {
        self.get(code, flavor).map(|entry| entry.text.clone().unwrap_or_default())
    }

    /// Gives `code` a string, or none, and returns the one that it had.
    pub fn replace_text(&mut self, code: i32, text: Option<OsString>, flavor: Flavor) -> Result<Option<OsString>> {
        let entry = place(code, flavor).and_then(|place| self.entries.get_mut(place)?.as_mut());
        Ok(std::mem::replace(&mut entry.ok_or_else(|| not_added(code))?.text, text))
    }

    /// Removes `value`, which must be a class if `is_class` and otherwise a code, once nothing depends on it.
    pub fn remove(&mut self, value: i32, is_class: bool, flavor: Flavor) -> Result<()> {
        let (place, entry) = place(value, flavor).zip(self.get(value, flavor)).ok_or_else(|| not_added(value))?;
        let other = if is_class { "code" } else { "class" };
        ensure!((entry.class == value) == is_class, Arg, "{value} is an error {other}; call MPI_Remove_error_{other}");
        ensure!(entry.text.is_none(), Other, "{value} still has a string; call MPI_Remove_error_string first");
        let has_codes = is_class && self.entries.iter().flatten().filter(|entry| entry.class == value).count() > 1;
        ensure!(!has_codes, Other, "the class {value} still has codes; call MPI_Remove_error_code for each first");
        self.entries[place] = None;
        self.spare.push(place);
        let used = self.entries.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        LAST_USED_CODE.store(MPI_ERR_LASTCODE.int(flavor) + used as i32, Relaxed);
        Ok(())
    }

    fn get(&self, code: i32, flavor: Flavor) -> Option<&Entry> {
        self.entries.get(place(code, flavor)?)?.as_ref()
    }
}

fn not_added(value: i32) -> tutti_base::Error {
    error!(Arg, "{value} was not added by this program; give a value from MPI_Add_error_class or MPI_Add_error_code")
}
