//! The API table: every function and constant of the C interface, for both ABIs.
//!
//! The table is the text under `api/`. This crate reads it and writes the headers, the list of missing functions,
//! and the Rust that leads from an exported name to its body. `docs/c-layer.md` explains the notation.
//!
//! The text is compiled in, so a fault in it is a fault in the program: reading it panics, and names the row.

mod bodies;
mod constant;
pub mod emit;
mod function;
mod kind;

pub use bodies::Bodies;
pub use constant::{Constant, constants};
pub use function::{Form, Function, Parameter, Passing, Width, functions};
pub use kind::{Direction, Kind};

use std::path::Path;
use std::{env, fs, io};

/// One of the two binary interfaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavor {
    /// MPICH's, shared by Intel MPI, MVAPICH and Cray MPICH.
    Mpich,
    /// That of the MPI 5.0 standard.
    Standard,
}

/// The C names of the functions that have no body, in alphabetical order.
pub fn missing() -> impl Iterator<Item = &'static str> {
    rows(include_str!("../generated/missing.txt"))
}

/// The names from MPICH's library that resolve in Tutti's, and raise an error when they are called.
pub fn refused() -> Vec<&'static str> {
    let offered: Vec<_> = functions().iter().flat_map(Function::widths).map(|width| width.name).collect();
    rows(include_str!("../api/refused.txt")).filter(|name| !offered.iter().any(|own| own == name)).collect()
}

/// Each generated file that is kept in the repository at `root`: its path from there, and what it should hold.
pub fn generated_files(root: &Path) -> io::Result<Vec<(&'static str, String)>> {
    let bodies = Bodies::find(&root.join("crates/capi/src"))?;
    let mut files = emit::headers();
    files.push(("crates/table/generated/missing.txt", emit::missing(&bodies)));
    Ok(files)
}

/// Brings the [`generated_files`] up to date. Those that are so already keep their time, which spares a rebuild.
pub fn generate(root: &Path) -> io::Result<()> {
    for (path, text) in generated_files(root)? {
        let path = root.join(path);
        if fs::read_to_string(&path).ok().as_ref() != Some(&text) {
            fs::write(path, text)?;
        }
    }
    Ok(())
}

/// The build script of a library: writes `exports.rs` for it to include, and sets its `soname`.
pub fn build_library(flavor: Flavor, soname: &str) -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,{soname}");
    let out = env::var_os("OUT_DIR").ok_or_else(|| io::Error::other("cargo did not set OUT_DIR"))?;
    fs::write(Path::new(&out).join("exports.rs"), emit::exports(flavor))
}

/// The lines of `text` that are neither blank nor comments.
fn rows(text: &'static str) -> impl Iterator<Item = &'static str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
}
