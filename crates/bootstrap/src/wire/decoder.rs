//! Cutting a stream of bytes into messages.

use super::Message;
use tutti_base::{Result, ensure};

/// More than any command line that the kernel would run, even escaped.
const MESSAGE_LIMIT: usize = 16 << 20;

/// Collects bytes as they arrive, in pieces of any size.
#[derive(Debug, Default)]
pub struct Decoder {
    bytes: Vec<u8>,
    /// Where the first line that has not been taken starts.
    start: usize,
    /// How many bytes after `start` are known to hold no line end.
    searched: usize,
    /// A message of many lines that has not ended yet, and its length so far.
    open: Option<Message>,
    open_length: usize,
    /// A record whose bytes have not all come, and how many it has in all.
    record: Option<(Message, usize)>,
}

impl Decoder {
    /// Adds bytes from the peer.
    pub fn feed(&mut self, bytes: &[u8]) {
        self.bytes.drain(..std::mem::take(&mut self.start));
        self.bytes.extend_from_slice(bytes);
    }

    /// The next whole message, if there is one.
    pub fn next_message(&mut self) -> Result<Option<Message>> {
        if self.record.is_none() {
            match self.next_text()? {
                Some(message) if message.command() == "record" => {
                    let length = message.field("length")?;
                    self.record = Some((message, length));
                }
                other => return Ok(other),
            }
        }
        let complete = self.record.take_if(|(message, length)| {
            let taken = (*length - message.payload.len()).min(self.bytes.len() - self.start);
            message.payload.extend_from_slice(&self.bytes[self.start..][..taken]);
            self.start += taken;
            message.payload.len() == *length
        });
        Ok(complete.map(|(message, _)| message))
    }

    fn next_text(&mut self) -> Result<Option<Message>> {
        while let Some(line) = self.next_line()? {
            match self.open.take() {
                Some(message) if line == "endcmd" => {
                    self.open_length = 0;
                    return Ok(Some(message));
                }
                Some(message) => {
                    let (key, value) = line.split_once('=').unwrap_or((&line, ""));
                    self.open_length += line.len() + 1;
                    self.open = Some(message.with(key, value));
                }
                None if line.trim().is_empty() => {}
                None => match line.strip_prefix("mcmd=") {
                    Some(command) => self.open = Some(Message::new(command.trim())),
                    None => return Message::parse(&line).map(Some),
                },
            }
        }
        Ok(None)
    }

    fn next_line(&mut self) -> Result<Option<String>> {
        let rest = &self.bytes[self.start..];
        let end = rest[self.searched..].iter().position(|&byte| byte == b'\n').map(|index| self.searched + index);
        let length = self.open_length + end.unwrap_or(rest.len());
        ensure!(length <= MESSAGE_LIMIT, Other, "a PMI message is longer than {MESSAGE_LIMIT} bytes");
        let Some(end) = end else {
            self.searched = rest.len();
            return Ok(None);
        };
        (self.start, self.searched) = (self.start + end + 1, 0);
        Ok(Some(String::from_utf8_lossy(&rest[..end]).into_owned()))
    }
}
