//! What the launcher and its hosts tell each other. Orders go down the tree, and events come up.

use crate::job::{Environment, Launch, RankId, StreamId};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::time::Duration;

/// What holds on every host.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setup {
    /// What the ranks get.
    pub environment: Environment,
    /// The launcher's working directory.
    pub directory: Option<OsString>,
    /// The pipes for each rank: 1 if its output and errors go to the same place, or else 2.
    pub streams: usize,
    /// The path of `mpiexec`, which is the same everywhere.
    pub agent: OsString,
    pub remote_shell: String,
    pub fanout: usize,
    /// The silence after which a host is taken for dead.
    pub patience: Duration,
}

/// A host's index and name.
pub type Address = (usize, String);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Order {
    /// The first order: you are `own`, and are to reach `below`.
    Join {
        setup: Box<Setup>,
        own: usize,
        below: Vec<Address>,
    },
    Start(Box<Launch>),
    /// Kill a job that could not start everywhere, and say no more of it.
    Cancel(u32),
    Reply {
        host: usize,
        to: RankId,
        text: String,
    },
    /// For rank 0, which answers with [`Event::InputTaken`]. No text is the end.
    Input {
        host: usize,
        text: Vec<u8>,
    },
    Signal(i32),
    /// Whether to leave the ranks' output in their pipes.
    Pause(bool),
    /// Take what the pipes hold, and close them.
    Drain,
}

impl Order {
    /// The one host that it is for, if it is not for all.
    pub fn addressee(&self) -> Option<usize> {
        if let Self::Reply { host, .. } | Self::Input { host, .. } = *self { Some(host) } else { None }
    }
}

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Exit {
    Status(u8),
    Signal(i32),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Event {
    /// A host's ranks of a job run: each rank with its process id. `notes` are for the user.
    Started {
        job: u32,
        ranks: Vec<(usize, i32)>,
        notes: Vec<String>,
    },
    /// None of them runs.
    NotStarted {
        job: u32,
        host: usize,
        status: u8,
        reason: String,
    },
    /// Bytes from a rank's PMI socket.
    Request(RankId, Vec<u8>),
    /// One read from a pipe. No text is the end.
    Output(StreamId, Vec<u8>),
    /// All of the rank's requests have come before this.
    Exited(RankId, Exit),
    /// A rank did something, described here, that it cannot go on from.
    Stuck(RankId, String),
    InputTaken,
    /// Nothing more will be heard of `hosts`: the one that the message names, and those reached through it.
    Lost {
        hosts: Vec<usize>,
        message: String,
    },
}
