//! Noticing that no rank can go on, and showing what each waits for.

use super::Launcher;
use super::ending::Cause;
use super::jobs::{Job, Rank};
use super::picture::{self, State};
use rustix::net::sockopt::socket_peercred;
use std::io::Write;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};
use std::time::{Duration, Instant};
use tutti_base::settings;
use tutti_bootstrap::wire::{Blockage, STATUS_SOCKET};
use tutti_check::Analysis;

/// The status of a job that was ended for its deadlock.
const DEADLOCK_STATUS: u8 = 125;
/// Calls that wait for a process which this launcher may know nothing of.
const OPEN_ENDED: [&str; 3] = ["MPI_Comm_accept", "MPI_Comm_connect", "MPI_Comm_join"];

/// Whether all ranks are blocked.
#[derive(Clone, Copy, Debug, Default)]
pub enum Standstill {
    #[default]
    No,
    ReportAt(Instant),
    Judged,
}

impl Standstill {
    pub fn deadline(self) -> Option<Instant> {
        if let Self::ReportAt(at) = self { Some(at) } else { None }
    }
}

/// Where `tutti ps` asks. A job does as well without it.
pub fn open_status_socket() -> Option<UnixListener> {
    let address = SocketAddr::from_abstract_name(format!("{STATUS_SOCKET}{}", std::process::id())).ok()?;
    UnixListener::bind_addr(&address).ok().filter(|listener| listener.set_nonblocking(true).is_ok())
}

impl Rank {
    /// One for each of its threads that is blocked.
    pub fn blockages(&self) -> &[Blockage] {
        self.conversation.as_ref().map_or(&[], |conversation| &conversation.blockages)
    }
}

impl Job {
    /// One of the threads of `rank` has become blocked, or has resumed.
    pub fn set_blockage(&mut self, rank: usize, blockage: Option<Blockage>) {
        let blockages = &mut self.ranks[rank].conversation().blockages;
        self.blocked -= usize::from(!blockages.is_empty());
        match blockage {
            Some(blockage) => blockages.push(blockage),
            None => _ = blockages.pop(),
        }
        self.blocked += usize::from(!blockages.is_empty());
    }

    fn picture(&self) -> Vec<String> {
        let states = self.ranks.iter().map(|rank| match rank.blockages().last() {
            Some(blockage) => State::Blocked(blockage),
            None if rank.running => State::Active,
            None => State::Exited,
        });
        picture::describe(&Vec::from_iter(states))
    }
}

impl Launcher {
    pub(super) fn watch_for_deadlock(&mut self) {
        let seconds = settings::DEADLOCK_SECONDS.get().min(u32::MAX as usize);
        let all_blocked = self.jobs.values().all(|job| job.blocked + job.exited == job.ranks.len());
        let stands_still = all_blocked && seconds > 0 && self.has_blocked_ranks() && !self.ending.has_begun();
        let patience = Duration::from_secs(seconds as u64).max(Blockage::DELAY);
        match self.standstill {
            _ if !stands_still => self.standstill = Standstill::No,
            Standstill::No => self.standstill = Standstill::ReportAt(Instant::now() + patience - Blockage::DELAY),
            Standstill::ReportAt(at) if at <= Instant::now() => {
                self.standstill = Standstill::Judged;
                self.report_deadlock(patience);
            }
            Standstill::ReportAt(_) | Standstill::Judged => {}
        }
    }

    fn report_deadlock(&mut self, patience: Duration) {
        let mut blockages = self.jobs.values().flat_map(|job| &job.ranks).flat_map(Rank::blockages);
        let has_spawned = self.jobs_started > 1;
        if blockages.any(|blockage| OPEN_ENDED.contains(&&*blockage.call) || (blockage.knows_others && !has_spawned)) {
            return;
        }
        let seconds = patience.as_secs();
        self.report_picture(&format!(
            "deadlock: every rank has been blocked in MPI for {seconds} s, with nothing in flight"
        ));
        if self.options.abort_on_deadlock || self.analysis.as_mut().is_some_and(Analysis::has_broken_collective) {
            self.ending.begin(Cause::Failure {
                status: DEADLOCK_STATUS,
                message: "the job was ended for its deadlock".into(),
            });
        }
    }

    pub(super) fn has_blocked_ranks(&self) -> bool {
        self.jobs.values().any(|job| job.blocked > 0)
    }

    pub(super) fn report_picture(&mut self, heading: &str) {
        let calls = self.unfinished_calls();
        self.output.report(format!("{heading}\n{}{calls}", self.picture()).trim_end());
    }

    fn picture(&self) -> String {
        let of_job = |(&number, job): (&u32, &Job)| {
            let commands = job.commands();
            let name = if number == 0 { commands } else { format!("spawned job {number}, {commands}") };
            format!("  {name}\n{}", String::from_iter(job.picture().iter().map(|line| format!("    {line}\n"))))
        };
        self.jobs.iter().map(of_job).collect()
    }

    /// Gives the picture to a caller of the same user, as far as its socket has room.
    pub(super) fn answer_status(&self) {
        let Some(Ok((mut caller, _))) = self.status_socket.as_ref().map(UnixListener::accept) else { return };
        if socket_peercred(&caller).is_ok_and(|peer| peer.uid == rustix::process::geteuid()) {
            _ = caller.set_nonblocking(true).and_then(|()| caller.write_all(self.picture().as_bytes()));
        }
    }
}
