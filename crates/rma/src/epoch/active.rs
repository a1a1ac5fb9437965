//! Epochs in which the target takes part: fences, and post, start, complete and wait.

use super::{Assertions, Reason, not_open};
use crate::messages::{Link, POST_TAG};
use crate::{Flavor, Window, locked};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use tutti_base::{Result, error};
use tutti_datatype::Buffer;
use tutti_engine::{Envelope, Mode};
use tutti_world::Group;

impl Window {
    /// Completes every rank's operations, and lets all access all until the next fence. It is collective.
    pub fn fence(&self, assertions: Assertions) -> Result<()> {
        self.check_no_epoch()?;
        self.epochs.all.set(if assertions.no_succeed { Reason::None } else { Reason::Fence });
        self.meet()
    }

    /// Returns once every rank's operations are done.
    pub(crate) fn meet(&self) -> Result<()> {
        let flushed = self.settle_links(Link::start_flush);
        flushed.and(self.comm.team().barrier())
    }

    /// Opens this rank's memory to `origins`, until [`Window::wait`].
    pub fn post(&self, origins: &Group, assertions: Assertions) -> Result<()> {
        self.epochs.check_unposted()?;
        let (engine, origins) = (self.engine(), self.ranks_of(origins)?);
        for &rank in origins.iter().filter(|_| !assertions.no_check) {
            let (process, notice) = (self.peers[rank].process, self.notice_from(self.rank()));
            engine.abandon(engine.start_send(Mode::Standard, &Buffer::empty(), process, notice)?)?;
        }
        self.epochs.origins.store(origins.len(), Relaxed);
        self.epochs.is_posted.store(true, Relaxed);
        Ok(())
    }

    /// Waits until `targets` have posted, and gives access to them until [`Window::complete`].
    pub fn start(&self, targets: &Group, assertions: Assertions) -> Result<()> {
        self.epochs.check_free(false)?;
        let targets = self.ranks_of(targets)?;
        for &rank in &targets {
            let peer = &self.peers[rank];
            if !assertions.no_check {
                self.engine().receive(&Buffer::empty(), Some(peer.process), self.notice_from(rank).into()).result()?;
            }
            peer.permit.set(Reason::Start);
        }
        self.epochs.all.set(Reason::None);
        *locked(&self.epochs.targets) = targets;
        self.epochs.is_started.store(true, Relaxed);
        Ok(())
    }

    /// Ends the epoch of [`Window::start`]. Its buffers are then free.
    pub fn complete(&self) -> Result<()> {
        if !self.epochs.is_started.swap(false, Relaxed) {
            return Err(not_open("MPI_Win_start"));
        }
        let targets = std::mem::take(&mut *locked(&self.epochs.targets));
        for &rank in &targets {
            let peer = &self.peers[rank];
            peer.permit.set(Reason::None);
            if let (Some(control), None) = (peer.control, peer.link.get()) {
                control.completions.fetch_add(1, Release);
                self.engine().wake_one(peer.process);
                continue;
            }
            if self.flavor() == Flavor::Dynamic && peer.control.is_none() {
                // Only a reply can say whether the target refused anything.
                self.link(rank).start_flush()?;
            }
            self.link(rank).complete()?;
        }
        let links = targets.iter().filter_map(|&rank| self.peers[rank].link.get());
        links.map(|link| link.wait()).fold(Ok(()), Result::and)
    }

    /// Waits until every origin has completed, which ends the epoch of [`Window::post`].
    pub fn wait(&self) -> Result<()> {
        self.end_exposure(true).map(drop)
    }

    /// As [`Window::wait`], if that needs no waiting.
    pub fn test(&self) -> Result<bool> {
        self.end_exposure(false)
    }

    fn end_exposure(&self, waits: bool) -> Result<bool> {
        if !self.epochs.is_posted.load(Relaxed) {
            return Err(not_open("MPI_Win_post"));
        }
        let origins = self.epochs.origins.load(Relaxed) as u64;
        let completions = &self.control().completions;
        let have_all_completed = || (completions.load(Acquire) >= origins).then_some(());
        let is_over = self.engine().attempt(self.context().lane(), waits, have_all_completed).is_some();
        if is_over {
            completions.fetch_sub(origins, Relaxed);
            self.epochs.is_posted.store(false, Relaxed);
        }
        Ok(is_over)
    }

    fn notice_from(&self, rank: usize) -> Envelope {
        Envelope { context: self.context(), source: rank as i32, tag: POST_TAG }
    }

    /// The ranks that the members of `group` have in the window.
    pub fn ranks_of(&self, group: &Group) -> Result<Vec<usize>> {
        let translate = |(member, process)| {
            let rank = self.comm.members().rank_of(process);
            rank.ok_or_else(|| error!(Group, "group: its rank {member} is not in the window; give a part of its group"))
        };
        group.members().iter().enumerate().map(translate).collect()
    }
}
