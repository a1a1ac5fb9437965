//! `tutti doctor`: what this machine allows, whether a job runs on it, and the cure for each problem.

mod machine;
mod software;
mod trial;

use anyhow::{Result, bail, ensure};
use lexopt::prelude::*;
use std::io::Write;

/// What a check found.
enum Finding {
    Fine(String),
    /// Jobs run, but not as well as they could. With the cure.
    Warning(String, String),
    /// Jobs do not run. With the cure.
    Problem(String, String),
}

pub fn command(mut arguments: lexopt::Parser, output: &mut dyn Write) -> Result<()> {
    match arguments.next()? {
        None => {}
        Some(Long("as-rank")) => return trial::as_rank(output),
        Some(Short('h') | Long("help")) => return Ok(write!(output, "{}", crate::USAGE)?),
        Some(other) => bail!(other.unexpected()),
    }
    let own_path = std::env::current_exe()?;
    writeln!(output, "{}, in {}\n", crate::info::VERSION, own_path.ancestors().nth(2).unwrap_or(&own_path).display())?;
    let checks = [
        ("path", software::path(&own_path)),
        ("settings", software::settings()),
        ("compilers", software::compilers()),
        ("scheduler", software::scheduler()),
        ("cores", machine::cores()),
        ("open files", machine::open_files()),
        ("networks", machine::networks()),
        ("GPU", machine::gpu()),
    ];
    let mut problems = 0;
    for (subject, finding) in checks.into_iter().chain(trial::run(&own_path)) {
        let (mark, text, cure) = match &finding {
            Finding::Fine(text) => ("ok", text, None),
            Finding::Warning(text, cure) => ("warning", text, Some(cure)),
            Finding::Problem(text, cure) => ("PROBLEM", text, Some(cure)),
        };
        writeln!(output, "{mark:8}{subject:13}{text}")?;
        if let Some(cure) = cure {
            writeln!(output, "{:21}cure: {cure}", "")?;
        }
        problems += usize::from(matches!(finding, Finding::Problem(..)));
    }
    ensure!(problems == 0, "jobs cannot run here until each PROBLEM above is cured");
    Ok(())
}
