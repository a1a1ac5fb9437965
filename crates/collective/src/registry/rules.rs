//! Rules that choose algorithms, and the file that holds a user's.

use super::Shape;
use crate::call::Collective;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::borrow::Cow;
use std::fmt;
use tutti_base::{Error, Result, error};

/// "For these calls, use that algorithm." Bounds are inclusive, and one that is left out always holds.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// The collective.
    pub collective: Collective,
    /// The name of the algorithm.
    pub algorithm: Cow<'static, str>,
    /// The fewest ranks.
    pub min_ranks: Option<usize>,
    /// The most ranks.
    pub max_ranks: Option<usize>,
    /// The least [`Shape::bytes`].
    pub min_bytes: Option<usize>,
    /// The greatest [`Shape::bytes`].
    pub max_bytes: Option<usize>,
    /// What [`Shape::one_node`] must be.
    pub one_node: Option<bool>,
}

impl Rule {
    #[inline]
    pub(crate) fn matches(&self, shape: &Shape) -> bool {
        let within =
            |value, min: Option<usize>, max: Option<usize>| min <= Some(value) && value <= max.unwrap_or(value);
        self.collective == shape.collective
            && within(shape.ranks, self.min_ranks, self.max_ranks)
            && within(shape.bytes, self.min_bytes, self.max_bytes)
            && self.one_node.is_none_or(|one_node| one_node == shape.one_node)
    }
}

/// The rule's conditions.
impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bounds = |min: Option<usize>, max: Option<usize>, unit: &str| match (min, max) {
            (None, None) => format!("any {unit}"),
            (None, Some(max)) => format!("up to {max} {unit}"),
            (Some(min), None) => format!("{min} or more {unit}"),
            (Some(min), Some(max)) => format!("{min} to {max} {unit}"),
        };
        let (ranks, bytes) =
            (bounds(self.min_ranks, self.max_ranks, "ranks"), bounds(self.min_bytes, self.max_bytes, "bytes"));
        write!(formatter, "{ranks}, {bytes}")
    }
}

/// A rules file: TOML with one `[[rule]]` table for each rule.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Rules {
    /// The rules. The first that matches a call, and whose algorithm applies, is taken.
    #[serde(default)]
    pub rule: Vec<Rule>,
}

impl std::str::FromStr for Rules {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        toml::from_str(text).map_err(|cause| error!(Arg, "{cause}"))
    }
}

/// The text of the file.
impl fmt::Display for Rules {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&toml::to_string(self).map_err(|_| fmt::Error)?)
    }
}

impl Serialize for Collective {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Collective {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}
