//! A process's end of the conversation with its launcher.

mod connection;
mod discovery;
mod dynamic;
mod farewell;
mod handshake;
mod pmix;
mod process;
#[cfg(test)]
mod tests;

use crate::NodeMap;
use crate::wire::{Blockage, KEY_LIMIT, Message, VALUE_LIMIT, Welcome, escape, unescape};
use connection::Connection;
use discovery::Launcher;
use handshake::Greeted;
use pmix::Pmix;
use rustix::rand::{GetRandomFlags, getrandom};
use std::collections::HashMap;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};
use tutti_base::{Result, ensure, error, lock};

const SECRET_KEY: &str = "tutti-secret";

/// Who keeps the job's keys and values.
#[derive(Debug)]
enum Store {
    /// A singleton does so itself.
    Own(Mutex<HashMap<String, String>>),
    /// The launcher at the other end of the connection.
    Pmi,
    Pmix(Box<Pmix>),
}

/// This process's place in its job, and a key-value store that the job shares.
#[derive(Debug)]
pub struct Client {
    rank: usize,
    welcome: Welcome,
    spawned: bool,
    launcher: Option<u32>,
    /// A singleton has none until it spawns or publishes, and under PMIx there never is one.
    connection: OnceLock<Connection>,
    store: Store,
    last_words: Mutex<Vec<fn()>>,
}

impl Client {
    /// Joins the job that the launcher started, or without a launcher makes a job of this process alone.
    ///
    /// Under a launcher, a process can connect only once; programs that it then runs are singletons.
    pub fn connect() -> Result<Self> {
        static CONNECTED: AtomicBool = AtomicBool::new(false);
        let launcher = discovery::discover(|name| std::env::var(name).ok())?;
        let again = CONNECTED.fetch_or(launcher != Launcher::Absent, Ordering::Relaxed);
        ensure!(!again, Other, "this process has already used its one connection to the launcher");
        let spawned = std::env::var("PMI_SPAWNED").is_ok_and(|flag| flag != "0");
        let client = match launcher {
            Launcher::Absent => return Self::singleton().with_secret(),
            Launcher::Descriptor { descriptor, rank, size, job } => {
                Self::launched(handshake::over_descriptor(descriptor, rank, size, job.as_deref())?, spawned)
            }
            Launcher::Port { address, id } => Self::launched(handshake::over_port(&address, id)?, spawned),
            Launcher::Pmix => {
                let pmix = Box::new(Pmix::connect()?);
                Self { rank: pmix.rank(), welcome: pmix.welcome()?, store: Store::Pmix(pmix), ..Self::singleton() }
            }
        };
        process::mark_taken();
        process::buffer_by_line();
        client.with_secret()
    }

    fn launched(Greeted { connection, rank, welcome, launcher }: Greeted, spawned: bool) -> Self {
        Self {
            rank,
            welcome,
            spawned,
            launcher,
            connection: connection.into(),
            store: Store::Pmi,
            last_words: Mutex::default(),
        }
    }

    fn singleton() -> Self {
        let nodes = NodeMap::regular(1, 1);
        let welcome = Welcome {
            job: Welcome::new_job_name(),
            size: 1,
            app_number: None,
            universe_size: None,
            nodes,
            spans_hosts: false,
        };
        let store = Store::Own(Mutex::default());
        Self {
            rank: 0,
            welcome,
            spawned: false,
            launcher: None,
            connection: OnceLock::new(),
            store,
            last_words: Mutex::default(),
        }
    }

    /// Rank 0 makes the secret up, unless the job has its parent's.
    fn with_secret(self) -> Result<Self> {
        if self.rank == 0 && !self.spawned {
            let mut secret = [0; 32];
            getrandom(&mut secret, GetRandomFlags::empty()).map_err(|cause| error!(Other, "getrandom: {cause}"))?;
            self.put(SECRET_KEY, &escape(secret))?;
        }
        Ok(self)
    }

    /// Random bytes that only this job and those spawned from it know. It is a [`get`](Client::get), so it needs a
    /// barrier first. The secret is in no command line or environment, and is as safe as the launcher's own links.
    pub fn secret(&self) -> Result<[u8; 32]> {
        unescape(&self.get(SECRET_KEY)?).try_into().map_err(|_| error!(Other, "the launcher garbled the job's secret"))
    }

    /// This process's rank in its job.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The number of ranks in the job.
    pub fn size(&self) -> usize {
        self.welcome.size
    }

    /// A name that all of the job's ranks share. It is unique among the launcher's jobs, and random if that is Tutti's.
    pub fn job_name(&self) -> &str {
        &self.welcome.job
    }

    /// `MPI_APPNUM`: which of the job's programs this process runs.
    pub fn app_number(&self) -> Option<usize> {
        self.welcome.app_number
    }

    /// `MPI_UNIVERSE_SIZE`, if the launcher has an opinion.
    pub fn universe_size(&self) -> Option<usize> {
        self.welcome.universe_size
    }

    /// The process that this node's ranks descend from. It is not their parent if a script stands between.
    pub fn launcher_process(&self) -> u32 {
        self.launcher.unwrap_or_else(std::os::unix::process::parent_id)
    }

    /// The name of what it speaks to its launcher.
    pub fn protocol(&self) -> &'static str {
        match (&self.store, self.connection.get()) {
            (Store::Pmix(_), _) => "PMIx",
            (_, Some(connection)) if connection.is_version2 => "PMI-2",
            (_, Some(_)) => "PMI-1",
            (_, None) => "none",
        }
    }

    /// Where the job's ranks are.
    pub fn nodes(&self) -> NodeMap {
        self.welcome.nodes.clone()
    }

    /// Stores any text under a key that no other rank uses. Every rank can read it after the next barrier.
    pub fn put(&self, key: &str, value: &str) -> Result<()> {
        let (key, value) = entry(key, value)?;
        match &self.store {
            Store::Own(store) => {
                lock(store).insert(key, value);
                Ok(())
            }
            Store::Pmi => {
                let request = Message::new("put").with("kvsname", self.job_name()).with("key", key);
                self.connection.wait().post(request.with("value", value))
            }
            Store::Pmix(pmix) => pmix.put(&key, &value),
        }
    }

    /// Sleeps until every rank of the job has called it.
    pub fn barrier(&self) -> Result<()> {
        match &self.store {
            Store::Own(_) => Ok(()),
            Store::Pmi => self.connection.wait().call(Message::new("barrier_in")).map(drop),
            Store::Pmix(pmix) => pmix.barrier(),
        }
    }

    /// What rank 0, or the parent of a spawned job, stored under `key`.
    pub fn get(&self, key: &str) -> Result<String> {
        self.get_from(0, key)
    }

    /// What `rank` [`put`](Client::put) under `key`. It costs a round trip to the launcher.
    pub fn get_from(&self, rank: usize, key: &str) -> Result<String> {
        let word = match &self.store {
            Store::Own(store) => lock(store).get(&escape(key)).cloned(),
            Store::Pmi => {
                let request = Message::new("get").with("kvsname", self.job_name()).with("key", escape(key));
                let reply = self.connection.wait().exchange(&[request])?;
                reply.field("value").ok().filter(|_| reply.refusal().is_none())
            }
            Store::Pmix(pmix) => pmix.get(rank, &escape(key)),
        };
        let word = word.ok_or_else(|| error!(Other, "rank {rank} of this job has not stored {key:?}"))?;
        Ok(String::from_utf8_lossy(&unescape(&word)).into_owned())
    }

    /// Tells the launcher that this process may now exit without harm to the others.
    pub fn finalize(&self) -> Result<()> {
        match (&self.store, self.connection.get()) {
            (Store::Pmix(pmix), _) => pmix.finalize(),
            (_, Some(connection)) if connection.is_version2 => connection.duplicate().map(farewell::say_at_exit),
            (_, connection) => connection.map_or(Ok(()), |connection| connection.tell(Message::new("finalize"))),
        }
    }

    /// Takes back a [`finalize`](Client::finalize), for a new session.
    pub fn reopen(&self) -> Result<()> {
        let Store::Pmix(pmix) = &self.store else {
            farewell::withdraw();
            let told = self.connection.get().filter(|connection| !connection.is_version2);
            return told.map_or(Ok(()), |connection| connection.tell(handshake::init()));
        };
        process::replace_variable("PMIX_RANK", &self.rank.to_string());
        let outcome = pmix.reopen();
        process::mark_taken();
        outcome
    }

    /// Whether there is a launcher that [`report_blockage`](Client::report_blockage) can tell.
    pub fn hears_of_blockages(&self) -> bool {
        self.connection.get().is_some_and(|connection| connection.native)
    }

    /// Says that a thread has long been blocked, or with `None` that one such has resumed.
    pub fn report_blockage(&self, blockage: Option<&Blockage>) {
        if let Some(connection) = self.connection.get().filter(|connection| connection.native) {
            // If the launcher is gone, so is the job.
            _ = connection.interrupt(&blockage.map_or_else(|| Message::new("resumed"), Blockage::encode).unanswered());
        }
    }

    /// Sends `bytes` to the top `mpiexec`, and says whether that is Tutti's and has not gone. `topic` is one word.
    ///
    /// Any thread may call it at any time, even after [`finalize`](Client::finalize). Records arrive whole and in
    /// order, before the launcher hears of this process's exit.
    pub fn send_record(&self, topic: &str, bytes: &[u8]) -> bool {
        self.connection
            .get()
            .is_some_and(|connection| connection.native && connection.send_record(topic, bytes).is_ok())
    }

    /// Makes a request that only Tutti's launcher knows, and gives its reply.
    pub fn ask(&self, request: Message) -> Result<Message> {
        let connection = self.connection.get().filter(|connection| connection.native);
        connection.ok_or_else(|| error!(Other, "only Tutti's mpiexec knows {:?}", request.command()))?.call(request)
    }

    /// Has [`abort`](Client::abort) run `work` first.
    pub fn before_abort(&self, work: fn()) {
        lock(&self.last_words).push(work);
    }

    /// Prints `message`, unless it is empty, and ends the whole job with `code` as its status.
    pub fn abort(&self, code: i32, message: &str) -> ! {
        process::flush_output();
        if !message.is_empty() {
            _ = std::io::stderr().write_all(format!("{}\n", message.trim_end()).as_bytes());
        }
        let last_words = std::mem::take(&mut *lock(&self.last_words));
        last_words.into_iter().for_each(|work| work());
        tutti_base::memcheck::unshare_all();
        if let Some(connection) = self.connection.get() {
            // If the launcher is gone, so is the job.
            _ = connection.interrupt(&Message::new("abort").with("exitcode", code).with("message", "abort"));
        }
        if let Store::Pmix(pmix) = &self.store {
            pmix.abort(exit_status(code).into());
        }
        process::exit_at_once(exit_status(code))
    }
}

/// The exit status for an abort with `code`. It is 0 only if the code is, although only eight bits fit.
pub fn exit_status(code: i32) -> u8 {
    if code != 0 && code as u8 == 0 { 1 } else { code as u8 }
}

/// A key and its value as they go on the wire.
fn entry(key: &str, value: &str) -> Result<(String, String)> {
    let (key, value) = (escape(key), escape(value));
    ensure!(key.len() < KEY_LIMIT, Other, "the PMI key {key:?} must be shorter than {KEY_LIMIT} bytes");
    ensure!(value.len() < VALUE_LIMIT, Other, "the PMI value of {key:?} must be shorter than {VALUE_LIMIT} bytes");
    Ok((key, value))
}
