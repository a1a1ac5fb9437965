//! How the process was started: `MPI_INFO_ENV` and `MPI_Info_create_env`.

use super::init::world_session;
use crate::prelude::*;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

/// It gives the same pairs before and after `MPI_Init`.
pub(crate) fn info_create_env(arguments: Vec<&OsStr>, info: New<SharedInfo>) -> Result<()> {
    info.create(process_info(arguments.into_iter().map(OsStr::to_owned).collect())).map(drop)
}

/// What `MPI_INFO_ENV` holds.
pub(crate) fn environment_info() -> Info {
    let mut info = process_info(Vec::new());
    if let Some(session) = world_session() {
        info.update(&session.info());
        offer(&mut info, "maxprocs", session.engine().job_size().to_string());
    }
    info
}

/// The pairs for a program with these `arguments`, or with the process's own if there are none.
fn process_info(mut arguments: Vec<OsString>) -> Info {
    if arguments.is_empty() {
        arguments.extend(std::env::args_os());
    }
    let (mut info, system) = (Info::new(), rustix::system::uname());
    if let Some((command, rest)) = arguments.split_first() {
        offer(&mut info, "command", command);
        offer(&mut info, "argv", rest.join(OsStr::new(" ")));
    }
    offer(&mut info, "host", OsStr::from_bytes(system.nodename().to_bytes()));
    offer(&mut info, "arch", OsStr::from_bytes(system.machine().to_bytes()));
    offer(&mut info, "wdir", std::env::current_dir().unwrap_or_default());
    info
}

/// Every key is optional, so a value that is empty, or too long for an info object, is left out.
fn offer(info: &mut Info, key: &str, value: impl AsRef<OsStr>) {
    if !value.as_ref().is_empty() {
        let _ = info.set(key, value);
    }
}
