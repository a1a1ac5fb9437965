//! Communicators for a given group.

use super::{Communicator, Link};
use crate::group::outside;
use crate::{Group, Session};
use std::sync::atomic::{AtomicU64, Ordering};
use tutti_base::{Result, ensure};
use tutti_engine::{Context, Engine, Members};

impl Communicator {
    /// The communicator of `group`, for its members. All of this communicator's members call it; on an
    /// intracommunicator they may give disjoint groups, and nothing is sent.
    pub fn create(&self, group: &Group) -> Result<Option<Self>> {
        let inside = self.check_contains(group);
        // A process that fails still takes its turn, so that the next constructor finds all in step.
        let made = if self.is_inter() {
            let rank = group.rank().filter(|_| inside.is_ok());
            self.split(rank.map(|_| 0), rank.unwrap_or(0) as i32)?
        } else {
            self.narrow(group.members().clone())
        };
        inside.map(|()| made)
    }

    /// [`Communicator::create`], called only by the members of `group`. Concurrent calls differ in `tag`.
    pub fn create_group(&self, group: &Group, tag: i32) -> Result<Option<Self>> {
        self.check_intra()?;
        ensure!(tag >= 0, Tag, "tag is {tag}; give one of 0 or more");
        self.check_contains(group)?;
        // Collective constructors count up from 0, so they never reach this sequence number.
        let meeting = self.context().derive(1 << 63 | tag as u64, group.members().fingerprint());
        group.rank().map(|rank| Self::convene(self.session(), group.members(), rank, meeting)).transpose()
    }

    /// The communicator of `group`, with no parent; none for an empty group. Concurrent calls differ in `tag`.
    pub fn from_group(group: &Group, tag: &[u8]) -> Result<Option<Self>> {
        let Some(session) = group.session() else { return Ok(None) };
        session.check_open()?;
        let meeting = Context::from_key(tag).derive(0, group.members().fingerprint());
        group.rank().map(|rank| Self::convene(session, group.members(), rank, meeting)).transpose()
    }

    /// The members meet in the context `meeting`, which may have been used before, to learn a new one from rank 0.
    fn convene(session: &Session, members: &Members, rank: usize, meeting: Context) -> Result<Self> {
        let link = Link { engine: session.engine(), context: meeting, peers: members, rank, tag: 0 };
        let context = Context::from_bits(link.broadcast(fresh_context(session.engine()).to_bits())?);
        Ok(Self::with_rank(session, context, members.clone(), rank, None))
    }

    fn check_contains(&self, group: &Group) -> Result<()> {
        let strangers = outside(group.members(), self.members()).count();
        ensure!(strangers == 0, Group, "group has {strangers} members that are not in comm; give a subgroup of comm's");
        Ok(())
    }
}

/// A context that no other call, in any process, gives.
pub(crate) fn fresh_context(engine: &Engine) -> Context {
    static MADE: AtomicU64 = AtomicU64::new(0);
    engine.world_context().derive(1 << 62 | MADE.fetch_add(1, Ordering::Relaxed), engine.me().index() as u64)
}
