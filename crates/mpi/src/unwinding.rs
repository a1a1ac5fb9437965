//! Keeping users' panics out of the engine, which may be using the very memory that unwinding would free.

use std::panic::{AssertUnwindSafe, catch_unwind};
use tutti_base::{Result, error};
use tutti_engine::Engine;

/// The status of a Rust program that has panicked.
pub(crate) const PANIC_STATUS: i32 = 101;

/// Runs the user's `what`, whose panic becomes an error.
pub(crate) fn contain<T>(what: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(error!(Other, "{what} panicked")))
}

/// Drops a value of the user's. A panic has been printed, and there is no call to fail.
pub(crate) fn discard<T>(value: T) {
    _ = catch_unwind(AssertUnwindSafe(|| drop(value)));
}

/// Ends the job over a panic that cannot unwind.
pub(crate) fn abort(place: &str) -> ! {
    let Some(client) = Engine::get().map(Engine::client) else { std::process::abort() };
    client.abort(PANIC_STATUS, &format!("tutti: rank {} panicked {place}, which ends the job", client.rank()))
}
