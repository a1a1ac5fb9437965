//! The sentences and tables that the screen and the page both show. Their text is not yet escaped for either.

use super::digest::{Digest, Rank, Time, Usage};
use super::label;
use crate::job::RankId;
use indicatif::{HumanBytes, HumanCount};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;
use tutti_base::text::name_ranks;

/// A part of a rank's time: its name, and its seconds.
type Part = (&'static str, fn(Time) -> f64);

pub struct Table {
    pub title: &'static str,
    pub columns: Vec<&'static str>,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub cells: Vec<String>,
    /// Its part of the whole table, and how much of the whole is its waiting. The row of all the rest has neither.
    pub share: f64,
    pub waiting: f64,
}

/// With three digits, such as "12.3 ms".
pub fn duration(seconds: f64) -> String {
    let time = Duration::try_from_secs_f64(seconds).unwrap_or_default();
    let digits = time.as_nanos().checked_ilog10().filter(|digits| (3..12).contains(digits));
    let mut text = format!("{time:.*?}", digits.map_or(0, |digits| 2 - digits as usize % 3));
    text.insert(text.trim_end_matches(char::is_alphabetic).len(), ' ');
    text
}

pub fn percent(part: f64, whole: f64) -> String {
    format!("{:.1}%", 100.0 * fraction(part, whole))
}

fn fraction(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count as u64), if count == 1 { "" } else { "s" })
}

/// Such as "ranks 0-3, 7 and 2 spawned ranks".
pub fn name_members(ids: impl Iterator<Item = RankId>) -> String {
    let (first, spawned): (Vec<_>, Vec<_>) = ids.partition(|id| id.job == 0);
    let first = (!first.is_empty()).then(|| name_ranks(&Vec::from_iter(first.iter().map(|id| id.rank))));
    let spawned = match spawned[..] {
        [] => None,
        [only] => Some(format!("rank {}", label(only))),
        _ => Some(counted(spawned.len(), "spawned rank")),
    };
    Vec::from_iter(first.into_iter().chain(spawned)).join(" and ")
}

impl Digest {
    /// Such as "8 ranks on 2 hosts, 1.25 s".
    pub fn extent(&self) -> String {
        let spawned = self.ranks.iter().filter(|rank| rank.id.job > 0).count();
        let hosts = BTreeSet::from_iter(self.ranks.iter().map(|rank| &rank.host)).len();
        let longest = self.times().map(|(_, time)| time.total()).fold(0.0, f64::max);
        let ranks = counted(self.ranks.len(), "rank");
        let spawned = if spawned > 0 { format!(" ({spawned} spawned)") } else { String::new() };
        format!("{ranks}{spawned} on {}, {}", counted(hosts, "host"), duration(longest))
    }

    /// Without calls, as in a Rust program, moving is not told apart.
    pub fn parts(&self) -> &'static [Part] {
        if self.calls.is_empty() {
            &[("working", |time| time.computing), ("waiting", |time| time.waiting)]
        } else {
            &[("computing", |time| time.computing), ("moving", |time| time.moving), ("waiting", |time| time.waiting)]
        }
    }

    /// What a reader must know before trusting the figures.
    pub fn caveats(&self) -> Vec<String> {
        let about = |is_meant: fn(&Rank) -> bool, text: &str| {
            let names = name_members(self.ranks.iter().filter(|rank| is_meant(rank)).map(|rank| rank.id));
            (!names.is_empty()).then(|| format!("{names}: {text}"))
        };
        let outside = format!("{} went to or from other jobs, and are in no pair", HumanBytes(self.outside_bytes));
        let caveats = [
            about(|rank| rank.time.is_none(), "ended before any report, and left out"),
            about(|rank| rank.time.is_some() && !rank.is_final, "did not finalize; counted up to the last report"),
            about(|rank| rank.threads > 1, "several threads; a rank's time is that of its thread longest in MPI"),
            (self.outside_bytes > 0).then_some(outside),
        ];
        caveats.into_iter().flatten().collect()
    }

    /// Those that have anything, with at most so many rows for calls, and so many for the rest.
    pub fn tables(&self, most_calls: usize, most: usize) -> Vec<Table> {
        let tables = [
            self.time_table("Calls", "call", &self.calls, most_calls),
            self.time_table("Communicators and windows", "communicator or window", &self.places, most),
            self.pair_table(most),
            volume_table(
                "Collective algorithms",
                ["algorithm", "calls"],
                Vec::from_iter(self.algorithms.clone()),
                most,
                String::clone,
            ),
        ];
        tables.into_iter().filter(|table| !table.rows.is_empty()).collect()
    }

    fn time_table(&self, title: &'static str, noun: &'static str, all: &BTreeMap<String, Usage>, most: usize) -> Table {
        let mut entries = Vec::from_iter(all.clone());
        entries.sort_by(|(_, left), (_, right)| right.seconds.total_cmp(&left.seconds));
        let whole = self.calls.values().map(|usage| usage.seconds).sum();
        let row = |(name, Usage { count, bytes, seconds, waited, peak }): (String, Usage)| Row {
            cells: vec![
                name,
                HumanCount(count).to_string(),
                duration(seconds),
                percent(seconds, whole),
                percent(waited, seconds),
                if bytes > 0 { HumanBytes(bytes).to_string() } else { "-".to_owned() },
                if peak.0 > 0.0 {
                    format!("{} ({})", duration(peak.0), label(self.ranks[peak.1].id))
                } else {
                    "-".to_owned()
                },
            ],
            share: fraction(seconds, whole),
            waiting: fraction(waited, whole),
        };
        let columns = vec![noun, "calls", "time", "of MPI", "waiting", "bytes", "most (rank)"];
        Table { title, columns, rows: fold(entries, most, String::clone, row) }
    }

    fn pair_table(&self, most: usize) -> Table {
        let pairs = self.flows.chunk_by(|left, right| (left.from, left.to) == (right.from, right.to)).map(|flows| {
            let mut usage = Usage::default();
            flows
                .iter()
                .for_each(|flow| usage.add(&Usage { count: flow.count, bytes: flow.bytes, ..Usage::default() }));
            ([flows[0].from, flows[0].to], usage)
        });
        let name = |pair: &[u32; 2]| pair.map(|end| label(self.ranks[end as usize].id)).join(" -> ");
        volume_table("Heaviest pairs", ["pair", "transfers"], pairs.collect(), most, name)
    }
}

fn volume_table<Key>(
    title: &'static str,
    [noun, unit]: [&'static str; 2],
    mut entries: Vec<(Key, Usage)>,
    most: usize,
    name: impl Fn(&Key) -> String,
) -> Table {
    entries.sort_by_key(|(_, usage)| Reverse((usage.bytes, usage.count)));
    let whole = entries.iter().map(|(_, usage)| usage.bytes as f64).sum();
    let row = |(name, Usage { count, bytes, .. }): (String, Usage)| {
        let [bytes_in_all, each] = [bytes, bytes / count.max(1)].map(|bytes| HumanBytes(bytes).to_string());
        let cells = vec![name, HumanCount(count).to_string(), bytes_in_all, percent(bytes as f64, whole), each];
        Row { cells, share: fraction(bytes as f64, whole), waiting: 0.0 }
    };
    Table { title, columns: vec![noun, unit, "bytes", "share", "each"], rows: fold(entries, most, name, row) }
}

/// Rows for the first entries, and one for all the rest, which makes `most`.
fn fold<Key>(
    mut entries: Vec<(Key, Usage)>,
    most: usize,
    name: impl Fn(&Key) -> String,
    row: impl Fn((String, Usage)) -> Row,
) -> Vec<Row> {
    let rest = (entries.len() > most).then(|| {
        let (rest, mut sum) = (entries.split_off(most - 1), Usage::default());
        rest.iter().for_each(|(_, usage)| sum.add(usage));
        let cells = row((format!("({})", counted(rest.len(), "other")), Usage { peak: (0.0, 0), ..sum })).cells;
        Row { cells, share: 0.0, waiting: 0.0 }
    });
    entries.into_iter().map(|(key, usage)| row((name(&key), usage))).chain(rest).collect()
}
