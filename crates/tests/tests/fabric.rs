//! The libfabric transport under a provider that demands all that network hardware may: `tests/fabric/strict.c`.

use std::process::{Command, Stdio};
use tutti_tests::{Outcome, compile, is_installed, root, run, scratch, tool};

/// Runs a program of `tests/c/network` with that one of the provider's switches.
fn strictly(program: &str, ranks: usize, switch: &str) -> Option<Outcome> {
    if !is_installed(&["cc", "-fsyntax-only", "-include", "rdma/fabric.h", "-xc", "/dev/null"]) {
        return None;
    }
    let folder = scratch();
    let real = run(Command::new("cc").arg("-print-file-name=libfabric.so.1")).succeeds().output;
    let mut compiler = Command::new("cc");
    compiler.args(["-Wall", "-shared", "-fPIC", "-Wl,-Bsymbolic", "-o", "libfabric.so.1"]);
    run(compiler.arg(root().join("tests/fabric/strict.c")).current_dir(&folder)).succeeds();
    let program = compile("mpicc", &format!("tests/c/network/{program}.c"), folder.path(), &["-O2"]);
    let mut job = tool("mpiexec");
    job.args(["-n", &ranks.to_string()]).arg(program).current_dir(&folder).stdin(Stdio::null());
    job.env("LD_LIBRARY_PATH", folder.path()).env("REAL_LIBFABRIC", real.trim());
    Some(run(job.env("FI_PROVIDER", "tcp").env(switch, "1")))
}

/// The job succeeds, and the provider's reports, in order, are these. The region that is left is the slots'.
fn reports(outcome: Option<Outcome>, expected: &[&str]) {
    let Some(outcome) = outcome.map(Outcome::succeeds) else { return };
    assert_eq!(outcome.sorted_lines(), Vec::from_iter(expected.iter().map(|uses| format!("{uses}, 1 regions left"))));
}

#[test]
fn long_messages_are_read_remotely() {
    for switch in ["STRICT_NO_WAIT", "STRICT_NO_LOCAL"] {
        reports(strictly("long-messages", 2, switch), &["no reads, no writes", "some reads, no writes"]);
    }
}

#[test]
fn windows_are_read_and_written_remotely() {
    for switch in ["STRICT", "STRICT_NO_LOCAL"] {
        reports(strictly("remote-memory", 3, switch), &["some reads, some writes"; 3]);
    }
}

#[test]
fn memory_that_cannot_be_registered_goes_by_frames() {
    reports(strictly("long-messages", 2, "STRICT_NO_PINNING"), &["no reads, no writes"; 2]);
    reports(strictly("remote-memory", 2, "STRICT_NO_PINNING"), &["no reads, no writes"; 2]);
}

#[test]
fn a_failed_transfer_ends_the_job_and_names_the_peer() {
    let Some(outcome) = strictly("long-messages", 2, "STRICT_BREAK") else { return };
    outcome.exits_with(1).prints("the way to rank 0 broke").prints("No route to host");
}
