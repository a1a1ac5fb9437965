//! Finding settings by name, and mistakes in the environment.

use super::{ALL, Declaration};
use crate::Result;
use std::ffi::OsString;

const PREFIX: &str = "TUTTI_";
/// How alike two names must be, from 0 to 1, for one to be offered in place of the other.
const LIKENESS: f64 = 0.6;

/// The setting called `name`, such as `TUTTI_TRANSPORTS`.
pub fn find(name: &str) -> Option<&'static Declaration> {
    ALL.iter().copied().find(|setting| setting.name == name)
}

/// Fails on a setting with a bad value, and returns a warning for each `TUTTI_*` variable that is no setting.
pub fn check_environment() -> Result<Vec<String>> {
    check(std::env::vars_os())
}

pub(super) fn check(variables: impl Iterator<Item = (OsString, OsString)>) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    for (name, value) in variables {
        let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
        if !name.get(..PREFIX.len()).is_some_and(|start| start.eq_ignore_ascii_case(PREFIX)) {
            continue;
        }
        match find(&name) {
            Some(_) if value.trim().is_empty() => {}
            Some(setting) => _ = setting.parse(&value)?,
            None => warnings.push(format!("{name} is not a setting and has no effect; {}", advice(&name))),
        }
    }
    Ok(warnings)
}

fn advice(misspelt: &str) -> String {
    let misspelt = misspelt[PREFIX.len()..].to_ascii_uppercase();
    let likeness = |name: &str| strsim::normalized_damerau_levenshtein(&misspelt, &name[PREFIX.len()..]);
    let nearest = ALL.iter().map(|setting| (likeness(setting.name), setting.name)).max_by(|a, b| a.0.total_cmp(&b.0));
    match nearest {
        Some((likeness, name)) if likeness >= LIKENESS => format!("did you mean {name}?"),
        _ => "`tutti info` lists the settings".to_owned(),
    }
}
