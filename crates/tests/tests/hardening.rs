//! A short soak, a few programs under Valgrind, and jobs that start under low limits.

use std::path::Path;
use std::process::Command;
use tutti_tests::{check_under_memcheck, compile, is_installed, prefix, root, run, run_within, scratch, tool};

fn has_valgrind() -> bool {
    is_installed(&["valgrind", "--version"])
}

#[test]
fn random_programs_agree_with_their_model() {
    let folder = scratch();
    let sources = std::fs::read_dir(root().join("tests/soak")).unwrap().map(|entry| entry.unwrap().path());
    let sources: Vec<_> = sources.filter(|path| path.extension() == Some("c".as_ref())).collect();
    let flags: Vec<_> = sources[1..].iter().map(|path| path.to_str().unwrap()).chain(["-O1"]).collect();
    let program = compile("mpicc", sources[0].to_str().unwrap(), folder.path(), &flags);
    let no_ssh = format!("'{}'", root().join("tests/cluster/no-ssh").display());
    // Odd seeds use threads.
    for (seed, placement, setting) in [
        ("1", "-n 2", ("TUTTI_SINGLE_COPY", "true")),
        ("2", "-n 5", ("TUTTI_SINGLE_COPY", "false")),
        ("3", "-n 3", ("TUTTI_TRANSPORTS", "tcp")),
        ("4", "-n 4 -hosts a:2,b:2", ("TUTTI_REMOTE_SHELL", &no_ssh)),
    ] {
        let mut job = tool("mpiexec");
        job.args(placement.split(' ')).arg(&program).args(["--seed", seed, "--steps", "100"]);
        run_within(job.envs([setting]).current_dir(&folder), 300).succeeds().prints("is right up to step 100");
    }
}

#[test]
fn correct_programs_are_clean_under_memcheck() {
    if has_valgrind() {
        ["memcheck/padding.c", "point_to_point/requests.c"].into_iter().for_each(check_under_memcheck);
    }
}

#[test]
fn memcheck_still_finds_a_programs_own_mistakes() {
    if has_valgrind() {
        let folder = scratch();
        let program = compile("mpicc", "tests/c/memcheck/own-mistakes.c", folder.path(), &[]);
        let outcome = run(tool("mpiexec").args(["-n", "1", "valgrind", "--leak-check=full"]).arg(program));
        let outcome = outcome.prints("0 bytes after a block of size 100").prints("depends on uninitialised value");
        assert!(!outcome.prints("ERROR SUMMARY: 2 errors").errors.contains("WARNING"));
    }
}

/// Runs `script` under ever higher values of a limit until the job succeeds. Each failure must name the limit.
fn raise_until_it_runs(limit: &str, values: impl Iterator<Item = u64>, script: &str, program: &Path) {
    for (refusals, value) in values.enumerate() {
        let mut shell = Command::new("bash");
        shell.args(["-c", script]).env("LIMIT", format!("ulimit {limit} {value}")).env("PROGRAM", program);
        let outcome = run(shell.env("MPIEXEC", prefix().join("bin/mpiexec")));
        if outcome.status == 0 {
            return assert!(refusals > 0, "ulimit {limit} {value} is already enough");
        }
        assert!(outcome.status < 128, "a signal under ulimit {limit} {value}: {}", outcome.errors);
        outcome.prints("ulimit -");
    }
    panic!("no value of ulimit {limit} is enough");
}

#[test]
fn a_job_that_starts_under_a_low_limit_names_it() {
    const RANKS: &str = r#"exec "$MPIEXEC" -n 3 bash -c 'eval "$LIMIT"; exec "$PROGRAM"'"#;
    const LAUNCHER: &str = r#"eval "$LIMIT"; exec "$MPIEXEC" -n 3 "$PROGRAM""#;
    let folder = scratch();
    let program = compile("mpicc", "tests/c/collective/repeated.c", folder.path(), &[]);
    raise_until_it_runs("-n", 5..40, RANKS, &program);
    raise_until_it_runs("-n", 5..40, &format!("TUTTI_TRANSPORTS=tcp {RANKS}"), &program);
    raise_until_it_runs("-n", (5..20).chain([100, 1000]), LAUNCHER, &program);
    raise_until_it_runs("-f", (0..20).map(|power| 1024 << power), RANKS, &program);
    raise_until_it_runs("-v", (8..100).map(|pairs| pairs * 2048), RANKS, &program);
}
