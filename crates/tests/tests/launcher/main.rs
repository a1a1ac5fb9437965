//! `mpiexec`, with shell scripts and a bare PMI client as its ranks.

mod cluster;
mod ending;
mod hangs;
mod hosts;
mod placement;
mod profile;
mod scale;
mod services;
mod streams;

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdout, Command, Stdio};
use tutti_tests::{prefix, root};

const PMI_RANK: &str = env!("CARGO_BIN_EXE_pmi-rank");

/// `mpiexec` with these words, where `pmi-rank` stands for that program.
fn mpiexec(words: &str) -> Command {
    let mut command = tutti_tests::tool("mpiexec");
    command.args(words.split_whitespace().map(|word| if word == "pmi-rank" { PMI_RANK } else { word }));
    command.stdin(Stdio::null()).env("TUTTI_REMOTE_SHELL", no_ssh());
    command
}

fn no_ssh() -> String {
    format!("'{}'", root().join("tests/cluster/no-ssh").display())
}

/// A `PATH` on which `mpiexec` is the one under test.
fn search_path() -> String {
    format!("{}:{}", prefix().join("bin").display(), std::env::var("PATH").unwrap())
}

fn pipeline(script: &str) -> tutti_tests::Outcome {
    let mut shell = Command::new("bash");
    shell.args(["-o", "pipefail", "-c", script]).env("PATH", search_path()).env("TUTTI_REMOTE_SHELL", no_ssh());
    tutti_tests::run(shell.stdin(Stdio::null()))
}

/// A job whose ranks run `script`.
fn shell(options: &str, script: &str) -> Command {
    let mut command = mpiexec(options);
    command.args(["sh", "-c", script]);
    command
}

/// A launcher that is still running. If a test fails, it is killed.
struct Running {
    launcher: Child,
    output: BufReader<ChildStdout>,
}

impl Running {
    fn start(mut command: Command) -> Self {
        let mut launcher = command.stdout(Stdio::piped()).spawn().unwrap();
        Self { output: BufReader::new(launcher.stdout.take().unwrap()), launcher }
    }

    fn read_until(&mut self, end: u8) -> String {
        let mut text = Vec::new();
        self.output.read_until(end, &mut text).unwrap();
        String::from_utf8(text).unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.launcher.kill().and_then(|()| self.launcher.wait());
    }
}
