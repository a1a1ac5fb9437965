//! `tutti`: questions about the installed library.

mod doctor;
mod info;
mod ps;
mod run;
mod tune;

use anyhow::{Result, bail};
use lexopt::prelude::*;
use std::io::{self, Write};
use std::process::ExitCode;

const USAGE: &str = include_str!("usage.txt");

fn main() -> ExitCode {
    match dispatch(lexopt::Parser::from_env(), &mut io::stdout().lock()) {
        Err(error)
            if error.downcast_ref().is_none_or(|error: &io::Error| error.kind() != io::ErrorKind::BrokenPipe) =>
        {
            eprintln!("tutti: {error:#}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn dispatch(mut arguments: lexopt::Parser, output: &mut dyn Write) -> Result<()> {
    match arguments.next()? {
        Some(Value(command)) if command == "info" => info::command(arguments, output),
        Some(Value(command)) if command == "doctor" => doctor::command(arguments, output),
        Some(Value(command)) if command == "ps" => ps::command(arguments, output),
        Some(Value(command)) if command == "run" => run::command(arguments),
        Some(Value(command)) if command == "tune" => tune::command(arguments, output),
        Some(Short('V') | Long("version")) => Ok(writeln!(output, "{}", info::VERSION)?),
        None | Some(Short('h') | Long("help")) => Ok(write!(output, "{USAGE}")?),
        Some(other) => bail!("{}\n\n{USAGE}", other.unexpected()),
    }
}
