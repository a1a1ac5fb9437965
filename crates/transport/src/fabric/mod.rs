//! The transport over libfabric, which is loaded when a job asks for it.
//!
//! A process has one reliable endpoint for all its lanes. Each frame is one message, from and into a slot of registered
//! memory. Providers may complete messages out of order, so a sender numbers the frames of each link.

mod api;
mod endpoint;
mod link;
mod network;
mod reader;

pub use endpoint::Endpoint;
pub use link::FabricLink;
pub use network::Fabric;
pub(crate) use reader::FabricReader;

use crate::sockets::{PREFIX, Prefix};

/// The longest payload of a frame.
pub(crate) const LONGEST_PAYLOAD: usize = 128 << 10;
/// The bytes before the payload: a [`Label`], and the same prefix as on a socket.
const HEAD: usize = LABEL + PREFIX;
const LABEL: usize = 32;

/// Who sent a frame, and its place in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Label {
    /// What only the job's processes know.
    token: [u8; 16],
    rank: u32,
    lane: u32,
    sequence: u64,
}

impl Label {
    fn encode(&self) -> [u8; LABEL] {
        let rest = u128::from(self.rank) | u128::from(self.lane) << 32 | u128::from(self.sequence) << 64;
        [self.token, rest.to_le_bytes()].as_flattened().try_into().expect("two halves make a label")
    }

    /// None unless `message` is exactly one frame.
    fn decode(message: &[u8]) -> Option<(Self, Prefix, &[u8])> {
        let (&token, rest) = message.split_first_chunk()?;
        let (&numbers, rest) = rest.split_first_chunk()?;
        let (prefix, payload) = rest.split_first_chunk()?;
        let prefix = Prefix::decode(prefix).filter(|prefix| prefix.length == payload.len())?;
        let numbers = u128::from_le_bytes(numbers);
        let label =
            Self { token, rank: numbers as u32, lane: (numbers >> 32) as u32, sequence: (numbers >> 64) as u64 };
        Some((label, prefix, payload))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Header;

    #[test]
    fn only_a_whole_frame_is_read() {
        let label = Label { token: [7; 16], rank: u32::MAX, lane: 3, sequence: 1 << 40 };
        let prefix = Prefix { header: Header { kind: 1, words: [2, 3] }, details: [4; 4], length: 2 };
        let message = [&label.encode()[..], &prefix.encode(), b"abc"].concat();
        for length in 0..=message.len() {
            assert_eq!(Label::decode(&message[..length]), (length == HEAD + 2).then_some((label, prefix, &b"ab"[..])));
        }
    }
}
