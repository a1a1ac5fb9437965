//! The ranks' counters, merged and in seconds. A rank is known here by its place among the members.

use super::{Member, clocks};
use crate::job::RankId;
use std::collections::{BTreeMap, HashMap};
use tutti_profile::records::{Amounts, Kind, Peer, Subject, Summary, Way};

/// How one rank spent its time. If it has several threads, the one that was longest in MPI stands for it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Time {
    pub computing: f64,
    pub moving: f64,
    pub waiting: f64,
}

impl Time {
    pub fn total(self) -> f64 {
        self.computing + self.moving + self.waiting
    }

    pub fn mean(times: impl Iterator<Item = Self> + Clone) -> Self {
        let count = times.clone().count().max(1) as f64;
        let mean = |part: fn(Self) -> f64| times.clone().map(part).sum::<f64>() / count;
        Self { computing: mean(|it| it.computing), moving: mean(|it| it.moving), waiting: mean(|it| it.waiting) }
    }
}

#[derive(Debug)]
pub struct Rank {
    pub id: RankId,
    pub host: String,
    /// None if it never reported.
    pub time: Option<Time>,
    pub is_final: bool,
    pub threads: usize,
}

/// A sum over ranks and threads.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub count: u64,
    pub bytes: u64,
    pub seconds: f64,
    pub waited: f64,
    /// The most seconds of one rank, and that rank.
    pub peak: (f64, usize),
}

impl Usage {
    pub fn add(&mut self, other: &Self) {
        (self.count, self.bytes) = (self.count.saturating_add(other.count), self.bytes.saturating_add(other.bytes));
        (self.seconds, self.waited) = (self.seconds + other.seconds, self.waited + other.waited);
        if other.peak.0 > self.peak.0 {
            self.peak = other.peak;
        }
    }
}

/// All data of one kind from one rank to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flow {
    pub from: u32,
    pub to: u32,
    pub kind: Kind,
    pub count: u64,
    pub bytes: u64,
}

#[derive(Debug, Default)]
pub struct Digest {
    pub commands: String,
    pub ranks: Vec<Rank>,
    pub calls: BTreeMap<String, Usage>,
    pub places: BTreeMap<String, Usage>,
    pub algorithms: BTreeMap<String, Usage>,
    /// In the order of their first three fields, in which they all differ.
    pub flows: Vec<Flow>,
    /// The bytes to and from processes that this launcher did not start.
    pub outside_bytes: u64,
}

/// Finds the member that a rank's peer is.
pub struct Directory(HashMap<u64, usize>, usize);

impl Directory {
    pub fn of(members: &[Member]) -> Self {
        let first = |(index, member): (usize, &Member)| Some((member.summary.as_ref()?.job, index - member.id.rank));
        Self(members.iter().enumerate().filter_map(first).collect(), members.len())
    }

    pub fn find(&self, peer: Peer) -> Option<usize> {
        Some(self.0.get(&peer.job)? + peer.rank as usize).filter(|&index| index < self.1)
    }
}

impl Digest {
    pub fn of(commands: String, members: &[Member]) -> Self {
        let (mut digest, directory) = (Self { commands, ..Self::default() }, Directory::of(members));
        for (index, Member { id, host, summary, .. }) in members.iter().enumerate() {
            let time = summary.as_ref().map(|summary| digest.take_in(index, summary, &directory));
            let (is_final, threads) = summary.as_ref().map_or((false, 0), |it| (it.is_final, it.threads.len()));
            digest.ranks.push(Rank { id: *id, host: host.1.clone(), time, is_final, threads });
        }
        digest.flows = merge(std::mem::take(&mut digest.flows));
        digest
    }

    fn take_in(&mut self, rank: usize, summary: &Summary, directory: &Directory) -> Time {
        let [start, end] = summary.span;
        let seconds = |ticks: u64| ticks as f64 * clocks::rate(start, end) * 1e-9;
        let [mut calls, mut places, mut algorithms] = [const { BTreeMap::<String, Usage>::new() }; _];
        let mut busiest = Usage::default();
        for thread in &summary.threads {
            let mut in_all = Usage::default();
            for &(ref subject, Amounts { count, bytes, ticks, waited }) in &thread.counters {
                let usage = Usage {
                    count,
                    bytes,
                    seconds: seconds(ticks.max(waited)),
                    waited: seconds(waited),
                    peak: (0.0, 0),
                };
                in_all.add(&usage);
                match subject {
                    Subject::Call { name, place } => {
                        calls.entry(name.clone()).or_default().add(&usage);
                        place.iter().for_each(|place| places.entry(place.clone()).or_default().add(&usage));
                    }
                    Subject::Algorithm { collective, name } => {
                        algorithms.entry(format!("{collective}={name}")).or_default().add(&usage);
                    }
                    &Subject::Traffic(kind, way, peer) => match directory.find(peer) {
                        Some(peer) => {
                            let [from, to] = if way == Way::Out { [rank, peer] } else { [peer, rank] };
                            self.flows.push(Flow { from: from as u32, to: to as u32, kind, count, bytes });
                        }
                        None => self.outside_bytes = self.outside_bytes.saturating_add(bytes),
                    },
                    Subject::Waiting => {}
                }
            }
            if in_all.seconds > busiest.seconds {
                busiest = in_all;
            }
        }
        for (all, own) in [(&mut self.calls, calls), (&mut self.places, places), (&mut self.algorithms, algorithms)] {
            for (name, usage) in own {
                all.entry(name).or_default().add(&Usage { peak: (usage.seconds, rank), ..usage });
            }
        }
        let computing = (seconds(end.ticks.saturating_sub(start.ticks)) - busiest.seconds).max(0.0);
        Time { computing, moving: busiest.seconds - busiest.waited, waiting: busiest.waited }
    }

    /// The ranks that have reported, with their times.
    pub fn times(&self) -> impl Iterator<Item = (RankId, Time)> + Clone {
        self.ranks.iter().filter_map(|rank| Some((rank.id, rank.time?)))
    }

    /// The rank of the first job that computes longest, its seconds, and the mean of that job's, if it has several.
    pub fn imbalance(&self) -> Option<(RankId, f64, f64)> {
        let first = self.times().filter(|(id, _)| id.job == self.ranks[0].id.job);
        let (id, most) = first.clone().max_by(|(_, left), (_, right)| left.computing.total_cmp(&right.computing))?;
        let mean = Time::mean(first.clone().map(|(_, time)| time)).computing;
        (first.count() > 1 && mean > 0.0).then_some((id, most.computing, mean))
    }
}

/// Sorts the flows, and sums those of one kind between the same two.
pub fn merge(mut flows: Vec<Flow>) -> Vec<Flow> {
    let key = |flow: &Flow| (flow.from, flow.to, flow.kind);
    flows.sort_unstable_by_key(key);
    flows.dedup_by(|next, kept| {
        let is_same = key(next) == key(kept);
        if is_same {
            (kept.count, kept.bytes) = (kept.count.saturating_add(next.count), kept.bytes.saturating_add(next.bytes));
        }
        is_same
    });
    flows
}
