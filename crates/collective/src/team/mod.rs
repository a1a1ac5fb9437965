//! A group of processes that makes collective calls together, on the engine.

mod attachment;
mod channel;
mod forms;
mod levels;
mod objects;
mod planner;
mod profiling;
mod values;

pub use forms::Persistent;

use crate::INFO_KEY;
use crate::hierarchy::Spread;
use crate::registry::Choices;
use attachment::Attachment;
use levels::Levels;
use planner::Planner;
use std::sync::{Arc, OnceLock};
use tutti_base::Result;
use tutti_engine::{Context, Engine, Members};

/// Processes and a context. Making or dropping one takes no communication, and clones are the same team.
///
/// All members must make the same calls in the same order, and so only one thread may call at a time. Blocking calls
/// and those that give a request are ordered apart, as on MPICH, and so one of each never match.
#[derive(Clone)]
pub struct Team(Arc<Shared>);

struct Shared {
    engine: &'static Engine,
    members: Members,
    remote: Option<Members>,
    rank: usize,
    context: Context,
    planner: Planner,
    attachment: Attachment,
    survey: OnceLock<(Spread, Option<Box<Levels>>)>,
    twin: OnceLock<Team>,
}

impl Team {
    /// One group, in which this process has `rank`. Its messages travel on the collective sibling of `context`.
    pub fn new(engine: &'static Engine, members: Members, rank: usize, context: Context) -> Self {
        Self::make(engine, members, rank, None, context, Planner::default())
    }

    /// Two groups with no process in common, which both give the same `context`.
    pub fn between(engine: &'static Engine, local: Members, rank: usize, remote: Members, context: Context) -> Self {
        Self::make(engine, local, rank, Some(remote), context, Planner::default())
    }

    fn make(
        engine: &'static Engine,
        members: Members,
        rank: usize,
        remote: Option<Members>,
        context: Context,
        planner: Planner,
    ) -> Self {
        let (attachment, survey, twin) = Default::default();
        Self(Arc::new(Shared { engine, members, remote, rank, context, planner, attachment, survey, twin }))
    }

    /// Another team of the same processes, with the same algorithms forced.
    fn sibling(&self, context: Context, planner: Planner) -> Self {
        planner.choose(self.0.planner.choices());
        Self::make(self.engine(), self.members().clone(), self.rank(), self.remote().cloned(), context, planner)
    }

    /// The team of the calls that give a request. It has the same context, but other tags and a board of its own.
    #[inline]
    fn twin(&self) -> &Self {
        self.0.twin.get_or_init(|| self.sibling(self.context(), Planner::odd()))
    }

    /// A team of the own group alone. Make it only once, since every one has the same context.
    #[must_use]
    pub fn local(&self) -> Self {
        Self::new(self.engine(), self.members().clone(), self.rank(), self.context().collective().derive(0, 1))
    }

    /// The engine that carries its messages.
    #[inline]
    pub fn engine(&self) -> &'static Engine {
        self.0.engine
    }

    /// The own group.
    #[inline]
    pub fn members(&self) -> &Members {
        &self.0.members
    }

    /// The other group, if there are two.
    #[inline]
    pub fn remote(&self) -> Option<&Members> {
        self.0.remote.as_ref()
    }

    /// This process's rank in the own group.
    #[inline]
    pub fn rank(&self) -> usize {
        self.0.rank
    }

    /// The size of the own group.
    #[inline]
    pub fn size(&self) -> usize {
        self.0.members.len()
    }

    /// The context that it was made with.
    #[inline]
    pub fn context(&self) -> Context {
        self.0.context
    }

    /// What [`Shape::one_node`](crate::Shape::one_node) is for its calls.
    pub fn is_on_one_node(&self) -> bool {
        self.0.spread() == Spread::OneNode
    }

    /// Forces the algorithms that `text` names, in place of those forced before. See [`Choices`].
    pub fn choose(&self, text: &str) -> Result<()> {
        let choices = parse_choices(text)?;
        self.0.twin.get().into_iter().chain([self]).for_each(|team| team.0.planner.choose(choices.clone()));
        Ok(())
    }

    /// What [`Team::choose`] forced, if anything.
    pub fn chosen(&self) -> Option<String> {
        Some(self.0.planner.choices()).filter(|choices| !choices.is_empty()).map(|choices| choices.to_string())
    }
}

fn parse_choices(text: &str) -> Result<Choices> {
    let checked = text.parse::<Choices>().and_then(|choices| choices.check().map(|()| choices));
    checked.map_err(|cause| tutti_base::error!(InfoValue, "{INFO_KEY}: {cause}"))
}
