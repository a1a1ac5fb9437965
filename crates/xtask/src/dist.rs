//! `cargo xtask dist`: a tarball of an install, which works wherever it is unpacked.

use crate::install::{DEFAULT_PROFILE, install};
use crate::workspace::{self, root};
use anyhow::{Result, bail};
use lexopt::prelude::*;
use std::fs;
use std::process::Command;

pub fn command(mut arguments: lexopt::Parser) -> Result<()> {
    let (mut output, mut profile) = (root().join("dist"), DEFAULT_PROFILE.to_owned());
    while let Some(argument) = arguments.next()? {
        match argument {
            Long("output") => output = std::path::absolute(arguments.value()?)?,
            Long("profile") => profile = arguments.value()?.string()?,
            other => bail!(other.unexpected()),
        }
    }
    let name = format!("tutti-{}-linux-{}", env!("CARGO_PKG_VERSION"), std::env::consts::ARCH);
    let (staging, tarball) = (workspace::target()?.join("dist"), output.join(format!("{name}.tar.gz")));
    // Files of an earlier version must not be packed.
    if staging.exists() {
        fs::remove_dir_all(&staging)?;
    }
    install(&staging.join(&name), &profile)?;
    fs::create_dir_all(&output)?;
    workspace::run(
        Command::new("tar").args(["--owner=0", "--group=0", "-czf"]).arg(&tarball).arg(name).current_dir(staging),
    )?;
    println!("{}", tarball.display());
    Ok(())
}
