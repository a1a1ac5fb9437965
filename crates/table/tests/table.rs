//! The table against the two ABIs, and the generated files against the table.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use tutti_table::{Flavor, Passing, constants, functions, generated_files};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

#[test]
fn the_generated_files_are_fresh() {
    for (path, text) in generated_files(&root()).unwrap() {
        let committed = std::fs::read_to_string(root().join(path)).unwrap();
        assert!(committed == text, "{path} is stale: run `cargo xtask generate`");
    }
}

#[test]
fn each_abi_has_all_its_functions_once() {
    // MPICH adds 22 handle conversions, 6 status conversions and 10 calls that MPI 3.0 removed.
    for (flavor, expected) in [(Flavor::Standard, 664), (Flavor::Mpich, 664 + 22 + 6 + 10)] {
        let present = functions().into_iter().filter(|one| one.is_in(flavor) && one.name.starts_with("MPI_"));
        let names: Vec<_> = present.flat_map(|function| function.widths()).map(|width| width.name).collect();
        assert_eq!((names.len(), names.iter().collect::<BTreeSet<_>>().len()), (expected, expected));
    }
}

#[test]
fn what_a_parameter_needs_exists_and_no_argument_is_lost() {
    let constants = constants();
    for function in functions() {
        let needs: Vec<_> = function.parameters.iter().flat_map(|parameter| &parameter.needs).collect();
        for &&need in &needs {
            let names = function.parameters.iter().map(|one| one.name).chain(constants.iter().map(|one| one.name));
            assert_eq!(names.filter(|&name| name == need).count(), 1, "{}: {need}", function.name);
        }
        for parameter in function.parameters.iter().filter(|parameter| parameter.passing != Passing::ToBody) {
            let goes_in_form = function.form.is_some() && ["info", "request"].contains(&parameter.name);
            let is_used = needs.contains(&&parameter.name) || goes_in_form || parameter.kind.fortran.is_none();
            assert!(is_used, "{}: nothing takes {}", function.name, parameter.name);
        }
    }
}

/// The digests are those of the values in MPICH 5.0.2's `mpi.h` and `mpi_abi.h`. Compiled programs hold these values,
/// so change a digest only when adding a constant.
#[test]
fn no_constant_has_changed() {
    let digest = |flavor| {
        let pairs = constants().into_iter().filter_map(|one| Some(format!("{}={};", one.name, one.number(flavor)?)));
        let sorted: String = pairs.collect::<BTreeSet<_>>().into_iter().collect();
        sorted.bytes().fold(0_u64, |digest, byte| digest.wrapping_mul(131).wrapping_add(byte.into()))
    };
    assert_eq!([Flavor::Mpich, Flavor::Standard].map(digest), [11220362718705628782, 10532177264735580126]);
}

#[test]
fn the_headers_compile_cleanly_in_old_and_new_dialects() {
    let include = root().join("include");
    for folder in [include.clone(), include.join("abi")] {
        for (language, dialect) in [("c", "c89"), ("c", "c17"), ("c++", "c++98"), ("c++", "c++17")] {
            let mut compiler = Command::new("cc");
            compiler.args(["-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror", "-x", language]);
            compiler
                .arg(format!("-std={dialect}"))
                .arg("-I")
                .arg(&folder)
                .arg("-I")
                .arg(&include)
                .arg(include.join("mpix.h"));
            let output = compiler.output().unwrap();
            let errors = String::from_utf8_lossy(&output.stderr);
            // A machine with no C++ compiler can still build and test Tutti.
            assert!(output.status.success() || errors.contains("cc1plus"), "{dialect}, {folder:?}: {errors}");
        }
    }
}
