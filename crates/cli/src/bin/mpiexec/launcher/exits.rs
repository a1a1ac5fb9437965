//! What a rank's exit, or the loss of a host, means for its job.

use super::Launcher;
use super::ending::Cause;
use super::jobs::Phase;
use crate::job::{RankId, program_of};
use crate::placement::HOME;
use crate::system::describe_signal;
use crate::tree::Exit;

impl Launcher {
    pub(super) fn on_lost(&mut self, mut hosts: Vec<usize>, message: String) {
        hosts.sort_unstable();
        let mut fatal = false;
        for number in Vec::from_iter(self.jobs.keys().copied()) {
            let job = &self.jobs[&number];
            let nodes = (0..job.hosts.len()).filter(|&node| hosts.binary_search(&job.hosts[node]).is_ok());
            let ranks = Vec::from_iter(nodes.flat_map(|node| job.welcome.nodes.ranks_on(node)));
            if job.hosts_starting > 0 && !ranks.is_empty() {
                self.on_not_started(number, 1, message.clone());
                continue;
            }
            for id in ranks.into_iter().map(|rank| RankId { job: number, rank }) {
                fatal |= self.job(id).mark_exited(id.rank);
                (0..self.output.streams_per_rank()).for_each(|stream| self.on_output((id, stream), &[]));
            }
        }
        // Ranks that notice a dead host fail before the launcher gives up on it. It is named all the same.
        if fatal && self.ending.has_begun() {
            self.output.report(&message);
        } else if fatal {
            self.ending.begin(Cause::Failure { status: 1, message });
        }
    }

    pub(super) fn on_exit(&mut self, id: RankId, exit: Exit) {
        let job = self.job(id);
        let phase = job.ranks[id.rank].phase;
        job.mark_exited(id.rank);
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

    fn describe(&self, id: RankId) -> String {
        let job = &self.jobs[&id.job];
        let command = job.programs[program_of(&job.programs, id.rank)].command.display();
        let host = job.host_of(id.rank);
        let place = if host == HOME && job.hosts.len() == 1 {
            String::new()
        } else {
            format!(" on {}", self.placement.name(host))
        };
        format!("{id} ({command}, pid {}{place})", job.ranks[id.rank].pid)
    }
}
