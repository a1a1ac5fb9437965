//! Running a command with a time limit, and judging what it did.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::time::{Duration, Instant};

/// Long enough for a loaded machine: it only turns a hang into a failure.
pub(crate) const DEFAULT_SECONDS: u64 = 60;
const SHOWN_CHARACTERS: usize = 4000;

/// What a finished command did.
#[derive(Debug)]
pub struct Outcome {
    command: String,
    /// Its exit status, or as in a shell 128 more than the signal that ended it.
    pub status: i32,
    /// Its standard output.
    pub output: String,
    /// Its standard error.
    pub errors: String,
}

impl Outcome {
    /// Asserts that the status is 0.
    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits_with(0)
    }

    /// Asserts the status.
    #[track_caller]
    pub fn exits_with(self, status: i32) -> Self {
        assert!(self.status == status, "expected status {status}, seen {}{}", self.status, self.story());
        self
    }

    /// Asserts that standard output or standard error contains `text`.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.output.contains(text) || self.errors.contains(text), "expected {text:?}{}", self.story());
        self
    }

    /// The lines of standard output, sorted, since ranks print in any order.
    pub fn sorted_lines(&self) -> Vec<&str> {
        let mut lines: Vec<_> = self.output.lines().collect();
        lines.sort_unstable();
        lines
    }

    pub(crate) fn story(&self) -> String {
        let Self { command, output, errors, .. } = self;
        format!("\n$ {command}\n{output:.SHOWN_CHARACTERS$}{errors:.SHOWN_CHARACTERS$}")
    }
}

/// Runs `command` to its end.
#[track_caller]
pub fn run(command: &mut Command) -> Outcome {
    run_within(command, DEFAULT_SECONDS)
}

/// Runs `command` to its end, which must come within `seconds`.
#[track_caller]
pub fn run_within(command: &mut Command, seconds: u64) -> Outcome {
    let (output, errors) = (tempfile::tempfile().unwrap(), tempfile::tempfile().unwrap());
    let started = command.stdout(output.try_clone().unwrap()).stderr(errors.try_clone().unwrap()).spawn();
    let mut child = started.unwrap_or_else(|cause| panic!("cannot run {command:?}: {cause}"));
    let ended = holds_within(seconds, || child.try_wait().unwrap().is_some());
    child.kill().unwrap();
    let status = child.wait().unwrap();
    let status = status.code().unwrap_or_else(|| 128 + status.signal().unwrap());
    let outcome = Outcome { command: format!("{command:?}"), status, output: text(output), errors: text(errors) };
    assert!(ended, "no end in {seconds} s{}", outcome.story());
    outcome
}

/// Whether `probe`, such as `gfortran --version`, works here. If not, it says that the test is skipped.
pub fn is_installed(probe: &[&str]) -> bool {
    let works = Command::new(probe[0]).args(&probe[1..]).output().is_ok_and(|output| output.status.success());
    if !works {
        // Unlike `eprintln!`, this is not hidden for a test that passes.
        let test = std::thread::current().name().unwrap_or("a test").to_owned();
        _ = writeln!(std::io::stderr(), "skipped {test}: `{}` does not work here", probe.join(" "));
    }
    works
}

/// Waits for something that must happen.
#[track_caller]
pub fn wait_until(what: &str, condition: impl FnMut() -> bool) {
    assert!(holds_within(DEFAULT_SECONDS, condition), "waited in vain until {what}");
}

fn holds_within(seconds: u64, mut condition: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !condition() {
        if start.elapsed().as_secs() >= seconds {
            return false;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    true
}

fn text(mut file: File) -> String {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}
