//! A window's info hints. Its operations keep their full guarantees whatever a program promises.

use super::{Flavor, Window};
use crate::locked;
use tutti_base::Result;
use tutti_world::Info;

pub(super) const NONCONTIGUOUS: &str = "alloc_shared_noncontig";

type Check = fn(&str) -> bool;

/// Each key, its default, and which values it takes.
const HINTS: [(&str, &str, Check); 6] = [
    ("no_locks", "false", is_flag),
    ("accumulate_ordering", "rar,raw,war,waw", is_ordering),
    ("accumulate_ops", "same_op_no_op", |value| matches!(value, "same_op_no_op" | "same_op")),
    ("mpi_accumulate_granularity", "0", |value| value.parse::<usize>().is_ok()),
    ("same_size", "false", is_flag),
    ("same_disp_unit", "false", is_flag),
];

fn is_flag(value: &str) -> bool {
    matches!(value, "true" | "false")
}

fn is_ordering(value: &str) -> bool {
    value == "none" || value.split(',').all(|pair| matches!(pair.trim(), "rar" | "raw" | "war" | "waw"))
}

impl Window {
    /// Takes the hints that only a new window can.
    pub(super) fn adopt_hints(&self, info: &Info) -> Result<()> {
        let mut hints = Info::new();
        HINTS.iter().try_for_each(|(key, default, _)| hints.set(key, default))?;
        if matches!(self.flavor, Flavor::Allocated | Flavor::Shared) {
            hints.set(NONCONTIGUOUS, info.flag(NONCONTIGUOUS).unwrap_or(self.flavor != Flavor::Shared).to_string())?;
        }
        *locked(&self.hints) = hints;
        self.set_info(info)
    }

    /// Takes the hints of `info` that it knows, and keeps the earlier ones that `info` does not name.
    pub fn set_info(&self, info: &Info) -> Result<()> {
        for (key, _, check) in HINTS {
            if let Some(value) = info.text(key).map(str::to_ascii_lowercase).filter(|value| check(value)) {
                locked(&self.hints).set(key, value)?;
            }
        }
        self.comm.set_info(&memory_kinds(info)?)
    }

    /// The hints in use, defaults included.
    pub fn info(&self) -> Result<Info> {
        let mut info = locked(&self.hints).clone();
        info.update(&memory_kinds(&self.comm.info())?);
        Ok(info)
    }
}

/// The hints that a window shares with a communicator, and so leaves to its own.
fn memory_kinds(info: &Info) -> Result<Info> {
    let mut kinds = Info::new();
    let mut pairs = info.iter().filter(|(key, _)| key.as_encoded_bytes().ends_with(b"memory_alloc_kinds"));
    pairs.try_for_each(|(key, value)| kinds.set(key, value)).map(|()| kinds)
}
