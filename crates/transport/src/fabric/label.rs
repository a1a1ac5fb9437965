//! A frame as a message: a seal, a label, the same prefix as on a socket, and the payload. A link's first frame ends
//! with its sender's address, so that an answer needs nothing from the launcher.
//!
//! Anyone who can reach an endpoint can send to it, and nothing ties one message to the next. So each has a seal, which
//! proves that its sender knows the job's secret. It covers the receiver's rank and all but the payload, and so a
//! recording is of use neither on another link nor at another place on the same.

use crate::secret::{Secret, is_genuine};
use crate::sockets::{PREFIX, Prefix};
use siphasher::sip128::{Hasher128, SipHasher24};
use std::hash::Hasher;

/// The bytes before the payload.
pub(super) const HEAD: usize = SEAL + LABEL + PREFIX;
const SEAL: usize = 16;
const LABEL: usize = 16;

/// Who sent a frame, and its place in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Label {
    pub rank: u32,
    pub lane: u32,
    pub sequence: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Parts<'a> {
    pub label: Label,
    pub prefix: Prefix,
    pub payload: &'a [u8],
    /// Empty in all but a link's first frame.
    pub address: &'a [u8],
}

impl<'a> Parts<'a> {
    /// None unless `message` is exactly one frame. The seal is not checked.
    pub(super) fn of(message: &'a [u8]) -> Option<Self> {
        let (&numbers, rest) = message.get(SEAL..)?.split_first_chunk::<LABEL>()?;
        let (prefix, rest) = rest.split_first_chunk()?;
        let (prefix, numbers) = (Prefix::decode(prefix)?, u128::from_le_bytes(numbers));
        let (payload, address) = rest.split_at_checked(prefix.length)?;
        let label = Label { rank: numbers as u32, lane: (numbers >> 32) as u32, sequence: (numbers >> 64) as u64 };
        (address.is_empty() == (label.sequence > 0)).then_some(Self { label, prefix, payload, address })
    }
}

/// Makes and checks seals, with a key that comes from the job's secret. SipHash takes tens of nanoseconds for that,
/// where the sockets' HMAC would take longer than a fast network does.
pub(super) struct Sealer(SipHasher24);

impl Sealer {
    pub(super) fn new(secret: &Secret, job: u64) -> Self {
        Self(SipHasher24::new_with_key(&secret.sign(&[b"fabric", &job.to_le_bytes()]).as_chunks().0[0]))
    }

    fn seal(&self, to: usize, signed: &[u8], address: &[u8]) -> [u8; SEAL] {
        let mut hasher = self.0;
        [&(to as u64).to_le_bytes(), signed, address].iter().for_each(|part| hasher.write(part));
        hasher.finish128().as_bytes()
    }

    /// What goes before the payload of a frame for the rank `to`, which ends with `address`.
    pub(super) fn head(&self, to: usize, label: Label, prefix: Prefix, address: &[u8]) -> [u8; HEAD] {
        let numbers = u128::from(label.rank) | u128::from(label.lane) << 32 | u128::from(label.sequence) << 64;
        let mut head = [0; HEAD];
        let (seal, signed) = head.split_at_mut(SEAL);
        signed[..LABEL].copy_from_slice(&numbers.to_le_bytes());
        signed[LABEL..].copy_from_slice(&prefix.encode());
        seal.copy_from_slice(&self.seal(to, signed, address));
        head
    }

    /// None unless one of the job's processes made `message` for the rank `to`.
    pub(super) fn open<'a>(&self, to: usize, message: &'a [u8]) -> Option<Parts<'a>> {
        Parts::of(message)
            .filter(|parts| is_genuine(&message[..SEAL], &self.seal(to, &message[SEAL..HEAD], parts.address)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Header;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn sealer() -> Sealer {
        Sealer::new(&Secret([1; 32]), 9)
    }

    fn frame(sequence: u64, address: &[u8]) -> Vec<u8> {
        let prefix =
            Prefix { header: Header { kind: 1, words: [2, 3] }, details: [4; 4], length: 2, wants_haste: false };
        [&sealer().head(5, Label { rank: u32::MAX, lane: 3, sequence }, prefix, address)[..], b"ab", address].concat()
    }

    #[test]
    fn only_a_whole_frame_for_this_rank_of_this_job_is_read() {
        for (sequence, address) in [(0, &b"here"[..]), (1 << 40, b"")] {
            let message = frame(sequence, address);
            let Parts { label, payload, address: read, .. } = sealer().open(5, &message).unwrap();
            assert_eq!((label, payload, read), (Label { rank: u32::MAX, lane: 3, sequence }, &b"ab"[..], address));
            assert!((0..message.len()).all(|length| sealer().open(5, &message[..length]).is_none()));
            assert_eq!(sealer().open(5, &[&message[..], b"c"].concat()), None);
            assert_eq!(sealer().open(6, &message), None);
            assert_eq!(Sealer::new(&Secret([2; 32]), 9).open(5, &message), None);
            assert_eq!(Sealer::new(&Secret([1; 32]), 8).open(5, &message), None);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_change_outside_the_payload_is_refused(changes in prop::collection::hash_map(0..HEAD + 4, 1..=255_u8, 1..4)) {
            let mut message = frame(0, b"here");
            changes.iter().for_each(|(&at, change)| message[if at < HEAD { at } else { at + 2 }] ^= change);
            prop_assert_eq!(sealer().open(5, &message), None);
        }

        #[test]
        fn any_bytes_are_refused(message in prop::collection::vec(prop_oneof![Just(0), Just(1), any::<u8>()], 0..2 * HEAD)) {
            prop_assert_eq!(sealer().open(5, &message), None);
        }
    }
}
