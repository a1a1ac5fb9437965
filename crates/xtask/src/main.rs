//! `cargo xtask`: the project's own commands.

mod dist;
mod generate;
mod install;
mod manuals;
mod run;
mod workspace;

use anyhow::{Result, bail};
use lexopt::prelude::*;
use std::process::{Command, ExitCode};
use workspace::{cargo, hand_over};

const USAGE: &str = "\
usage: cargo xtask COMMAND

  install --prefix DIR [--profile dev]       build Tutti and install it in DIR
  dist [--profile dev] [--output DIR]        make a tarball of an install, in DIR (default: dist)
  run [--profile dev] [-n N] FILE [ARG...]   build Tutti, then compile a C or C++ program and run it on N ranks
  test [ARG...]                              run all the tests; the arguments go to `cargo test`
  bench [ARG...]                             time Tutti beside other MPI libraries; see `cargo xtask bench --help`
  generate                                   rewrite the generated headers and manual pages
";

fn main() -> ExitCode {
    dispatch(lexopt::Parser::from_env()).map_or_else(
        |error| {
            eprintln!("xtask: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn dispatch(mut arguments: lexopt::Parser) -> Result<()> {
    let command = match arguments.next()? {
        Some(Value(command)) => command.string()?,
        None | Some(Short('h') | Long("help")) => "help".to_owned(),
        Some(other) => bail!(other.unexpected()),
    };
    match command.as_str() {
        "install" => install::command(arguments),
        "dist" => dist::command(arguments),
        "run" => run::command(arguments),
        "test" => hand_over(cargo().args(["test", "--workspace", "--no-fail-fast"]).args(arguments.raw_args()?)),
        "bench" => bench(arguments),
        "generate" => generate::command(),
        "help" => {
            print!("{USAGE}");
            Ok(())
        }
        _ => bail!("there is no command {command:?}\n\n{USAGE}"),
    }
}

fn bench(mut arguments: lexopt::Parser) -> Result<()> {
    let arguments: Vec<_> = arguments.raw_args()?.collect();
    let mut compare = Command::new("python3");
    compare.arg(workspace::root().join("bench/compare.py"));
    if !arguments.iter().any(|argument| argument == "--help" || argument == "-h" || argument == "--prefix") {
        compare.arg("--prefix").arg(install::under_target(install::DEFAULT_PROFILE)?);
    }
    hand_over(compare.args(arguments))
}
