//! Jobs over a real `sshd` and under a real Slurm, in namespaces of their own. Only root can make those.

use crate::{PMI_RANK, search_path};
use std::process::{Command, Stdio};
use tutti_tests::{Outcome, compile, is_installed, root, run_within, scratch};

/// Runs a script with `tests/cluster/{setting}`. In it, `$0` is `pmi-rank`, and `$1` the halo example.
fn within(setting: &str, script: &str) -> Option<Outcome> {
    let script_path = root().join("tests/cluster").join(setting);
    if !is_installed(&[script_path.to_str().unwrap(), "--check"]) {
        return None;
    }
    let folder = scratch();
    let halo = compile("mpicc", "examples/halo.c", folder.path(), &[]);
    let mut command = Command::new(script_path);
    command.args(["bash", "-euc", script, PMI_RANK]).arg(halo).env("PATH", search_path()).env_remove("LD_LIBRARY_PATH");
    Some(run_within(command.current_dir(&folder).stdin(Stdio::null()), 120))
}

/// Lets `mishap` befall a running job, waits for the job's end, and then until no host runs anything but `sshd`.
fn after(mishap: &str) -> Option<Outcome> {
    let script = format!(
        r#"TUTTI_HOST_TIMEOUT=5 mpiexec -hosts "$HOSTS" -ppn 2 sh -c 'sleep 600 & echo ready; wait' >ready &
        until [ "$(wc -l <ready)" = 8 ]; do kill -0 $!; sleep 0.1; done
        {mishap}
        wait $! || echo "status $?"
        while ps -o stat=,comm= -e | grep -qE '^[^Z].* (sleep|mpiexec|ssh)$'; do read -rt 0.1 <> <(:) || true; done"#
    );
    within("with-hosts", &script).map(|outcome| outcome.succeeds().prints("status 1\n"))
}

#[test]
fn four_hosts_run_a_job_over_ssh() {
    let script = r#"export TUTTI_LAUNCH_FANOUT=2
        mpiexec -hosts "$HOSTS" -ppn 2 "$0" exchange | wc -l
        mpiexec -hosts "$HOSTS" -ppn 2 "$1" 20 | grep -o correct
        ODD='$(a) "b' mpiexec -l -hosts "$HOSTS" sh -c 'echo "$(hostname) $ODD $0"' "';\`" | sort"#;
    let Some(outcome) = within("with-hosts", script) else { return };
    let lines = (0..4).map(|rank| format!("[{rank}] host{} $(a) \"b ';`\n", rank + 1));
    assert_eq!(outcome.succeeds().output, format!("8\ncorrect\n{}", String::from_iter(lines)));
}

#[test]
fn spawned_jobs_on_other_hosts_talk_to_their_parents() {
    let (source, headers) = (root().join("tests/c/dynamic/spawn.c"), root().join("tests/c"));
    let script = format!(
        r#"mpicc -I {headers:?} {source:?} -o spawn
        mpiexec -hosts "$HOSTS" -n 1 ./spawn
        mpiexec -hosts "$HOSTS" -ppn 2 -n 3 ./spawn"#
    );
    within("with-hosts", &script).map(Outcome::succeeds);
}

#[test]
fn jobs_of_different_launchers_meet_at_a_port_on_another_host() {
    let script = format!(
        r#"mpicc -I {0:?}/c {0:?}/cluster/meeting.c -o meeting
        mpiexec -hosts 10.0.0.1,10.0.0.2 ./meeting server port & server=$!
        until [ -s port ]; do kill -0 $server; sleep 0.05; done
        ip netns exec host3 mpiexec -n 2 ./meeting client port & client=$!
        ip netns exec host4 ./meeting client port
        wait $client; wait $server"#,
        root().join("tests")
    );
    let Some(outcome) = within("with-hosts", &script) else { return };
    assert_eq!(outcome.succeeds().output, "5 ranks have met\n");
}

#[test]
fn ports_windows_partitions_and_interfaces_work_across_hosts() {
    let script = format!(
        r#"for test in dynamic/ports window/transfers partitioned/rounds interface/transfers; do
            mpicc -I {0:?} {0:?}/$test.c -o test -lm
            mpiexec -hosts 10.0.0.1,10.0.0.2 ./test
        done"#,
        root().join("tests/c")
    );
    within("with-hosts", &script).map(Outcome::succeeds);
}

#[test]
fn a_killed_host_ends_the_job() {
    let Some(outcome) = after("kill -KILL $(ip netns pids host3) 2>/dev/null || true") else { return };
    outcome.prints("lost host 10.0.0.3");
}

#[test]
fn a_cut_link_ends_the_job_on_both_sides() {
    let Some(outcome) = after("ip link set to-host2 down") else { return };
    outcome.prints("lost host 10.0.0.2: it has not answered");
}

#[test]
fn a_link_cut_between_two_ranks_alone_ends_the_job() {
    let script = format!(
        r#"mpicc -I {0:?}/c {0:?}/cluster/chatter.c -o chatter
        TUTTI_HOST_TIMEOUT=5 mpiexec -hosts 10.0.0.1,10.0.0.2 ./chatter >ready &
        until [ "$(wc -l <ready)" = 2 ]; do kill -0 $!; sleep 0.1; done
        bridge link set dev to-host1 isolated on; bridge link set dev to-host2 isolated on
        wait $!"#,
        root().join("tests")
    );
    let Some(outcome) = within("with-hosts", &script) else { return };
    outcome.exits_with(1).prints(" at 10.0.0.").prints("broke: Connection timed out");
}

#[test]
fn slurm_starts_ranks_by_pmi2_and_by_pmix() {
    let script = r#"for protocol in pmi2 pmix; do
            srun --overcommit --mpi=$protocol -n 3 "$0" exchange | wc -l
            srun --overcommit --mpi=$protocol -n 4 "$1" 20 | grep -o correct
            srun --overcommit --mpi=$protocol -n 2 "$0" abort 5 >/dev/null 2>&1 || echo aborted
        done
        srun --overcommit --mpi=pmi2 -n 1 "$0" publish-and-look "a; b"
        srun --overcommit --mpi=pmi2 -n 2 "$0" reopen | wc -l
        srun --overcommit --mpi=pmi2 -n 1 "$0" protocol
        srun --overcommit --mpi=pmix -n 1 "$0" protocol
        srun --overcommit --mpi=none -n 2 "$1" 2>&1 | grep -m1 -o 'srun without PMI'
        salloc --quiet --overcommit -n 3 mpiexec "$1" 20 | grep -o '3 x 1 ranks'"#;
    let Some(outcome) = within("with-slurm", script) else { return };
    assert_eq!(
        outcome.succeeds().output,
        format!("{}done\n2\nPMI-2\nPMIx\nsrun without PMI\n3 x 1 ranks\n", "3\ncorrect\naborted\n".repeat(2))
    );
}
