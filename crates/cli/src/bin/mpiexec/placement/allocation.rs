//! The hosts that a batch scheduler has given to this job.

use super::HostList;
use anyhow::{Context, Result, ensure};

/// More than any machine has, and few enough to list at once.
const HOST_LIMIT: usize = 1 << 20;

/// Slurm's or PBS's allocation, if the environment describes one.
pub fn from_scheduler() -> Result<Option<HostList>> {
    let variable = |name| std::env::var(name).ok().filter(|text| !text.is_empty());
    if let Some(nodes) = variable("SLURM_JOB_NODELIST") {
        let tasks = variable("SLURM_TASKS_PER_NODE").or_else(|| variable("SLURM_JOB_CPUS_PER_NODE"));
        return slurm(&nodes, tasks.as_deref()).map(Some).with_context(|| format!("Slurm's allocation {nodes:?}"));
    }
    variable("PBS_NODEFILE").map(|path| HostList::read(path.as_ref())).transpose()
}

/// `nodes` is like `a[01-03,07],b`, and `tasks` like `4(x3),2,1`. Nodes beyond the tasks have none.
pub(super) fn slurm(nodes: &str, tasks: Option<&str>) -> Result<HostList> {
    let names = expand(nodes)?;
    let Some(tasks) = tasks else { return HostList::new(names.into_iter().map(|name| (name, 1)).collect()) };
    let repeated = |part: &str| {
        let (count, times) = part.strip_suffix(')').and_then(|part| part.split_once("(x")).unwrap_or((part, "1"));
        Some(std::iter::repeat_n(count.parse::<usize>().ok()?, times.parse().ok()?))
    };
    let counts: Vec<_> = tasks
        .split(',')
        .map(repeated)
        .collect::<Option<_>>()
        .with_context(|| format!("{tasks:?} is no list of tasks"))?;
    HostList::new(names.into_iter().zip(counts.into_iter().flatten()).collect())
}

fn expand(mut rest: &str) -> Result<Vec<String>> {
    let (mut names, mut starts) = (Vec::new(), vec![String::new()]);
    loop {
        let (plain, special) = rest.split_at(rest.find([',', '[']).unwrap_or(rest.len()));
        starts.iter_mut().for_each(|start| start.push_str(plain));
        if let Some(inside) = special.strip_prefix('[') {
            let (ranges, after) = inside.split_once(']').context("a bracket is not closed")?;
            let numbers = numbers(ranges, HOST_LIMIT.saturating_sub(names.len()) / starts.len())?;
            starts =
                starts.iter().flat_map(|start| numbers.iter().map(move |number| format!("{start}{number}"))).collect();
            rest = after;
            continue;
        }
        names.append(&mut std::mem::replace(&mut starts, vec![String::new()]));
        match special.strip_prefix(',') {
            Some(after) => rest = after,
            None => return Ok(names),
        }
    }
}

/// The numbers in `01-03,07`, with their leading zeros.
fn numbers(ranges: &str, limit: usize) -> Result<Vec<String>> {
    let mut numbers = Vec::new();
    for range in ranges.split(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let ends = first.parse::<u64>().ok().zip(last.parse::<u64>().ok()).filter(|(low, high)| low <= high);
        let (low, high) = ends.with_context(|| format!("{range:?} is no range of numbers"))?;
        ensure!(high - low < (limit - numbers.len()) as u64, "it has more than {HOST_LIMIT} hosts");
        let zeros = |number: u64| "0".repeat(first.len().saturating_sub(number.to_string().len()));
        numbers.extend((low..=high).map(|number| format!("{}{number}", zeros(number))));
    }
    Ok(numbers)
}
