//! Running a C program as the comments at its top ask.

use crate::outcome::DEFAULT_SECONDS;
use crate::{compile, root, run_within, scratch, tool};
use std::process::{Command, Stdio};

/// The lines `// key: value` of a source file.
struct Header(String);

impl Header {
    fn all(&self, key: &str) -> impl Iterator<Item = &str> {
        let values =
            self.0.lines().filter_map(move |line| line.strip_prefix("// ")?.strip_prefix(key)?.strip_prefix(':'));
        values.map(str::trim)
    }

    fn first<'a>(&'a self, key: &str, default: &'a str) -> &'a str {
        self.all(key).next().unwrap_or(default)
    }
}

/// Compiles `tests/c/{name}` with `wrapper`, and runs it on each of its rank counts with each of its settings.
pub fn check_program(name: &str, wrapper: &str) {
    let source = format!("tests/c/{name}");
    let header = Header(std::fs::read_to_string(root().join(&source)).unwrap());
    let folder = scratch();
    let program =
        compile(wrapper, &source, folder.path(), &Vec::from_iter(header.first("flags", "").split_whitespace()));
    let seconds = header.all("seconds").next().map_or(DEFAULT_SECONDS, |seconds| seconds.parse().unwrap());
    for settings in [""].into_iter().chain(header.all("settings")) {
        for ranks in header.first("ranks", "2").split([' ', ',']).filter(|ranks| !ranks.is_empty()) {
            let mut command = if ranks == "singleton" { Command::new(&program) } else { tool("mpiexec") };
            if ranks != "singleton" {
                command.args(["-n", ranks]).arg(&program);
            }
            let variables = settings.split_whitespace().map(|pair| pair.split_once('=').expect("NAME=value"));
            command.envs(variables).current_dir(&folder).stdin(Stdio::null());
            let mut outcome = run_within(&mut command, seconds);
            match header.first("status", "0") {
                "failure" => assert!(outcome.status != 0, "expected a failure{}", outcome.story()),
                status => outcome = outcome.exits_with(status.parse().unwrap()),
            }
            header.all("prints").fold(outcome, |outcome, text| outcome.prints(text));
        }
    }
}
