//! The tree of hosts. The launcher is its root, and on every other host an agent runs.
//!
//! Each is a [`Node`], which obeys orders and reports events and decides nothing; the root's decisions are in
//! [`crate::launcher`]. A job on one machine is a tree with no links.

mod agent;
mod channel;
mod frames;
mod link;
mod protocol;

pub use agent::serve_as_agent;
pub use protocol::{Address, Event, Exit, Order, Setup};

use crate::host::Host;
use crate::system::Signals;
use anyhow::Result;
use link::Link;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::Signal;
use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

/// The option that makes `mpiexec` an agent, which takes orders on its standard input.
pub const AGENT_OPTION: &str = "--serve-host";

/// This host, and the links to those below it.
pub struct Node {
    pub host: Host,
    setup: Setup,
    signals: Signals,
    /// By the index of the host at the other end.
    links: BTreeMap<usize, Link>,
    /// For each host below, the link that leads to it.
    routes: HashMap<usize, usize>,
    paused: bool,
}

/// What ended a [`Node::wait`], other than events.
#[derive(Default)]
pub struct Wake {
    pub inputs: [bool; 2],
    pub signal: Option<Signal>,
}

impl Node {
    /// The node of host `index`, which catches `signals`.
    pub fn new(setup: Setup, index: usize, signals: &[Signal]) -> Result<Self> {
        let (signals, host) = (Signals::catch(signals)?, Host::new(index, &setup)?);
        Ok(Self { host, setup, signals, links: BTreeMap::new(), routes: HashMap::new(), paused: false })
    }

    pub fn reaches(&self, host: usize) -> bool {
        host == self.host.index || self.routes.contains_key(&host)
    }

    /// Starts agents on `hosts`: a few from here, each of which starts an equal share of the rest.
    pub fn connect(&mut self, hosts: &[Address]) {
        for branch in hosts.chunks(hosts.len().div_ceil(self.setup.fanout.max(1)).max(1)) {
            let (head, indices) = (&branch[0], branch.iter().map(|&(index, _)| index));
            match Link::open(&self.setup, head, &branch[1..]) {
                Ok(mut link) => {
                    link.channel.send(&frames::encode(&Order::Pause(self.paused)));
                    self.routes.extend(indices.map(|index| (index, head.0)));
                    self.links.insert(head.0, link);
                }
                Err(error) => {
                    let message = format!("cannot reach host {}: {error:#}", head.1);
                    self.host.events.push_back(Event::Lost { hosts: indices.collect(), message });
                }
            }
        }
    }

    /// Passes `order` on to the hosts that it concerns, this one last.
    pub fn obey(&mut self, order: Order) {
        match order.addressee() {
            Some(host) if host == self.host.index => {}
            Some(host) => {
                let link = self.routes.get(&host).and_then(|head| self.links.get_mut(head));
                return link.into_iter().for_each(|link| link.channel.send(&frames::encode(&order)));
            }
            None if self.links.is_empty() => {}
            None => {
                let frame = frames::encode(&order);
                self.links.values_mut().for_each(|link| link.channel.send(&frame));
                self.flush();
            }
        }
        self.host.obey(order);
    }

    /// Holds back the output of this host and those below it, or lets it flow again.
    pub fn set_paused(&mut self, paused: bool) {
        if std::mem::replace(&mut self.paused, paused) != paused {
            self.obey(Order::Pause(paused));
        }
    }

    pub fn next_event(&mut self) -> Option<Event> {
        self.host.events.pop_front()
    }

    fn flush(&mut self) {
        self.links.values_mut().for_each(|link| link.channel.flush());
    }

    /// Sleeps until there is work here, one of the two inputs or of `others` is ready, or `deadline` comes.
    pub fn wait(
        &mut self,
        [first, second]: [Option<PollFd<'_>>; 2],
        others: &[PollFd<'_>],
        deadline: Option<Instant>,
    ) -> Result<Wake> {
        self.flush();
        let channels = || self.links.values().map(|link| &link.channel);
        let unreported = (!self.host.events.is_empty()).then(Instant::now);
        let deadline = channels().map(|channel| channel.deadline()).chain(deadline).chain(unreported).min();
        let patience =
            deadline.map(|at| Timespec::try_from(at.saturating_duration_since(Instant::now()))).transpose()?;

        let [requests, output, feed] = self.host.interests(self.paused);
        let sources = [requests, output, feed, first, second, Some(PollFd::new(&self.signals, PollFlags::IN))];
        let mut watched = Vec::from_iter(sources.iter().flatten().cloned());
        watched.extend(channels().map(|channel| channel.reader()));
        watched.extend(channels().filter_map(|channel| channel.writer()).chain(others.iter().cloned()));
        match poll(&mut watched, patience.as_ref()) {
            Err(Errno::INTR) => return Ok(Wake::default()),
            outcome => outcome?,
        };
        let mut ready = watched.iter().map(|watched| !watched.revents().is_empty());
        let [requests, output, feed, first, second, signal] =
            sources.map(|source| source.is_some() && ready.next() == Some(true));
        let links = Vec::from_iter(self.links.keys().copied().zip(ready));

        self.host.serve([requests, output, feed])?;
        links.into_iter().for_each(|(head, readable)| self.listen(head, readable));
        let mut signal = signal.then(|| self.signals.take()).flatten();
        if signal.take_if(|signal| *signal == Signal::CHILD).is_some() {
            self.host.reap();
        }
        Ok(Wake { inputs: [first, second], signal })
    }

    fn listen(&mut self, head: usize, readable: bool) {
        let Some(link) = self.links.get_mut(&head) else { return };
        let (events, routes) = (&mut self.host.events, &mut self.routes);
        let mut listen = || {
            if readable {
                link.channel.fill()?;
                while let Some(event) = link.channel.receive()? {
                    if let Event::Lost { hosts, .. } = &event {
                        hosts.iter().for_each(|host| _ = routes.remove(host));
                    }
                    events.push_back(event);
                }
            }
            link.channel.beat()
        };
        if let Err(cause) = listen() {
            let hosts = routes.extract_if(|_, &mut through| through == head).map(|(host, _)| host).collect();
            events.push_back(Event::Lost { hosts, message: link.obituary(&cause) });
            self.links.remove(&head);
        }
    }
}
