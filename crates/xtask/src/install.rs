//! `cargo xtask install`. No installed file names the prefix, so the tree still works when moved.

use crate::manuals;
use crate::workspace::{self, cargo, root};
use anyhow::{Context, Result, bail};
use lexopt::prelude::*;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

pub const DEFAULT_PROFILE: &str = "release";

const PACKAGES: [&str; 4] = ["tutti-cli", "tutti-abi-mpich", "tutti-abi-standard", "tutti-fortran"];

/// What Cargo calls each product, where it goes, and its other names there. Those are links: a copy of a library
/// would be loaded twice, with two states.
const PRODUCTS: [(&str, &str, &[&str]); 6] = [
    ("libtutti_abi_mpich.so", "lib/libmpi.so.12", &["libmpi.so", "libmpich.so.12", "libmpich.so"]),
    ("libtutti_abi_standard.so", "lib/libmpi_abi.so.1", &["libmpi_abi.so"]),
    ("libtutti_fortran.so", "lib/libmpifort.so.12", &["libmpifort.so", "libmpichfort.so.12", "libmpichfort.so"]),
    ("mpiexec", "bin/mpiexec", &["mpirun"]),
    ("mpicc", "bin/mpicc", &["mpicxx", "mpic++", "mpicc_abi", "mpicxx_abi", "mpifort", "mpif90", "mpif77"]),
    ("tutti", "bin/tutti", &[]),
];

/// Empty libraries that have MPICH's names and only load Tutti's, for `--replace-mpi` to preload. A link would not do,
/// since the loader knows a preloaded library by its own name.
const STAND_INS: [(&str, &str); 4] = [
    ("libmpich.so.12", "libmpi.so.12"),
    ("libmpichfort.so.12", "libmpifort.so.12"),
    ("libmpicxx.so.12", "libmpi.so.12"),
    ("libmpichcxx.so.12", "libmpi.so.12"),
];

/// Build systems ask `mpi` and `mpich` for a least version, and mean that of the interface.
const MPI_VERSION: &str = "5.0";

/// Each pkg-config module's name, version, compiler flags and library.
const MODULES: [(&str, &str, &str, &str); 5] = [
    ("tutti", env!("CARGO_PKG_VERSION"), "-I${includedir}", "mpi"),
    ("mpi", MPI_VERSION, "-I${includedir}", "mpi"),
    ("mpich", MPI_VERSION, "-I${includedir}", "mpi"),
    ("mpi-fort", MPI_VERSION, "-I${includedir}", "mpifort -lmpi"),
    ("mpi_abi", MPI_VERSION, "-I${includedir}/abi -I${includedir}", "mpi_abi"),
];

pub fn command(mut arguments: lexopt::Parser) -> Result<()> {
    let (mut prefix, mut profile) = (None, DEFAULT_PROFILE.to_owned());
    while let Some(argument) = arguments.next()? {
        match argument {
            Long("prefix") => prefix = Some(std::path::absolute(arguments.value()?).context("--prefix")?),
            Long("profile") => profile = arguments.value()?.string()?,
            other => bail!(other.unexpected()),
        }
    }
    let prefix = prefix.context("say where, as in `cargo xtask install --prefix ~/tutti`")?;
    install(&prefix, &profile)?;
    eprintln!("Tutti is installed. Put {} first on your PATH to use it.", prefix.join("bin").display());
    Ok(())
}

/// Installs in the build directory, and returns the prefix.
pub fn under_target(profile: &str) -> Result<PathBuf> {
    let prefix = workspace::target()?.join("install").join(profile);
    install(&prefix, profile)?;
    Ok(prefix)
}

pub fn install(prefix: &Path, profile: &str) -> Result<()> {
    fs::create_dir_all(prefix).with_context(|| format!("cannot create {prefix:?}"))?;
    let (target, packages) = (workspace::target()?, PACKAGES.iter().flat_map(|package| ["--package", package]));
    workspace::run(cargo().args(["build", "--profile", profile, "--target-dir"]).arg(&target).args(packages))?;

    let built = target.join(if profile == "dev" { "debug" } else { profile });
    for (product, destination, aliases) in PRODUCTS {
        let destination = prefix.join(destination);
        copy(&built.join(product), &destination, 0o755)?;
        let name = destination.file_name().unwrap_or_default();
        for alias in aliases {
            replace(&destination.with_file_name(alias), |fresh| symlink(name, fresh))?;
        }
    }
    copy_tree(&root().join("include"), &prefix.join("include"))?;
    for (name, library) in STAND_INS {
        let mut linker = Command::new("cc");
        linker.args(["-shared", "-nostdlib", &format!("-Wl,-soname,{name},-rpath,$ORIGIN:$ORIGIN/..,--no-as-needed")]);
        let stand_in = built.join(format!("stand-in-{}", std::process::id()));
        workspace::run(linker.arg(prefix.join("lib").join(library)).arg("-o").arg(&stand_in))?;
        copy(&stand_in, &prefix.join("lib/tutti").join(name), 0o755)?;
        fs::remove_file(stand_in)?;
    }
    for (path, text) in tutti_fortran_table::sources().into_iter().chain(manuals::files()) {
        write(text.as_bytes(), &prefix.join(path), 0o644)?;
    }
    workspace::run(Command::new(prefix.join("bin/mpifort")).arg("-install-modules"))?;
    for (name, version, flags, library) in MODULES {
        let text = format!(
            "prefix=${{pcfiledir}}/../..\nincludedir=${{prefix}}/include\nlibdir=${{prefix}}/lib\n\n\
             Name: {name}\nDescription: Tutti, an MPI {MPI_VERSION} library\nVersion: {version}\n\
             Cflags: {flags}\nLibs: -L${{libdir}} -Wl,-rpath,${{libdir}} -l{library}\n"
        );
        write(text.as_bytes(), &prefix.join(format!("lib/pkgconfig/{name}.pc")), 0o644)?;
    }
    Ok(())
}

fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    for entry in fs::read_dir(from).with_context(|| format!("cannot read {from:?}"))? {
        let name = entry?.file_name();
        let (from, to) = (from.join(&name), to.join(&name));
        if from.is_dir() { copy_tree(&from, &to)? } else { copy(&from, &to, 0o644)? }
    }
    Ok(())
}

fn copy(from: &Path, to: &Path, mode: u32) -> Result<()> {
    write(&fs::read(from).with_context(|| format!("cannot read {from:?}"))?, to, mode)
}

/// Leaves an unchanged file alone, so that users' build systems see no reason to start over.
fn write(bytes: &[u8], path: &Path, mode: u32) -> Result<()> {
    if !path.is_symlink() && fs::read(path).is_ok_and(|present| present == bytes) {
        return Ok(());
    }
    replace(path, |fresh| {
        fs::write(fresh, bytes).and_then(|()| fs::set_permissions(fresh, Permissions::from_mode(mode)))
    })
}

/// Makes the file under another name and renames it, so that running jobs keep the old one and none sees half of one.
fn replace(path: &Path, make: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
    let fresh = path.with_file_name(format!(".installing-{}", std::process::id()));
    let folder = path.parent().unwrap_or(path);
    let outcome = fs::create_dir_all(folder).and_then(|()| make(&fresh)).and_then(|()| fs::rename(&fresh, path));
    outcome.inspect_err(|_| _ = fs::remove_file(&fresh)).with_context(|| format!("cannot write {path:?}"))
}
