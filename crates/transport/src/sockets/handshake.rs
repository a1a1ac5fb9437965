//! How the two ends of a new connection prove that they know the job's secret, without sending it.
//!
//! The listener sends a challenge, the caller a greeting, and the listener a verdict. All three have one form and
//! size. The last two are signed over both sides' random numbers, so a recording is of no use.

use super::network::Name;
use crate::secret::{Secret, is_genuine};

pub(super) const LENGTH: usize = SIGNED + 32;
const SIGNED: usize = 48;
const MAGIC: u64 = u64::from_le_bytes(*b"tutti\0\0\x01");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    Challenge = 1,
    Greeting,
    Welcome,
    /// The two called each other at once, and the other connection serves.
    Crossed,
    /// In place of a greeting, at a [door](super::guests).
    Knock,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Record {
    pub step: Step,
    pub from: Name,
    /// In a knock and its verdict, the door.
    pub lane: usize,
    pub nonce: u128,
}

/// Whether `bytes` are signed with `secret`, and answer the record that had the nonce `answered`.
pub(super) fn is_signed(bytes: &[u8; LENGTH], answered: u128, secret: &Secret) -> bool {
    let (signed, given) = bytes.split_at(SIGNED);
    is_genuine(given, &secret.sign(&[signed, &answered.to_le_bytes()]))
}

impl Record {
    /// `answered` is the nonce of the record before. A challenge is not signed, as anyone may ask for one.
    pub(super) fn encode(&self, answered: u128, secret: &Secret) -> Vec<u8> {
        let Name { job, job_size, rank } = self.from;
        let (place, purpose) =
            (u64::from(job_size) << 32 | u64::from(rank), self.step as u64 | (self.lane as u64) << 8);
        let words = [MAGIC, job, place, purpose, self.nonce as u64, (self.nonce >> 64) as u64].map(u64::to_le_bytes);
        let signature = if self.step == Step::Challenge {
            [0; 32]
        } else {
            secret.sign(&[words.as_flattened(), &answered.to_le_bytes()])
        };
        [words.as_flattened(), &signature].concat()
    }

    /// What the bytes claim. None of it is to be believed unless they [are signed](is_signed).
    pub(super) fn decode(bytes: &[u8; LENGTH]) -> Option<Self> {
        let [magic, job, place, purpose, low, high] =
            std::array::from_fn(|index| u64::from_le_bytes(bytes.as_chunks().0[index]));
        let step = [Step::Challenge, Step::Greeting, Step::Welcome, Step::Crossed, Step::Knock]
            .into_iter()
            .find(|&step| step as u8 == purpose as u8)?;
        let from = Name { job, job_size: (place >> 32) as u32, rank: place as u32 };
        let record =
            Self { step, from, lane: (purpose >> 8) as usize, nonce: u128::from(high) << 64 | u128::from(low) };
        (magic == MAGIC && from.rank < from.job_size).then_some(record)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_right_secret_nonce_and_bytes_pass() {
        let greeting =
            Record { step: Step::Greeting, from: Name { job: 9, job_size: 4, rank: 3 }, lane: 2, nonce: 1 << 99 };
        let bytes: [u8; LENGTH] = greeting.encode(7, &Secret([1; 32])).try_into().unwrap();
        assert_eq!(Record::decode(&bytes), Some(greeting));
        let passes = |answered, secret| is_signed(&bytes, answered, &Secret([secret; 32]));
        assert_eq!([passes(7, 1), passes(8, 1), passes(7, 2)], [true, false, false]);
        for bit in 0..8 * LENGTH {
            let mut changed = bytes;
            changed[bit / 8] ^= 1 << (bit % 8);
            assert!(!is_signed(&changed, 7, &Secret([1; 32])));
            assert!(Record::decode(&changed).is_none_or(|record| record.from.rank < record.from.job_size));
        }
    }
}
