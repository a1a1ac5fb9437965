//! The launcher's part: pairing the records of all ranks. There is no I/O here.
//!
//! Each rank's records come in order, but those of different ranks come in any order, which changes no finding.

mod collectives;
mod findings;
mod messages;
mod replay;
#[cfg(test)]
mod tests;

pub use findings::{Locator, Who};

use crate::record::{Data, Ending, Id, Index, Leftover, Place, Record, Spread, Way};
use collectives::Collectives;
use findings::{Findings, Party};
use messages::Messages;
use replay::{Link, Need, Replay};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use tutti_base::{Result, error};

/// The most operations that may wait for their counterparts before the pairing is given up.
const MOST_UNPAIRED: usize = 1 << 21;

/// What is known of every rank that has sent a record.
pub struct Analysis {
    numbers: FxHashMap<Who, usize>,
    processes: Vec<Process>,
    messages: Messages,
    collectives: Collectives,
    replay: Replay,
    findings: Findings,
    is_overwhelmed: bool,
}

struct Process {
    who: Who,
    /// What the rank's own numbers are in [`Findings`], where equal things have one number.
    sites: Vec<Index>,
    signatures: Vec<Index>,
    names: Vec<Index>,
    /// The operations that have not ended.
    open: FxHashMap<Id, Open>,
    /// What was left when it finalized, if it has.
    leftovers: Option<Vec<Leftover>>,
}

struct Open {
    site: Index,
    /// How it may wait for other ranks, if it may.
    link: Option<Link>,
    need: Need,
}

/// An operation's rank, and how far that had come when the operation started.
#[derive(Clone)]
struct Origin {
    who: Who,
    moment: replay::Moment,
    need: Need,
}

impl Process {
    fn renumber(known: &[Index], index: &mut Index) -> Option<()> {
        known.get(*index as usize).map(|&shared| *index = shared)
    }

    fn renumber_data(&self, data: &mut Data) -> Option<()> {
        Self::renumber(&self.signatures, &mut data.signature)
    }

    fn renumber_spread(&self, spread: &mut Spread) -> Option<()> {
        match spread {
            Spread::Nothing => Some(()),
            Spread::Same(data) => self.renumber_data(data),
            Spread::Each(each) => each.iter_mut().try_for_each(|data| self.renumber_data(data)),
            Spread::Edges(edges) => edges.iter_mut().try_for_each(|(_, data)| self.renumber_data(data)),
        }
    }

    /// Replaces the rank's own numbers in `record`. It fails if one was never defined.
    fn renumber_record(&self, record: &mut Record) -> Option<()> {
        let site = |index: &mut Index| Self::renumber(&self.sites, index);
        let name = |index: &mut Index| Self::renumber(&self.names, index);
        match record {
            Record::Transfer(transfer) => {
                transfer.data.iter_mut().try_for_each(|data| self.renumber_data(data))?;
                site(&mut transfer.site).and(name(&mut transfer.place.name))
            }
            Record::Collective(collective) => {
                self.renumber_spread(&mut collective.sends).and(self.renumber_spread(&mut collective.receives))?;
                collective.operation.iter_mut().try_for_each(name)?;
                site(&mut collective.site).and(name(&mut collective.place.name))
            }
            Record::Buffer(_, at, data) => site(at).and(self.renumber_data(data)),
            Record::OneSided(at, from, to) => site(at).and(self.renumber_data(from)).and(self.renumber_data(to)),
            Record::End(_, Ending::Awaited(at)) => site(at),
            Record::Mistake(_, sites, _) => sites.iter_mut().try_for_each(site),
            Record::Closed(leftovers) => leftovers.iter_mut().try_for_each(|leftover| site(&mut leftover.site)),
            _ => Some(()),
        }
    }
}

impl Analysis {
    /// One that has no records yet.
    pub fn new(locator: Locator) -> Self {
        Self {
            numbers: FxHashMap::default(),
            processes: Vec::new(),
            messages: Messages::default(),
            collectives: Collectives::default(),
            replay: Replay::default(),
            findings: Findings::new(locator),
            is_overwhelmed: false,
        }
    }

    /// Takes in a batch of records from `who`.
    pub fn read(&mut self, who: Who, mut batch: &[u8]) -> Result<()> {
        let number = *self.numbers.entry(who).or_insert_with(|| {
            let (sites, signatures, names, open) = Default::default();
            self.processes.push(Process { who, sites, signatures, names, open, leftovers: None });
            self.replay.add_process(who)
        });
        while !batch.is_empty() {
            let garbled = || error!(Other, "its records for the checker are garbled; use the mpiexec of its library");
            let (mut record, rest) = postcard::take_from_bytes(batch).map_err(|_| garbled())?;
            self.processes[number].renumber_record(&mut record).ok_or_else(garbled)?;
            self.take_in(number, record);
            batch = rest;
        }
        self.replay.keep_up(&mut self.findings);
        if self.messages.len() + self.collectives.len() > MOST_UNPAIRED {
            (self.messages, self.collectives, self.is_overwhelmed) =
                (Messages::default(), Collectives::default(), true);
        }
        Ok(())
    }

    fn take_in(&mut self, number: usize, record: Record) {
        let (process, findings) = (&mut self.processes[number], &mut self.findings);
        let who = process.who;
        let mut open = |id, site, place: Place, link: Option<Link>| {
            let need = Need::default();
            process.open.insert(id, Open { site, link: link.filter(|_| place.is_one_job), need: need.clone() });
            process.leftovers = None;
            Origin { who, moment: self.replay.now(number), need }
        };
        match record {
            Record::Transfer(_) | Record::Collective(_) if self.is_overwhelmed => {}
            Record::Transfer(transfer) => {
                let link = match transfer.way {
                    Way::Send => Some(Link::Send),
                    Way::Receive | Way::SynchronousSend => Some(Link::Certain),
                    Way::BufferedSend => None,
                };
                self.messages.post(open(transfer.id, transfer.site, transfer.place, link), transfer);
            }
            Record::Collective(call) => {
                self.collectives.enter(open(call.id, call.site, call.place, Some(Link::Collective)), call, findings);
            }
            Record::Site(site) => process.sites.push(findings.sites.number(site)),
            Record::Signature(signature) => process.signatures.push(findings.signatures.number(signature)),
            Record::Name(name) => process.names.push(findings.names.number(name)),
            Record::Buffer(id, site, data) => self.messages.describe((who, id), site, data),
            Record::Fate(id, fate) => self.messages.settle((who, id), fate, findings),
            Record::End(id, ending) => {
                if let Some(Open { site, link: Some(link), need }) = process.open.remove(&id) {
                    self.replay.add_wait(number, (site, ending), link, need);
                }
            }
            Record::OneSided(site, from, to) => {
                if let Some((mistake, place)) = findings.compare(from, to) {
                    findings.add(mistake, &[Party { who, site }], 1, |findings| {
                        format!("{who} moves {} into {}{place}", findings.describe(from), findings.describe(to))
                    });
                }
            }
            Record::Threads => {
                self.replay.set_free(number);
                self.messages.threaded.insert(who);
            }
            Record::Mistake(mistake, sites, particulars) => {
                let parties = Vec::from_iter(sites.into_iter().map(|site| Party { who, site }));
                findings.add(mistake, &parties, 1, |_| format!("on {who}, {particulars}"));
            }
            Record::Closed(leftovers) => process.leftovers = Some(leftovers),
        }
    }

    /// Whether the ranks of a collective disagree, even one that not all have reached. That explains a deadlock.
    pub fn has_broken_collective(&mut self) -> bool {
        self.collectives.judge_early(&mut self.findings)
    }

    /// Lines that say where the operations that have not ended were started.
    pub fn unfinished(&mut self) -> Vec<String> {
        let of = |process: &Process| Vec::from_iter(process.open.values().map(|open| (open.site, process.who)));
        let parties = self.processes.iter().flat_map(of).map(|(site, who)| Party { who, site });
        self.findings.list(parties)
    }

    /// The report, which is empty if nothing was found, and the number of errors in it.
    pub fn conclude(mut self) -> (String, usize) {
        let closed = BTreeMap::from_iter(self.processes.iter().map(|one| (one.who, one.leftovers.is_some())));
        let mut open_jobs = Vec::from_iter(closed.iter().filter(|(_, closed)| !**closed).map(|(who, _)| who.job));
        open_jobs.dedup();
        let findings = &mut self.findings;
        self.messages.conclude(|who| closed.get(&who) == Some(&true), findings);
        self.collectives.conclude(|job| open_jobs.binary_search(&job).is_err(), findings);
        self.replay.conclude(findings);
        self.processes.sort_unstable_by_key(|process| process.who);
        for Process { who, leftovers, .. } in self.processes {
            for Leftover { mistake, site, noun, count } in leftovers.into_iter().flatten() {
                findings
                    .add(mistake, &[Party { who, site }], count, |_| format!("{who} still has the {noun} at its end"));
            }
        }
        let note = format!("more than {MOST_UNPAIRED} operations had no counterpart, so later ones were not compared");
        self.findings.report(self.is_overwhelmed.then_some(note))
    }
}
