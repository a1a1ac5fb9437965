//! How the two ends of a new connection prove that they know the job's secret, without sending it.
//!
//! The listener sends a challenge, the caller a greeting, and the listener a verdict. All three have one form and
//! size. The last two are signed over both sides' random numbers, so a recording is of no use.

use super::network::Name;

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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Record {
    pub step: Step,
    pub from: Name,
    pub lane: usize,
    pub nonce: u128,
}

fn signature(signed: &[u8], answered: u128, secret: &[u8; 32]) -> [u8; 32] {
    hmac_sha256::HMAC::mac([signed, &answered.to_le_bytes()].concat(), secret)
}

impl Record {
    /// `answered` is the nonce of the record before. A challenge is not signed, as anyone may ask for one.
    pub(super) fn encode(&self, answered: u128, secret: &[u8; 32]) -> Vec<u8> {
        let Name { job, job_size, rank } = self.from;
        let (place, purpose) =
            (u64::from(job_size) << 32 | u64::from(rank), self.step as u64 | (self.lane as u64) << 8);
        let words = [MAGIC, job, place, purpose, self.nonce as u64, (self.nonce >> 64) as u64].map(u64::to_le_bytes);
        let signature =
            if self.step == Step::Challenge { [0; 32] } else { signature(words.as_flattened(), answered, secret) };
        [words.as_flattened(), &signature].concat()
    }

    /// None for anything but a challenge, or a record that answers `answered` and is signed with `secret`.
    pub(super) fn decode(bytes: &[u8; LENGTH], answered: u128, secret: &[u8; 32]) -> Option<Self> {
        let [magic, job, place, purpose, low, high] =
            std::array::from_fn(|index| u64::from_le_bytes(bytes.as_chunks().0[index]));
        let step = [Step::Challenge, Step::Greeting, Step::Welcome, Step::Crossed]
            .into_iter()
            .find(|&step| step as u8 == purpose as u8)?;
        let (signed, given) = bytes.split_at(SIGNED);
        // Every byte is compared, so that the time taken tells nothing.
        let difference =
            signature(signed, answered, secret).iter().zip(given).fold(0, |all, (own, given)| all | (own ^ given));
        let from = Name { job, job_size: (place >> 32) as u32, rank: place as u32 };
        let record =
            Self { step, from, lane: (purpose >> 8) as usize, nonce: u128::from(high) << 64 | u128::from(low) };
        (magic == MAGIC && from.rank < from.job_size && (step == Step::Challenge || difference == 0)).then_some(record)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_right_secret_nonce_and_bytes_pass() {
        let greeting =
            Record { step: Step::Greeting, from: Name { job: 9, job_size: 4, rank: 3 }, lane: 2, nonce: 1 << 99 };
        let bytes: [u8; LENGTH] = greeting.encode(7, &[1; 32]).try_into().unwrap();
        assert_eq!(Record::decode(&bytes, 7, &[1; 32]), Some(greeting));
        assert_eq!([Record::decode(&bytes, 8, &[1; 32]), Record::decode(&bytes, 7, &[2; 32])], [None; 2]);
        for bit in 0..8 * LENGTH {
            let mut changed = bytes;
            changed[bit / 8] ^= 1 << (bit % 8);
            assert_eq!(Record::decode(&changed, 7, &[1; 32]), None);
        }
    }
}
