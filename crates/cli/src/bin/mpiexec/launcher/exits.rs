//! What a rank's exit means for its job.

use super::Launcher;
use super::ending::Cause;
use crate::job::{Phase, RankId};
use crate::system::describe_signal;
use rustix::process::{Pid, WaitOptions, wait};

/// How a process ended.
#[derive(Clone, Copy)]
pub(super) enum Exit {
    Status(u8),
    Signal(i32),
}

impl Launcher {
    pub(super) fn reap(&mut self) {
        while let Ok(Some((pid, status))) = wait(WaitOptions::NOHANG | WaitOptions::UNTRACED) {
            if let Some(signal) = status.stopping_signal() {
                self.on_stop(pid, signal);
                continue;
            }
            // The ranks of a job that failed to start are unknown here.
            let Some(id) = self.running.remove(&pid) else { continue };
            // Its last requests say whether it aborted or finalised.
            while self.serve(id) {}
            self.hang_up(id);
            let exit = Exit::Status(status.exit_status().unwrap_or_default() as u8);
            self.on_exit(id, status.terminating_signal().map_or(exit, Exit::Signal));
        }
    }

    /// The kernel stops a background group that uses the terminal, and nothing would ever continue it.
    fn on_stop(&mut self, pid: Pid, signal: i32) {
        if let (Some(&id), libc::SIGTTIN | libc::SIGTTOU) = (self.running.get(&pid), signal) {
            self.fail(id, 1, "was stopped because its job used the terminal directly; use standard input instead");
        }
    }

    pub(super) fn on_exit(&mut self, id: RankId, exit: Exit) {
        let job = self.job(id);
        let phase = job.ranks[id.rank].phase;
        job.ranks[id.rank].running = false;
        job.exited += 1;
        if phase == Phase::Silent {
            job.first_silent_exit.get_or_insert(id.rank);
        }
        match (exit, phase) {
            (Exit::Signal(signal), _) => {
                let message = format!("{} was killed by {}", self.describe(id), describe_signal(signal));
                self.ending.begin(Cause::Crash { signal, message });
            }
            (Exit::Status(0), Phase::Silent | Phase::Finalized) => self.check_for_deserter(id),
            (Exit::Status(0), Phase::Initialized) => self.fail(id, 1, "exited without calling MPI_Finalize"),
            (Exit::Status(status), Phase::Initialized) => {
                self.fail(id, status, &format!("exited with status {status} before MPI_Finalize"));
            }
            (Exit::Status(status), Phase::Silent) => self.fail(id, status, &format!("exited with status {status}")),
            (Exit::Status(status), Phase::Finalized) => {
                let message = format!("{} exited with status {status} after MPI_Finalize", self.describe(id));
                self.ending.note(status, message);
            }
        }
    }

    /// Fails the job of `member` if a rank has left that others would wait for for ever.
    pub(super) fn check_for_deserter(&mut self, member: RankId) {
        let job = self.job(member);
        // The parent of a spawned job waits for all of it.
        let (rank, deed) = match job.first_silent_exit.filter(|_| job.uses_mpi || member.job > 0) {
            Some(rank) => (Some(rank), "exited without calling MPI_Init, which other ranks wait for"),
            None if job.exited == 0 || job.in_barrier.is_empty() => return,
            None => (job.ranks.iter().position(|rank| !rank.running), "exited while other ranks wait for it"),
        };
        self.fail(RankId { rank: rank.unwrap_or_default(), ..member }, 1, deed);
    }

    /// Ends every job because of what a rank did.
    pub(super) fn fail(&mut self, id: RankId, status: u8, deed: &str) {
        let message = format!("{} {deed}", self.describe(id));
        self.ending.begin(Cause::Failure { status, message });
    }

    fn describe(&mut self, id: RankId) -> String {
        let job = self.job(id);
        let rank = &job.ranks[id.rank];
        format!("{id} ({}, pid {})", job.commands[rank.program], rank.pid.as_raw_nonzero())
    }
}
