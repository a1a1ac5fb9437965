//! Choosing, adding and tuning collective algorithms, as a user does it.

use std::path::{Path, PathBuf};
use std::process::Command;
use tutti_tests::{compile, root, run, run_within, scratch, tool};

const SHARED_LIBRARY: &[&str] = &["-shared", "-fPIC"];

fn example(folder: &Path) -> PathBuf {
    compile("mpicc", "examples/custom-alltoall/shifts.c", folder, SHARED_LIBRARY)
}

/// A program that knows of no plug-in, on three ranks, explaining its choices.
fn unmodified_program(folder: &Path) -> Command {
    let mut command = tool("mpiexec");
    command.args(["-n", "3"]).arg(compile("mpicc", "tests/c/collective/repeated.c", folder, &[]));
    command.current_dir(folder).env("TUTTI_COLL_EXPLAIN", "1");
    command
}

#[test]
fn each_distinct_choice_is_explained_once() {
    let folder = scratch();
    let outcome = run(&mut unmodified_program(folder.path())).succeeds();
    let lines: Vec<_> = outcome.errors.lines().collect();
    assert_eq!(lines.len(), 2, "{lines:?}");
    assert!(lines[0].starts_with("tutti: alltoall on 3 ranks, 4 bytes: linear: default rule"), "{lines:?}");
    assert!(lines[1].contains("shared: offered by shared memory"), "{lines:?}");
}

#[test]
fn a_plug_in_applies_to_an_unmodified_program_and_is_listed() {
    let folder = scratch();
    let plugin = example(folder.path());
    let mut program = unmodified_program(folder.path());
    program.env("TUTTI_COLL_PLUGINS", plugin.file_name().unwrap());
    run(&mut program).succeeds().prints("shifts: registered by the user");
    run(program.env("TUTTI_COLL_ALGORITHMS", "alltoall=bruck"))
        .succeeds()
        .prints("bruck: forced by TUTTI_COLL_ALGORITHMS");
    run(tool("tutti").arg("info").env("TUTTI_COLL_PLUGINS", plugin)).succeeds().prints("shifts").prints("rabenseifner");
}

#[test]
fn mistakes_in_the_settings_are_named() {
    let folder = scratch();
    std::fs::write(folder.path().join("typo.toml"), "[[rule]]\ncollective = 'alltoall'\nalgoritm = 'bruck'\n").unwrap();
    let mut program = unmodified_program(folder.path());
    for (setting, value, complaint) in [
        ("TUTTI_COLL_ALGORITHMS", "bruck", "as in alltoall=bruck"),
        ("TUTTI_COLL_ALGORITHMS", "alltoall=brook", "use one of bruck"),
        ("TUTTI_COLL_RULES", "absent.toml", "No such file"),
        ("TUTTI_COLL_RULES", "typo.toml", "algoritm"),
        ("TUTTI_COLL_PLUGINS", "./absent.so", "absent.so"),
        ("TUTTI_COLL_PLUGINS", "libm.so.6", "does not export"),
    ] {
        assert_ne!(run(program.env(setting, value)).prints(setting).prints(complaint).status, 0);
        program.env_remove(setting);
    }
}

#[test]
fn tuning_times_a_plug_in_and_writes_rules_that_load() {
    let folder = scratch();
    let plugin = example(folder.path());
    let mut tune = tool("tutti");
    tune.args(["tune", "-n", "3", "--max-bytes", "64", "alltoall", "reduce"]).current_dir(&folder);
    run(tune.env("TUTTI_COLL_PLUGINS", &plugin)).succeeds().prints("shifts").prints("shared_sliced");
    let mut program = unmodified_program(folder.path());
    program.env("TUTTI_COLL_PLUGINS", plugin).env("TUTTI_COLL_RULES", "tutti-rules.toml");
    run(&mut program).succeeds().prints("rule 1 of TUTTI_COLL_RULES");
}

#[test]
fn tuning_refuses_an_algorithm_with_wrong_results() {
    let folder = scratch();
    let source = std::fs::read_to_string(root().join("examples/custom-alltoall/shifts.c")).unwrap();
    let broken = folder.path().join("broken.c");
    std::fs::write(&broken, source.replace("memcpy(in->data, out->data, out->bytes);", "")).unwrap();
    let mut tune = tool("tutti");
    tune.args(["tune", "-n", "2", "--max-bytes", "8", "alltoall"]).current_dir(&folder);
    tune.env("TUTTI_COLL_PLUGINS", compile("mpicc", broken.to_str().unwrap(), folder.path(), SHARED_LIBRARY));
    run(&mut tune).exits_with(1).prints("WRONG").prints("wrong results from alltoall=shifts");
    assert!(!folder.path().join("tutti-rules.toml").exists());
}

#[test]
fn every_algorithm_is_right_across_nodes() {
    let folder = scratch();
    let program = compile("mpicc", "tests/c/collective/conformance.c", folder.path(), &[]);
    let in_flight = compile("mpicc", "tests/c/collective/in_flight.c", folder.path(), &[]);
    // Consecutive ranks on uneven nodes, and ranks dealt out in turn.
    for (hosts, program) in [("a:3,b:1,c:2", &program), ("a:1,b:1", &program), ("a:3,b:3", &in_flight)] {
        let mut job = tool("mpiexec");
        job.args(["-hosts", hosts, "-n", "6"]).arg(program).env("TUTTI_COLL_EXPLAIN", "1");
        job.env("TUTTI_REMOTE_SHELL", format!("'{}'", root().join("tests/cluster/no-ssh").display()));
        run_within(&mut job, 300).succeeds().prints(": hierarchical: ");
    }
}
