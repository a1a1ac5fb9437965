//! What a rank learns about its job when it starts.

use super::Message;
use crate::NodeMap;
use std::hash::{BuildHasher, RandomState};
use tutti_base::{Result, error};

/// The answers to a starting rank's questions. Tutti's launcher puts them in the environment; others are asked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Welcome {
    /// The name of the job, and of its key-value store.
    pub job: String,
    /// The number of ranks.
    pub size: usize,
    /// Which of the job's programs this rank runs.
    pub app_number: Option<usize>,
    /// How many processes could usefully run in all.
    pub universe_size: Option<usize>,
    /// Where the ranks are.
    pub nodes: NodeMap,
    /// Whether the launcher may put other jobs on other machines, and can tell this one where.
    pub spans_hosts: bool,
}

impl Welcome {
    /// The environment variable that holds it.
    pub const VARIABLE: &str = "PMI_TUTTI_WELCOME";

    /// A name that no other job has.
    pub fn new_job_name() -> String {
        // The standard library seeds its hashers from the kernel's random numbers.
        format!("tutti-{:016x}", RandomState::new().hash_one(std::process::id()))
    }

    /// The variable's value for the ranks of `launcher`, which is a process id.
    pub fn encode(&self, launcher: u32) -> String {
        let or_unknown = |number: Option<usize>| number.map_or(-1, |number| number as i64);
        let message = Message::new("welcome").with("launcher", launcher).with("kvsname", &self.job);
        let message = message.with("size", self.size).with("appnum", or_unknown(self.app_number));
        let message = message.with("universe", or_unknown(self.universe_size)).with("mapping", &self.nodes);
        message.with("spans", self.spans_hosts).encode().trim_end().to_owned()
    }

    /// The inverse of [`Welcome::encode`].
    pub fn decode(text: &str) -> Result<(Self, u32)> {
        let message = Message::parse(text)?;
        let size = message.field("size")?;
        let nodes = message.get("mapping").and_then(|mapping| NodeMap::parse(mapping, size));
        let welcome = Self {
            job: message.field("kvsname")?,
            size,
            app_number: message.field("appnum").ok(),
            spans_hosts: message.field("spans")?,
            universe_size: message.field("universe").ok(),
            nodes: nodes.ok_or_else(|| error!(Other, "{} has no valid mapping", Self::VARIABLE))?,
        };
        Ok((welcome, message.field("launcher")?))
    }
}
