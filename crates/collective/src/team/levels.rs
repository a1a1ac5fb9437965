//! How a team lies on the nodes, and its smaller teams if it spans several.

use super::{Shared, Team};
use crate::hierarchy::{Level, Placement, Spread};
use crate::shared::MOST_RANKS;
use tutti_engine::Process;

pub struct Levels {
    pub placement: Placement,
    node: Team,
    /// On leaders.
    leaders: Option<Team>,
}

impl Levels {
    pub fn team(&self, level: Level) -> &Team {
        self.leaders.as_ref().filter(|_| level == Level::Leaders).unwrap_or(&self.node)
    }
}

impl Shared {
    pub(super) fn spread(&self) -> Spread {
        self.survey().0
    }

    pub(super) fn levels(&self) -> &Levels {
        self.survey().1.as_ref().expect("only algorithms that need several nodes ask")
    }

    fn survey(&self) -> &(Spread, Option<Box<Levels>>) {
        self.survey.get_or_init(|| {
            let (size, engine) = (self.members.len(), self.engine);
            if self.remote.is_some() {
                return (Spread::Flat, None);
            }
            if size <= MOST_RANKS && self.members.iter().all(|process| engine.shares_memory_with(process)) {
                return (Spread::OneNode, None);
            }
            // Only the processes of one job agree on where each other are.
            let is_one_job = self.members.iter().all(|process: Process| process.index() < engine.job_size());
            let placement =
                is_one_job.then(|| Placement::new(size, self.rank, |rank| engine.node_of(self.members.get(rank))));
            let Some(placement) = placement.flatten() else { return (Spread::Flat, None) };
            let team = |level| {
                let (ranks, context) = (placement.ranks(level), self.context.collective().derive(0, 2 + level as u64));
                let rank = ranks.binary_search(&self.rank).ok()?;
                let members = ranks.iter().map(|&rank| self.members.get(rank)).collect();
                Some(Team::make(engine, members, rank, None, context, self.planner.of_same_parity()))
            };
            let (node, leaders) = (team(Level::Node).expect("a rank is on its own node"), team(Level::Leaders));
            (placement.spread(), Some(Box::new(Levels { placement, node, leaders })))
        })
    }
}
