//! Lists of hosts, from the command line and from files in MPICH's and Open MPI's forms.

use super::RANK_LIMIT;
use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use std::io::Read;
use std::path::Path;

/// Far more than a line for each slot of the largest machine.
const FILE_LIMIT: u64 = 1 << 28;

/// Names and their slots. There is at least one, none has 0 slots, and a name may come again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostList(pub(super) Vec<(String, usize)>);

impl HostList {
    pub(super) fn new(mut entries: Vec<(String, usize)>) -> Result<Self> {
        entries.retain(|&(_, slots)| slots > 0);
        let slots = entries.iter().fold(0usize, |total, &(_, slots)| total.saturating_add(slots));
        ensure!(slots > 0, "it names no host that has a slot");
        ensure!(slots <= RANK_LIMIT, "it has more than {RANK_LIMIT} slots");
        // The remote shell must never take a name for an option.
        let is_name = |name: &str| {
            let allowed = |letter: char| letter.is_ascii_alphanumeric() || "._-:%@".contains(letter);
            !name.is_empty() && name.chars().all(allowed) && !name.split('@').any(|part| part.starts_with('-'))
        };
        match entries.iter().find(|(name, _)| !is_name(name)) {
            Some((name, _)) => bail!("{name:?} is not a host's name or address"),
            None => Ok(Self(entries)),
        }
    }

    /// Reads `a:4,b,c:2`.
    pub fn parse(text: &str) -> Result<Self> {
        Self::new(
            text.split(',')
                .map(str::trim)
                .filter(|word| !word.is_empty())
                .map(name_and_slots)
                .collect::<Result<_>>()?,
        )
    }

    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        let read = std::fs::File::open(path).and_then(|file| file.take(FILE_LIMIT).read_to_end(&mut bytes));
        read.map_err(Into::into)
            .and_then(|_| Self::parse_file(&bytes))
            .with_context(|| format!("the host file {path:?}"))
    }

    /// Reads lines such as `a:4` and `b slots=4`, with comments after `#`.
    pub(super) fn parse_file(bytes: &[u8]) -> Result<Self> {
        ensure!(!bytes.contains(&0), "it is in UTF-16, or is no text; save it as UTF-8");
        let text = String::from_utf8_lossy(bytes);
        let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r')).enumerate();
        let entries = lines
            .filter_map(|(index, line)| parse_line(line).with_context(|| format!("line {}", index + 1)).transpose());
        Self::new(entries.collect::<Result<_>>()?)
    }
}

fn parse_line(line: &str) -> Result<Option<(String, usize)>> {
    let line = line.split('#').next().unwrap_or_default();
    let line = Vec::from_iter(line.split('=').map(str::trim)).join("=");
    let mut words = line.split_whitespace();
    let Some((mut name, mut slots)) = words.next().map(name_and_slots).transpose()? else { return Ok(None) };
    for word in words {
        let (key, value) = word.split_once('=').unwrap_or((word, ""));
        match key.to_ascii_lowercase().as_str() {
            "slots" | "cpu" | "count" => slots = parse_slots(value)?,
            "user" | "username" => name = format!("{value}@{name}"),
            "max_slots" | "max-slots" | "binding" | "ifhn" => {}
            _ => bail!("{word:?} is not known; a line is `HOST`, `HOST:COUNT` or `HOST slots=COUNT`"),
        }
    }
    Ok(Some((name, slots)))
}

/// An IPv6 address needs brackets only before a count.
fn name_and_slots(word: &str) -> Result<(String, usize)> {
    let (name, slots) = match word.rsplit_once(':') {
        Some((name, slots)) if name.ends_with(']') || !name.contains(':') => (name, parse_slots(slots)?),
        _ => (word, 1),
    };
    Ok((name.strip_prefix('[').and_then(|name| name.strip_suffix(']')).unwrap_or(name).to_owned(), slots))
}

fn parse_slots(text: &str) -> Result<usize> {
    text.parse().ok().with_context(|| format!("{text:?} is not a number of slots"))
}
