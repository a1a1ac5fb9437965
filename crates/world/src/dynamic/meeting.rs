//! Two groups whose leaders have a socket between them become able to reach each other.
//!
//! They can already if all are on one machine, or if one launcher knows where all are. Otherwise every member opens a
//! TCP port, each group makes up a key that admits the other, and the leaders trade those with their members' cards.

use super::stream::Stream;
use crate::Communicator;
use crate::hardware::machine_id;
use bytemuck::cast;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use tutti_base::{Result, ensure, error, settings};
use tutti_engine::{Context, Engine, Introduction, Secret, random_bytes};

/// A member's [`place`], and then its card with zeros after it.
type Record = [u64; 65];
const KEY_WORDS: usize = 4;

/// The socket between two leaders.
pub(super) struct Line {
    pub socket: OwnedFd,
    /// What only the two know, if there is such a thing.
    pub secret: Secret,
    /// Two that both write a long list first would wait for each other.
    pub listens_first: bool,
}

impl Line {
    pub(super) fn stream(&self) -> Stream<'_> {
        Stream(self.socket.as_fd())
    }

    pub(super) fn trade(&self, words: &[u64]) -> io::Result<Vec<u64>> {
        match self.listens_first {
            true => self.stream().receive().and_then(|theirs| self.stream().send(words).map(|()| theirs)),
            false => self.stream().send(words).and_then(|()| self.stream().receive()),
        }
    }

    /// Hides a key under a `nonce` that is used once, or uncovers it again.
    fn mask(&self, key: &mut [u64], nonce: [u64; 2]) {
        let pad: [u64; KEY_WORDS] = cast(self.secret.sign(&[b"key", bytemuck::bytes_of(&nonce)]));
        key.iter_mut().zip(pad).for_each(|(word, pad)| *word ^= pad);
    }
}

/// A number that processes share if a Unix socket can connect them.
pub(super) fn place() -> u64 {
    let namespace = std::fs::metadata("/proc/self/ns/net").map_or(0, |file| file.ino());
    let (machine, name) = (machine_id(), rustix::system::uname());
    Context::from_key(&[bytemuck::bytes_of(&machine), &namespace.to_le_bytes(), name.nodename().to_bytes()].concat())
        .to_bits()
}

/// A number that processes share if their launcher can tell each where the others are.
fn family(engine: &Engine) -> Result<u64> {
    match engine.client().spans_hosts() {
        true => Ok(cast::<_, [u64; 4]>(Secret(engine.client().secret()?).sign(&[b"family"]))[0]),
        false => Ok(engine.me().identity().job),
    }
}

/// This process's card. It is empty on a machine with no network, where other machines are of no concern.
pub(super) fn public_card(engine: &Engine) -> Result<String> {
    let interfaces = settings::INTERFACES.get();
    engine
        .network()
        .public_card(&interfaces)
        .or_else(|error| if interfaces.is_empty() { Ok(String::new()) } else { Err(error) })
}

impl Communicator {
    /// As [`Communicator::join`], for a group of any job. The leader's `open` also gives the line that it traded over.
    pub(super) fn meet(&self, leader: usize, open: impl FnOnce(&[u64]) -> Result<(Line, Vec<u64>)>) -> Result<Self> {
        let (engine, mut line) = (self.engine(), None);
        let both = self.join(leader, |offer| {
            let (opened, theirs) = open(offer)?;
            line = Some(opened);
            Ok(theirs)
        })?;
        let trade = |line: &Line, words: &[u64]| {
            let lost = |cause| error!(Port, "the other group's leader was lost: {cause}");
            engine.while_progressing(|| line.trade(words).map_err(lost))
        };
        let at_leader =
            |work: &dyn Fn(&Line) -> Result<Vec<u64>>| self.share(leader, line.as_ref().map_or(Ok(Vec::new()), work));

        // The greatest of each number and of its complement tell whether all have the same.
        let (place, family) = (place(), family(engine)?);
        let mut ours = [place, !place, family, !family];
        self.team().allreduce(&mut ours, u64::max)?;
        let theirs = at_leader(&|line| trade(line, &ours))?;
        if [0, 2].iter().any(|&at| ours[at] == !ours[at + 1] && theirs.get(at..at + 2) == Some(&ours[at..at + 2])) {
            return Ok(both);
        }

        let key = at_leader(&|_| Ok(cast::<[u8; 32], [u64; KEY_WORDS]>(random_bytes()?).to_vec()))?;
        // A card is shown only after its owner admits the key, so nobody can call too early.
        engine.network().admit(secret_of(&key));
        let (mut record, card): (Record, _) = ([0; _], public_card(engine));
        let room = bytemuck::cast_slice_mut::<u64, u8>(&mut record[1..]);
        room.iter_mut().zip(card.as_deref().unwrap_or_default().bytes()).for_each(|(room, byte)| *room = byte);
        record[0] = place;
        let records = self.team().allgather(&record)?;
        let theirs = at_leader(&|line| {
            let (nonce, mut hidden): ([u64; 2], _) = (cast(random_bytes::<16>()?), key.clone());
            line.mask(&mut hidden, nonce);
            let mut theirs = trade(line, &[&nonce[..], &hidden, &records].concat())?;
            let is_whole = theirs.len() == nonce.len() + KEY_WORDS + both.peer_count() * record.len();
            ensure!(is_whole, Intern, "the other group's list of addresses is damaged");
            let nonce = [theirs.remove(0), theirs.remove(0)];
            line.mask(&mut theirs, nonce);
            Ok(theirs)
        })?;
        card?;
        both.introduce_peers(place, &theirs).map(|()| both)
    }

    /// `words` are the other group's key and its members' records.
    fn introduce_peers(&self, own_place: u64, words: &[u64]) -> Result<()> {
        let (key, records) = (secret_of(words), words[KEY_WORDS..].as_chunks().0);
        for (rank, (process, record)) in self.peers().iter().zip(records).enumerate() {
            let [place, card @ ..]: &Record = record;
            let card = String::from_utf8_lossy(bytemuck::cast_slice(card)).trim_end_matches('\0').to_owned();
            let card = (*place != own_place).then_some(card);
            ensure!(card.as_deref() != Some(""), Port, "rank {rank} of the other group has no network address");
            self.engine().network().introduce(Introduction { name: process.identity(), card, key });
        }
        Ok(())
    }
}

fn secret_of(words: &[u64]) -> Secret {
    Secret(bytemuck::pod_read_unaligned(bytemuck::cast_slice(&words[..KEY_WORDS])))
}
