//! Whether a machine has a core for each of its ranks.
//!
//! Tutti's launcher says how many there are. Another may have bound each rank to a few, and then only all the ranks'
//! affinity masks together tell. Each rank stores its own with the launcher, and one reads them for the machine.

use rustix::thread::{CpuSet, sched_getaffinity};
use std::collections::BTreeSet;
use tutti_base::{Result, settings};
use tutti_bootstrap::Client;

fn key(rank: usize) -> String {
    format!("tutti-cores-{rank}")
}

/// A hexadecimal digit for each four cores.
fn encode(mask: &CpuSet) -> String {
    let digit = |first: usize| (0..4).filter(|bit| mask.is_set(first + bit)).fold(0_u8, |digit, bit| digit | 1 << bit);
    let digits: String = (0..CpuSet::MAX_CPU).step_by(4).map(|first| format!("{:x}", digit(first))).collect();
    digits.trim_end_matches('0').to_owned()
}

fn decode(text: &str) -> Vec<usize> {
    let digits = text.chars().map(|digit| digit.to_digit(16).unwrap_or(0)).enumerate();
    digits
        .flat_map(|(at, digit)| (0..4).filter(move |bit| digit >> bit & 1 != 0).map(move |bit| 4 * at + bit))
        .collect()
}

/// Whether `masks` have fewer than `ranks` cores between them. It reads no more of them than it must.
fn are_short(mut masks: impl Iterator<Item = String>, ranks: usize) -> bool {
    let mut cores = BTreeSet::new();
    !masks.any(|mask| {
        cores.extend(decode(&mask));
        cores.len() >= ranks
    })
}

/// Stores this rank's mask, if it will be needed. `ranks` are the machine's.
pub(crate) fn announce(client: &Client, ranks: &[usize]) -> Result<()> {
    match sched_getaffinity(None) {
        Ok(mask) if settings::LOCAL_CORES.get() == 0 && ranks.len() > 1 => {
            client.put(&key(client.rank()), &encode(&mask))
        }
        _ => Ok(()),
    }
}

/// Whether there are more of them than cores. It needs a barrier after [`announce`].
pub(crate) fn is_crowded(client: &Client, ranks: &[usize]) -> bool {
    match settings::LOCAL_CORES.get() {
        _ if ranks.len() == 1 => false,
        0 => {
            let usable = std::thread::available_parallelism().map_or(1, usize::from);
            // Only a control group's quota makes that less than the mask, and the ranks probably share the group.
            let is_rationed = sched_getaffinity(None).map_or(true, |mask| usable < mask.count() as usize);
            let masks = ranks.iter().filter_map(|&rank| client.get_from(rank, &key(rank)).ok());
            if is_rationed { usable < ranks.len() } else { are_short(masks, ranks.len()) }
        }
        cores => cores < ranks.len(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mask(cores: &[usize]) -> String {
        let mut mask = CpuSet::new();
        cores.iter().for_each(|&core| mask.set(core));
        assert_eq!(decode(&encode(&mask)), cores);
        encode(&mask)
    }

    #[test]
    fn the_masks_count_together_and_each_core_once() {
        let is_crowded = |masks: &[&[usize]]| are_short(masks.iter().map(|cores| mask(cores)), masks.len());
        assert!(!is_crowded(&[&[0, 1], &[2, 3], &[4, 5], &[6, CpuSet::MAX_CPU - 1]]));
        assert!(!is_crowded(&[&[0], &[64], &[9]]));
        assert!(is_crowded(&[&[0, 1], &[0, 1], &[1]]));
        assert!(is_crowded(&[&[5], &[5]]));
    }
}
