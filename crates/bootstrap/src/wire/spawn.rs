//! Asking for a new job: one message for each of its programs.

use super::{Message, escape, unescape};
use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;
use tutti_base::{Result, ensure, error};

/// One program of a job to be spawned.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Program {
    /// The executable's name or path.
    pub command: OsString,
    /// Its arguments, without its name.
    pub arguments: Vec<OsString>,
    /// How many processes run it.
    pub processes: usize,
    /// Info keys and values. Tutti's launcher obeys `wdir`, `path`, `env` and `host`.
    pub info: Vec<(String, String)>,
}

/// A whole spawn request.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Spawn {
    /// The programs, in the order of their ranks.
    pub programs: Vec<Program>,
    /// What the new job finds in its key-value store, as it is on the wire.
    pub entries: Vec<(String, String)>,
    /// The parent's working directory. Only Tutti's launcher is told, and then all the user's text is escaped.
    pub directory: Option<PathBuf>,
}

impl Spawn {
    /// The messages to send. Only the last gets a reply.
    pub fn encode(&self) -> Result<Vec<Message>> {
        let text = |text: &OsStr| match self.directory {
            Some(_) => Ok(escape(text.as_bytes())),
            None => {
                text.to_str().filter(|text| !text.is_empty() && !text.contains('\n')).map(str::to_owned).ok_or_else(
                    || error!(Spawn, "this launcher cannot pass {text:?} to a new process; use Tutti's mpiexec"),
                )
            }
        };
        let part = |(index, program): (usize, &Program)| {
            let mut message = Message::new("spawn").with("nprocs", program.processes);
            message = message.with("execname", text(&program.command)?);
            message = message.with("totspawns", self.programs.len()).with("spawnssofar", index + 1);
            message = message.with("argcnt", program.arguments.len());
            for (index, argument) in program.arguments.iter().enumerate() {
                message = message.with(format_args!("arg{}", index + 1), text(argument)?);
            }
            message = with_pairs(message, "preput", &self.entries, |word| Ok(word.to_owned()))?;
            message = with_pairs(message, "info", &program.info, |word| text(word.as_ref()))?;
            Ok(match &self.directory {
                Some(directory) => message.with("directory", text(directory.as_os_str())?),
                None => message,
            })
        };
        self.programs.iter().enumerate().map(part).collect()
    }
}

fn with_pairs(
    mut message: Message,
    prefix: &str,
    pairs: &[(String, String)],
    text: impl Fn(&str) -> Result<String>,
) -> Result<Message> {
    message = message.with(format_args!("{prefix}_num"), pairs.len());
    for (index, (key, value)) in pairs.iter().enumerate() {
        message = message.with(format_args!("{prefix}_key_{index}"), text(key)?);
        message = message.with(format_args!("{prefix}_val_{index}"), text(value)?);
    }
    Ok(message)
}

/// Puts the messages of a spawn request together again.
#[derive(Debug, Default)]
pub struct SpawnCollector(Spawn);

impl SpawnCollector {
    /// Takes one message, and returns the request if that was its last.
    pub fn add(&mut self, message: &Message) -> Result<Option<Spawn>> {
        let fields: HashMap<&str, &str> = message.fields().collect();
        let escaped = fields.contains_key("directory");
        let word = |key: &str| fields.get(key).copied().ok_or_else(|| error!(Spawn, "a spawn request lacks {key:?}"));
        let bytes = |word: &str| if escaped { unescape(word) } else { word.into() };
        let text = |key: &str| word(key).map(|word| OsString::from_vec(bytes(word)));
        let count = |key: &str| if fields.contains_key(key) { message.field::<usize>(key) } else { Ok(0) };
        let pairs = |prefix: &str, read: &dyn Fn(&str) -> String| -> Result<Vec<_>> {
            let half = |half, index| word(&format!("{prefix}_{half}_{index}")).map(read);
            (0..count(&format!("{prefix}_num"))?).map(|index| Ok((half("key", index)?, half("val", index)?))).collect()
        };

        let mut spawn = std::mem::take(&mut self.0);
        spawn.programs.push(Program {
            command: text("execname")?,
            arguments: (1..=count("argcnt")?).map(|index| text(&format!("arg{index}"))).collect::<Result<_>>()?,
            processes: message.field("nprocs")?,
            info: pairs("info", &|word| String::from_utf8_lossy(&bytes(word)).into_owned())?,
        });
        let parts = spawn.programs.len();
        ensure!(count("spawnssofar")? == parts, Spawn, "the parts of a spawn request are out of order");
        // Some clients repeat these in every part, and MPICH 5 does not.
        if parts == 1 {
            spawn.entries = pairs("preput", &str::to_owned)?;
            spawn.directory = text("directory").ok().map(PathBuf::from);
        }
        if parts < count("totspawns")? {
            self.0 = spawn;
            return Ok(None);
        }
        Ok(Some(spawn))
    }
}
