//! Ordered key and value pairs, which carry hints.

use std::ffi::{OsStr, OsString};
use tutti_base::{Result, ensure, error, memory};

/// Hints, in the order in which their keys were first set.
///
/// Keys and values are [`OsStr`], so that paths and arguments come back byte for byte.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Info {
    entries: Vec<(OsString, OsString)>,
}

impl Info {
    /// The longest key, in bytes.
    pub const MAX_KEY: usize = 255;
    /// The longest value, in bytes.
    pub const MAX_VALUE: usize = 1024;

    /// No hints.
    pub const fn new() -> Self {
        Self { entries: Vec::new() }
    }

    /// Refuses a key that is empty or longer than [`Info::MAX_KEY`].
    pub fn check_key(key: impl AsRef<OsStr>) -> Result<()> {
        let (length, most) = (key.as_ref().len(), Self::MAX_KEY);
        ensure!((1..=most).contains(&length), InfoKey, "the key has {length} bytes; give one of 1 to {most}");
        Ok(())
    }

    /// Adds a pair, or replaces the value of a key, which keeps its place.
    pub fn set(&mut self, key: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Result<()> {
        let (key, value) = (key.as_ref(), value.as_ref());
        Self::check_key(key)?;
        let (length, most) = (value.len(), Self::MAX_VALUE);
        ensure!(length <= most, InfoValue, "the value for {key:?} has {length} bytes; give at most {most}");
        memory::ensure_not_exhausted("another key")?;
        self.insert(key, value);
        Ok(())
    }

    /// [`Info::set`], for a pair that is known to be within the limits.
    pub(crate) fn insert(&mut self, key: impl AsRef<OsStr>, value: impl AsRef<OsStr>) {
        let (key, value) = (key.as_ref(), value.as_ref().to_owned());
        match self.position(key) {
            Some(index) => self.entries[index].1 = value,
            None => self.entries.push((key.to_owned(), value)),
        }
    }

    /// The value of `key`, exactly as it was set.
    pub fn get(&self, key: impl AsRef<OsStr>) -> Option<&OsStr> {
        self.position(key.as_ref()).map(|index| &*self.entries[index].1)
    }

    /// What `mpi_minimum_memory_alignment` asks of new memory, or else 1.
    pub fn memory_alignment(&self) -> Result<usize> {
        const KEY: &str = "mpi_minimum_memory_alignment";
        let wanted = self.text(KEY).unwrap_or("1");
        let alignment = wanted.parse().ok().filter(|alignment: &usize| alignment.is_power_of_two());
        alignment.ok_or_else(|| error!(InfoValue, "{KEY} is {wanted:?}; give a power of two"))
    }

    /// The value of `key` without the spaces around it, if it is text.
    pub fn text(&self, key: &str) -> Option<&str> {
        Some(self.get(key)?.to_str()?.trim())
    }

    /// The value of `key`, if it is `true` or `false` in any case.
    pub fn flag(&self, key: &str) -> Option<bool> {
        self.text(key)?.to_ascii_lowercase().parse().ok()
    }

    /// Takes `key` out; the keys after it move up.
    pub fn remove(&mut self, key: impl AsRef<OsStr>) -> Result<()> {
        let key = key.as_ref();
        Self::check_key(key)?;
        let index = self.position(key).ok_or_else(|| error!(InfoNokey, "the key {key:?} is not set"))?;
        self.entries.remove(index);
        Ok(())
    }

    /// Sets every pair of `other`.
    pub fn update(&mut self, other: &Info) {
        other.iter().for_each(|(key, value)| self.insert(key, value));
    }

    /// The number of keys.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are no keys.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The key at `index`, counted from 0.
    pub fn key(&self, index: usize) -> Option<&OsStr> {
        self.entries.get(index).map(|(key, _)| &**key)
    }

    /// Every key with its value, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&OsStr, &OsStr)> {
        self.entries.iter().map(|(key, value)| (&**key, &**value))
    }

    fn position(&self, key: &OsStr) -> Option<usize> {
        self.entries.iter().position(|(known, _)| known == key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::ffi::OsStrExt;
    use tutti_base::Class;

    #[test]
    fn keys_keep_their_order() -> Result<()> {
        let mut info = Info::new();
        for (key, value) in [("b", "1"), ("a", "2"), ("c", "3"), ("b", "4")] {
            info.set(key, value)?;
        }
        info.remove("a")?;
        assert_eq!(info.iter().collect::<Vec<_>>(), [("b".as_ref(), "4".as_ref()), ("c".as_ref(), "3".as_ref())]);
        assert_eq!(info.remove("a").unwrap_err().class(), Class::InfoNokey);
        Ok(())
    }

    #[test]
    fn limits_are_exact() {
        let mut info = Info::new();
        assert!(info.set("k".repeat(Info::MAX_KEY), "v".repeat(Info::MAX_VALUE)).is_ok());
        assert_eq!(info.set("k".repeat(Info::MAX_KEY + 1), "").unwrap_err().class(), Class::InfoKey);
        assert_eq!(info.set("", "v").unwrap_err().class(), Class::InfoKey);
        assert_eq!(info.set("k", "v".repeat(Info::MAX_VALUE + 1)).unwrap_err().class(), Class::InfoValue);
        assert_eq!(info.len(), 1);
    }

    #[test]
    fn values_are_kept_exactly_and_read_leniently() -> Result<()> {
        let mut info = Info::new();
        let path = OsStr::from_bytes(b"caf\xe9");
        info.set("wdir", path)?;
        info.set("flag", " TRUE ")?;
        assert_eq!(info.get("wdir"), Some(path));
        assert_eq!((info.flag("flag"), info.flag("wdir"), info.flag("absent")), (Some(true), None, None));
        Ok(())
    }
}
