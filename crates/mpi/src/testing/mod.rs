//! Running an ordinary `#[test]` on several ranks. It needs no `mpiexec`.
//!
//! ```
//! # fn in_a_test() {
//! // The body of a `#[test]` function:
//! tutti::testing::on_ranks([1, 4], |world| {
//!     assert_eq!(world.all_reduce(1, tutti::Sum)?, world.size());
//!     Ok(())
//! });
//! # }
//! ```

mod job;

use crate::Communicator;
use crate::unwinding::PANIC_STATUS;
use rustix::process::{Signal, set_parent_process_death_signal};
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;
use std::time::Duration;
use tutti_base::Result;

/// Tells a rank which of its test's calls to [`on_ranks`] it was started for.
const CALL_VARIABLE: &str = "RUST_TEST_MPI_CALL";

/// Runs `test` as a job of each of these sizes, and fails if any rank fails or a job takes over a minute.
///
/// Each rank is the test program, started again for the calling test alone. So what the test does before this call
/// happens on every rank too, and what it does afterwards happens once. The ranks' output becomes the test's.
///
/// # Panics
/// If a job fails, or if the caller is not a test's own thread.
#[track_caller]
pub fn on_ranks(sizes: impl IntoIterator<Item = usize>, test: impl FnOnce(&'static Communicator) -> Result<()>) {
    on_ranks_within(Duration::from_secs(60), sizes, test);
}

/// [`on_ranks`], with another limit for each job.
#[track_caller]
pub fn on_ranks_within(
    limit: Duration,
    sizes: impl IntoIterator<Item = usize>,
    test: impl FnOnce(&'static Communicator) -> Result<()>,
) {
    thread_local!(static CALLS: Cell<usize> = const { Cell::new(0) });
    let call = CALLS.replace(CALLS.get() + 1).to_string();
    match std::env::var(CALL_VARIABLE) {
        Ok(wanted) if wanted == call => be_a_rank(test),
        Ok(_) => return,
        Err(_) => {}
    }
    // The test harness names each test's thread after the test.
    let thread = std::thread::current();
    let name = thread.name().filter(|&name| name != "main").expect("on_ranks is called on a #[test]'s own thread");
    let program = std::env::current_exe().expect("the test program can be found");
    let command = || {
        let mut command = Command::new(&program);
        command.args(["--exact", name, "--include-ignored", "--no-capture", "--quiet"]).env(CALL_VARIABLE, &call);
        command
    };
    for size in sizes {
        if let Err(failure) = job::run(size, command, limit) {
            panic!("on {size} ranks: {failure}");
        }
    }
}

fn be_a_rank(test: impl FnOnce(&'static Communicator) -> Result<()>) -> ! {
    _ = set_parent_process_death_signal(Some(Signal::KILL));
    let outcome = catch_unwind(AssertUnwindSafe(|| crate::init().and_then(test)));
    let status = |result: Result<()>| result.inspect_err(|error| eprintln!("error: {error}")).map_or(1, |()| 0);
    std::process::exit(outcome.map_or(PANIC_STATUS, status))
}
