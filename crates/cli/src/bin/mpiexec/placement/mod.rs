//! Which host each rank runs on.

mod allocation;
mod list;
#[cfg(test)]
mod tests;

pub use allocation::from_scheduler;
pub use list::HostList;

use crate::job::Program;
use anyhow::{Context, Error, Result, bail, ensure};
use std::collections::HashMap;
use tutti_bootstrap::NodeMap;

/// The index of the machine that `mpiexec` was started on.
pub const HOME: usize = 0;
/// The most ranks in a job, and the most slots in a list of hosts.
pub const RANK_LIMIT: usize = 1 << 24;

/// How ranks are dealt out to a list of hosts, again and again if there are more ranks than slots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mapping {
    /// Each entry's slots are filled before the next one's.
    #[default]
    BySlot,
    /// One rank to each host that has a slot left, in turn.
    ByNode,
    /// This many to each host, whatever its slots.
    PerNode(usize),
}

impl std::str::FromStr for Mapping {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.to_ascii_lowercase();
        Ok(match Vec::from_iter(text.split(':').filter(|&word| word != "oversubscribe"))[..] {
            ["" | "slot" | "core" | "hwthread"] => Self::BySlot,
            ["node"] => Self::ByNode,
            ["ppr", count, "node"] => {
                Self::PerNode(count.parse().ok().filter(|&count| count > 0).context("ppr needs a count")?)
            }
            _ => bail!("{text:?} is none of slot, core, hwthread, node and ppr:COUNT:node"),
        })
    }
}

/// A host's index, and a number of ranks in a row.
type Run = (usize, usize);

/// The hosts that have been named so far, and where ranks go that name none.
#[derive(Debug)]
pub struct Placement {
    names: Vec<String>,
    /// By name in lower case.
    indices: HashMap<String, usize>,
    mapping: Mapping,
    pattern: Vec<Run>,
    /// The total, if the user or a scheduler gave one.
    pub slots: Option<usize>,
}

impl Placement {
    pub fn new(hosts: Option<&HostList>, mapping: Mapping) -> Self {
        let own = rustix::system::uname().nodename().to_string_lossy().into_owned();
        let (short, by_slurm) =
            (own.split('.').next().unwrap_or_default(), std::env::var("SLURMD_NODENAME").unwrap_or_default());
        let aliases = ["localhost", "127.0.0.1", "::1", &own, short, &by_slurm];
        let indices = aliases.iter().map(|alias| (alias.to_ascii_lowercase(), HOME)).collect();
        let mut placement = Self { names: vec![own], indices, mapping, pattern: Vec::new(), slots: None };
        let here = HostList(vec![("localhost".to_owned(), 1)]);
        (placement.pattern, placement.slots) = placement.deal(hosts.unwrap_or(&here));
        placement.slots.take_if(|_| hosts.is_none() && !matches!(mapping, Mapping::PerNode(_)));
        placement
    }

    pub fn names_other_hosts(&self) -> bool {
        self.names.len() > 1
    }

    pub fn name(&self, host: usize) -> &str {
        &self.names[host]
    }

    /// The nodes of a job, and which host each is. The first `taken` slots are in use.
    pub fn place(&mut self, programs: &[Program], taken: usize) -> Result<(NodeMap, Vec<usize>)> {
        let size = programs.iter().fold(0usize, |size, program| size.saturating_add(program.count));
        ensure!((1..=RANK_LIMIT).contains(&size), "a job has from 1 to {RANK_LIMIT} ranks, not {size}");
        if programs.iter().all(|program| program.hosts.is_none()) {
            return Ok(NodeMap::cycling(stretch(&self.pattern, taken, size.min(total(&self.pattern))), size));
        }
        let (mut runs, mut taken) = (Vec::new(), taken);
        for program in programs {
            match &program.hosts {
                Some(hosts) => runs.extend(stretch(&self.deal(hosts).0, 0, program.count)),
                None => {
                    runs.extend(stretch(&self.pattern, taken, program.count));
                    taken += program.count;
                }
            }
        }
        Ok(NodeMap::cycling(runs, size))
    }

    /// The runs that repeat over `hosts`, and the slots there.
    fn deal(&mut self, hosts: &HostList) -> (Vec<Run>, Option<usize>) {
        let entries = Vec::from_iter(hosts.0.iter().map(|(name, slots)| (self.index_of(name), *slots)));
        let (mut distinct, mut places) = (Vec::<Run>::new(), HashMap::new());
        for &(host, slots) in &entries {
            let place = *places.entry(host).or_insert(distinct.len());
            distinct.extend((place == distinct.len()).then_some((host, 0)));
            distinct[place].1 += slots;
        }
        let each = |hosts: &[Run], count| Vec::from_iter(hosts.iter().map(|&(host, _)| (host, count)));
        let slots = total(&entries);
        match self.mapping {
            Mapping::BySlot => (entries, Some(slots)),
            Mapping::PerNode(count) => {
                (each(&distinct, count.min(RANK_LIMIT)), Some(count.saturating_mul(distinct.len())))
            }
            Mapping::ByNode if distinct.iter().all(|host| host.1 == distinct[0].1) => (each(&distinct, 1), Some(slots)),
            Mapping::ByNode => {
                let mut runs = Vec::new();
                while !distinct.is_empty() {
                    runs.extend(each(&distinct, 1));
                    distinct.iter_mut().for_each(|(_, left)| *left -= 1);
                    distinct.retain(|&(_, left)| left > 0);
                }
                (runs, Some(slots))
            }
        }
    }

    fn index_of(&mut self, name: &str) -> usize {
        *self.indices.entry(name.to_ascii_lowercase()).or_insert_with(|| {
            self.names.push(name.to_owned());
            self.names.len() - 1
        })
    }
}

fn total(runs: &[Run]) -> usize {
    runs.iter().map(|&(_, count)| count).sum()
}

/// The runs for `count` ranks, `skipped` ranks into the endless repetition of `pattern`.
fn stretch(pattern: &[Run], skipped: usize, mut count: usize) -> impl Iterator<Item = Run> {
    let mut skipped = skipped % total(pattern);
    pattern.iter().cycle().map_while(move |&(host, length)| {
        let (left, passed) = (count, length.min(skipped));
        let used = count.min(length - passed);
        (skipped, count) = (skipped - passed, count - used);
        (left > 0).then_some((host, used))
    })
}
