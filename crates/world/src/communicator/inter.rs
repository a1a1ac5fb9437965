//! Joining two groups into an intercommunicator, and merging them.

use super::subgroup::fresh_context;
use super::{Communicator, Link, roster};
use crate::Group;
use crate::group::member;
use tutti_base::{Class, Error, Result, ensure, error};
use tutti_collective::Root;
use tutti_engine::{Context, Members};

impl Communicator {
    /// Joins this group to another, whose leader is `remote_leader` in `peer`. Only `local_leader` calls
    /// `find_peer`, which gives those two; if it fails, so does the call on the whole local group.
    pub fn intercommunicator(
        &self,
        local_leader: usize,
        find_peer: impl FnOnce() -> Result<(Communicator, usize)>,
        tag: i32,
    ) -> Result<Self> {
        self.join(local_leader, |offer| {
            ensure!(tag >= 0, Tag, "tag is {tag}; give one of 0 or more");
            let (peer, remote_leader) = find_peer()?;
            self.check_remote_leader(peer.peers(), remote_leader)?;
            Link::within(&peer, tag).exchange(offer, remote_leader, remote_leader)
        })
    }

    /// [`Communicator::intercommunicator`] for groups that have no communicator in common. `find_remote` gives the
    /// other group and its leader's rank in it. Concurrent calls differ in `tag`.
    pub fn from_groups(
        local: &Group,
        local_leader: usize,
        find_remote: impl FnOnce() -> Result<(Group, usize)>,
        tag: &[u8],
    ) -> Result<Self> {
        let side = Self::from_group(local, tag)?.ok_or_else(|| error!(Group, "this process is not in local_group"))?;
        side.join(local_leader, |offer| {
            let (remote, remote_leader) = find_remote()?;
            let peers = remote.members();
            side.check_remote_leader(peers, remote_leader)?;
            let context = Context::from_key(tag).derive(1, local.members().fingerprint() ^ peers.fingerprint());
            let link = Link { engine: side.engine(), context, peers, rank: local_leader, tag: 0 };
            link.exchange(offer, remote_leader, remote_leader)
        })
    }

    /// Joins this group to another. Only `leader` calls `swap`, which trades its offer for the other leader's.
    pub fn join(&self, leader: usize, swap: impl FnOnce(&[u64]) -> Result<Vec<u64>>) -> Result<Self> {
        self.check_intra()?;
        member(self.members(), leader).map_err(|error| error.within("local_leader"))?;
        // The offer names every member, and one that is still starting would refuse a call as if it had exited.
        self.team.barrier()?;
        let mut outcome = Ok(Vec::new());
        if self.rank() == leader {
            let mut offer = roster::encode(self.members());
            let context = fresh_context(self.engine()).to_bits();
            offer.push(context);
            outcome = swap(&offer).map(|mut answer| {
                if let Some(theirs) = answer.last_mut() {
                    *theirs = context.min(*theirs);
                }
                answer
            });
        }
        let answer = self.share(leader, outcome)?;
        let (&context, remote) = answer.split_last().ok_or_else(|| error!(Intern, "the other leader sent nothing"))?;
        let (remote, context) = (roster::decode(remote)?, Context::from_bits(context));
        let overlap = remote.iter().any(|process| self.members().rank_of(process).is_some());
        ensure!(!overlap, Comm, "the local and remote groups share a process; give disjoint groups");
        Ok(Self::with_rank(self.session(), context, self.members().clone(), self.rank(), Some(remote)))
    }

    /// Gives every member the leader's `outcome`, be it words or an error.
    pub(crate) fn share(&self, leader: usize, outcome: Result<Vec<u64>>) -> Result<Vec<u64>> {
        let root = Root::Rank(leader);
        let mut complaint = outcome.as_ref().err().map(Error::to_string).unwrap_or_default().into_bytes();
        let mut header = outcome
            .as_ref()
            .map_or_else(|error| [error.class() as usize, complaint.len()], |words| [usize::MAX, words.len()]);
        self.team.broadcast(&mut header, root)?;
        let [class, length] = header;
        if let Some(&class) = Class::ALL.get(class) {
            complaint.resize(length, 0);
            self.team.broadcast(&mut complaint, root)?;
            let complaint = String::from_utf8_lossy(&complaint);
            return outcome.and(Err(Error::new(class, format_args!("at rank {leader}: {complaint}"))));
        }
        let mut words = outcome?;
        words.resize(length, 0);
        self.team.broadcast(&mut words, root).map(|()| words)
    }

    fn check_remote_leader(&self, peers: &Members, remote_leader: usize) -> Result<()> {
        let leader = member(peers, remote_leader).map_err(|error| error.within("remote_leader"))?;
        let is_ours = self.members().rank_of(leader).is_some();
        ensure!(!is_ours, Rank, "remote_leader {remote_leader} is in the local group; name one of the other group");
        Ok(())
    }

    /// An intracommunicator of both groups. If only one gives `high`, it comes second.
    pub fn merge(&self, high: bool) -> Result<Self> {
        let (local, remote) = (self.members(), self.remote()?);
        let context = self.context().derive(self.next_sequence(), 0);
        let mut remote_high = [u8::from(high)];
        self.team.allreduce(&mut remote_high, u8::max)?;
        let local_first = (u8::from(high), local.get(0).identity()) < (remote_high[0], remote.get(0).identity());
        let (first, second, offset) = if local_first { (local, remote, 0) } else { (remote, local, remote.len()) };
        let members = first.iter().chain(second.iter()).collect();
        Ok(Self::with_rank(self.session(), context, members, offset + self.rank(), None))
    }
}
