//! Requests and replies over the launcher's socket.

use crate::wire::{Decoder, Message, version2};
use rustix::io::retry_on_intr;
use rustix::net::{RecvFlags, SendFlags, recv, send};
use std::os::fd::OwnedFd;
use std::sync::{Mutex, MutexGuard};
use tutti_base::{Error, Result, ensure, error};

/// The socket to a launcher. Threads take turns, a whole exchange at a time.
#[derive(Debug)]
pub(super) struct Connection {
    socket: OwnedFd,
    /// Whether the launcher is Tutti's, and knows its additions to the protocol.
    pub native: bool,
    /// Whether PMI-2 has been agreed on. Callers still speak PMI-1, which is translated.
    pub is_version2: bool,
    turn: Mutex<Turn>,
    /// Held only while writing, which never waits for long.
    writing: Mutex<()>,
}

#[derive(Debug, Default)]
struct Turn {
    /// Unanswered requests that will leave with the next one.
    held: String,
    decoder: Decoder,
    /// In place of the decoder, for PMI-2.
    unread: Vec<u8>,
}

impl Connection {
    pub fn new(socket: OwnedFd, native: bool) -> Self {
        Self { socket, native, is_version2: false, turn: Mutex::default(), writing: Mutex::default() }
    }

    /// Sends `requests`, and returns the reply to the last, which may be a refusal.
    pub fn exchange(&self, requests: &[Message]) -> Result<Message> {
        let mut turn = self.turn();
        if let Some(request) = requests.last().filter(|_| self.is_version2) {
            let sent = version2::translate(requests)?;
            self.write(&version2::encode(&sent)?)?;
            return version2::translate_back(request, &sent, &self.read(&mut turn)?);
        }
        turn.held.extend(requests.iter().map(Message::encode));
        self.write(&std::mem::take(&mut turn.held))?;
        let reply = self.read(&mut turn)?;
        let (seen, expected) = (reply.command(), requests.last().map_or("", Message::reply_command));
        ensure!(seen == expected, Other, "the launcher answered {seen:?} where PMI-1 expects {expected:?}");
        Ok(reply)
    }

    /// Sends a request that the launcher must grant.
    pub fn call(&self, request: Message) -> Result<Message> {
        let reply = self.exchange(std::slice::from_ref(&request))?;
        match reply.refusal() {
            Some(reason) => Err(error!(Other, "the launcher refused {:?}: {reason}", request.command())),
            None => Ok(reply),
        }
    }

    /// Like `call`, for a request with nothing to learn from the reply. It may wait here for the next to leave.
    pub fn post(&self, request: Message) -> Result<()> {
        if !self.native {
            return self.call(request).map(drop);
        }
        self.turn().held.push_str(&request.unanswered().encode());
        Ok(())
    }

    /// Like `post`, but the request leaves now.
    pub fn tell(&self, request: Message) -> Result<()> {
        self.post(request)?;
        let mut turn = self.turn();
        self.write(&std::mem::take(&mut turn.held))
    }

    /// Sends at once, even while another thread waits for a reply.
    pub fn interrupt(&self, request: &Message) -> Result<()> {
        match self.is_version2 {
            true => self.write(&version2::encode(&version2::translate(std::slice::from_ref(request))?)?),
            false => self.write(&request.encode()),
        }
    }

    /// Another handle of a connection that no exchange is under way on.
    pub fn duplicate(&self) -> Result<Self> {
        Ok(Self { is_version2: self.is_version2, ..Self::new(self.socket.try_clone().map_err(lost)?, self.native) })
    }

    /// Like `interrupt`, for a record.
    pub fn send_record(&self, topic: &str, bytes: &[u8]) -> Result<()> {
        self.write_together(&[Message::record(topic, bytes.len()).encode().as_bytes(), bytes])
    }

    /// The next message, for the one exchange in which the launcher sends several.
    pub fn receive(&self) -> Result<Message> {
        self.read(&mut self.turn())
    }

    fn turn(&self) -> MutexGuard<'_, Turn> {
        super::lock(&self.turn)
    }

    fn write(&self, text: &str) -> Result<()> {
        self.write_together(&[text.as_bytes()])
    }

    fn write_together(&self, pieces: &[&[u8]]) -> Result<()> {
        let _alone = super::lock(&self.writing);
        for &(mut rest) in pieces {
            while !rest.is_empty() {
                rest = &rest[retry_on_intr(|| send(&self.socket, rest, SendFlags::NOSIGNAL)).map_err(lost)?..];
            }
        }
        Ok(())
    }

    fn read(&self, turn: &mut Turn) -> Result<Message> {
        let mut bytes = [0; 2048];
        loop {
            let whole =
                if self.is_version2 { version2::take_message(&mut turn.unread) } else { turn.decoder.next_message() };
            if let Some(message) = whole? {
                return Ok(message);
            }
            match retry_on_intr(|| recv(&self.socket, &mut bytes, RecvFlags::empty())).map_err(lost)? {
                (0, _) => return Err(lost("it closed the connection")),
                (length, _) if self.is_version2 => turn.unread.extend(&bytes[..length]),
                (length, _) => turn.decoder.feed(&bytes[..length]),
            }
        }
    }
}

fn lost(cause: impl std::fmt::Display) -> Error {
    error!(Other, "lost the launcher: {cause}")
}
