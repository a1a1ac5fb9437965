//! A communicator's info hints.

use super::Communicator;
use crate::Info;
use crate::memory_kinds::{MEMORY_KINDS_KEY, supports_memory_kind};
use std::sync::MutexGuard;
use tutti_base::{Result, lock};
use tutti_collective::INFO_KEY as ALGORITHMS_KEY;

/// Promises that a program may make. Each is `false` until it does.
const ASSERTIONS: [&str; 5] = [
    "mpi_assert_no_any_tag",
    "mpi_assert_no_any_source",
    "mpi_assert_exact_length",
    "mpi_assert_allow_overtaking",
    "mpi_assert_strict_persistent_collective_ordering",
];
const ASSERTED_KINDS_KEY: &str = "mpi_assert_memory_alloc_kinds";

impl Communicator {
    /// Takes the hints of `info` that it knows, and keeps the earlier ones that `info` does not name.
    pub fn set_info(&self, info: &Info) -> Result<()> {
        if let Some(algorithms) = info.text(ALGORITHMS_KEY) {
            self.team.choose(algorithms)?;
        }
        let mut hints = self.hints();
        for key in ASSERTIONS {
            if let Some(promised) = info.flag(key) {
                hints.insert(key, promised.to_string());
            }
        }
        let supported = |kinds: &&str| kinds.split(',').map(str::trim).all(supports_memory_kind);
        if let Some(kinds) = info.text(ASSERTED_KINDS_KEY).filter(supported) {
            hints.insert(ASSERTED_KINDS_KEY, kinds);
        }
        Ok(())
    }

    /// The hints in use, defaults included.
    pub fn info(&self) -> Info {
        let mut info = Info::new();
        ASSERTIONS.iter().for_each(|key| info.insert(key, "false"));
        info.insert(MEMORY_KINDS_KEY, self.session().memory_kinds());
        info.update(&self.hints());
        if let Some(algorithms) = self.team.chosen() {
            info.insert(ALGORITHMS_KEY, algorithms);
        }
        info
    }

    pub(super) fn hints(&self) -> MutexGuard<'_, Info> {
        lock(&self.state.hints)
    }
}
