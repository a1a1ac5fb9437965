//! One request or reply.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
use std::fmt::Display;
use std::str::FromStr;
use tutti_base::{Result, error};

/// What PMI's parsers treat specially, and the escape character itself.
const SPECIAL: &AsciiSet = &CONTROLS.add(b' ').add(b'=').add(b';').add(b'\\').add(b'%');
/// Stands for no bytes at all, since MPICH's launcher rejects an empty value.
const EMPTY: &str = "%";

/// Turns any bytes into a word that every PMI server carries unchanged.
pub fn escape(bytes: impl AsRef<[u8]>) -> String {
    match bytes.as_ref() {
        [] => EMPTY.to_owned(),
        bytes => percent_encode(bytes, SPECIAL).to_string(),
    }
}

/// The inverse of [`escape`].
pub fn unescape(word: &str) -> Vec<u8> {
    if word == EMPTY { Vec::new() } else { percent_decode_str(word).collect() }
}

/// A command and its fields.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    command: String,
    fields: Vec<(String, String)>,
    /// The bytes that followed the line of a [record](Message::record).
    pub(super) payload: Vec<u8>,
}

impl Message {
    /// A message with no fields yet.
    pub fn new(command: &str) -> Self {
        Self { command: command.to_owned(), fields: Vec::new(), payload: Vec::new() }
    }

    /// The line that announces `length` raw bytes on `topic`, which follow it at once.
    pub fn record(topic: &str, length: usize) -> Self {
        Self::new("record").with("topic", topic).with("length", length).unanswered()
    }

    /// The bytes of a record that a [`Decoder`](super::Decoder) gave.
    pub fn payload(&self) -> &[u8] {
        &self.payload
    }

    /// Adds a field. The value must hold no space or line end: see [`escape`].
    #[must_use]
    pub fn with(mut self, key: impl Display, value: impl Display) -> Self {
        self.fields.push((key.to_string(), value.to_string()));
        self
    }

    /// Asks Tutti's launcher not to reply.
    #[must_use]
    pub fn unanswered(self) -> Self {
        self.with("reply", "no")
    }

    /// Whether the sender waits for a reply.
    pub fn wants_reply(&self) -> bool {
        self.get("reply") != Some("no")
    }

    /// The name after `cmd=`.
    pub fn command(&self) -> &str {
        &self.command
    }

    /// The command of the reply to this request.
    pub fn reply_command(&self) -> &str {
        match self.command() {
            "init" => "response_to_init",
            "get_maxes" => "maxes",
            "get_appnum" => "appnum",
            "get_my_kvsname" => "my_kvsname",
            "get_universe_size" => "universe_size",
            "put" => "put_result",
            "get" => "get_result",
            "barrier_in" => "barrier_out",
            "finalize" => "finalize_ack",
            "spawn" => "spawn_result",
            "publish_name" => "publish_result",
            "unpublish_name" => "unpublish_result",
            "lookup_name" => "lookup_result",
            same => same,
        }
    }

    /// The start of a reply that grants this request.
    pub fn granted(&self) -> Self {
        Self::new(self.reply_command()).with("rc", 0)
    }

    /// A reply that refuses this request.
    pub fn refused(&self, reason: &str) -> Self {
        Self::new(self.reply_command()).with("rc", 1).with("msg", escape(reason))
    }

    /// The reason, if this reply is a refusal.
    pub fn refusal(&self) -> Option<String> {
        let refused = self.get("rc").is_some_and(|code| code != "0");
        refused.then(|| self.text("msg").unwrap_or_else(|_| "the launcher gave no reason".to_owned()))
    }

    /// A field's value, as it is on the wire.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.fields().find(|&(name, _)| name == key).map(|(_, value)| value)
    }

    /// A field that must be there.
    pub fn field<T: FromStr>(&self, key: &str) -> Result<T> {
        let value = self.get(key).and_then(|value| value.parse().ok());
        value.ok_or_else(|| error!(Other, "the PMI message {:?} has no valid field {key:?}", self.command))
    }

    /// A field that must be there, and was written with [`escape`].
    pub fn text(&self, key: &str) -> Result<String> {
        Ok(String::from_utf8_lossy(&unescape(&self.field::<String>(key)?)).into_owned())
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        self.fields.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    /// Reads a one-line message. MPICH sends spaces in values as they are, so a bare word extends the last value.
    pub fn parse(line: &str) -> Result<Self> {
        let mut words = line.split_ascii_whitespace();
        let command = words.next().and_then(|word| word.strip_prefix("cmd="));
        let mut message = Self::new(command.ok_or_else(|| error!(Other, "\"{line:.80}\" is not a PMI-1 message"))?);
        for word in words {
            match (word.split_once('='), message.fields.last_mut()) {
                (Some((key, value)), _) => message = message.with(key, value),
                (None, Some((_, value))) => value.extend([" ", word]),
                (None, None) => {}
            }
        }
        Ok(message)
    }

    /// The text to send, with its line end.
    pub fn encode(&self) -> String {
        let (start, between, end) =
            if self.command == "spawn" { ("mcmd=", "\n", "\nendcmd\n") } else { ("cmd=", " ", "\n") };
        let fields = self.fields().flat_map(|(key, value)| [between, key, "=", value]);
        [start, &self.command].into_iter().chain(fields).chain([end]).collect()
    }
}
