//! How a job ends, and that nothing of it is left.

use crate::{Running, mpiexec, shell};
use rustix::process::{Pid, Signal, kill_process};
use std::os::unix::process::ExitStatusExt;
use tutti_tests::{run, wait_until};

/// Prints the ids of the rank and of a child of its own. Neither ends when asked politely.
pub const STUBBORN: &str = "trap '' INT TERM; sleep 600 & echo $$; echo $!; wait";

pub fn state_of(pid: &str) -> Option<char> {
    std::fs::read_to_string(format!("/proc/{}/stat", pid.trim())).ok()?.rsplit_once(") ")?.1.chars().next()
}

pub fn wait_until_gone(pid: &str) {
    wait_until(&format!("process {pid} is gone"), || matches!(state_of(pid), None | Some('Z' | 'X')));
}

pub fn signal(job: &Running, signal: Signal) {
    kill_process(Pid::from_child(&job.launcher), signal).unwrap();
}

#[test]
fn a_crash_names_the_rank_and_the_signal() {
    let job = run(&mut shell("-n 3", "[ $PMI_RANK = 1 ] && kill -KILL $$; trap '' TERM; sleep 600"));
    job.exits_with(137).prints("rank 1 (sh, pid").prints("killed by signal 9");
}

#[test]
fn an_abort_gives_its_code() {
    run(&mut mpiexec("-n 3 pmi-rank abort 42")).exits_with(42).prints("giving up").prints("rank 2 (");
    run(&mut mpiexec("-n 3 pmi-rank abort 256")).exits_with(1).prints("code 256");
    run(&mut mpiexec("-n 3 pmi-rank abort 0")).exits_with(0).prints("aborted");
}

#[test]
fn an_exit_without_finalize_is_a_failure() {
    run(&mut mpiexec("-n 3 pmi-rank exit 3")).exits_with(3).prints("status 3 before MPI_Finalize");
    run(&mut mpiexec("-n 3 pmi-rank exit 0")).exits_with(1).prints("without calling MPI_Finalize");
}

#[test]
fn a_rank_that_never_joins_does_not_hang_the_others() {
    run(&mut mpiexec("-n 2 pmi-rank wait : true")).exits_with(1).prints("rank 2 (true").prints("MPI_Init");
    run(&mut mpiexec("pmi-rank wait : pmi-rank run true")).exits_with(1).prints("while other ranks wait");
}

#[test]
fn a_failure_after_finalize_lets_the_others_finish() {
    run(&mut mpiexec("-n 2 pmi-rank fail-late")).exits_with(77).prints("still here").prints("rank 1 (");
}

#[test]
fn the_time_limit_ends_ranks_and_their_children() {
    let job = run(&mut shell("-n 2 --timeout 0.3", STUBBORN)).exits_with(124).prints("time limit");
    job.output.lines().for_each(wait_until_gone);
    run(mpiexec("setsid sleep 600 : setsid sleep 600").env("MPIEXEC_TIMEOUT", "0.1").args([":", "sleep", "600"]))
        .exits_with(124);
}

#[test]
fn ranks_and_their_children_die_with_the_launcher() {
    for fatal in [Signal::KILL, Signal::TERM] {
        let mut job = Running::start(shell("-n 2", STUBBORN));
        let pids = [(); 4].map(|()| job.read_until(b'\n'));
        signal(&job, fatal);
        assert_eq!(job.launcher.wait().unwrap().signal(), Some(fatal.as_raw()));
        pids.iter().for_each(|pid| wait_until_gone(pid));
    }
}

#[test]
fn a_finished_job_leaves_no_child_behind() {
    run(&mut shell("-n 2", "sleep 600 & echo $!")).succeeds().output.lines().for_each(wait_until_gone);
}

#[test]
fn a_reader_that_does_not_read_delays_no_failure() {
    let mut job = Running::start(shell("", "echo $$; yes & sleep 0.2; exit 3"));
    let pid = job.read_until(b'\n');
    wait_until("the launcher has reaped the rank", || state_of(&pid).is_none());
    signal(&job, Signal::TERM);
    wait_until("the launcher leaves", || job.launcher.try_wait().unwrap().is_some());
}

#[test]
fn signals_are_passed_on() {
    let mut job = Running::start(shell("", "trap 'echo caught; exit 0' USR1; echo $$; while :; do sleep 0.05; done"));
    let rank = job.read_until(b'\n');
    signal(&job, Signal::TSTP);
    wait_until("the launcher stops", || state_of(&job.launcher.id().to_string()) == Some('T'));
    signal(&job, Signal::CONT);
    wait_until("the rank runs", || state_of(&rank) != Some('T'));
    signal(&job, Signal::USR1);
    assert_eq!(job.read_until(b'\n'), "caught\n");
    assert!(job.launcher.wait().unwrap().success());
}

#[test]
fn a_program_that_cannot_run_is_named_once() {
    let job = run(&mut mpiexec("-n 2 sleep 600 : -n 9 no-such-program")).exits_with(127).prints("no-such-program");
    assert_eq!(job.errors.lines().count(), 1);
    run(&mut mpiexec("/etc/passwd")).exits_with(126).prints("Permission denied");
    run(&mut mpiexec("-wdir /no/such/folder true")).exits_with(1).prints("/no/such/folder");
    run(&mut mpiexec("-n 2000000000 true")).exits_with(1).prints("from 1 to 16777216 ranks");
    crate::pipeline("ulimit -n 300; mpiexec -n 100 true").exits_with(1).prints("ulimit -Hn");
    run(&mut mpiexec("-n many true")).exits_with(2).prints("\"many\"");
}
