//! `--replace-mpi`: makes a program that was linked with another MPI library load Tutti's.
//!
//! An `RPATH` outranks `LD_LIBRARY_PATH`, but a library that is already loaded under the wanted name outranks both.

use crate::job::{Program, Variable};
use anyhow::{Context, Result, bail, ensure};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

const PRELOAD: &str = "LD_PRELOAD";
/// Each name that a program may ask for, and the file under `lib/` that answers to it.
const MPICH: [(&str, &str); 4] = [
    ("libmpi.so.12", "libmpi.so.12"),
    ("libmpich.so.12", "tutti/libmpich.so.12"),
    ("libmpifort.so.12", "libmpifort.so.12"),
    ("libmpichfort.so.12", "tutti/libmpichfort.so.12"),
];
const STANDARD: &str = "libmpi_abi.so.1";
/// MPICH's C++ library works on top of Tutti. These empty ones are for where it is missing.
const CXX: [(&str, &str); 2] =
    [("libmpicxx.so.12", "tutti/libmpicxx.so.12"), ("libmpichcxx.so.12", "tutti/libmpichcxx.so.12")];

/// Adds Tutti's libraries to what `program` preloads. `shared` are the variables of the whole job.
pub fn replace_mpi(program: &mut Program, shared: &[Variable]) -> Result<()> {
    let environment = || std::env::vars_os().chain(shared.iter().cloned());
    let path = program.prepare(environment().collect(), &[])?.path;
    let mut lister = Command::new("ldd");
    lister.arg(OsStr::from_bytes(path.as_bytes())).envs(environment()).envs(program.variables.iter().cloned());
    // It lists nothing for a script, and fails.
    let listing =
        lister.env("LC_ALL", "C").output().context("--replace-mpi needs ldd, which comes with the C library")?;
    let files = files_for(&String::from_utf8_lossy(&listing.stdout))
        .with_context(|| format!("cannot run {:?} on Tutti", program.command))?;

    let own_path = std::env::current_exe()?;
    let folder = own_path.ancestors().nth(2).unwrap_or(Path::new("/")).join("lib");
    let is_plain = !folder.as_os_str().as_bytes().iter().any(|byte| b" :".contains(byte));
    ensure!(is_plain, "{PRELOAD} cannot name {folder:?}; install Tutti in a path with no space or colon");
    // What the user preloads, such as a profiler, stays in front.
    let given = environment().chain(program.variables.iter().cloned()).filter(|(name, _)| name == PRELOAD).last();
    let ours = files.iter().map(|file| folder.join(file).into_os_string());
    let preloads: Vec<OsString> = given.map(|(_, value)| value).into_iter().chain(ours).collect();
    program.variables.push((PRELOAD.into(), preloads.join(OsStr::new(":"))));
    Ok(())
}

/// What to preload for a program whose libraries `ldd` gave as `listing`.
fn files_for(listing: &str) -> Result<Vec<&'static str>> {
    let libraries = || listing.lines().filter_map(|line| line.trim().split_once(" => "));
    let place_of = |wanted| libraries().find(|&(name, _)| name == wanted).map(|(_, place)| place);
    if let Some((name, _)) = libraries().find(|&(name, _)| name.starts_with("libmpi.so.") && name != MPICH[0].0) {
        bail!(
            "it needs {name}, which is Open MPI's. Open MPI's handles are addresses inside that library and its \
             constants differ, so no other library can stand in for it. Rebuild the program with Tutti's mpicc"
        );
    }
    if place_of(STANDARD).is_some() {
        return Ok(vec![STANDARD]);
    }
    // A script or an interpreter lists no MPI library, and may go on to load any of them.
    let lists_any = MPICH.iter().any(|(name, _)| place_of(name).is_some());
    let wanted = MPICH.iter().filter(|&&(name, _)| name == MPICH[0].0 || !lists_any || place_of(name).is_some());
    let missing = CXX.iter().filter(|(name, _)| place_of(name) == Some("not found"));
    Ok(wanted.chain(missing).map(|&(_, file)| file).collect())
}
