//! The order of precedence among those who have a say in the choice of an algorithm.

use super::configuration::Configuration;
use super::{Choices, Leaf, Need, Rule, Shape, algorithm_at, algorithms, defaults, find, user_count};
use crate::INFO_KEY;
use crate::user::Verdict;
use std::collections::BTreeSet;
use std::fmt;
use std::io::Write;
use std::sync::Mutex;
use tutti_base::{Result, error, lock, settings};

/// Everything that a choice depends on.
pub struct Situation<'a> {
    pub shape: Shape,
    /// Whether the team has been used enough to be worth a board.
    pub warm: bool,
    /// The team's own choices, or `None` for a call of the library's, which no choice of the user's applies to.
    pub choices: Option<&'a Choices>,
}

/// An algorithm, and why it was chosen.
pub struct Choice {
    /// Its index in [`algorithms`].
    pub index: usize,
    reason: Reason,
    /// Users' algorithms that were asked on the way, and what they said.
    asked: Vec<(&'static str, &'static str)>,
}

#[derive(Clone, Copy)]
enum Reason {
    Forced(&'static str),
    RulesFile(usize, &'static Rule),
    Registered,
    Offered(&'static str, &'static Rule),
    Default(&'static Rule),
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Forced(source) => write!(formatter, "forced by {source}"),
            Self::RulesFile(number, rule) => {
                write!(formatter, "rule {number} of {} ({rule})", settings::COLL_RULES.name)
            }
            Self::Registered => write!(formatter, "registered by the user"),
            Self::Offered(source, rule) => write!(formatter, "offered by {source} ({rule})"),
            Self::Default(rule) => write!(formatter, "default rule ({rule})"),
        }
    }
}

/// Chooses as the user's settings say.
pub fn select(situation: &Situation) -> Result<Choice> {
    select_with(Configuration::get()?, situation)
}

/// The algorithm over messages that the default rules give.
pub fn fallback(shape: &Shape) -> Result<Choice> {
    select(&Situation { shape: *shape, warm: false, choices: None })
}

pub(super) fn select_with(configuration: &'static Configuration, situation: &Situation) -> Result<Choice> {
    let shape = &situation.shape;
    let mut search = Search { situation, asked: Vec::new() };
    if let Some(choices) = situation.choices {
        let sources = [(choices, INFO_KEY), (&configuration.forced, settings::COLL_ALGORITHMS.name)];
        if let Some((name, source)) = sources.iter().find_map(|(it, source)| Some((it.get(shape.collective)?, *source)))
        {
            return search.force(name, source).map_err(|cause| cause.within(source));
        }
        for (number, rule) in (1..).zip(&configuration.rules.rule).filter(|(_, rule)| rule.matches(shape)) {
            let reason = Reason::RulesFile(number, rule);
            let index = find(shape.collective, &rule.algorithm).map_err(|cause| cause.within(reason))?;
            if let Some(choice) = search.offer(index, reason)? {
                return Ok(choice);
            }
        }
        for (index, algorithm) in algorithms().enumerate().rev().take(user_count()) {
            if algorithm.collectives.contains(&shape.collective)
                && let Some(choice) = search.offer(index, Reason::Registered)?
            {
                return Ok(choice);
            }
        }
    }
    let offered = match shape.one_node {
        true if situation.warm && shape.ranks > 1 => (defaults::SHARED_MEMORY, Some("shared memory")),
        false if Need::Nodes.is_met(shape) => (defaults::NODES, Some("the hierarchy of nodes")),
        _ => (&[][..], None),
    };
    for (rules, source) in [offered, (defaults::MESSAGES, None)] {
        let reason = |rule| source.map_or(Reason::Default(rule), |source| Reason::Offered(source, rule));
        for (rule, index) in rules.iter().filter(|(rule, _)| rule.matches(shape)) {
            if let Some(choice) = search.offer(*index, reason(rule))? {
                return Ok(choice);
            }
        }
    }
    Err(error!(Comm, "{} is not defined on an intercommunicator", shape.collective.name()))
}

struct Search<'a> {
    situation: &'a Situation<'a>,
    asked: Vec<(&'static str, &'static str)>,
}

impl Search<'_> {
    /// Takes the algorithm at `index`, unless it does not apply or would give a board to a team that is seldom used.
    fn offer(&mut self, index: usize, reason: Reason) -> Result<Option<Choice>> {
        let algorithm = algorithm_at(index);
        if algorithm.unmet_need(&self.situation.shape).is_some() || (!self.situation.warm && algorithm.uses_board()) {
            return Ok(None);
        }
        Ok(self.ask(index)?.map(|index| Choice { index, reason, asked: std::mem::take(&mut self.asked) }))
    }

    fn force(&mut self, name: &str, source: &'static str) -> Result<Choice> {
        let collective = self.situation.shape.collective;
        let index = self.ask(self.applicable(name)?)?.ok_or_else(|| {
            error!(
                Arg,
                "{}={name} declined this call; do not force it, and the next choice will run",
                collective.name()
            )
        })?;
        Ok(Choice { index, reason: Reason::Forced(source), asked: std::mem::take(&mut self.asked) })
    }

    fn applicable(&self, name: &str) -> Result<usize> {
        let shape = &self.situation.shape;
        let index = find(shape.collective, name)?;
        let Some(need) = algorithm_at(index).unmet_need(shape) else { return Ok(index) };
        let (collective, ranks) = (shape.collective.name(), shape.ranks);
        Err(error!(Arg, "{collective}={name} cannot do this call on {ranks} ranks: it needs {}", need.words()))
    }

    /// The algorithm that runs if the one at `index` is chosen: a user's may decline, or name a built-in one.
    fn ask(&mut self, index: usize) -> Result<Option<usize>> {
        let algorithm = algorithm_at(index);
        let Leaf::User(user) = algorithm.leaf else { return Ok(Some(index)) };
        match user.judge(&self.situation.shape) {
            Verdict::Accept => Ok(Some(index)),
            Verdict::Decline => {
                self.asked.push((algorithm.name, "declined"));
                Ok(None)
            }
            Verdict::Delegate(name) => {
                self.asked.push((algorithm.name, "delegated"));
                let deputy = self.applicable(&name).and_then(|deputy| match algorithm_at(deputy).is_users() {
                    true => Err(error!(Arg, "{name:?} is not built in")),
                    false => Ok(Some(deputy)),
                });
                deputy.map_err(|cause| cause.within(format_args!("the algorithm {:?} delegated", algorithm.name)))
            }
        }
    }
}

impl Choice {
    pub fn is_forced(&self) -> bool {
        matches!(self.reason, Reason::Forced(_))
    }

    pub fn is_default(&self) -> bool {
        matches!(self.reason, Reason::Default(_))
    }

    /// What runs and why, apart from the size of the call.
    pub(super) fn explanation(&self) -> String {
        let asked: String = self.asked.iter().map(|(name, answer)| format!("; {name} {answer}")).collect();
        format!("{}: {}{asked}", algorithm_at(self.index).name, self.reason)
    }

    /// Prints the choice, unless this process has printed the same before.
    #[cold]
    pub fn explain(&self, shape: &Shape, remark: &str) {
        static PRINTED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
        let call = format!("{} on {} ranks", shape.collective.name(), shape.ranks);
        let choice = self.explanation() + remark;
        if lock(&PRINTED).insert(format!("{call}{choice}")) {
            let size = if shape.bytes == 0 { String::new() } else { format!(", {} bytes", shape.bytes) };
            _ = std::io::stderr().write_all(format!("tutti: {call}{size}: {choice}\n").as_bytes());
        }
    }
}
