//! A job of two ranks, which shows what only a real job can.

use super::Finding::{self, Fine, Problem, Warning};
use anyhow::{Result, ensure};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use tutti_base::settings;
use tutti_collective::Team;
use tutti_engine::{Engine, Members, Process};

const JOB: &str = "two ranks";
/// Enough 8-byte words for the protocols of large messages.
const WORDS: u64 = 1 << 18;
const BARRIERS: u32 = 2000;

pub fn run(own_path: &Path) -> Vec<(&'static str, Finding)> {
    let mut mpiexec = Command::new(own_path.with_file_name("mpiexec"));
    mpiexec.args(["--timeout", "20", "-n", "2"]).arg(own_path).args(["doctor", "--as-rank"]).stdin(Stdio::null());
    let output = match mpiexec.output() {
        Ok(output) => output,
        Err(cause) => {
            return vec![(JOB, Problem(format!("mpiexec does not start: {cause}"), "reinstall Tutti".into()))];
        }
    };
    match String::from_utf8_lossy(&output.stdout).trim().split_once(' ').filter(|_| output.status.success()) {
        Some((can_copy, time)) => {
            let text = format!("they exchanged {} MiB intact; a barrier takes {time}", (WORDS * 8) >> 20);
            vec![("single copy", single_copy(can_copy == "true")), (JOB, Fine(text))]
        }
        None => {
            let cause = String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or("no output").to_owned();
            let cure = "mend that cause; in a sandbox, allow memfd_create and Unix sockets";
            vec![(JOB, Problem(format!("the job failed: {cause}"), cure.into()))]
        }
    }
}

fn single_copy(is_allowed: bool) -> Finding {
    let slower = |cause| format!("{cause}, so large messages take two copies");
    let scope = std::fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
    if is_allowed {
        Fine("ranks may copy straight from each other".into())
    } else if !settings::SINGLE_COPY.get() {
        Warning(slower("it is switched off"), format!("unset {}", settings::SINGLE_COPY.name))
    } else if matches!(scope.trim(), "2" | "3") {
        Warning(slower("Yama forbids it"), "sysctl kernel.yama.ptrace_scope=1".into())
    } else {
        Warning(slower("process_vm_readv is refused"), "start the container with --cap-add SYS_PTRACE".into())
    }
}

/// Rank 0 prints whether single copy works, and the time of a barrier.
pub fn as_rank(output: &mut dyn Write) -> Result<()> {
    let engine = Engine::start(false)?;
    let members = Members::range(Process::from_index(0), engine.job_size());
    let team = Team::new(engine, members, engine.me().index(), engine.world_context());
    let words = |first: usize, ranks: usize| (first as u64 * WORDS..(first + ranks) as u64 * WORDS).collect::<Vec<_>>();
    ensure!(team.allgather(&words(team.rank(), 1))? == words(0, team.size()), "the data arrived changed");
    let start = Instant::now();
    (0..BARRIERS).try_for_each(|_| team.barrier())?;
    if team.rank() == 0 {
        let microseconds = (start.elapsed() / BARRIERS).as_secs_f64() * 1e6;
        writeln!(output, "{} {microseconds:.2} us", engine.can_copy_remotely(Process::from_index(team.size() - 1)))?;
    }
    team.barrier()?;
    Ok(engine.finish()?)
}
