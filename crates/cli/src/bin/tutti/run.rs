//! `tutti run`, which is `mpiexec --replace-mpi`.

use anyhow::{Context, Result};
use std::os::unix::process::CommandExt;
use std::process::Command;

pub fn command(mut arguments: lexopt::Parser) -> Result<()> {
    let mut mpiexec = Command::new(std::env::current_exe()?.with_file_name("mpiexec"));
    Err(mpiexec.arg("--replace-mpi").args(arguments.raw_args()?).exec()).context("cannot run mpiexec")
}
