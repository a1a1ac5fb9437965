//! `mpiexec`: starts the ranks of a job, answers their PMI-1 requests, carries their output, and ends them together.
//!
//! It is one process with one thread on each host. Once the ranks run, it blocks only in [`tree::Node::wait`].

mod host;
mod input;
mod job;
mod launcher;
mod options;
mod output;
mod placement;
mod profile;
mod replace;
mod system;
mod tree;

use anyhow::Result;
use launcher::Launcher;
use options::Action;
use rustix::io::Errno;
use std::io::Write;
use std::process::ExitCode;

/// The status for a command line that makes no sense.
const USAGE_STATUS: u8 = 2;

fn main() -> ExitCode {
    let (outcome, failure_status) = match options::parse(std::env::args_os().skip(1)) {
        Ok(action) => (perform(action), 1),
        Err(error) => (Err(error), USAGE_STATUS),
    };
    ExitCode::from(outcome.unwrap_or_else(|error| {
        let cause = error.downcast_ref::<Errno>().copied().map(std::io::Error::from);
        let cure = cause.as_ref().or(error.downcast_ref()).map_or("", tutti_base::cure_for);
        _ = writeln!(std::io::stderr(), "mpiexec: {error:#}{cure}");
        error.downcast_ref::<job::CannotRun>().map_or(failure_status, job::CannotRun::status)
    }))
}

fn perform(action: Action) -> Result<u8> {
    match action {
        Action::Print(text) => Ok(std::io::stdout().write_all(text.as_bytes()).map(|()| 0)?),
        Action::Launch(options, mut programs) => {
            if options.replace_mpi {
                programs.iter_mut().try_for_each(|program| replace::replace_mpi(program, &options.variables))?;
            }
            Launcher::launch(options, &programs)?.run()
        }
        Action::Adopt => Launcher::adopt()?.run(),
        Action::Agent => tree::serve_as_agent(),
    }
}
