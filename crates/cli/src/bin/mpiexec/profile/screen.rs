//! The profile for a terminal. However many ranks there are, it has about forty lines.

use super::digest::{Digest, Time};
use super::label;
use super::tables::{duration, name_members, percent};
use crate::job::RankId;
use std::collections::BTreeMap;
use tutti_base::text::printable;

const CALLS_SHOWN: usize = 10;
const OTHERS_SHOWN: usize = 5;
/// More ranks than this share rows, by how long they compute.
const RANK_ROWS: usize = 5;
/// Ranks whose computing differs by less than this part of the run are alike.
const NEGLIGIBLE: f64 = 0.02;

pub fn show(digest: &Digest) -> String {
    let mean = Time::mean(digest.times().map(|(_, time)| time));
    let parts = digest.parts().iter().map(|(name, part)| format!("{name} {}", percent(part(mean), mean.total())));
    let mut lines = vec![format!("time: {}", Vec::from_iter(parts).join(", "))];
    lines.extend(digest.imbalance().map(|(id, most, mean)| {
        let (id, ratio, excess) = (label(id), most / mean, duration(most - mean));
        format!("imbalance: rank {id} is busy {ratio:.2} times as long as the mean, or {excess} longer")
    }));
    lines.extend(digest.caveats());
    lines.extend(rank_rows(digest));
    for table in digest.tables(CALLS_SHOWN, OTHERS_SHOWN) {
        lines.extend(align(&table.columns, table.rows.into_iter().map(|row| row.cells)));
    }
    let body = String::from_iter(lines.iter().map(|line| format!("\n  {line}").trim_end_matches(' ').to_owned()));
    format!("profile of {}: {}{body}", printable(&digest.commands), digest.extent())
}

fn rank_rows(digest: &Digest) -> Vec<String> {
    let computing = digest.times().map(|(_, time)| time.computing);
    let (least, most) = (computing.clone().fold(f64::MAX, f64::min), computing.fold(0.0, f64::max));
    let run = Time::mean(digest.times().map(|(_, time)| time)).total();
    let width = ((most - least) / RANK_ROWS as f64).max(NEGLIGIBLE * run);
    let are_few = digest.ranks.len() <= RANK_ROWS;
    let mut groups = BTreeMap::<usize, Vec<(RankId, Time)>>::new();
    for (index, (id, time)) in digest.times().enumerate() {
        let group = if are_few { index } else { (((most - time.computing) / width) as usize).min(RANK_ROWS - 1) };
        groups.entry(group).or_default().push((id, time));
    }
    let row = |group: &Vec<(RankId, Time)>| {
        let mean = Time::mean(group.iter().map(|&(_, time)| time));
        let parts = digest.parts().iter().map(|(_, part)| duration(part(mean)));
        [name_members(group.iter().map(|&(id, _)| id))].into_iter().chain(parts).collect()
    };
    let heading = if are_few { "time of" } else { "mean time of" };
    let columns = Vec::from_iter([heading].into_iter().chain(digest.parts().iter().map(|&(name, _)| name)));
    align(&columns, groups.values().map(row))
}

/// An empty line, and then the rows under their headings: the first column to the left, and the rest to the right.
fn align(columns: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Vec<String> {
    let headings = Vec::from_iter(columns.iter().map(|&column| column.to_owned()));
    let rows =
        Vec::from_iter([headings].into_iter().chain(rows.map(|row| row.iter().map(|cell| printable(cell)).collect())));
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let cell = |(column, text): (usize, &String)| match column {
        0 => format!("{text:<0$}", width(0)),
        _ => format!("  {text:>0$}", width(column)),
    };
    [String::new()].into_iter().chain(rows.iter().map(|row| row.iter().enumerate().map(cell).collect())).collect()
}
