//! The report of a deadlock, and the same picture at a time limit and from `tutti ps`.

use crate::{Running, mpiexec};
use std::process::Command;
use tempfile::TempDir;
use tutti_tests::{Outcome, compile, run, scratch, tool, wait_until};

fn hang(options: &str, arguments: &str) -> (Command, TempDir) {
    let (mut command, folder) = (mpiexec(options), scratch());
    command.arg(compile("mpicc", "tests/hangs/hang.c", folder.path(), &[])).args(arguments.split(' '));
    command.env("TUTTI_DEADLOCK_SECONDS", "2");
    (command, folder)
}

fn outcome(options: &str, arguments: &str) -> Outcome {
    run(&mut hang(&format!("--abort-on-deadlock {options}"), arguments).0)
}

#[test]
fn a_ring_across_hosts_folds_into_a_line_and_a_cycle() {
    let job = outcome("-hosts a:2,b:2", "ring").exits_with(125);
    let job = job.prints("ranks 0-3: in MPI_Ssend, sending to own rank + 1 with tag 5 on MPI_COMM_WORLD\n");
    job.prints("cycle of waits: rank 0 -> rank 1 -> rank 2 -> rank 3 -> rank 0\n");
}

#[test]
fn a_wrong_tag_is_a_near_miss() {
    let job = outcome("-n 4", "wrong-tag").exits_with(125).prints("ranks 0-2: in MPI_Allreduce on MPI_COMM_WORLD\n");
    let job = job.prints("rank 3: in MPI_Recv, receiving from rank 0 with tag 8 on reversed\n");
    job.prints("rank 3 has an unmatched message from rank 0 with tag 7; it is waiting for tag 8\n");
}

#[test]
fn waiting_for_a_rank_that_has_exited_is_a_deadlock() {
    let job = outcome("-n 2", "partner-leaves").exits_with(125).prints("rank 1: exited");
    job.prints("rank 0: in MPI_Wait, receiving from any rank with any tag");
}

#[test]
fn a_slow_rank_or_thread_is_no_deadlock() {
    assert_eq!(outcome("-n 3", "slow-rank 5").succeeds().errors, "");
    assert_eq!(outcome("-n 1", "slow-thread").succeeds().errors, "");
}

#[test]
fn the_report_comes_once_and_ends_nothing() {
    let job = run(&mut hang("-n 2 --timeout 9", "ring").0).exits_with(124).prints("at the time limit:");
    assert_eq!((job.errors.matches("deadlock").count(), job.errors.matches("cycle of waits").count()), (1, 2));
}

#[test]
fn ps_shows_a_running_job() {
    let (command, _folder) = hang("-n 3", "slow-rank 600");
    let job = Running::start(command);
    let pid = job.launcher.id().to_string();
    wait_until("ranks are blocked", || {
        run(tool("tutti").args(["ps", &pid])).output.contains("ranks 1, 2: in MPI_Barrier")
    });
    run(tool("tutti").arg("ps")).succeeds().prints(&format!("mpiexec {pid}\n")).prints("rank 0: running");
    run(tool("tutti").args(["ps", "0"])).exits_with(1).prints("no mpiexec of yours");
}
