//! The remote shell that runs an agent on another host.

use super::channel::Channel;
use super::protocol::{Address, Order, Setup};
use super::{AGENT_OPTION, frames};
use crate::job::Program;
use crate::system::{self, Group, Start};
use anyhow::{Context, Error, Result};
use rustix::fs::{MemfdFlags, memfd_create};
use std::ffi::OsString;
use std::fs::File;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use tutti_base::settings;

/// How much of the end of the remote shell's errors is shown.
const LAST_WORDS_BYTES: u64 = 1000;

/// The way to one host and those below it. Everything about the job travels over the shell's standard streams, so
/// nothing of it passes through a command line. Dropping it kills the shell, which ends the agent and its ranks.
#[derive(Debug)]
pub struct Link {
    pub host: Address,
    pub channel: Channel,
    errors: File,
    _shell: Group,
}

impl Link {
    pub fn open(setup: &Setup, host: &Address, below: &[Address]) -> Result<Self> {
        let words = shlex::split(&setup.remote_shell).filter(|words| !words.is_empty());
        let mut words = words.with_context(|| format!("{} is not a command", settings::REMOTE_SHELL.name))?.into_iter();
        let agent = shlex::bytes::try_quote(setup.agent.as_bytes())?;
        let remote_command = OsString::from_vec([b"exec ", &*agent, b" ", AGENT_OPTION.as_bytes()].concat());
        let command = words.next().unwrap_or_default().into();
        let arguments = words.chain([host.1.clone()]).map(OsString::from).chain([remote_command]).collect();
        let program = Program { command, arguments, ..Program::default() };
        let shell = program.prepare(std::env::vars_os().collect(), &[])?;

        let (ours, theirs) = UnixStream::pair()?;
        let errors = File::from(memfd_create("remote shell errors", MemfdFlags::CLOEXEC)?);
        let start = Start {
            path: &shell.path,
            arguments: &shell.arguments,
            environment: [&shell.environment, &[]],
            directory: None,
            input: theirs.as_fd(),
            output: theirs.as_fd(),
            errors: errors.as_fd(),
            socket: None,
            processors: None,
            group: None,
        };
        let group = Group::led_by(system::start(&start).map_err(|cause| program.cannot_run(cause))?)?;
        let mut channel = Channel::new(OwnedFd::from(ours.try_clone()?), ours.into(), setup.patience)?;
        channel.send(&frames::encode(&Order::Join { setup: setup.clone().into(), own: host.0, below: below.to_vec() }));
        Ok(Self { host: host.clone(), channel, errors, _shell: group })
    }

    /// Says what went wrong, with what the remote shell had to say.
    pub fn obituary(&self, cause: &Error) -> String {
        let length = self.errors.metadata().map_or(0, |metadata| metadata.len());
        let mut tail = vec![0; length.min(LAST_WORDS_BYTES) as usize];
        _ = self.errors.read_exact_at(&mut tail, length.saturating_sub(LAST_WORDS_BYTES));
        let said = Vec::from_iter(String::from_utf8_lossy(&tail).split_whitespace().map(str::to_owned)).join(" ");
        let said = if said.is_empty() { said } else { format!(" ({said})") };
        let verb = if self.channel.was_greeted() { "lost" } else { "cannot reach" };
        format!("{verb} host {}: {cause:#}{said}", self.host.1)
    }
}
