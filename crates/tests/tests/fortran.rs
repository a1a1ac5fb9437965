//! The programs under `tests/fortran`. Tutti needs no Fortran compiler, so without gfortran these check nothing.

use std::path::Path;
use std::process::Command;
use tutti_tests::{is_installed, root, run, scratch, tool};

fn has_gfortran() -> bool {
    is_installed(&["gfortran", "--version"])
}

/// Builds `sources` with `wrapper` in `folder`, and runs the program on 1 and on 3 ranks.
fn build_and_run(mut wrapper: Command, folder: &Path, sources: &[&str]) {
    let sources = sources.iter().map(|source| root().join("tests/fortran").join(source));
    run(wrapper.current_dir(folder).args(["-O2", "-o", "program"]).args(sources)).succeeds();
    for ranks in ["1", "3"] {
        run(tool("mpiexec").current_dir(folder).args(["-n", ranks, "./program"])).succeeds();
    }
}

fn check(sources: &[&str]) {
    if has_gfortran() {
        build_and_run(tool("mpifort"), scratch().path(), sources);
    }
}

#[test]
fn the_include_file_works_in_fixed_form() {
    check(&["fixed_form.f"]);
}

#[test]
fn callbacks_work_with_use_mpi() {
    check(&["callbacks.f90"]);
}

#[test]
fn array_sections_work_with_mpi_f08() {
    check(&["sections.f90"]);
}

#[test]
fn a_section_that_cannot_be_copied_is_an_error() {
    check(&["no_memory.f90"]);
}

#[test]
fn c_and_fortran_share_one_state() {
    check(&["mixed.f90", "mixed.c"]);
}

#[test]
fn another_compiler_gets_its_own_modules() {
    if has_gfortran() {
        let (folder, mut wrapper) = (scratch(), tool("mpifort"));
        wrapper.env("TUTTI_FC", "gfortran -pipe").env("XDG_CACHE_HOME", folder.path());
        build_and_run(wrapper, folder.path(), &["callbacks.f90"]);
        assert_eq!(std::fs::read_dir(folder.path().join("tutti/modules")).unwrap().count(), 1);
    }
}
