//! PMI: the key-value store, names and spawning.

use crate::{PMI_RANK, mpiexec, search_path};
use std::process::Command;
use tutti_tests::{Outcome, prefix, run, scratch, wait_until};

/// Its output goes through a pipe, so that this waits for the launcher that it starts too.
fn singleton(arguments: &[&str]) -> Outcome {
    run(Command::new("bash")
        .args(["-o", "pipefail", "-c", "\"$@\" 2>&1 | cat", "-", PMI_RANK])
        .args(arguments)
        .env("PATH", search_path()))
}

#[test]
fn ranks_of_several_programs_exchange_values() {
    let job = run(&mut mpiexec("-n 2 pmi-rank exchange : pmi-rank exchange")).succeeds();
    assert_eq!(job.sorted_lines(), ["0/3 Some(0)", "1/3 Some(0)", "2/3 Some(1)"]);
    assert_eq!(run(&mut mpiexec("-n 200 pmi-rank exchange")).succeeds().output.lines().count(), 200);
}

#[test]
fn a_script_may_run_one_program_after_another() {
    let job = run(mpiexec("-n 2 sh -c").arg("\"$0\" exchange && \"$0\" exchange").arg(PMI_RANK)).succeeds();
    assert_eq!(job.output.lines().count(), 4);
}

#[test]
fn a_rank_knows_its_launcher_through_a_script() {
    let job = run(mpiexec("sh -c").args(["\"$0\" launcher; echo $PPID", PMI_RANK])).succeeds();
    assert!(matches!(job.sorted_lines()[..], [seen, launcher] if seen == launcher), "{job:?}");
}

#[test]
fn a_ranks_child_is_a_singleton_or_a_job_of_its_own() {
    assert_eq!(run(&mut mpiexec("-n 2 pmi-rank run pmi-rank exchange")).succeeds().sorted_lines(), ["0/1 None"; 2]);
    let nested = run(mpiexec("pmi-rank run").arg(prefix().join("bin/mpiexec")).args(["-n", "2", PMI_RANK, "exchange"]));
    assert_eq!(nested.succeeds().sorted_lines(), ["0/2 Some(0)", "1/2 Some(0)"]);
}

#[test]
fn a_rank_that_cannot_reach_its_launcher_says_so() {
    let closing = "eval \"exec $PMI_FD>&-\"; exec \"$0\" exchange";
    run(mpiexec("-n 2 bash -c").args([closing, PMI_RANK])).exits_with(1).prints("must leave it open");
    run(Command::new(PMI_RANK).arg("exchange").env("SLURM_STEP_NUM_TASKS", "2")).exits_with(1).prints("--mpi=pmi2");
}

#[test]
fn a_request_that_makes_no_sense_ends_the_job() {
    for (request, complaint) in [("hello", "not a PMI-1"), ("cmd=init pmi_version=2", "version 2"), ("cmd=put", "key")]
    {
        run(mpiexec("bash -c").args(["echo $0 >&$PMI_FD; sleep 600", request])).exits_with(1).prints(complaint);
    }
}

#[test]
fn a_job_shares_its_secret_with_its_descendants_alone() {
    let secrets = |job: Outcome| Vec::from_iter(job.succeeds().output.lines().map(str::to_owned));
    let (first, second) =
        (secrets(run(&mut mpiexec("-n 2 pmi-rank secret and more"))), secrets(singleton(&["secret", "and"])));
    assert!(first == [&*first[0]; 6] && second == [&*second[0]; 3] && first[0] != second[0], "{first:?} {second:?}");
}

#[test]
fn a_missing_pmix_library_is_named() {
    let variables = [("PMIX_RANK", "0"), ("PMIX_NAMESPACE", "job"), ("TUTTI_PMIX_LIBRARY", "/no/libpmix.so")];
    run(Command::new(PMI_RANK).arg("exchange").envs(variables)).exits_with(1).prints("/no/libpmix.so");
}

#[test]
fn names_are_published_and_withdrawn() {
    run(&mut mpiexec("-n 3 pmi-rank names")).succeeds();
    singleton(&["names"]).succeeds();
}

#[test]
fn a_spawn_obeys_its_info_and_outlives_its_parent() {
    let folder = scratch();
    let place = folder.path().canonicalize().unwrap().display().to_string();
    let first = |rank| format!(r#"{rank}/3 Some(0) "port 1" ["", "a\nb"] "" {place}"#);
    let expected = [first(0), first(1), r#"2/3 Some(1) "port 1" [] "a b" /"#.to_owned()];
    assert_eq!(run(mpiexec("pmi-rank spawn").arg(&place)).succeeds().sorted_lines(), expected);
    assert_eq!(singleton(&["spawn", &place]).succeeds().sorted_lines(), expected);
}

#[test]
fn a_childs_failure_ends_its_parent() {
    run(&mut mpiexec("pmi-rank spawn-and-sleep abort 5")).exits_with(5).prints("rank 0 of spawned job 1");
    singleton(&["spawn-and-sleep", "abort", "5"]).exits_with(128 + 15).prints("aborted the job with code 5");
}

#[test]
fn a_singletons_death_ends_its_children() {
    let folder = scratch();
    let note = folder.path().join("pid");
    let mut command = Command::new(PMI_RANK);
    command.args(["spawn-and-sleep", "run", "/bin/sh", "-c", "echo $$ >pid; exec /bin/sleep 600"]);
    let mut parent = command.env("PATH", prefix().join("bin")).current_dir(&folder).spawn().unwrap();
    wait_until("the child runs", || std::fs::read_to_string(&note).is_ok_and(|pid| pid.ends_with('\n')));
    parent.kill().and_then(|()| parent.wait()).unwrap();
    let program = format!("/proc/{}/exe", std::fs::read_to_string(&note).unwrap().trim());
    wait_until("the child is gone", || std::fs::read_link(&program).is_err());
}

#[test]
fn a_thousand_concurrent_spawns_leak_nothing() {
    run(&mut mpiexec("-n 4 pmi-rank spawn-often 250")).succeeds();
}
