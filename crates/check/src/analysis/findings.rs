//! Findings, folded so that one mistake is one entry however many ranks make it however often.

use crate::record::{Data, Frame, Index, Site};
use crate::signature::Differences;
use crate::{Mistake, Signature};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};
use std::hash::Hash;
use std::rc::Rc;
use tutti_base::text::{name_ranks, printable};

/// The most entries of one kind, sites of one entry, and callers of one site that are shown.
const ENTRIES_SHOWN: usize = 20;
const SITES_SHOWN: usize = 8;
const CALLERS_SHOWN: usize = 3;

/// Turns frames into lines such as "main at a.c:7", the innermost first.
pub type Locator = Box<dyn FnMut(&[Frame]) -> Vec<String>>;

/// A rank of a job. The job on the command line is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Who {
    /// Its job.
    pub job: u32,
    /// Its rank in `MPI_COMM_WORLD`.
    pub rank: usize,
}

impl fmt::Display for Who {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&name_all([*self]))
    }
}

/// Such as "ranks 0-3 and rank 1 of spawned job 2".
pub(super) fn name_all(all: impl IntoIterator<Item = Who>) -> String {
    let sorted = Vec::from_iter(BTreeSet::from_iter(all));
    let of_job = |members: &[Who]| {
        let ranks = name_ranks(&Vec::from_iter(members.iter().map(|who| who.rank)));
        if members[0].job == 0 { ranks } else { format!("{ranks} of spawned job {}", members[0].job) }
    };
    Vec::from_iter(sorted.chunk_by(|one, other| one.job == other.job).map(of_job)).join(" and ")
}

/// A rank that has a part in a finding, and where.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Party {
    pub who: Who,
    pub site: Index,
}

/// Gives equal things one number.
pub(super) struct Catalogue<T> {
    numbers: FxHashMap<Rc<T>, Index>,
    things: Vec<Rc<T>>,
}

impl<T: Hash + Eq> Catalogue<T> {
    fn new() -> Self {
        Self { numbers: FxHashMap::default(), things: Vec::new() }
    }

    pub fn number(&mut self, thing: T) -> Index {
        *self.numbers.entry(Rc::new(thing)).or_insert_with_key(|thing| {
            self.things.push(Rc::clone(thing));
            self.things.len() as Index - 1
        })
    }

    pub fn get(&self, number: Index) -> &T {
        &self.things[number as usize]
    }
}

/// A site in words.
struct Location {
    /// The call and its caller, by which findings fold.
    line: Rc<str>,
    callers: Vec<String>,
}

/// The ranks at each location, in the order in which the locations were first met.
#[derive(Default)]
struct Roll(Vec<(Rc<Location>, BTreeSet<Who>)>);

impl Roll {
    fn add(&mut self, location: &Rc<Location>, who: Who) {
        match self.0.iter_mut().find(|(known, _)| known.line == location.line) {
            Some((_, ranks)) => _ = ranks.insert(who),
            None => self.0.push((Rc::clone(location), [who].into())),
        }
    }

    fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (location, ranks) in self.0.iter().take(SITES_SHOWN) {
            lines.push(format!("{}: {}", name_all(ranks.iter().copied()), location.line));
            lines.extend(location.callers.iter().map(|caller| format!("  called from {caller}")));
        }
        lines.extend((self.0.len() > SITES_SHOWN).then(|| format!("and {} more calls", self.0.len() - SITES_SHOWN)));
        lines
    }
}

struct Entry {
    roll: Roll,
    times: u64,
    /// Those of one instance, and its first rank. The lowest rank's is kept, so that timing does not choose.
    particulars: (Who, String),
}

/// The findings so far, and the sites, signatures and names that they speak of.
pub(super) struct Findings {
    pub sites: Catalogue<Site>,
    pub signatures: Catalogue<Signature>,
    pub names: Catalogue<String>,
    differences: FxHashMap<(Index, Index), Differences>,
    locator: Locator,
    locations: FxHashMap<Index, Rc<Location>>,
    entries: BTreeMap<(Mistake, BTreeSet<Rc<str>>), Entry>,
}

impl Findings {
    pub fn new(locator: Locator) -> Self {
        let (sites, signatures, names) = (Catalogue::new(), Catalogue::new(), Catalogue::new());
        let (differences, locations, entries) = Default::default();
        Self { sites, signatures, names, differences, locator, locations, entries }
    }

    /// Such as "4 MPI_INT".
    pub fn describe(&self, data: Data) -> String {
        self.signatures.get(data.signature).describe(data.bytes)
    }

    /// The mistake in receiving `sent` as `received`, as far as both go, with words for where it is.
    pub fn compare(&mut self, sent: Data, received: Data) -> Option<(Mistake, String)> {
        if sent.signature == received.signature {
            return None;
        }
        let compare = || self.signatures.get(sent.signature).compare(self.signatures.get(received.signature));
        let found = *self.differences.entry((sent.signature, received.signature)).or_insert_with(compare);
        [(Mistake::Types, found.wrong), (Mistake::LooseTypes, found.loose)].into_iter().find_map(|(mistake, at)| {
            let at = at.filter(|at| at.offset < sent.bytes.min(received.bytes))?;
            let place = || format!("; at byte {}, {} meets {}", at.offset, at.sent.name(), at.received.name());
            Some((mistake, if at.offset == 0 { String::new() } else { place() }))
        })
    }

    fn locate(&mut self, site: Index) -> Rc<Location> {
        let location = self.locations.entry(site).or_insert_with(|| {
            let Site { call, frames } = self.sites.get(site);
            let mut lines = (self.locator)(frames).into_iter();
            let line = lines.next().map_or_else(|| call.clone(), |caller| format!("{call} in {caller}"));
            Rc::new(Location { line: line.into(), callers: lines.take(CALLERS_SHOWN).collect() })
        });
        Rc::clone(location)
    }

    /// Adds `times` instances of a mistake.
    pub fn add(&mut self, mistake: Mistake, parties: &[Party], times: u64, particulars: impl FnOnce(&Self) -> String) {
        let Some(first) = parties.iter().map(|party| party.who).min() else { return };
        let locations = Vec::from_iter(parties.iter().map(|party| self.locate(party.site)));
        let key = (mistake, locations.iter().map(|location| Rc::clone(&location.line)).collect());
        let is_best = self.entries.get(&key).is_none_or(|entry| first < entry.particulars.0);
        let particulars = is_best.then(|| (first, particulars(self)));
        let fresh = || Entry { roll: Roll::default(), times: 0, particulars: (first, String::new()) };
        let entry = self.entries.entry(key).or_insert_with(fresh);
        particulars.into_iter().for_each(|particulars| entry.particulars = particulars);
        entry.times += times;
        locations.iter().zip(parties).for_each(|(location, party)| entry.roll.add(location, party.who));
    }

    /// A line for each place where `parties` are.
    pub fn list(&mut self, parties: impl Iterator<Item = Party>) -> Vec<String> {
        let mut roll = Roll::default();
        BTreeSet::from_iter(parties).iter().for_each(|party| roll.add(&self.locate(party.site), party.who));
        roll.lines().iter().map(|line| printable(line)).collect()
    }

    /// The text, and the number of errors in it.
    pub fn report(&self, note: Option<String>) -> (String, usize) {
        let errors = self.entries.keys().filter(|(mistake, _)| mistake.is_error()).count();
        let counts = [(errors, "error"), (self.entries.len() - errors, "warning")].into_iter();
        let counts = counts.filter(|&(count, _)| count > 0);
        let counts = counts.map(|(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }));
        let mut text = Vec::from_iter(counts.chain(note)).join(", ");
        for alike in Vec::from_iter(&self.entries).chunk_by(|(one, _), (other, _)| one.0 == other.0) {
            let mistake = alike[0].0.0;
            let ((headline, cure), grade) = (mistake.words(), if mistake.is_error() { "error" } else { "warning" });
            for (_, Entry { roll, times, particulars: (_, particulars) }) in alike.iter().take(ENTRIES_SHOWN) {
                let (often, example) =
                    if *times > 1 { (format!(" ({times} times)"), "for one, ") } else { Default::default() };
                _ = write!(text, "\n  {grade}: {headline}{often}");
                for line in roll.lines().into_iter().chain([format!("{example}{particulars}"), format!("cure: {cure}")])
                {
                    _ = write!(text, "\n    {}", printable(&line));
                }
            }
            if alike.len() > ENTRIES_SHOWN {
                _ = write!(text, "\n  and {} more of that kind", alike.len() - ENTRIES_SHOWN);
            }
        }
        (text, errors)
    }
}
