//! Spawning jobs and publishing names, for which a singleton first starts a launcher of its own.

use super::connection::Connection;
use super::{Client, SECRET_KEY, Store, handshake, process};
use crate::wire::{ADOPT_OPTION, Message, Program, Spawn, escape};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Command;
use tutti_base::{Class, Error, Result, ensure, error, lock};

impl Client {
    /// Starts a new job, whose ranks can [`get`](Client::get) `entries` without a barrier.
    ///
    /// It returns when the processes exist, not when they have initialised MPI. If one cannot start, none is left.
    pub fn spawn(&self, programs: &[Program], entries: &[(&str, &str)]) -> Result<()> {
        let any = programs.iter().any(|program| program.processes > 0);
        ensure!(any, Spawn, "there is no process to spawn; ask for at least one");
        let connection = self.launcher()?;
        let secret = self.get(SECRET_KEY).ok();
        let entries = entries.iter().copied().chain(secret.as_deref().map(|secret| (SECRET_KEY, secret)));
        let entries = entries.map(|(key, value)| super::entry(key, value)).collect::<Result<_>>()?;
        let directory = connection.native.then(|| std::env::current_dir().unwrap_or_else(|_| ".".into()));
        let reply = connection.exchange(&Spawn { programs: programs.to_vec(), entries, directory }.encode()?)?;
        reply.refusal().map_or(Ok(()), |reason| Err(error!(Spawn, "{reason}")))
    }

    /// Whether a [`spawn`](Client::spawn) started this job.
    pub fn is_spawned(&self) -> bool {
        self.spawned
    }

    /// Whether jobs under the same launcher may be on other machines. Only then are the next two calls of use.
    pub fn spans_hosts(&self) -> bool {
        self.welcome.spans_hosts
    }

    /// Lets other jobs know this one as `alias`, from the next barrier on.
    pub fn set_alias(&self, alias: u64) -> Result<()> {
        self.launcher()?.post(Message::new("alias").with("alias", alias))
    }

    /// What `rank` of the job known as `alias` [`put`](Client::put) under `key`, if it runs on another machine.
    pub fn get_from_afar(&self, alias: u64, rank: usize, key: &str) -> Result<Option<String>> {
        let request = Message::new("get_afar").with("alias", alias).with("rank", rank).with("key", escape(key));
        Ok(self.launcher()?.exchange(&[request])?.text("value").ok())
    }

    /// Makes `port` known as `service` to every process under the same launcher.
    pub fn publish(&self, service: &str, port: &str) -> Result<()> {
        let request = Message::new("publish_name").with("service", escape(service)).with("port", escape(port));
        self.ask_about(service, request, Class::Service, "is already published").map(drop)
    }

    /// The port that was published as `service`.
    pub fn lookup(&self, service: &str) -> Result<String> {
        let request = Message::new("lookup_name").with("service", escape(service));
        self.ask_about(service, request, Class::Name, "is not published under this launcher")?.text("port")
    }

    /// Withdraws `service`.
    pub fn unpublish(&self, service: &str) -> Result<()> {
        let request = Message::new("unpublish_name").with("service", escape(service));
        self.ask_about(service, request, Class::Service, "is not published").map(drop)
    }

    fn ask_about(&self, service: &str, request: Message, class: Class, complaint: &str) -> Result<Message> {
        let reply = self.launcher()?.exchange(&[request])?;
        match reply.refusal() {
            Some(_) => Err(Error::new(class, format_args!("the service {service:?} {complaint}"))),
            None => Ok(reply),
        }
    }

    fn launcher(&self) -> Result<&Connection> {
        if let Some(connection) = self.connection.get() {
            return Ok(connection);
        }
        let Store::Own(store) = &self.store else {
            return Err(error!(UnsupportedOperation, "under PMIx, Tutti cannot spawn or publish; use Tutti's mpiexec"));
        };
        let _one_thread_starts_it = lock(store);
        match self.connection.get() {
            Some(connection) => Ok(connection),
            None => start_launcher().map(|connection| self.connection.get_or_init(|| connection)),
        }
    }
}

/// Runs the `mpiexec` that is installed with this library, or else the one on the `PATH`.
fn start_launcher() -> Result<Connection> {
    let installed = process::own_file().and_then(|library| Some(library.parent()?.parent()?.join("bin/mpiexec")));
    let path = installed.filter(|path| path.exists()).unwrap_or_else(|| PathBuf::from("mpiexec"));
    let failed = |cause: &dyn std::fmt::Display| {
        error!(Spawn, "a process started without mpiexec needs Tutti's for this, and {path:?} did not start: {cause}")
    };
    let (ours, theirs) = UnixStream::pair().map_err(|cause| failed(&cause))?;
    // It is never waited for: it ends after this process does, or after the last job that it spawned.
    Command::new(&path).arg(ADOPT_OPTION).stdin(OwnedFd::from(theirs)).spawn().map_err(|cause| failed(&cause))?;
    let connection = Connection::new(ours.into(), true);
    connection.call(handshake::init()).map_err(|cause| failed(&cause))?;
    Ok(connection)
}
