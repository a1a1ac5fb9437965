//! One program of a job: what was asked for, and how to run it.

use crate::placement::HostList;
use anyhow::{Context, Result};
use rustix::fs::{Access, Mode, OFlags, access};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::{CString, OsStr, OsString};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fmt, io};

/// An environment variable's name and value.
pub type Variable = (OsString, OsString);
pub type Environment = BTreeMap<OsString, OsString>;

/// Splits `NAME=value`.
pub fn parse_variable(text: &OsStr) -> Option<Variable> {
    let mut halves = text.as_bytes().splitn(2, |&byte| byte == b'=').map(|half| OsStr::from_bytes(half).to_owned());
    Some((halves.next()?, halves.next()?))
}

/// A program as the command line or a spawn request gives it. Paths are `OsString`s, which `serde` carries
/// whatever bytes they hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Program {
    pub command: OsString,
    pub arguments: Vec<OsString>,
    /// 0 while the command line has not said.
    pub count: usize,
    pub hosts: Option<HostList>,
    pub directory: Option<OsString>,
    pub search_path: Option<OsString>,
    pub variables: Vec<Variable>,
    /// What relative paths start from, if not the launcher's directory.
    pub origin: Option<OsString>,
}

/// A program that has been found, in the form that the kernel takes.
#[derive(Debug)]
pub struct Executable {
    pub path: CString,
    pub arguments: Vec<CString>,
    pub environment: Vec<CString>,
    pub directory: Option<OwnedFd>,
}

impl Program {
    /// Reads the info keys of a spawn request. As the standard says, unknown ones are ignored.
    pub fn spawned(request: tutti_bootstrap::Program, origin: Option<OsString>) -> Result<Self> {
        let tutti_bootstrap::Program { command, arguments, processes, info } = request;
        let mut program = Self { command, arguments, count: processes, origin, ..Self::default() };
        for (key, value) in info {
            match key.as_str() {
                "wdir" => program.directory = Some(value.into()),
                "path" => program.search_path = Some(value.into()),
                "host" | "hosts" => program.hosts = Some(HostList::parse(&value).context("the info key host")?),
                "env" => {
                    for line in value.lines().filter(|line| !line.trim().is_empty()) {
                        let complaint = || format!("the info key env must hold lines of NAME=value, not {line:?}");
                        program.variables.push(parse_variable(line.as_ref()).with_context(complaint)?);
                    }
                }
                _ => {}
            }
        }
        Ok(program)
    }

    /// `environment` is the job's, and `reserved` says which of the program's own variables to drop.
    pub fn prepare(&self, mut environment: Environment, reserved: &[&str]) -> Result<Executable> {
        environment.extend(self.variables.iter().cloned());
        environment.retain(|name, _| !reserved.iter().any(|reserved| name == reserved));
        let origin = PathBuf::from(self.origin.clone().unwrap_or_default());
        let directory =
            self.directory.as_ref().map(|directory| origin.join(directory)).or(self.origin.clone().map(PathBuf::from));
        let opened = directory.as_ref().map(|directory| {
            environment.insert("PWD".into(), std::fs::canonicalize(directory)?.into());
            Ok::<_, io::Error>(rustix::fs::open(
                directory,
                OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC,
                Mode::empty(),
            )?)
        });
        let opened = opened
            .transpose()
            .with_context(|| format!("cannot start in {:?}", directory.as_ref().unwrap_or(&origin)))?;

        let path = self.find(&environment, directory.as_deref().unwrap_or(&origin), &origin);
        let path = path.and_then(std::path::absolute).map_err(|cause| self.cannot_run(cause))?;
        let c_string = |parts: &[&OsStr]| {
            let bytes: Vec<u8> = parts.iter().flat_map(|part| part.as_bytes()).copied().collect();
            CString::new(bytes).context("an argument or a variable holds a zero byte")
        };
        Ok(Executable {
            path: c_string(&[path.as_ref()])?,
            arguments: [&self.command]
                .into_iter()
                .chain(&self.arguments)
                .map(|word| c_string(&[word]))
                .collect::<Result<_>>()?,
            environment: environment
                .iter()
                .map(|(name, value)| c_string(&[name, "=".as_ref(), value]))
                .collect::<Result<_>>()?,
            directory: opened,
        })
    }

    /// Looks in `-path`; then for a bare name in `PATH`; then in the ranks' directory and in the origin.
    fn find(&self, environment: &Environment, directory: &Path, origin: &Path) -> io::Result<PathBuf> {
        let bare = !self.command.as_bytes().contains(&b'/');
        let lists = self.search_path.iter().chain(environment.get(OsStr::new("PATH")).filter(|_| bare));
        let folders = lists.flat_map(std::env::split_paths).map(|folder| origin.join(folder));
        let mut failure = io::Error::from(rustix::io::Errno::NOENT);
        for candidate in folders.chain([directory.into(), origin.into()]).map(|folder| folder.join(&self.command)) {
            match access(&candidate, Access::EXEC_OK) {
                Ok(()) if candidate.is_file() => return Ok(candidate),
                Ok(()) => failure = rustix::io::Errno::ISDIR.into(),
                Err(cause) if candidate.exists() => failure = cause.into(),
                Err(_) => {}
            }
        }
        Err(failure)
    }

    pub fn cannot_run(&self, cause: io::Error) -> CannotRun {
        CannotRun { command: self.command.clone(), cause }
    }
}

/// A program that is missing, or is not one.
#[derive(Debug)]
pub struct CannotRun {
    command: OsString,
    cause: io::Error,
}

impl CannotRun {
    /// What a shell gives in the same case.
    pub fn status(&self) -> u8 {
        if self.cause.kind() == io::ErrorKind::NotFound { 127 } else { 126 }
    }
}

impl fmt::Display for CannotRun {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "cannot run {:?}: {}", self.command, self.cause)
    }
}

impl std::error::Error for CannotRun {}
