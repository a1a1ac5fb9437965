//! The launcher's end of `--check`: feeding the analysis, and giving its report.

use super::Launcher;
use super::sources::Sources;
use crate::job::RankId;
use anyhow::Result;
use std::fs::OpenOptions;
use std::io::Write;
use tutti_base::settings;
use tutti_check::{Analysis, Who};

/// The status of a job that has otherwise succeeded, if the checker has found an error.
const CHECK_STATUS: u8 = 123;

impl Launcher {
    pub(super) fn on_check_records(&mut self, RankId { job, rank }: RankId, batch: &[u8]) -> Result<()> {
        let analysis = self.analysis.get_or_insert_with(|| {
            let mut sources = Sources::default();
            Analysis::new(Box::new(move |frames| sources.locate(frames)))
        });
        Ok(analysis.read(Who { job, rank }, batch)?)
    }

    /// Lines for the picture of a hang, which say where in the program the ranks' pending operations come from.
    pub(super) fn unfinished_calls(&mut self) -> String {
        let lines = self.analysis.as_mut().map(Analysis::unfinished).unwrap_or_default();
        let heading = if lines.is_empty() { "" } else { "  not complete:\n" };
        lines.iter().fold(heading.to_owned(), |text, line| format!("{text}    {line}\n"))
    }

    /// Gives the findings, once all ranks are gone.
    pub(super) fn report_findings(&mut self) {
        let was_asked = std::mem::take(&mut self.options.check);
        let Some((report, errors)) = self.analysis.take().map(Analysis::conclude) else {
            if was_asked && !self.ending.has_begun() {
                self.output.report("check: nothing was checked, since no rank started MPI through Tutti's C library");
            }
            return;
        };
        if report.is_empty() {
            return;
        }
        let (path, report) = (settings::CHECK_FILE.get(), format!("check: {report}"));
        let append =
            || OpenOptions::new().create(true).append(true).open(&path)?.write_all(format!("{report}\n").as_bytes());
        match (!path.is_empty()).then(append) {
            None => self.output.report(&report),
            Some(Ok(())) => {}
            Some(Err(cause)) => {
                let setting = settings::CHECK_FILE.name;
                self.output.report(&format!("{report}\n  this is not in {path:?}, which {setting} names: {cause}"));
            }
        }
        if errors > 0 {
            self.ending
                .note(CHECK_STATUS, format!("the check found {errors} error{}", if errors == 1 { "" } else { "s" }));
        }
    }
}
