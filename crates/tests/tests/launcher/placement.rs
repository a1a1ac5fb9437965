//! What a rank starts with: directory, environment, limits and processors.

use crate::{mpiexec, shell};
use std::process::Command;
use tutti_tests::{prefix, run, scratch};

const PROCESSORS: &str = "grep Cpus_allowed_list /proc/self/status";

#[test]
fn each_program_has_its_own_directory_and_variables() {
    let script = "echo $PMI_RANK $PMI_SIZE $MPI_LOCALRANKID $PWD $(pwd -P) $A $B";
    let mut command = shell("-genv A all -x B=x -n 2 -wdir /usr -env A own", script);
    command.args([":", "-wdir", "/", "sh", "-c", script]);
    let expected = ["0 3 0 /usr /usr own x", "1 3 1 /usr /usr own x", "2 3 2 / / all x"];
    assert_eq!(run(&mut command).succeeds().sorted_lines(), expected);
}

#[test]
fn arguments_arrive_as_they_are() {
    let job = run(mpiexec("printf <%s>").args(["", "a b", "$HOME;'", "-n"])).succeeds();
    assert_eq!(job.output, "<><a b><$HOME;'><-n>");
}

#[test]
fn a_program_is_found_in_the_current_directory_and_by_path() {
    let folder = scratch();
    std::os::unix::fs::symlink("/bin/sh", folder.path().join("solver")).unwrap();
    run(mpiexec("-wdir / solver -c true : -wdir / ./solver -c true").current_dir(&folder)).succeeds();
    run(mpiexec("-path").arg(folder.path()).args(["solver", "-c", "true"])).succeeds();
}

#[test]
fn ranks_start_with_no_signal_blocked_and_only_their_own_descriptors() {
    run(&mut mpiexec("grep SigBlk /proc/self/status")).succeeds().prints("0000000000000000");
    let count = |command: &mut Command| run(command).succeeds().output.lines().count();
    let alone = count(Command::new("ls").arg("/proc/self/fd"));
    assert_eq!(count(&mut mpiexec("-n 3 ls /proc/self/fd")), 3 * (alone + 1));
}

#[test]
fn a_low_limit_on_descriptors_is_raised() {
    let mut command = Command::new("sh");
    command.args(["-c", "ulimit -Sn 32; exec \"$0\" -n 100 echo"]).arg(prefix().join("bin/mpiexec"));
    assert_eq!(run(&mut command).succeeds().output.lines().count(), 100);
}

#[test]
fn a_lone_rank_and_a_crowd_may_run_anywhere() {
    let everywhere = run(Command::new("sh").args(["-c", PROCESSORS])).output;
    let crowd = rustix::thread::sched_getaffinity(None).unwrap().count() + 1;
    for options in ["-n 1".to_owned(), format!("-n {crowd}"), "-n 2 --bind-to none".to_owned()] {
        assert!(run(&mut shell(&options, PROCESSORS)).succeeds().output.lines().all(|line| line == everywhere.trim()));
    }
}

#[test]
fn bound_ranks_get_different_processors_and_know_the_total() {
    let cores = std::thread::available_parallelism().unwrap().get();
    let script = format!("echo $({PROCESSORS}) of $TUTTI_LOCAL_CORES");
    let job = run(&mut shell(&format!("-n {cores} --bind-to hwthread --report-bindings"), &script)).succeeds();
    let mut lines = job.sorted_lines();
    lines.dedup();
    assert!(lines.len() == cores && lines.iter().all(|line| line.ends_with(&format!(" of {cores}"))), "{lines:?}");
    job.prints("rank 0 is bound to");
}
