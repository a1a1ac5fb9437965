//! `tutti run` on programs that were linked with other libraries, `tutti doctor`, the manual and the completions.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tutti_tests::{prefix, root, run, scratch, tool};

const PROGRAM: &str = r#"
    #include <mpi.h>
    #include <stdio.h>
    int main(void) {
        char version[MPI_MAX_LIBRARY_VERSION_STRING];
        int size;
        MPI_Init(0, 0), MPI_Get_library_version(version, &size), MPI_Comm_size(MPI_COMM_WORLD, &size);
        printf("%.5s on %d\n", version, size);
        return MPI_Finalize();
    }"#;

/// Another MPI. A program that merely loads it fails.
const OTHER_LIBRARY: &str = "
    #include <unistd.h>
    __attribute__((constructor)) static void loaded(void) { _exit(77); }
    void MPI_Init(void) {} void MPI_Get_library_version(void) {} void MPI_Comm_size(void) {} void MPI_Finalize(void) {}";

/// A program in `folder`, with `include`'s header and an `RPATH` to other `libraries` of those names.
fn foreign_program(folder: &Path, include: &str, libraries: &[&str]) -> PathBuf {
    fs::write(folder.join("program.c"), PROGRAM).unwrap();
    fs::write(folder.join("other.c"), OTHER_LIBRARY).unwrap();
    for name in libraries {
        let soname = format!("-Wl,-soname,{name}");
        run(Command::new("cc").current_dir(folder).args(["-shared", "-fPIC", "other.c", &soname, "-o", name]))
            .succeeds();
    }
    let mut compiler = Command::new("cc");
    compiler.current_dir(folder).arg("-I").arg(root().join(include)).args(["program.c", "-o", "program"]);
    run(compiler.arg("-Wl,--no-as-needed,--disable-new-dtags,-rpath,$ORIGIN").args(libraries)).succeeds();
    folder.join("program")
}

#[test]
fn run_outranks_an_rpath() {
    let cases: [(_, &[_]); 3] = [
        ("include", &["libmpi.so.12", "libmpifort.so.12"]),
        ("include", &["libmpich.so.12", "libmpichfort.so.12"]),
        ("include/abi", &["libmpi_abi.so.1"]),
    ];
    for (include, libraries) in cases {
        let folder = scratch();
        let program = foreign_program(folder.path(), include, libraries);
        run(tool("mpiexec").arg(&program).env("LD_LIBRARY_PATH", prefix().join("lib"))).exits_with(77);
        run(tool("tutti").args(["run", "-n", "2"]).arg(&program)).succeeds().prints("Tutti on 2");
    }
}

#[test]
fn run_reaches_a_program_behind_a_script() {
    let folder = scratch();
    let program = foreign_program(folder.path(), "include", &["libmpich.so.12"]);
    run(tool("mpiexec").args(["--replace-mpi", "-n", "2", "sh", "-c", "$0"]).arg(program))
        .succeeds()
        .prints("Tutti on 2");
}

#[test]
fn run_stands_in_for_a_missing_cxx_library() {
    let folder = scratch();
    let program = foreign_program(folder.path(), "include", &["libmpicxx.so.12", "libmpi.so.12"]);
    fs::remove_file(folder.path().join("libmpicxx.so.12")).unwrap();
    run(tool("tutti").arg("run").arg(program)).succeeds().prints("Tutti on 1");
}

#[test]
fn run_explains_why_it_cannot_take_open_mpi() {
    let folder = scratch();
    let program = foreign_program(folder.path(), "include", &["libmpi.so.40"]);
    run(tool("tutti").arg("run").arg(program)).exits_with(1).prints("which is Open MPI's").prints("Rebuild");
}

#[test]
fn doctor_runs_a_job_and_names_cures() {
    let doctor = |variable: &str, value: &Path| run(tool("tutti").arg("doctor").env(variable, value));
    doctor("PATH", &prefix().join("bin")).succeeds().prints("are this install's").prints("they exchanged 2 MiB intact");
    doctor("PATH", Path::new("/nowhere")).succeeds().prints("cure: export PATH=");
    doctor("TUTTI_SINGLE_COPY", Path::new("no")).succeeds().prints("cure: unset TUTTI_SINGLE_COPY");
    doctor("TUTTI_SINGLE_COPY", Path::new("maybe")).exits_with(1).prints("PROBLEM settings");
}

#[test]
fn the_manual_and_the_completions_have_the_options() {
    let page = fs::read_to_string(prefix().join("share/man/man1/mpiexec.1")).unwrap();
    assert!(page.contains("\\-\\-replace\\-mpi") && !page.contains('@'), "{page}");
    let complete = |line: &str| {
        let script =
            r#". "$0"; COMP_WORDS=($1); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _tutti $1; echo "${COMPREPLY[@]}""#;
        let completions = prefix().join("share/bash-completion/completions/tutti");
        run(Command::new("bash").args(["-c", script]).arg(completions).arg(line)).succeeds().output
    };
    assert_eq!(complete("tutti do"), "doctor\n");
    assert_eq!(complete("mpirun -n 2 --bind"), "--bind-to\n");
}
