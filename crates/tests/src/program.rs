//! Running a C program as the comments at its top ask.

use crate::outcome::DEFAULT_SECONDS;
use crate::{compile, root, run_within, scratch, tool};
use std::path::Path;
use std::process::{Command, Stdio};

/// Any error or lost block fails the test.
const MEMCHECK: &[&str] = &["valgrind", "--quiet", "--error-exitcode=98", "--fair-sched=yes", "--leak-check=full"];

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
/// With `TEST_MEMCHECK` set, each rank runs under Valgrind.
pub fn check_program(name: &str, wrapper: &str) {
    check(name, wrapper, std::env::var_os("TEST_MEMCHECK").is_some())
}

/// As [`check_program`], always under Valgrind.
pub fn check_under_memcheck(name: &str) {
    check(name, "mpicc", true)
}

fn check(name: &str, wrapper: &str, under_memcheck: bool) {
    let source = format!("tests/c/{name}");
    let header = Header(std::fs::read_to_string(root().join(&source)).unwrap());
    if under_memcheck && header.first("memcheck", "") == "never" {
        return;
    }
    let folder = scratch();
    let program =
        compile(wrapper, &source, folder.path(), &Vec::from_iter(header.first("flags", "").split_whitespace()));
    let seconds = header.all("seconds").next().map_or(DEFAULT_SECONDS, |seconds| seconds.parse().unwrap());
    let (seconds, checker) = if under_memcheck { (10 * seconds, MEMCHECK) } else { (seconds, &[][..]) };
    for settings in [""].into_iter().chain(header.all("settings")) {
        for ranks in header.first("ranks", "2").split([' ', ',']).filter(|ranks| !ranks.is_empty()) {
            let mut words = checker.iter().map(Path::new).chain([&*program]);
            let mut command = if ranks == "singleton" { Command::new(words.next().unwrap()) } else { tool("mpiexec") };
            if ranks != "singleton" {
                command.args(["-n", ranks]);
            }
            command.args(words);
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
