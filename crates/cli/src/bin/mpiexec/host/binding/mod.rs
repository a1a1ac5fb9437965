//! Which processors each rank may run on.

#[cfg(test)]
mod tests;
mod topology;

use anyhow::{Error, Result, bail};
use rustix::thread::CpuSet;
use serde::{Deserialize, Serialize};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use topology::{Processors, Unit};

/// The value of `--bind-to`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Policy {
    /// Equal shares of all the cores, unless the job is crowded or another job has bound ranks to any of them.
    #[default]
    Auto,
    None,
    To(Unit),
}

impl std::str::FromStr for Policy {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(match text.to_ascii_lowercase().as_str() {
            "auto" => Self::Auto,
            "none" => Self::None,
            "hwthread" => Self::To(Unit::Thread),
            "core" => Self::To(Unit::Core),
            "l3cache" => Self::To(Unit::Cache),
            "numa" => Self::To(Unit::Numa),
            "socket" | "package" => Self::To(Unit::Socket),
            _ => bail!("{text:?} is none of auto, none, hwthread, core, l3cache, numa and socket"),
        })
    }
}

/// The processors of each of a job's ranks on this host, with its claims on them.
#[derive(Debug)]
pub struct Binding {
    /// Empty if the job is not bound.
    ranks: Vec<Processors>,
    _claims: Vec<UnixDatagram>,
}

impl Binding {
    /// Places `ranks` ranks that have `cores` cores between them.
    pub fn choose(policy: Policy, ranks: usize, cores: usize) -> Self {
        let mut claims = Vec::new();
        let claim_all = |unit: &[usize]| {
            let taken: Option<Vec<_>> = unit.iter().map(|&processor| claim(processor)).collect();
            taken.map(|taken| claims.extend(taken)).is_some()
        };
        let allowed = topology::allowed();
        let units = |unit| topology::units(&allowed, unit, topology::siblings);
        let ranks = match policy {
            Policy::Auto if ranks > cores => Vec::new(),
            _ => place(policy, ranks, &allowed, units, claim_all),
        };
        Self { ranks, _claims: claims }
    }

    pub fn mask(&self, rank: usize) -> Option<CpuSet> {
        let mut mask = CpuSet::new();
        self.ranks.get(rank)?.iter().for_each(|&processor| mask.set(processor));
        Some(mask)
    }

    pub fn describe(&self, rank: usize) -> String {
        match self.ranks.get(rank) {
            Some(processors) => format!("bound to processors {processors:?}"),
            None => "not bound".to_owned(),
        }
    }
}

/// Tells other launchers that `processor` is in use. A name in the abstract socket space goes when its holder does.
fn claim(processor: usize) -> Option<UnixDatagram> {
    UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(format!("tutti-processor-{processor}")).ok()?).ok()
}

fn place(
    policy: Policy,
    ranks: usize,
    allowed: &[usize],
    units: impl Fn(Unit) -> Vec<Processors>,
    mut claim: impl FnMut(&[usize]) -> bool,
) -> Vec<Processors> {
    match policy {
        _ if allowed.is_empty() => Vec::new(),
        Policy::Auto if (2..=allowed.len()).contains(&ranks) && claim(allowed) => {
            let units =
                Some(units(Unit::Core)).filter(|cores| ranks <= cores.len()).unwrap_or_else(|| units(Unit::Thread));
            let edge = |rank: usize| (rank * units.len()).div_ceil(ranks);
            (0..ranks).map(|rank| units[edge(rank)..edge(rank + 1)].concat()).collect()
        }
        Policy::Auto | Policy::None => Vec::new(),
        Policy::To(unit @ (Unit::Thread | Unit::Core)) => {
            let mut unclaimed_wanted = ranks;
            let (free, rest): (Vec<_>, Vec<_>) = units(unit).into_iter().partition(|unit| {
                let won = unclaimed_wanted > 0 && claim(unit);
                unclaimed_wanted -= usize::from(won);
                won
            });
            free.into_iter().chain(rest).cycle().take(ranks).collect()
        }
        Policy::To(unit) => {
            let units = units(unit);
            (0..ranks).map(|rank| units[rank * units.len() / ranks].clone()).collect()
        }
    }
}
