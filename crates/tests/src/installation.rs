//! The install under test.

use crate::run;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use tempfile::TempDir;

/// The top of the repository.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// Where the working tree is installed, in the dev profile. `TEST_PREFIX` names an install to test in its place.
pub fn prefix() -> &'static Path {
    static PREFIX: LazyLock<Result<PathBuf, String>> = LazyLock::new(|| {
        if let Some(prefix) = std::env::var_os("TEST_PREFIX") {
            return std::fs::canonicalize(prefix).map_err(|cause| format!("TEST_PREFIX: {cause}"));
        }
        // A test runs from debug/deps in the build directory.
        let prefix = std::env::current_exe().unwrap().ancestors().nth(3).unwrap().join("install/dev");
        let mut install = Command::new(env!("CARGO"));
        install.current_dir(root()).args(["xtask", "install", "--profile", "dev", "--prefix"]).arg(&prefix);
        let output = install.output().unwrap();
        if output.status.success() { Ok(prefix) } else { Err(String::from_utf8_lossy(&output.stderr).into_owned()) }
    });
    PREFIX.as_ref().unwrap_or_else(|complaint| panic!("cannot install Tutti:\n{complaint}"))
}

/// One of the installed programs, such as `mpiexec`, without the library path that Cargo gives to tests.
pub fn tool(name: &str) -> Command {
    let mut command = Command::new(prefix().join("bin").join(name));
    command.env_remove("LD_LIBRARY_PATH");
    command
}

/// An empty folder that is removed when dropped.
pub fn scratch() -> TempDir {
    tempfile::Builder::new().prefix("tutti-test-").tempdir().unwrap()
}

/// Compiles `source`, a path in the repository, with `wrapper` into `folder`, and returns the program's path.
pub fn compile(wrapper: &str, source: &str, folder: &Path, flags: &[&str]) -> PathBuf {
    let source = root().join(source);
    let program = folder.join(source.file_stem().unwrap());
    let mut compiler = tool(wrapper);
    compiler.args(["-Wall", "-Werror=implicit-function-declaration", "-Werror=incompatible-pointer-types", "-pthread"]);
    compiler.arg("-I").arg(root().join("tests/c")).arg(source).arg("-o").arg(&program).arg("-lm").args(flags);
    eprint!("{}", run(&mut compiler).succeeds().errors);
    program
}
