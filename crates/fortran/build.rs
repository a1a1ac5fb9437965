//! Generates the routines, names the library, and makes it load `libmpi.so.12` from its own folder.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let variable = |name| env::var_os(name).ok_or_else(|| io::Error::other(format!("cargo did not set {name}")));
    let out = PathBuf::from(variable("OUT_DIR")?);
    fs::write(out.join("routines.rs"), tutti_fortran_table::library())?;

    // Cargo cannot link one cdylib to another, but an empty library of the same name leaves the same record.
    let (source, stand_in) = (out.join("empty.rs"), out.join("libempty.so"));
    fs::write(&source, "")?;
    let mut rustc = Command::new(variable("RUSTC")?);
    rustc.args(["--crate-type=cdylib", "-Clink-arg=-Wl,-soname,libmpi.so.12", "--target"]).arg(variable("TARGET")?);
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    if !rustc.arg(source).arg("-o").arg(&stand_in).status()?.success() {
        return Err(io::Error::other("cannot build the stand-in for libmpi.so.12"));
    }
    let stand_in = stand_in.display().to_string();
    for argument in ["-Wl,-soname,libmpifort.so.12,-rpath,$ORIGIN,--no-as-needed", &stand_in] {
        println!("cargo::rustc-cdylib-link-arg={argument}");
    }
    Ok(())
}
