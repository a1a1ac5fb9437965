//! The Fortran modules. A compiled module suits only the compiler that made it, so they are built where they are used:
//! into `include/` at install time, and into the user's cache for any other compiler.

use anyhow::{Context, Result, ensure};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const SOURCE: &str = "share/tutti/modules.f90";
/// Beside the modules, it says which compiler and source they come from.
const STAMP: &str = "mpi_modules.stamp";

/// Brings the installed modules up to date, if `compiler` can build them.
pub fn install(prefix: &Path, compiler: &[String]) -> Result<()> {
    stamp(prefix, compiler)?.map_or(Ok(()), |stamp| ensure_built(prefix, compiler, &stamp, &prefix.join("include")))
}

/// The folder with modules for `compiler`, unless the installed ones suit it or it can have none.
pub fn own_folder(prefix: &Path, compiler: &[String]) -> Result<Option<PathBuf>> {
    let stamp = stamp(prefix, compiler)?.filter(|stamp| !is_built(stamp, &prefix.join("include")));
    let Some(stamp) = stamp else { return Ok(None) };
    let given = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|cache| cache.is_absolute());
    let cache = given.or_else(|| Some(env::home_dir()?.join(".cache")));
    let folder = cache.context("set XDG_CACHE_HOME, for the Fortran modules")?.join("tutti/modules").join(&stamp);
    ensure_built(prefix, compiler, &stamp, &folder).map(|()| Some(folder))
}

/// None unless the compiler is gfortran, whose descriptors and directives the modules rely on.
fn stamp(prefix: &Path, compiler: &[String]) -> Result<Option<String>> {
    let version = command(compiler).arg("--version").env("LC_ALL", "C").output().map(|output| output.stdout);
    let Some(version) = version.ok().filter(|version| version.starts_with(b"GNU Fortran")) else { return Ok(None) };
    let source = fs::read(prefix.join(SOURCE)).with_context(|| format!("cannot read {SOURCE} in {prefix:?}"))?;
    let digest = BuildHasherDefault::<DefaultHasher>::default().hash_one((compiler, version, source));
    Ok(Some(format!("{digest:016x}")))
}

fn is_built(stamp: &str, folder: &Path) -> bool {
    fs::read_to_string(folder.join(STAMP)).is_ok_and(|found| found == stamp)
}

/// Each file appears whole and the stamp appears last, since a parallel build runs many wrappers at once.
fn ensure_built(prefix: &Path, compiler: &[String], stamp: &str, folder: &Path) -> Result<()> {
    if is_built(stamp, folder) {
        return Ok(());
    }
    let scratch = fs::create_dir_all(folder).and_then(|()| tempfile::tempdir_in(folder));
    let scratch = scratch.with_context(|| format!("cannot write the Fortran modules in {folder:?}"))?;
    let output = command(compiler).arg("-fsyntax-only").arg(prefix.join(SOURCE)).current_dir(&scratch).output()?;
    ensure!(output.status.success(), "cannot build the Fortran modules:\n{}", String::from_utf8_lossy(&output.stderr));
    for module in fs::read_dir(&scratch)?.collect::<Result<Vec<_>, _>>()? {
        fs::rename(module.path(), folder.join(module.file_name()))?;
    }
    Ok(fs::write(folder.join(STAMP), stamp)?)
}

fn command(compiler: &[String]) -> Command {
    // The modules are built in another folder, from which a relative path would lead elsewhere.
    let program = Path::new(&compiler[0]);
    let absolute = std::path::absolute(program).ok().filter(|_| compiler[0].contains('/'));
    let mut command = Command::new(absolute.as_deref().unwrap_or(program));
    command.args(&compiler[1..]);
    command
}
