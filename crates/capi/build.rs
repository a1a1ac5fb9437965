//! Generates the constants, and the wrappers that join the API table's rows to the bodies under `src/calls`.

use std::path::{Path, PathBuf};
use std::{env, fs, io};
use tutti_table::{Bodies, emit};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src/calls");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("constants.rs"), emit::rust_constants())?;
    fs::write(out.join("functions.rs"), emit::identities())?;
    fs::write(out.join("wrappers.rs"), emit::wrappers(&Bodies::find(Path::new("src"))?))
}
