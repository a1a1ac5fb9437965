//! The launcher's part in a profile: answering the ranks, and telling the user at the end.

use super::Launcher;
use crate::job::RankId;
use crate::profile::Profile;
use anyhow::{Context, Result};

impl Launcher {
    /// The profile, unless it has been shown already.
    pub(super) fn profile(&mut self) -> Result<&mut Profile> {
        self.profile.as_mut().context("the profile is closed")
    }

    /// Enters a rank in the profile, and gives the events that it may send.
    pub(super) fn greet_profiler(&mut self, id: RankId) -> usize {
        let (job, placement) = (&self.jobs[&id.job], &self.placement);
        let describe = || {
            let hosts = (0..job.ranks.len()).map(|rank| job.host_of(rank));
            (job.commands(), hosts.map(|host| (host, placement.name(host).to_owned())).collect())
        };
        self.profile.as_mut().map_or(0, |profile| profile.greet(id, describe))
    }

    pub(super) fn report_profile(&mut self) {
        let was_asked = self.options.profile.is_any() && !self.ending.has_begun();
        for outcome in self.profile.take().map_or(Vec::new(), |profile| profile.conclude(was_asked)) {
            let message = outcome.unwrap_or_else(|error| {
                self.ending.note(1, "the profile is incomplete".into());
                format!("{error:#}")
            });
            self.output.report(&message);
        }
    }
}
