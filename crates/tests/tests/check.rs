//! `mpiexec --check`, on the programs under `tests/check` and on the examples.
//!
//! A faulty program's comments say what the report must hold:
//!
//! - `finds: error: ...` is the headline of an entry. There must be no others.
//! - `here: ranks 0, 1`, after a call, is a line with those ranks, that call, its function, file and line. Likewise.
//! - `says: ...` is any other text.
//! - `ranks: 2`, `options: ...` and `status: ...` are as for `mpiexec`. The status is 123 unless it is given.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{Command, Stdio};
use tutti_tests::{Outcome, compile, is_installed, root, run, scratch, tool};

fn checked(options: &str, program: &Path) -> Command {
    let mut command = tool("mpiexec");
    command.arg("--check").args(options.split_whitespace()).arg(program).current_dir(root()).stdin(Stdio::null());
    command.env("TUTTI_REMOTE_SHELL", format!("'{}'", root().join("tests/cluster/no-ssh").display()));
    command.env("TUTTI_DEADLOCK_SECONDS", "2");
    command
}

/// The lines of the report that the `here` comments of `text` ask for.
fn expected_calls(source: &str, text: &str) -> BTreeSet<String> {
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
    let (mut function, mut calls) = ("", BTreeSet::new());
    for (line, number) in text.lines().zip(1..) {
        if let Some((head, _)) = line.split_once('(').filter(|_| line.starts_with(is_letter)) {
            function = head.rsplit(' ').next().unwrap();
        }
        if let Some((code, ranks)) = line.split_once(" here: ") {
            let call = code.split(|letter| !is_letter(letter)).find(|word| word.starts_with("MPI_")).unwrap();
            calls.insert(format!("{ranks}: {call} in {function} at {source}:{number}"));
        }
    }
    calls
}

fn diagnose(source: &str, program: &Path) {
    let text = std::fs::read_to_string(root().join(source)).unwrap();
    let all = |key| text.lines().filter_map(move |line| line.split_once(' ')?.1.strip_prefix(key)?.strip_prefix(": "));
    let options = format!("-n {} {}", all("ranks").next().unwrap(), all("options").next().unwrap_or_default());
    let mut job = run(&mut checked(&options, program));
    match all("status").next().unwrap_or("123") {
        "failure" => assert!(![0, 123].contains(&job.status), "{source}: {}", job.errors),
        status => job = job.exits_with(status.parse().unwrap()),
    }
    let Outcome { errors, .. } = all("says").fold(job, Outcome::prints);
    // The picture of a deadlock has such lines too, of calls that may be innocent.
    let report = errors.split_once("mpiexec: check: ").map_or(&*errors, |(_, report)| report);
    let lines = || report.lines().map(str::trim);
    let found = Vec::from_iter(lines().filter(|line| line.starts_with("error: ") || line.starts_with("warning: ")));
    assert_eq!(found, Vec::from_iter(all("finds")), "{source}:\n{errors}");
    let calls = lines().filter(|line| line.starts_with("rank") && line.contains(" at tests/")).map(str::to_owned);
    assert_eq!(BTreeSet::from_iter(calls), expected_calls(source, &text), "{source}:\n{errors}");
}

fn diagnose_all(wrapper: &str) {
    let folder = scratch();
    let names =
        Vec::from_iter(root().join("tests/check/faulty").read_dir().unwrap().map(|one| one.unwrap().file_name()));
    assert!(names.len() >= 20);
    let fails = |source: &String| {
        std::panic::catch_unwind(|| diagnose(source, &compile(wrapper, source, folder.path(), &["-g"]))).is_err()
    };
    let sources = names.iter().map(|name| format!("tests/check/faulty/{}", name.display()));
    assert_eq!(Vec::from_iter(sources.filter(fails)), [""; 0]);
}

#[test]
fn faulty_programs_get_their_diagnoses_in_mpichs_abi() {
    diagnose_all("mpicc");
}

#[test]
fn faulty_programs_get_their_diagnoses_in_the_standard_abi() {
    diagnose_all("mpicc_abi");
}

#[test]
fn fortran_is_shown_its_own_lines() {
    if is_installed(&["gfortran", "--version"]) {
        let (source, folder) = ("tests/check/types.f90", scratch());
        run(tool("mpifort").current_dir(&folder).args(["-g", "-o", "program"]).arg(root().join(source))).succeeds();
        diagnose(source, &folder.path().join("program"));
        let optimised = ["-g", "-O1", "-fno-inline", "-o", "program"];
        run(tool("mpifort").current_dir(&folder).args(optimised).arg(root().join(source))).succeeds();
        assert!(!run(&mut checked("-n 2", &folder.path().join("program"))).exits_with(123).errors.contains("MAIN_"));
    }
}

#[test]
fn inlined_functions_have_their_lines_and_plain_ones_their_names() {
    let (source, folder) = ("tests/check/faulty/operation.c", scratch());
    diagnose(source, &compile("mpicc", source, folder.path(), &["-g", "-O2", "-no-pie"]));
    let job = run(&mut checked("-n 4", &compile("mpicc", source, folder.path(), &[]))).exits_with(123);
    job.prints("ranks 0-3: MPI_Allreduce in residual (operation+0x").prints("called from main (operation+0x");
}

#[test]
fn legal_programs_and_the_examples_draw_nothing() {
    let folder = scratch();
    let programs = [
        ("tests/check/legal.c", "-n 3", &[][..]),
        ("tests/check/legal.c", "-hosts a:2,b:1", &["with-a-thread"]),
        ("tests/c/interface/broadcast.c", "-n 3", &[]),
        ("examples/halo.c", "-n 4", &["32"]),
        ("examples/partitions.c", "-n 2", &[]),
    ];
    for (source, options, arguments) in programs {
        let program = compile("mpicc", source, folder.path(), &["-fopenmp"]);
        assert_eq!(run(checked(options, &program).args(arguments)).succeeds().errors, "", "{source}");
    }
    let plugin = compile("mpicc", "examples/custom-alltoall/shifts.c", folder.path(), &["-shared", "-fPIC"]);
    let job = run(checked("-n 3", &folder.path().join("legal")).env("TUTTI_COLL_PLUGINS", plugin));
    assert_eq!(job.succeeds().errors, "");
}

#[test]
fn settings_turn_it_on_and_keep_the_report() {
    let folder = scratch();
    let (program, file) =
        (compile("mpicc", "tests/check/faulty/root.c", folder.path(), &[]), folder.path().join("found"));
    let job = || {
        let mut command = tool("mpiexec");
        command.args(["-n", "2"]).arg(&program).env("TUTTI_CHECK_FILE", &file);
        command
    };
    assert_eq!(run(&mut job()).succeeds().errors, "");
    (0..2).for_each(|_| _ = run(job().env("TUTTI_CHECK", "true")).exits_with(123));
    assert_eq!(std::fs::read_to_string(&file).unwrap().matches("name different roots").count(), 2);
}

#[test]
fn a_profiled_job_is_checked_too() {
    let (source, folder) = ("tests/check/faulty/buffering-tags.c", scratch());
    let job = run(&mut checked("--profile -n 2", &compile("mpicc", source, folder.path(), &["-g"])));
    job.exits_with(123).prints(&format!("rank 0: MPI_Send in main at {source}:"));
}

#[test]
fn a_job_that_cannot_be_checked_says_so() {
    let folder = scratch();
    let program = compile("mpicc", "tests/check/faulty/leaks.c", folder.path(), &[]);
    run(Command::new(program).env("TUTTI_CHECK", "true")).succeeds().prints("works only under Tutti's mpiexec");
    run(&mut checked("-n 2", Path::new("true"))).succeeds().prints("nothing was checked");
}
