//! Jobs on many hosts, all of which are really this machine.

use crate::ending::{STUBBORN, signal, state_of, wait_until_gone};
use crate::{Running, mpiexec, pipeline, shell};
use rustix::process::{Pid, Signal, kill_process};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;
use tutti_tests::{run, scratch, wait_until};

/// Prints the rank, and the hosts through which its agent was reached.
const WHERE: &str = r"echo $PMI_RANK $(tr '\0' '\n' </proc/$PPID/environ | sed -n s/^ROUTE=//p)";

fn routes(command: &mut Command) -> String {
    run(command).succeeds().sorted_lines().join(", ")
}

fn send(pid: &str, signal: Signal) {
    kill_process(Pid::from_raw(pid.trim().parse().unwrap()).unwrap(), signal).unwrap();
}

#[test]
fn ranks_go_where_the_options_say() {
    let folder = scratch();
    let file = folder.path().join("hosts");
    std::fs::write(&file, "a slots=2\r\nlocalhost:1\r\n").unwrap();
    assert_eq!(routes(mpiexec("-f").arg(&file).args(["sh", "-c", WHERE])), "0 /a, 1 /a, 2");
    assert_eq!(routes(&mut shell("-n 3 -hosts a:2,b:2 --map-by node", WHERE)), "0 /a, 1 /b, 2 /a");
    assert_eq!(routes(&mut shell("-ppn 2 -H a,b", WHERE)), "0 /a, 1 /a, 2 /b, 3 /b");
    assert_eq!(routes(shell("-host b", WHERE).args([":", "sh", "-c", WHERE])), "0 /b, 1");
    let locals = routes(&mut shell("-hosts a,b,a", "echo $PMI_RANK $MPI_LOCALRANKID/$MPI_LOCALNRANKS"));
    assert_eq!(locals, "0 0/2, 1 0/1, 2 1/2");
}

#[test]
fn a_schedulers_allocation_is_the_default() {
    let slurm = [("SLURM_JOB_NODELIST", "n[09-10]"), ("SLURM_TASKS_PER_NODE", "2,1")];
    assert_eq!(routes(shell("", WHERE).envs(slurm)), "0 /n09, 1 /n09, 2 /n10");
    let folder = scratch();
    std::fs::write(folder.path().join("nodes"), "a\na\nb\n").unwrap();
    assert_eq!(routes(shell("", WHERE).env("PBS_NODEFILE", folder.path().join("nodes"))), "0 /a, 1 /a, 2 /b");
}

#[test]
fn agents_start_each_other_as_a_tree() {
    let tree = routes(shell("-hosts a,b,c,d,e,f,g,h", WHERE).env("TUTTI_LAUNCH_FANOUT", "2"));
    assert_eq!(tree, "0 /a, 1 /a/b, 2 /a/b/c, 3 /a/d, 4 /e, 5 /e/f, 6 /e/f/g, 7 /e/h");
}

#[test]
fn five_hundred_ranks_on_a_tree_exchange_values() {
    let hosts = Vec::from_iter((0..32).map(|host| format!("h{host}"))).join(",");
    let job = run(mpiexec(&format!("-hosts {hosts} -ppn 16 pmi-rank exchange")).env("TUTTI_LAUNCH_FANOUT", "3"));
    assert_eq!(job.succeeds().output.lines().count(), 512);
    assert_eq!(routes(&mut mpiexec("-n 4 -hosts a,b:2 pmi-rank node")), "0 on 0, 1 on 1, 2 on 1, 3 on 0");
}

#[test]
fn arguments_environment_and_directory_arrive_unchanged() {
    let awkward = OsStr::from_bytes(b"a b'\"\\$HOME`id`;*\n\xff");
    let folder = scratch();
    let directory = folder.path().join(awkward);
    std::fs::create_dir(&directory).unwrap();
    let dump = |options: &str| {
        let mut command = shell(options, r#"printf '%s|' "$0" "$1" "$ODD" "$(pwd -P)" | od -An -tx1"#);
        run(command.args([awkward, "".as_ref()]).env("ODD", awkward).current_dir(&directory)).succeeds().output
    };
    assert_eq!(dump("-host far"), dump(""));
}

#[test]
fn input_and_output_cross_hosts_whole_past_a_slow_reader() {
    let job = "TUTTI_LAUNCH_FANOUT=1 mpiexec -n 2 -hosts a,b sh -c 'cat; seq 500000'";
    let counts = pipeline(&format!("seq 500000 | {job} | (sleep 1; sort -n | uniq -c | awk '{{print $1}}' | uniq -c)"));
    assert_eq!(counts.succeeds().output.trim(), "500000 3");
}

#[test]
fn a_failure_names_its_host() {
    run(&mut mpiexec("-hosts a,b pmi-rank abort 42")).exits_with(42).prints(" on b) aborted");
    run(&mut mpiexec("-host a sleep 600 : -host b no-such-program")).exits_with(127).prints("on host b: cannot run");
    let unreachable = run(mpiexec("-hosts a,nowhere,c sleep 600").env("TUTTI_LAUNCH_FANOUT", "1")).exits_with(1);
    unreachable.prints("cannot reach host nowhere").prints("no route to nowhere");
    run(mpiexec("-host a true").env("TUTTI_REMOTE_SHELL", "no-such-shell")).exits_with(1).prints("no-such-shell");
    let mute = [("TUTTI_REMOTE_SHELL", "sh -c 'sleep 600'"), ("TUTTI_HOST_TIMEOUT", "1")];
    run(mpiexec("-host a true").envs(mute)).exits_with(1).prints("cannot reach host a: it has not answered for 1 s");
}

#[test]
fn nothing_outlives_a_dead_agent_or_launcher() {
    for kill_agent in [true, false] {
        let mut command = shell("-hosts a,b,c", &format!("echo $PPID; {STUBBORN}"));
        command.env("TUTTI_LAUNCH_FANOUT", "1");
        let mut job = Running::start(command);
        let pids = [(); 9].map(|()| job.read_until(b'\n'));
        if kill_agent {
            send(&pids[0], Signal::KILL)
        } else {
            signal(&job, Signal::KILL)
        }
        assert!(!job.launcher.wait().unwrap().success());
        pids.iter().for_each(|pid| wait_until_gone(pid));
    }
}

#[test]
fn a_suspended_job_does_not_take_itself_for_dead() {
    let mut command = shell("-host a", "trap 'exit 0' USR1; echo $$; sleep 600 & wait");
    command.env("TUTTI_HOST_TIMEOUT", "3");
    let mut job = Running::start(command);
    let rank = job.read_until(b'\n');
    signal(&job, Signal::TSTP);
    wait_until("the rank stops", || state_of(&rank) == Some('T'));
    std::thread::sleep(std::time::Duration::from_secs(5));
    signal(&job, Signal::CONT);
    wait_until("the rank runs", || state_of(&rank) != Some('T'));
    send(&rank, Signal::USR1);
    assert!(job.launcher.wait().unwrap().success());
}

#[test]
fn a_spawn_reaches_new_hosts_and_survives_a_bad_one() {
    let job =
        run(&mut mpiexec("-host a pmi-rank spawn-on b:2,localhost")).succeeds().prints("cannot reach host nowhere");
    assert_eq!(job.sorted_lines()[..3], ["0 on 0", "1 on 0", "2 on 1"]);
    run(&mut mpiexec("pmi-rank spawn-on b")).exits_with(1).prints("start mpiexec with -hosts");
}
