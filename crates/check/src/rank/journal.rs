//! A rank's records, and their way to the launcher.

use super::stack::{Callers, Stack};
use crate::Signature;
use crate::record::{Data, Index, Record, Site};
use rustc_hash::FxHashMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Duration;
use tutti_base::lock;
use tutti_datatype::Datatype;
use tutti_transport::spawn_quietly;

/// Records leave when there are this many bytes of them, or when they have waited this long.
const BATCH: usize = 32 << 10;
const PATIENCE: Duration = Duration::from_millis(10);

/// Takes a batch of records to the launcher, from any thread.
pub type Outlet = Box<dyn FnMut(&[u8]) + Send>;

/// Numbers a rank's sites, signatures and names, and sends its records in batches.
#[derive(Default)]
pub struct Journal {
    outbox: Arc<Outbox>,
    stack: Stack,
    sites: FxHashMap<(&'static str, Callers), Index>,
    signatures: FxHashMap<Signature, Index>,
    names: FxHashMap<String, Index>,
    has_news: bool,
}

#[derive(Default)]
struct Outbox {
    batch: Mutex<Batch>,
    started: Condvar,
}

#[derive(Default)]
struct Batch {
    bytes: Vec<u8>,
    outlet: Option<Outlet>,
    /// Whether the timer knows that there are records.
    is_timed: bool,
}

impl Batch {
    fn send(&mut self) {
        if let Some(outlet) = self.outlet.as_mut().filter(|_| !self.bytes.is_empty()) {
            outlet(&self.bytes);
            self.bytes.clear();
        }
    }
}

impl Outbox {
    fn lock(&self) -> MutexGuard<'_, Batch> {
        lock(&self.batch)
    }

    /// Sends the records of a rank that computes or hangs. It sleeps for as long as there are none.
    fn keep_time(&self) {
        loop {
            drop(self.started.wait_while(self.lock(), |batch| !batch.is_timed));
            std::thread::sleep(PATIENCE);
            let mut batch = self.lock();
            batch.is_timed = false;
            batch.send();
        }
    }
}

impl Journal {
    /// Sends the records through `outlet` from now on. Those made so far have been kept.
    pub fn connect(&mut self, outlet: Outlet) -> tutti_base::Result<()> {
        self.outbox.lock().outlet = Some(outlet);
        let outbox = Arc::clone(&self.outbox);
        spawn_quietly("tutti-check", move || outbox.keep_time())
    }

    /// Adds a record.
    pub fn write(&mut self, record: &Record) {
        let mut batch = self.outbox.lock();
        batch.bytes = postcard::to_extend(record, std::mem::take(&mut batch.bytes)).expect("a vector has room");
        if batch.bytes.len() >= BATCH {
            batch.send();
        } else if !std::mem::replace(&mut batch.is_timed, true) {
            self.outbox.started.notify_one();
        }
    }

    /// Sends the records now.
    pub fn flush(&mut self) {
        self.has_news = false;
        self.outbox.lock().send();
    }

    /// Sends the records now if a site is new. A faulty call that crashes its rank mostly does so the first time.
    pub fn flush_news(&mut self) {
        if self.has_news {
            self.flush();
        }
    }

    /// The site of the `call` that this thread is in.
    pub fn site(&mut self, call: &'static str) -> Index {
        let (key, next) = ((call, self.stack.callers()), self.sites.len() as Index);
        let index = *self.sites.entry(key).or_insert(next);
        if index == next {
            self.has_news = true;
            self.write(&Record::Site(Site { call: call.to_owned(), frames: self.stack.frames(&key.1) }));
        }
        index
    }

    /// `bytes` of `datatype`.
    pub fn data(&mut self, datatype: &Datatype, bytes: usize) -> Data {
        let (signature, next) = (Signature::of(datatype), self.signatures.len() as Index);
        let known = self.signatures.get(&signature).copied();
        if known.is_none() {
            self.signatures.insert(signature.clone(), next);
            self.write(&Record::Signature(signature));
        }
        Data { signature: known.unwrap_or(next), bytes: bytes as u64 }
    }

    /// The number of `name`.
    pub fn name(&mut self, name: &str) -> Index {
        self.names.get(name).copied().unwrap_or_else(|| {
            let next = self.names.len() as Index;
            self.names.insert(name.to_owned(), next);
            self.write(&Record::Name(name.to_owned()));
            next
        })
    }
}
