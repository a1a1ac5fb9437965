//! How the processors that this process may use are grouped.

use rustix::thread::{CpuSet, sched_getaffinity};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fs;

/// Processors, by the kernel's numbers, in rising order.
pub type Processors = Vec<usize>;

/// A kind of group of processors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unit {
    Thread,
    Core,
    Cache,
    Numa,
    Socket,
}

/// What the affinity mask allows. Nothing on a machine too large for `CpuSet`, where no rank is bound.
pub fn allowed() -> Processors {
    let mask = sched_getaffinity(None).unwrap_or_default();
    (0..CpuSet::MAX_CPU).filter(|&processor| mask.is_set(processor)).collect()
}

/// The processors that share `unit` with `processor`, if the kernel says.
pub fn siblings(processor: usize, unit: Unit) -> Option<Processors> {
    let folder = format!("/sys/devices/system/cpu/cpu{processor}");
    let file = match unit {
        Unit::Thread => return Some(vec![processor]),
        Unit::Core => "topology/thread_siblings_list".to_owned(),
        Unit::Cache => "cache/index3/shared_cpu_list".to_owned(),
        Unit::Socket => "topology/core_siblings_list".to_owned(),
        Unit::Numa => {
            let mut names = fs::read_dir(&folder).ok()?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
            names.find(|name| name.starts_with("node"))? + "/cpulist"
        }
    };
    parse_list(&fs::read_to_string(format!("{folder}/{file}")).ok()?)
}

/// Reads the kernel's form, such as `0-3,8`.
fn parse_list(text: &str) -> Option<Processors> {
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        Some(first.parse::<usize>().ok()?..=last.parse().ok()?)
    };
    Some(text.trim().split(',').map(range).collect::<Option<Vec<_>>>()?.into_iter().flatten().collect())
}

/// `processors` cut into units, with neighbours next to each other. `siblings` is asked once for each group.
pub fn units(
    processors: &[usize],
    unit: Unit,
    siblings: impl Fn(usize, Unit) -> Option<Processors>,
) -> Vec<Processors> {
    let levels: &[Unit] = match unit {
        Unit::Thread => &[Unit::Socket, Unit::Cache, Unit::Core, Unit::Thread],
        Unit::Core => &[Unit::Socket, Unit::Cache, Unit::Core],
        Unit::Cache => &[Unit::Socket, Unit::Cache],
        Unit::Numa | Unit::Socket => &[unit],
    };
    let split = |group: Processors, level: Unit| {
        let mut rest = BTreeSet::from_iter(group);
        let mut parts = Vec::new();
        while let Some(first) = rest.pop_first() {
            let unknown = || if level == Unit::Core { Vec::new() } else { rest.iter().copied().collect() };
            let others = if rest.is_empty() { Vec::new() } else { siblings(first, level).unwrap_or_else(unknown) };
            parts.push([first].into_iter().chain(others.into_iter().filter(|other| rest.remove(other))).collect());
        }
        parts
    };
    let whole = vec![processors.to_vec()];
    levels.iter().fold(whole, |groups, &level| groups.into_iter().flat_map(|group| split(group, level)).collect())
}

#[test]
fn lists_are_read_in_the_kernels_form() {
    assert_eq!(parse_list("0-2,8,10-11\n"), Some(vec![0, 1, 2, 8, 10, 11]));
    assert_eq!(parse_list("\n"), None);
}
