//! A setting's type, default and current value.

use crate::{Result, error, lock};
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock};

/// The type of a setting, for code that handles all settings alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// True or false.
    Flag,
    /// A whole number, not negative, with an optional binary suffix `K`, `M` or `G`.
    Integer,
    /// Any text.
    Text,
}

impl Kind {
    /// The word that the manual uses.
    pub const fn name(self) -> &'static str {
        match self {
            Kind::Flag => "flag",
            Kind::Integer => "integer",
            Kind::Text => "text",
        }
    }

    /// The number that `text` stands for: 0 or 1 for a flag, and always 0 for text.
    pub(super) fn parse(self, text: &str) -> Result<usize, &'static str> {
        let text = text.trim().to_ascii_lowercase();
        match self {
            Kind::Flag => match text.as_str() {
                "1" | "true" | "yes" | "on" => Ok(1),
                "0" | "false" | "no" | "off" => Ok(0),
                _ => Err("true or false (or 1, 0, yes, no, on, off)"),
            },
            Kind::Integer => {
                let (digits, unit) = [("k", 1 << 10), ("m", 1 << 20), ("g", 1 << 30)]
                    .into_iter()
                    .find_map(|(suffix, unit)| Some((text.strip_suffix(suffix)?, unit)))
                    .unwrap_or((&text, 1));
                let number = digits.parse::<usize>().ok().and_then(|number| number.checked_mul(unit));
                number.ok_or("a whole number from 0 up, such as 100, 64K, 8M or 1G")
            }
            Kind::Text => Ok(0),
        }
    }
}

/// One setting, whatever its type.
#[derive(Debug)]
pub struct Declaration {
    /// The environment variable, such as `TUTTI_TRANSPORTS`.
    pub name: &'static str,
    /// Its type.
    pub kind: Kind,
    /// The value when nothing sets it.
    pub default: &'static str,
    /// What it does, in Markdown.
    pub description: &'static str,
    current: OnceLock<Current>,
}

#[derive(Debug)]
struct Current {
    number: AtomicUsize,
    text: Mutex<String>,
}

impl Declaration {
    /// The current value as it was given.
    pub fn text(&self) -> String {
        self.lock_text().clone()
    }

    /// The current value of an integer, or 0 for a flag that is false.
    #[inline]
    pub fn number(&self) -> usize {
        self.current().number.load(Ordering::Relaxed)
    }

    /// Replaces the value in this process. Code that has already read the setting keeps what it read.
    pub fn set(&self, text: &str) -> Result<()> {
        let number = self.parse(text)?;
        let mut current = self.lock_text();
        text.trim().clone_into(&mut current);
        self.current().number.store(number, Ordering::Relaxed);
        Ok(())
    }

    /// [`Declaration::set`] for an integer, or for a flag, which is true unless `number` is 0.
    pub fn set_number(&self, number: usize) {
        let mut current = self.lock_text();
        *current = if self.kind == Kind::Flag { (number != 0).to_string() } else { number.to_string() };
        self.current().number.store(number, Ordering::Relaxed);
    }

    pub(super) fn parse(&self, text: &str) -> Result<usize> {
        self.kind.parse(text).map_err(|wanted| error!(Arg, "{} is {text:?}, but it must be {wanted}", self.name))
    }

    fn lock_text(&self) -> MutexGuard<'_, String> {
        lock(&self.current().text)
    }

    #[inline]
    fn current(&self) -> &Current {
        self.current.get_or_init(|| self.read_environment())
    }

    /// A bad value counts as none here, because `check_environment` reports it.
    #[cold]
    fn read_environment(&self) -> Current {
        let given = std::env::var(self.name).unwrap_or_default();
        let text = Some(given.trim()).filter(|text| !text.is_empty() && self.kind.parse(text).is_ok());
        let text = text.unwrap_or(self.default);
        Current { number: self.kind.parse(text).unwrap_or_default().into(), text: text.to_owned().into() }
    }
}

/// A Rust type that a setting can have.
pub trait Value {
    /// How its text is read.
    const KIND: Kind;

    /// The current value of `setting`.
    fn read(setting: &Declaration) -> Self;
}

impl Value for bool {
    const KIND: Kind = Kind::Flag;

    #[inline]
    fn read(setting: &Declaration) -> Self {
        setting.number() != 0
    }
}

impl Value for usize {
    const KIND: Kind = Kind::Integer;

    #[inline]
    fn read(setting: &Declaration) -> Self {
        setting.number()
    }
}

impl Value for String {
    const KIND: Kind = Kind::Text;

    fn read(setting: &Declaration) -> Self {
        setting.text()
    }
}

/// A setting of type `T`. The environment is read on first use; after that a flag or an integer costs two loads.
#[derive(Debug)]
pub struct Setting<T>(Declaration, PhantomData<fn() -> T>);

impl<T: Value> Setting<T> {
    pub(super) const fn new(name: &'static str, default: &'static str, description: &'static str) -> Self {
        Self(Declaration { name, kind: T::KIND, default, description, current: OnceLock::new() }, PhantomData)
    }

    pub(super) const fn declaration(&self) -> &Declaration {
        &self.0
    }

    /// The current value.
    #[inline]
    pub fn get(&self) -> T {
        T::read(&self.0)
    }
}

impl<T> Deref for Setting<T> {
    type Target = Declaration;

    fn deref(&self) -> &Declaration {
        &self.0
    }
}
