//! A `finalize` that waits for the process's exit. In PMI-2 it closes the connection, which a later session needs.

use super::connection::Connection;
use super::process;
use crate::wire::Message;
use std::sync::{Mutex, Once};
use tutti_base::lock;

/// With the id of the process whose it is, since a forked child inherits it.
static PENDING: Mutex<Option<(Connection, u32)>> = Mutex::new(None);

pub(super) fn say_at_exit(connection: Connection) {
    static REGISTERED: Once = Once::new();
    *lock(&PENDING) = Some((connection, std::process::id()));
    REGISTERED.call_once(|| process::at_exit(say));
}

pub(super) fn withdraw() {
    *lock(&PENDING) = None;
}

extern "C" fn say() {
    if let Some((connection, _)) = lock(&PENDING).take_if(|(_, owner)| *owner == std::process::id()) {
        // If the launcher is gone, so is the job.
        _ = connection.call(Message::new("finalize"));
    }
}
