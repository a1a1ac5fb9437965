//! What a rank that has long been blocked tells Tutti's launcher, for the report of a deadlock.

use super::{Message, escape};
use tutti_base::{Result, error};

/// The name of the socket on which a launcher describes its jobs, before its process id.
pub const STATUS_SOCKET: &str = "tutti-launcher-";

/// A communicator: its context, which is equal on all its ranks, and what to call it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// Its context.
    pub id: u64,
    /// Text that the user chose, or a description.
    pub name: String,
    /// Whether it has every rank of the job.
    pub is_whole_job: bool,
}

/// Which way an [`Operation`] goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// A send that is not complete.
    Send,
    /// A receive that is not complete.
    Receive,
    /// A message that has come, and that no receive takes.
    Unmatched,
}

/// The other end of an [`Operation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Peer {
    /// A wildcard.
    Any,
    /// This rank of the same job.
    Rank(usize),
    /// One of another job, or of a communicator that has been freed.
    Unknown,
}

/// One of the user's own messages.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operation {
    /// Its direction.
    pub direction: Direction,
    /// Its other end.
    pub peer: Peer,
    /// Its tag, unless that is a wildcard.
    pub tag: Option<i32>,
    /// Its communicator.
    pub place: Place,
}

/// A blocked call, and what its process has pending.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Blockage {
    /// Such as `MPI_Recv`.
    pub call: String,
    /// Where it runs, if it is collective.
    pub collective: Option<Place>,
    /// The first few.
    pub operations: Vec<Operation>,
    /// How many more sends and receives are pending.
    pub omitted: usize,
    /// Whether the process has met any of another job.
    pub knows_others: bool,
}

impl Blockage {
    /// How long a call has been quiet when it is reported.
    pub const DELAY: std::time::Duration = std::time::Duration::from_secs(2);

    /// The request `blocked`. The request `resumed` takes it back.
    pub fn encode(&self) -> Message {
        let with_place = |message: Message, key: &str, place: &Place| {
            let message =
                message.with(format_args!("{key}_id"), place.id).with(format_args!("{key}_name"), escape(&place.name));
            message.with(format_args!("{key}_whole"), place.is_whole_job)
        };
        let mut message = Message::new("blocked").with("call", escape(&self.call)).with("omitted", self.omitted);
        message = message.with("others", self.knows_others).with("operations", self.operations.len());
        for (index, Operation { direction, peer, tag, place }) in self.operations.iter().enumerate() {
            let peer = if let Peer::Rank(rank) = peer { rank.to_string() } else { format!("{peer:?}") };
            message =
                with_place(message, &index.to_string(), place).with(format_args!("{index}_way"), *direction as u8);
            message =
                message.with(format_args!("{index}_peer"), peer).with(format_args!("{index}_tag"), tag.unwrap_or(-1));
        }
        self.collective.iter().fold(message, |message, place| with_place(message, "collective", place))
    }

    /// The inverse of [`Blockage::encode`].
    pub fn decode(message: &Message) -> Result<Self> {
        let place = |key: &str| -> Result<Place> {
            let (id, name) = (message.field(&format!("{key}_id"))?, message.text(&format!("{key}_name"))?);
            Ok(Place { id, name, is_whole_job: message.field(&format!("{key}_whole"))? })
        };
        let operation = |index: usize| {
            let way: usize = message.field(&format!("{index}_way"))?;
            let direction = [Direction::Send, Direction::Receive, Direction::Unmatched].get(way).copied();
            let peer = match message.get(&format!("{index}_peer")) {
                Some("Any") => Peer::Any,
                other => other.and_then(|rank| rank.parse().ok()).map_or(Peer::Unknown, Peer::Rank),
            };
            Ok(Operation {
                direction: direction.ok_or_else(|| error!(Other, "there is no direction {way}"))?,
                peer,
                tag: Some(message.field(&format!("{index}_tag"))?).filter(|&tag| tag >= 0),
                place: place(&index.to_string())?,
            })
        };
        Ok(Self {
            call: message.text("call")?,
            collective: place("collective").ok(),
            operations: (0..message.field("operations")?).map(operation).collect::<Result<_>>()?,
            omitted: message.field("omitted")?,
            knows_others: message.field("others")?,
        })
    }
}

#[test]
fn a_blockage_survives_the_wire() {
    let place = Place { id: u64::MAX, name: "a b\n=".into(), is_whole_job: true };
    let operation = |(direction, peer, tag)| Operation { direction, peer, tag, place: place.clone() };
    let kinds = [
        (Direction::Send, Peer::Rank(3), Some(0)),
        (Direction::Receive, Peer::Any, None),
        (Direction::Unmatched, Peer::Unknown, Some(7)),
    ];
    let operations = kinds.map(operation).into();
    let blockage =
        Blockage { call: "MPI_Wait".into(), collective: Some(place), operations, omitted: 2, knows_others: true };
    assert_eq!(Blockage::decode(&Message::parse(&blockage.encode().encode()).unwrap()).unwrap(), blockage);
}
