//! Where a rank's time and bytes go, for `mpiexec --profile`, `--trace` and `--report`.
//!
//! The layers above tell this crate what happens, and only while the profile [is on](is_on). Each thread counts in
//! memory that no other writes. A thread of this crate's sends the totals to the launcher, as [`records`].

mod call;
pub mod clock;
mod counting;
mod last_words;
pub mod records;
mod reporter;
mod timeline;
mod track;
mod waiting;

pub use call::{Call, rename_places, tested_in_vain};
pub use counting::{chose, moved, received, sent};
pub use reporter::{finish, is_on, prepare, start};
pub use waiting::Stopwatch;

use tutti_base::lock;
