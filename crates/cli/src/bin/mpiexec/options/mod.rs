//! The command line, in MPICH's and Open MPI's spellings. Long options with one dash rule out the usual parsers.

#[cfg(test)]
mod tests;

use crate::host::Policy;
use crate::job::{Program, Variable, parse_variable};
use crate::placement::{HostList, Mapping};
use crate::profile::Wishes;
use crate::tree::AGENT_OPTION;
use anyhow::{Context, Result, anyhow, bail, ensure};
use std::ffi::{OsStr, OsString};
use std::iter::Peekable;
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;
use tutti_bootstrap::wire::ADOPT_OPTION;

const USAGE: &str = include_str!("usage.txt");
const VERSION: &str = concat!("mpiexec (Tutti) ", env!("CARGO_PKG_VERSION"), "\n");
/// What separates two programs.
const SEPARATOR: &str = ":";

/// What the command line asks for.
#[derive(Debug, PartialEq)]
pub enum Action {
    Print(&'static str),
    Launch(Options, Vec<Program>),
    /// Serve the singleton that started this process.
    Adopt,
    /// Serve the launcher on another host that started this process.
    Agent,
}

/// The choices that hold for the first job, and for all that it spawns.
#[derive(Debug, Default, PartialEq)]
pub struct Options {
    pub variables: Vec<Variable>,
    pub tag_output: bool,
    pub replace_mpi: bool,
    pub hosts: Option<HostList>,
    pub mapping: Mapping,
    pub binding: Policy,
    pub report_bindings: bool,
    pub abort_on_deadlock: bool,
    pub check: bool,
    pub timeout: Option<Duration>,
    pub universe_size: Option<usize>,
    pub profile: Wishes,
}

pub fn parse(words: impl Iterator<Item = OsString>) -> Result<Action> {
    let mut parser = Parser { words: words.peekable(), attached: None, options: Options::from_environment()? };
    if parser.words.next_if(|word| word == ADOPT_OPTION).is_some() {
        return Ok(Action::Adopt);
    }
    if parser.words.next_if(|word| word == AGENT_OPTION).is_some() {
        return Ok(Action::Agent);
    }
    let mut programs = Vec::new();
    loop {
        let mut program = Program::default();
        while let Some(option) = parser.next_option() {
            match option.trim_start_matches('-') {
                "h" | "help" => return Ok(Action::Print(USAGE)),
                "V" | "version" => return Ok(Action::Print(VERSION)),
                "" => break,
                name => parser.apply(name, &mut program).with_context(|| option.clone())?,
            }
        }
        let command = parser.words.next().filter(|word| word != SEPARATOR);
        program.command =
            command.context("name a program, as in `mpiexec -n 4 ./program`; --help lists the options")?;
        program.arguments = std::iter::from_fn(|| parser.words.next_if(|word| word != SEPARATOR)).collect();
        programs.push(program);
        if parser.words.next().is_none() {
            return Ok(Action::Launch(parser.options, programs));
        }
    }
}

impl Options {
    pub fn from_environment() -> Result<Self> {
        fn read<T>(name: &'static str, parse: fn(&OsStr) -> Result<T>) -> Result<Option<T>> {
            std::env::var_os(name).filter(|text| !text.is_empty()).map(|text| parse(&text)).transpose().context(name)
        }
        let (timeout, universe_size) = (read("MPIEXEC_TIMEOUT", seconds)?, read("MPIEXEC_UNIVERSE_SIZE", count)?);
        Ok(Self { timeout: timeout.flatten(), universe_size, ..Self::default() })
    }
}

struct Parser<Words: Iterator> {
    words: Peekable<Words>,
    /// The value in `--name=value`, until the option takes it.
    attached: Option<OsString>,
    options: Options,
}

impl<Words: Iterator<Item = OsString>> Parser<Words> {
    fn next_option(&mut self) -> Option<String> {
        let word = self.words.next_if(|word| word.as_bytes().starts_with(b"-"))?;
        let (name, value) = parse_variable(&word).map_or((word, None), |(name, value)| (name, Some(value)));
        self.attached = value;
        Some(name.to_string_lossy().into_owned())
    }

    fn apply(&mut self, name: &str, program: &mut Program) -> Result<()> {
        match name {
            "n" | "np" | "c" => program.count = count(&self.value()?)?,
            "wdir" | "wd" => program.directory = Some(self.value()?),
            "path" => program.search_path = Some(self.value()?),
            "env" => program.variables.push(self.variable()?),
            "genv" => {
                let variable = self.variable()?;
                self.options.variables.push(variable);
            }
            "x" => {
                let variable = parse_variable(&self.value()?);
                self.options.variables.extend(variable);
            }
            "l" | "tag-output" | "prepend-rank" => self.options.tag_output = true,
            "replace-mpi" => self.options.replace_mpi = true,
            "bind-to" => self.options.binding = self.value()?.to_string_lossy().parse()?,
            "report-bindings" => self.options.report_bindings = true,
            "timeout" => self.options.timeout = seconds(&self.value()?)?,
            "abort-on-deadlock" => self.options.abort_on_deadlock = true,
            "check" => self.options.check = true,
            "profile" => self.options.profile.screen = true,
            "trace" => self.options.profile.trace = Some(self.value()?.into()),
            "report" => self.options.profile.report = Some(self.value()?.into()),
            "usize" => self.options.universe_size = Some(count(&self.value()?)?),
            "host" | "H" => program.hosts = Some(HostList::parse(&self.value()?.to_string_lossy())?),
            "hosts" => self.options.hosts = Some(HostList::parse(&self.value()?.to_string_lossy())?),
            "f" | "hostfile" | "machinefile" => self.options.hosts = Some(HostList::read(self.value()?.as_ref())?),
            "ppn" | "npernode" | "N" => self.options.mapping = Mapping::PerNode(count(&self.value()?)?),
            "map-by" => self.options.mapping = self.value()?.to_string_lossy().parse()?,
            "oversubscribe" | "allow-run-as-root" | "envall" | "genvall" => {}
            _ => bail!("there is no such option; --help lists them"),
        }
        ensure!(self.attached.is_none(), "it takes no value");
        Ok(())
    }

    fn value(&mut self) -> Result<OsString> {
        self.attached.take().or_else(|| self.words.next()).context("a value must follow it")
    }

    /// `NAME VALUE` or `NAME=VALUE`.
    fn variable(&mut self) -> Result<Variable> {
        let word = self.value()?;
        ensure!(!matches!(word.as_bytes(), [] | [b'=', ..]), "the variable needs a name");
        parse_variable(&word).map_or_else(|| Ok((word, self.value()?)), Ok)
    }
}

fn count(text: &OsStr) -> Result<usize> {
    let count = text.to_string_lossy().trim().parse::<i32>().ok().filter(|&count| count > 0);
    count.map(|count| count as usize).ok_or_else(|| anyhow!("{text:?} is not a whole number from 1 to {}", i32::MAX))
}

/// As in other launchers, 0 or less means no limit.
fn seconds(text: &OsStr) -> Result<Option<Duration>> {
    let seconds = text.to_string_lossy().trim().parse::<f64>().ok().filter(|&seconds| seconds <= u32::MAX.into());
    let seconds = seconds.ok_or_else(|| anyhow!("{text:?} is not a number of seconds"))?;
    Ok((seconds > 0.0).then(|| Duration::from_secs_f64(seconds)))
}
