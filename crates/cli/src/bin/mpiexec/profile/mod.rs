//! `--profile`, `--trace` and `--report`: keeping what the ranks say of their time, and showing it at the end.

mod clocks;
mod destination;
mod digest;
mod page;
mod screen;
mod tables;
#[cfg(test)]
mod tests;
mod trace;

use crate::job::RankId;
use anyhow::{Context, Result, ensure};
use destination::Destination;
use digest::Digest;
use std::collections::BTreeMap;
use std::path::PathBuf;
use tutti_base::settings;
use tutti_profile::clock;
use tutti_profile::records::{Event, Summary};

/// What the command line asks for.
#[derive(Debug, Default, PartialEq)]
pub struct Wishes {
    pub screen: bool,
    pub trace: Option<PathBuf>,
    pub report: Option<PathBuf>,
}

impl Wishes {
    pub fn is_any(&self) -> bool {
        *self != Self::default()
    }
}

/// A host's index and name.
pub type Host = (usize, String);

#[derive(Debug)]
struct Job {
    commands: String,
    ranks: Vec<Rank>,
}

/// What a rank has sent.
#[derive(Debug, Default)]
struct Rank {
    host: Host,
    /// The launcher's clock when it started MPI.
    greeted: u64,
    /// Only the last is ever decoded.
    summary: Vec<u8>,
    events: Vec<Event>,
}

/// A rank of any job, in the order in which all are shown.
#[derive(Debug)]
struct Member {
    id: RankId,
    host: Host,
    greeted: u64,
    /// None if it ended before its first report.
    summary: Option<Summary>,
    events: Vec<Event>,
}

/// The jobs that have begun to profile.
#[derive(Debug)]
pub struct Profile {
    wants_screen: bool,
    trace: Option<Destination>,
    report: Option<Destination>,
    jobs: BTreeMap<u32, Job>,
    /// The events that spawned ranks may still have between them.
    spare_events: usize,
}

impl Profile {
    /// Opens the files, so that a job does not run for hours only to find that it cannot write them.
    pub fn new(wishes: &Wishes) -> Result<Self> {
        let open =
            |option, path: &Option<PathBuf>| path.as_ref().map(|path| Destination::open(option, path)).transpose();
        let (trace, report) = (open("--trace", &wishes.trace)?, open("--report", &wishes.report)?);
        let is_one = trace.as_ref().zip(report.as_ref()).is_some_and(|(trace, report)| trace.is_same_as(report));
        ensure!(!is_one, "--trace and --report name the same file; give each its own");
        // With no option at all, it is the setting that has made ranks report.
        let wants_screen = wishes.screen || !wishes.is_any();
        Ok(Self { wants_screen, trace, report, jobs: BTreeMap::new(), spare_events: settings::TRACE_EVENTS.get() })
    }

    /// Enters a rank that has started MPI, and gives the events that it may send. `describe` gives its job's commands
    /// and each rank's host.
    pub fn greet(&mut self, id: RankId, describe: impl FnOnce() -> (String, Vec<Host>)) -> usize {
        let job = self.jobs.entry(id.job).or_insert_with(|| {
            let (commands, hosts) = describe();
            Job { commands, ranks: hosts.into_iter().map(|host| Rank { host, ..Rank::default() }).collect() }
        });
        job.ranks[id.rank].greeted = clock::nanoseconds();
        let allowance = match id.job {
            _ if self.trace.is_none() => 0,
            0 => settings::TRACE_EVENTS.get() / job.ranks.len(),
            _ => {
                // No one knows how many more jobs will come, so each takes a part of what is left.
                let share = self.spare_events / 8 / job.ranks.len();
                self.spare_events -= share;
                share
            }
        };
        allowance.clamp(self.trace.is_some().into(), i64::MAX as usize)
    }

    fn rank(&mut self, id: RankId) -> Result<&mut Rank> {
        Ok(&mut self.jobs.get_mut(&id.job).context("it sent a profile that it had not announced")?.ranks[id.rank])
    }

    pub fn take_summary(&mut self, id: RankId, bytes: &[u8]) -> Result<()> {
        self.rank(id).map(|rank| rank.summary = bytes.to_vec())
    }

    pub fn take_events(&mut self, id: RankId, bytes: &[u8]) -> Result<()> {
        let events: Vec<Event> = postcard::from_bytes(bytes).ok().context("its trace is garbled")?;
        self.rank(id).map(|rank| rank.events.extend(events))
    }

    /// Writes the files, and gives what to tell the user. `was_asked` says whether to explain an empty profile.
    pub fn conclude(self, was_asked: bool) -> Vec<Result<String>> {
        let commands = self.jobs.values().next().map(|job| job.commands.clone()).unwrap_or_default();
        let members = Vec::from_iter(self.jobs.into_iter().flat_map(|(job, Job { ranks, .. })| {
            ranks.into_iter().enumerate().map(move |(rank, Rank { host, greeted, summary, events })| Member {
                id: RankId { job, rank },
                host,
                greeted,
                summary: postcard::from_bytes(&summary).ok(),
                events,
            })
        }));
        if members.iter().all(|member| member.summary.is_none()) {
            let excuse = "there is no profile, since no rank has reported one; only ranks that start MPI on Tutti do";
            return Vec::from_iter(was_asked.then(|| Ok(excuse.to_owned())));
        }
        let digest = Digest::of(commands, &members);
        let screen = self.wants_screen.then(|| Ok(screen::show(&digest)));
        let report =
            self.report.map(|file| file.fill("report", |out| page::write(out, &digest).map(|()| String::new())));
        let trace = self.trace.map(|file| file.fill("trace", |out| trace::write(out, members)));
        [screen, report, trace].into_iter().flatten().collect()
    }
}

/// `3`, or `1:3` for a rank of spawned job 1, as in tagged output.
fn label(id: RankId) -> String {
    if id.job == 0 { id.rank.to_string() } else { format!("{}:{}", id.job, id.rank) }
}
