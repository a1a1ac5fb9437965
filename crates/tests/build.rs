//! Makes two `#[test]` functions, one for each ABI, of every C program under `tests/c`, and looks for a GPU.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rustc-check-cfg=cfg(has_gpu)");
    if Path::new("/dev/nvidiactl").exists() {
        println!("cargo::rustc-cfg=has_gpu");
    }
    let programs = Path::new("../../tests/c");
    println!("cargo::rerun-if-changed={}", programs.display());
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap()).join("programs.rs"), tests_in(programs, "")?)
}

/// A module for each folder and each program, so that `tests/c/a/b-c.c` is the tests `a::b_c::*`.
fn tests_in(folder: &Path, relative: &str) -> io::Result<String> {
    let mut names = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
    names.sort();
    let mut code = String::new();
    for name in names {
        let (path, name) = (folder.join(&name), name.to_string_lossy());
        let (stem, body) = match name.strip_suffix(".c") {
            Some(stem) => (stem, tests_of(&fs::read_to_string(&path)?, &format!("{relative}{name}"))),
            None if path.is_dir() => (&*name, tests_in(&path, &format!("{relative}{name}/"))?),
            None => continue,
        };
        code += &format!("mod r#{} {{\n{body}}}\n", stem.replace('-', "_"));
    }
    Ok(code)
}

fn tests_of(source: &str, relative: &str) -> String {
    let only = source.lines().find_map(|line| line.strip_prefix("// abi:")).map(str::trim);
    let abis = [("mpich", "mpicc"), ("standard", "mpicc_abi")];
    assert!(only.is_none_or(|only| abis.iter().any(|abi| abi.0 == only)), "{relative}: the abi is mpich or standard");
    let test =
        |(abi, wrapper)| format!("#[test] fn {abi}() {{ tutti_tests::check_program({relative:?}, {wrapper:?}) }}\n");
    abis.into_iter().filter(|abi| only.is_none_or(|only| abi.0 == only)).map(test).collect()
}
