//! `cargo xtask run`: from a fresh clone to a running MPI program in one command.

use crate::{install, workspace};
use anyhow::{Context, Result, bail, ensure};
use lexopt::prelude::*;
use std::path::PathBuf;
use std::process::Command;

pub fn command(mut arguments: lexopt::Parser) -> Result<()> {
    let (mut ranks, mut profile) = (4, install::DEFAULT_PROFILE.to_owned());
    let source = loop {
        match arguments.next()?.context("name a source file, as in `cargo xtask run -n 4 examples/halo.c`")? {
            Short('n') => ranks = arguments.value()?.parse::<usize>()?,
            Long("profile") => profile = arguments.value()?.string()?,
            Value(source) => break PathBuf::from(source),
            other => bail!(other.unexpected()),
        }
    };
    ensure!(source.is_file(), "there is no file {source:?}");
    let prefix = install::under_target(&profile)?;
    let programs = workspace::target()?.join("programs");
    std::fs::create_dir_all(&programs)?;
    let program = programs.join(source.file_stem().unwrap_or_default());
    let wrapper = if source.extension().is_some_and(|extension| extension == "c") { "bin/mpicc" } else { "bin/mpicxx" };
    workspace::run(Command::new(prefix.join(wrapper)).arg("-O2").arg(&source).arg("-o").arg(&program).arg("-lm"))?;
    let mut launcher = Command::new(prefix.join("bin/mpiexec"));
    workspace::hand_over(launcher.args(["-n", &ranks.to_string()]).arg(program).args(arguments.raw_args()?))
}
