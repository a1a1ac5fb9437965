//! Merging the text of many ranks without tearing a line. There is no I/O here.

use crate::job::RankId;
use std::time::{Duration, Instant};

/// The most text that waits for one rank to finish its line.
const HELD_LIMIT: usize = 16 << 20;

/// Whether the merged text ends in the middle of a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Line {
    Complete,
    /// This rank may yet finish it, so the others wait.
    Open(RankId),
    /// Its rank has gone.
    Abandoned,
}

/// The text bound for one of the launcher's own streams.
#[derive(Debug)]
pub struct Lines {
    /// Ready to be written.
    pub merged: Vec<u8>,
    line: Line,
    /// Whole lines that wait for an open one, until `give_up_at`.
    held: Vec<u8>,
    give_up_at: Option<Instant>,
    patience: Duration,
}

impl Lines {
    pub fn new(patience: Duration) -> Self {
        Self { merged: Vec::new(), line: Line::Complete, held: Vec::new(), give_up_at: None, patience }
    }

    /// The rank whose unfinished line has been let through.
    pub fn owner(&self) -> Option<RankId> {
        if let Line::Open(owner) = self.line { Some(owner) } else { None }
    }

    /// When [`Lines::break_line`] is due.
    pub fn give_up_at(&self) -> Option<Instant> {
        self.give_up_at
    }

    /// Adds `text`, with `label` before each line. If the line of another rank is open, it counts as whole lines.
    pub fn add(&mut self, rank: RankId, label: &str, text: &[u8]) {
        let Some(&last) = text.last() else { return };
        if self.owner().is_some_and(|owner| owner != rank) {
            append(&mut self.held, label, text, false);
            self.held.extend((last != b'\n').then_some(b'\n'));
            self.give_up_at.get_or_insert_with(|| Instant::now() + self.patience);
            if self.held.len() > HELD_LIMIT {
                self.break_line();
            }
            return;
        }
        if self.line == Line::Abandoned {
            self.break_line();
        }
        append(&mut self.merged, label, text, self.line != Line::Complete);
        if last == b'\n' { self.line_ended() } else { self.line = Line::Open(rank) }
    }

    /// Adds a line of the launcher's own, at once.
    pub fn report(&mut self, message: &str) {
        self.break_line();
        self.merged.extend(format!("mpiexec: {message}\n").bytes());
    }

    /// `rank` will write no more. Its last line gets an end only if other text follows.
    pub fn close(&mut self, rank: RankId) {
        if self.owner() == Some(rank) {
            if self.held.is_empty() { self.line = Line::Abandoned } else { self.break_line() }
        }
    }

    /// Ends the open line, if there is one.
    pub fn break_line(&mut self) {
        self.merged.extend((self.line != Line::Complete).then_some(b'\n'));
        self.line_ended();
    }

    /// The line has been ended, by its rank or by a terminal's echo.
    pub fn line_ended(&mut self) {
        self.merged.append(&mut self.held);
        (self.line, self.give_up_at) = (Line::Complete, None);
    }
}

fn append(to: &mut Vec<u8>, label: &str, text: &[u8], mut within_line: bool) {
    if label.is_empty() {
        return to.extend_from_slice(text);
    }
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        if !std::mem::take(&mut within_line) {
            to.extend_from_slice(label.as_bytes());
        }
        to.extend_from_slice(line);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const A: RankId = RankId { job: 0, rank: 0 };
    const B: RankId = RankId { job: 0, rank: 1 };

    fn after_a_prompt() -> Lines {
        let mut lines = Lines::new(Duration::ZERO);
        lines.add(A, "a:", b"size? ");
        lines.add(B, "b:", b"one\ntwo\n");
        assert_eq!(lines.merged, b"a:size? ");
        lines
    }

    #[test]
    fn others_wait_for_an_open_line() {
        let mut lines = after_a_prompt();
        lines.add(A, "a:", b"7\n");
        assert_eq!((&lines.merged[..], lines.give_up_at()), (&b"a:size? 7\nb:one\nb:two\n"[..], None));
    }

    #[test]
    fn they_do_not_wait_for_ever_or_join_the_line() {
        let mut lines = after_a_prompt();
        assert!(lines.give_up_at().is_some());
        lines.break_line();
        lines.add(A, "a:", b"7\n");
        assert_eq!(lines.merged, b"a:size? \nb:one\nb:two\na:7\n");
    }

    #[test]
    fn a_last_line_is_ended_only_to_make_room() {
        let mut lines = Lines::new(Duration::ZERO);
        for (rank, merged) in [(A, "end"), (B, "end\nend")] {
            lines.add(rank, "", b"end");
            lines.close(rank);
            assert_eq!(lines.merged, merged.as_bytes());
        }
    }
}
