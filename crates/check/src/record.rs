//! What a rank tells the launcher, in the order of its calls.

use crate::{Mistake, Signature};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;

/// Which of a rank's sites, signatures or names. Each kind is counted from 0, in the order of the records.
pub type Index = u32;
/// Which of a rank's sends, receives and collectives. Later ones have greater ids.
pub type Id = u64;

/// One step of a rank.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Record {
    /// Defines the next site.
    Site(Site),
    /// Defines the next signature.
    Signature(Signature),
    /// Defines the next name.
    Name(String),
    /// A send or a receive starts.
    Transfer(Transfer),
    /// A receive that a matched probe started is given its site and its buffer.
    Buffer(Id, Index, Data),
    /// What became of a transfer is known.
    Fate(Id, Fate),
    /// A collective starts.
    Collective(Collective),
    /// The program learns that an operation is over, or gives it up.
    End(Id, Ending),
    /// A one-sided call at this site moves the first data into the second.
    OneSided(Index, Data, Data),
    /// A second thread communicates, so the order of the records is not one that the program enforces.
    Threads,
    /// A mistake that concerns only this rank, with its sites and its particulars.
    Mistake(Mistake, Vec<Index>, String),
    /// The rank has finalized, and these are left. A later list replaces this one.
    Closed(Vec<Leftover>),
}

/// A call, and where the program makes it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    /// Such as `MPI_Send`.
    pub call: String,
    /// The caller, its caller and so on.
    pub frames: Vec<Frame>,
}

/// A call instruction.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Frame {
    /// The path of the program or library.
    pub object: OsString,
    /// That file's length, to tell it from another of the same name on the launcher's host.
    pub length: u64,
    /// The address that the linker gave to the instruction.
    pub address: u64,
}

/// A communicator, window or file, as one of its ranks sees it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Place {
    /// Equal on all its ranks, and on no others.
    pub id: u64,
    /// What to call it.
    pub name: Index,
    /// Tells apart the two groups of an intercommunicator.
    pub side: bool,
    /// The rank in the own group.
    pub rank: u32,
    /// The size of the own group.
    pub size: u32,
    /// The size of the other group, or 0.
    pub remote_size: u32,
    /// Whether all its ranks are of one job, so that the launcher is sure to hear from them.
    pub is_one_job: bool,
}

impl Place {
    /// The side of the ranks that data go to and come from.
    pub(crate) fn peer_side(&self) -> bool {
        self.side ^ (self.remote_size > 0)
    }
}

/// What a buffer holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Data {
    /// The pattern of its basic types.
    pub signature: Index,
    /// Its packed length.
    pub bytes: u64,
}

/// Which way a [`Transfer`] goes, and when it may end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Way {
    /// A receive.
    Receive,
    /// A standard or ready send, which may wait for its receive.
    Send,
    /// A send that must wait for its receive.
    SynchronousSend,
    /// A send that never waits for its receive.
    BufferedSend,
}

/// A send or a receive.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Transfer {
    /// Its id.
    pub id: Id,
    /// The call that gave its arguments.
    pub site: Index,
    /// Its way.
    pub way: Way,
    /// Its communicator.
    pub place: Place,
    /// The other rank there, unless any will do.
    pub peer: Option<u32>,
    /// The other rank within the job, if it is of this job.
    pub peer_in_job: Option<u32>,
    /// Its tag, unless any will do.
    pub tag: Option<i32>,
    /// Its buffer, if a datatype describes that.
    pub data: Option<Data>,
}

/// What became of a [`Transfer`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fate {
    /// It takes part in matching just as it was posted.
    AsPosted,
    /// It received a message with this source, tag and length.
    Received(u32, i32, u64),
    /// It was cancelled or refused.
    Void,
    /// The program gave it up before anyone could tell.
    Unknown,
}

/// How the program learned that an operation was over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    /// It did not.
    Unseen,
    /// It could have done nothing but wait, at this site.
    Awaited(Index),
    /// It would have gone another way if the operation had taken longer, as after a test or with a wildcard.
    Chosen,
}

/// The root of a [`Collective`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Root {
    /// A rank among the peers.
    Rank(u32),
    /// `MPI_ROOT`.
    Here,
    /// `MPI_PROC_NULL`.
    Null,
}

/// What one rank of a [`Collective`] sends, or receives.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub enum Spread {
    /// Nothing.
    #[default]
    Nothing,
    /// The same with each peer that takes part.
    Same(Data),
    /// An entry for each peer.
    Each(Vec<Data>),
    /// An entry for each neighbour, in the order in which they match.
    Edges(Vec<(u32, Data)>),
}

impl Spread {
    /// The data for `peer`, unless they go by edges.
    pub fn with(&self, peer: usize) -> Option<Data> {
        match self {
            Self::Same(data) => Some(*data),
            Self::Each(each) => each.get(peer).copied(),
            Self::Nothing | Self::Edges(_) => None,
        }
    }
}

/// One rank's part in a collective call.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Collective {
    /// Its id.
    pub id: Id,
    /// Its site, which names the call.
    pub site: Index,
    /// Where it runs.
    pub place: Place,
    /// How many collective calls the rank has made there before.
    pub sequence: u64,
    /// Its root, if it has one.
    pub root: Option<Root>,
    /// The name of its operation, if it has one.
    pub operation: Option<Index>,
    /// What it sends.
    pub sends: Spread,
    /// What it receives.
    pub receives: Spread,
}

/// Requests or handles from one site that outlive MPI.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Leftover {
    /// Which of the two.
    pub mistake: Mistake,
    /// Where they were made.
    pub site: Index,
    /// What to call one.
    pub noun: String,
    /// How many there are.
    pub count: u64,
}
