//! Measurements, as tables and as rules.

use std::fmt;
use std::io::{self, Write};
use tutti_collective::{Collective, Rule};

const MARK: &str = "outcome: ";

/// The result of one trial. Its text is how rank 0 tells the command.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Seconds(f64),
    /// A precondition did not hold, or a user's algorithm declined.
    Inapplicable,
    Wrong,
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Seconds(seconds) => write!(formatter, "{MARK}{seconds:e}"),
            Self::Inapplicable => write!(formatter, "{MARK}inapplicable"),
            Self::Wrong => write!(formatter, "{MARK}wrong"),
        }
    }
}

impl std::str::FromStr for Outcome {
    type Err = ();

    fn from_str(line: &str) -> Result<Self, ()> {
        match line.rsplit_once(MARK).ok_or(())?.1 {
            "inapplicable" => Ok(Self::Inapplicable),
            "wrong" => Ok(Self::Wrong),
            seconds => seconds.parse().map(Self::Seconds).map_err(drop),
        }
    }
}

pub struct Measurement {
    pub collective: Collective,
    pub bytes: usize,
    pub algorithm: &'static str,
    pub outcome: Outcome,
}

impl Measurement {
    pub fn label(&self) -> String {
        format!("{}={}", self.collective.name(), self.algorithm)
    }

    fn seconds(&self) -> f64 {
        if let Outcome::Seconds(seconds) = self.outcome { seconds } else { f64::INFINITY }
    }
}

/// One collective's measurements, in a row for each length. Every row has the same algorithms.
fn rows(table: &[Measurement]) -> Vec<&[Measurement]> {
    table.chunk_by(|one, next| one.bytes == next.bytes).collect()
}

/// The column with the least geometric mean over `rows`.
fn fastest(rows: &[&[Measurement]]) -> Option<usize> {
    let costs =
        (0..rows[0].len()).map(|column| (column, rows.iter().map(|row| row[column].seconds().ln()).sum::<f64>()));
    costs.filter(|(_, cost)| cost.is_finite()).min_by(|one, other| one.1.total_cmp(&other.1)).map(|(column, _)| column)
}

pub fn print(table: &[Measurement], ranks: usize, output: &mut dyn Write) -> io::Result<()> {
    let rows = rows(table);
    let is_shown = |column: &usize| rows.iter().any(|row| row[*column].outcome != Outcome::Inapplicable);
    let columns: Vec<_> =
        (0..rows[0].len()).filter(is_shown).map(|at| (at, rows[0][at].algorithm.len().max(9))).collect();
    writeln!(output, "{} on {ranks} ranks, in microseconds (* is the fastest)", table[0].collective.name())?;
    let names: String = columns.iter().map(|&(at, width)| format!(" {:>width$} ", rows[0][at].algorithm)).collect();
    writeln!(output, "{:>9}{}", "bytes", names.trim_end())?;
    for &row in &rows {
        let cells = columns.iter().map(|&(at, width)| match row[at].outcome {
            Outcome::Seconds(time) => {
                format!(" {:width$.2}{}", time * 1e6, if fastest(&[row]) == Some(at) { '*' } else { ' ' })
            }
            Outcome::Inapplicable => format!(" {:>width$} ", "-"),
            Outcome::Wrong => format!(" {:>width$} ", "WRONG"),
        });
        writeln!(output, "{:9}{}", row[0].bytes, cells.collect::<String>().trim_end())?;
    }
    writeln!(output)
}

/// A rule for each run of lengths with the same winner. Runs meet at the geometric mean of two lengths.
pub fn rules(table: &[Measurement], ranks: usize, one_node: bool) -> Vec<Rule> {
    let (rows, collective) = (rows(table), table[0].collective);
    let same_winner = |one: &_, next: &_| collective.has_private_lengths() || fastest(&[*one]) == fastest(&[*next]);
    let (mut rules, mut end, mut min_bytes) = (Vec::new(), 0, None);
    for run in rows.chunk_by(same_winner) {
        end += run.len();
        let max_bytes = rows.get(end).map(|next| (rows[end - 1][0].bytes * next[0].bytes).isqrt());
        rules.extend(fastest(run).map(|column| Rule {
            collective,
            algorithm: run[0][column].algorithm.into(),
            min_ranks: Some(ranks),
            max_ranks: Some(ranks),
            min_bytes,
            max_bytes,
            one_node: Some(one_node),
        }));
        min_bytes = max_bytes.map(|bytes| bytes + 1);
    }
    rules
}

#[cfg(test)]
mod tests {
    use super::*;

    fn winners(collective: Collective) -> Vec<(String, Option<usize>, Option<usize>)> {
        let times = [(8, [1.0, 2.0]), (64, [1.0, 2.0]), (512, [9.0, 2.0])];
        let table = times.iter().flat_map(|&(bytes, row)| {
            let outcomes = [Outcome::Seconds(row[0]), Outcome::Seconds(row[1]), Outcome::Inapplicable];
            ["a", "b", "c"].into_iter().zip(outcomes).map(move |(algorithm, outcome)| Measurement {
                collective,
                bytes,
                algorithm,
                outcome,
            })
        });
        let rules = rules(&table.collect::<Vec<_>>(), 4, true);
        rules.into_iter().map(|rule| (rule.algorithm.into_owned(), rule.min_bytes, rule.max_bytes)).collect()
    }

    #[test]
    fn each_run_of_winners_gets_a_rule_unless_lengths_are_private() {
        assert_eq!(winners(Collective::Alltoall), [("a".into(), None, Some(181)), ("b".into(), Some(182), None)]);
        assert_eq!(winners(Collective::Alltoallv), [("b".into(), None, None)]);
    }
}
