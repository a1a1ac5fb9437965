//! Messages in a stream of bytes: a greeting, then each with its length in front. There is no I/O here.

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Login scripts may print anything before this.
const GREETING: &str = "\n\u{1}Tutti launcher ";
const VERSION: &str = env!("CARGO_PKG_VERSION");
const FRAME_LIMIT: usize = 64 << 20;
const CHATTER_LIMIT: usize = 1 << 16;
/// A frame with nothing in it.
pub const HEARTBEAT: [u8; 4] = [0; 4];

pub fn greeting() -> Vec<u8> {
    format!("{GREETING}{VERSION}\n").into_bytes()
}

pub fn encode(message: &impl Serialize) -> Vec<u8> {
    let mut frame = postcard::to_extend(message, HEARTBEAT.to_vec()).expect("every message has a known length");
    let length = (frame.len() - HEARTBEAT.len()) as u32;
    frame[..HEARTBEAT.len()].copy_from_slice(&length.to_le_bytes());
    frame
}

/// Collects bytes as they arrive, in pieces of any size.
#[derive(Debug, Default)]
pub struct Decoder {
    bytes: Vec<u8>,
    start: usize,
    greeted: bool,
}

impl Decoder {
    pub fn feed(&mut self, bytes: &[u8]) {
        self.bytes.drain(..std::mem::take(&mut self.start));
        self.bytes.extend_from_slice(bytes);
    }

    pub fn was_greeted(&self) -> bool {
        self.greeted
    }

    pub fn next_message<Message: DeserializeOwned>(&mut self) -> Result<Option<Message>> {
        if !self.greeted {
            self.skip_greeting()?;
        }
        while let Some((length, rest)) = self.bytes[self.start..].split_first_chunk().filter(|_| self.greeted) {
            let length = u32::from_le_bytes(*length) as usize;
            ensure!(length <= FRAME_LIMIT, "it sent a message of {length} bytes");
            let Some(frame) = rest.get(..length) else { break };
            self.start += HEARTBEAT.len() + length;
            if length > 0 {
                return postcard::from_bytes(frame).map(Some).ok().context("it sent a garbled message");
            }
        }
        Ok(None)
    }

    fn skip_greeting(&mut self) -> Result<()> {
        let found = self.bytes.windows(GREETING.len()).position(|window| window == GREETING.as_bytes());
        let rest = found.map_or(&[][..], |at| &self.bytes[at + GREETING.len()..]);
        let Some(end) = rest.iter().position(|&byte| byte == b'\n') else {
            ensure!(self.bytes.len() <= CHATTER_LIMIT, "something other than Tutti's mpiexec answered");
            return Ok(());
        };
        let version = String::from_utf8_lossy(&rest[..end]);
        ensure!(version == VERSION, "it has Tutti {version}, and this machine has {VERSION}");
        (self.start, self.greeted) = (self.bytes.len() - rest.len() + end + 1, true);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job::RankId;
    use crate::tree::{Event, Order};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn decode<Message: DeserializeOwned>(bytes: &[u8], piece: usize) -> Result<Vec<Message>> {
        let (mut decoder, mut messages) = (Decoder::default(), Vec::new());
        for piece in bytes.chunks(piece) {
            decoder.feed(piece);
            messages.extend(std::iter::from_fn(|| decoder.next_message().transpose()).collect::<Result<Vec<_>>>()?);
        }
        Ok(messages)
    }

    #[test]
    fn strangers_other_versions_and_huge_lengths_are_refused() {
        let complaint = |bytes: &[u8]| decode::<Event>(bytes, 4096).unwrap_err().to_string();
        assert!(complaint(&[b'x'; 2 * CHATTER_LIMIT]).contains("something other"));
        assert!(complaint(format!("{GREETING}0.0.0\n").as_bytes()).contains("Tutti 0.0.0"));
        assert!(complaint(&[greeting(), vec![255; 4]].concat()).contains("4294967295 bytes"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn messages_survive_chatter_heartbeats_and_cuts(chatter in ".*", text: Vec<u8>, piece in 1..50usize) {
            let event = || Event::Output((RankId { job: 1, rank: 300 }, 1), text.clone());
            let bytes = [chatter.into_bytes(), greeting(), encode(&event()), HEARTBEAT.into(), encode(&event())].concat();
            prop_assert_eq!(decode::<Event>(&bytes, piece).unwrap(), [event(), event()]);
        }

        #[test]
        fn garbage_is_an_error_at_worst(kind in 0..9u8, garbage: Vec<u8>) {
            let bytes = [greeting(), (garbage.len() as u32 + 1).to_le_bytes().into(), vec![kind], garbage].concat();
            prop_assert!(decode::<Event>(&bytes, 7).map_or(true, |events| events.len() == 1));
            prop_assert!(decode::<Order>(&bytes, 7).map_or(true, |orders| orders.len() == 1));
        }
    }
}
