//! Where things are, and running other programs.

use anyhow::{Context, Result, ensure};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The top of the repository.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate is in crates/xtask")
}

/// Cargo's build directory, wherever it is configured to be: this program runs from `debug` inside it.
pub fn target() -> Result<PathBuf> {
    Ok(std::env::current_exe()?.ancestors().nth(2).context("cannot find the build directory")?.to_owned())
}

/// The `cargo` that started this program, to be run in the repository.
pub fn cargo() -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(root());
    command
}

/// Runs `command`, which must succeed.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {:?}", command.get_program()))?;
    ensure!(status.success(), "{:?} failed ({status})", command.get_program());
    Ok(())
}

/// Becomes `command`, so that its status and signals are this program's.
pub fn hand_over(command: &mut Command) -> Result<()> {
    Err(command.exec()).with_context(|| format!("cannot run {:?}", command.get_program()))
}
