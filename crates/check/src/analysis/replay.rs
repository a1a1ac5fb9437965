//! Replaying a run as if no send were buffered and every collective waited for all ranks, both of which MPI allows.
//!
//! A rank is a list of waits. Each is over once the ranks of its counterparts have passed the waits that came before
//! those. Ranks that wait for each other in a cycle would have deadlocked: the real run only got past by luck.

use super::findings::{Findings, Party, Who};
use crate::Mistake;
use crate::record::{Ending, Index};
use std::cell::{Cell, OnceCell};
use std::collections::VecDeque;
use std::rc::Rc;

/// Beyond this many waits, those whose counterparts are still unknown are let go.
const MOST_WAITS: usize = 1 << 20;
const STEPS_SHOWN: usize = 6;

/// A rank, and how many of its waits came before.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    process: usize,
    waits: u64,
}

/// The starts of an operation's counterparts, and how many of them the replay has reached.
#[derive(Clone)]
pub(super) struct Moments(Rc<(Box<[Moment]>, Cell<usize>)>);

impl FromIterator<Moment> for Moments {
    fn from_iter<I: IntoIterator<Item = Moment>>(moments: I) -> Self {
        Self(Rc::new((moments.into_iter().collect(), Cell::new(0))))
    }
}

/// What an operation waits for, once it has been paired.
#[derive(Clone, Default)]
pub(super) struct Need(Rc<OnceCell<Moments>>);

impl Need {
    pub fn set(&self, moments: Moments) {
        self.0.get_or_init(|| moments);
    }

    pub fn waive(&self) {
        self.set(Moments::from_iter([]));
    }
}

/// Why an operation may wait. A cycle is broken at the first of these that it has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Link {
    Send,
    Collective,
    /// It waited in the real run too.
    Certain,
}

struct Wait {
    /// Where the operation started.
    site: Index,
    ending: Ending,
    link: Link,
    need: Need,
}

struct Process {
    who: Who,
    waits: VecDeque<Wait>,
    passed: u64,
    /// It has threads, so one wait does not hold it up.
    is_free: bool,
    /// Its place on the path of the search.
    depth: Option<usize>,
    /// The last pass in which it could not go on for lack of records.
    stalled_in: u64,
}

enum Obstacle {
    None,
    Unknown,
    Behind(Moment),
}

#[derive(Default)]
pub(super) struct Replay {
    processes: Vec<Process>,
    passes: u64,
    /// All waits that are not over, and those added since the last pass.
    waits: usize,
    fresh: usize,
}

impl Replay {
    pub fn add_process(&mut self, who: Who) -> usize {
        self.processes.push(Process {
            who,
            waits: VecDeque::new(),
            passed: 0,
            is_free: false,
            depth: None,
            stalled_in: 0,
        });
        self.processes.len() - 1
    }

    pub fn now(&self, process: usize) -> Moment {
        Moment { process, waits: self.processes[process].passed + self.processes[process].waits.len() as u64 }
    }

    pub fn add_wait(&mut self, process: usize, (site, ending): (Index, Ending), link: Link, need: Need) {
        if ending != Ending::Unseen {
            self.processes[process].waits.push_back(Wait { site, ending, link, need });
            (self.waits, self.fresh) = (self.waits + 1, self.fresh + 1);
        }
    }

    pub fn set_free(&mut self, process: usize) {
        self.processes[process].is_free = true;
    }

    /// Goes as far as the records allow, if there are enough new ones to pay for a look at every rank.
    pub fn keep_up(&mut self, findings: &mut Findings) {
        if self.fresh >= self.processes.len() {
            self.run(self.waits > MOST_WAITS, findings);
        }
    }

    pub fn conclude(&mut self, findings: &mut Findings) {
        self.run(true, findings);
    }

    fn obstacle(&self, process: usize) -> Obstacle {
        let process = &self.processes[process];
        let Some(wait) = process.waits.front().filter(|_| !process.is_free) else { return Obstacle::None };
        let Some(Moments(moments)) = wait.need.0.get() else { return Obstacle::Unknown };
        let (moments, reached) = &**moments;
        while let Some(&moment) = moments.get(reached.get()) {
            if self.processes[moment.process].passed < moment.waits {
                return Obstacle::Behind(moment);
            }
            reached.set(reached.get() + 1);
        }
        Obstacle::None
    }

    fn pass(&mut self, process: usize) {
        self.processes[process].waits.pop_front();
        self.processes[process].passed += 1;
        self.waits -= 1;
    }

    /// Takes each rank to its last wait, by first taking whichever rank it waits for as far as is needed.
    fn run(&mut self, ignores_unknown: bool, findings: &mut Findings) {
        (self.passes, self.fresh) = (self.passes + 1, 0);
        let mut path: Vec<Moment> = Vec::new();
        for first in 0..self.processes.len() {
            self.descend(&mut path, self.now(first));
            while let Some(&goal) = path.last() {
                if self.processes[goal.process].passed >= goal.waits {
                    let depth = path.len() - 1;
                    self.retreat(&mut path, depth);
                    continue;
                }
                match self.obstacle(goal.process) {
                    Obstacle::None => self.pass(goal.process),
                    Obstacle::Unknown if ignores_unknown => self.pass(goal.process),
                    Obstacle::Behind(other) if self.processes[other.process].stalled_in != self.passes => {
                        match self.processes[other.process].depth {
                            Some(depth) => self.break_cycle(&mut path, depth, findings),
                            None => self.descend(&mut path, other),
                        }
                    }
                    Obstacle::Unknown | Obstacle::Behind(_) => {
                        path.iter().for_each(|step| self.processes[step.process].stalled_in = self.passes);
                        self.retreat(&mut path, 0);
                    }
                }
            }
        }
    }

    fn descend(&mut self, path: &mut Vec<Moment>, goal: Moment) {
        self.processes[goal.process].depth = Some(path.len());
        path.push(goal);
    }

    fn retreat(&mut self, path: &mut Vec<Moment>, depth: usize) {
        path.drain(depth..).for_each(|step| self.processes[step.process].depth = None);
    }

    /// Reports the cycle from `depth` on, and lets one of its ranks go on as it really did.
    fn break_cycle(&mut self, path: &mut Vec<Moment>, depth: usize, findings: &mut Findings) {
        let processes = path[depth..].iter().map(|step| &self.processes[step.process]);
        let mut cycle = Vec::from_iter(processes.map(|process| (process.who, &process.waits[0])));
        let weakest = (0..cycle.len()).min_by_key(|&index| (cycle[index].1.link, cycle[index].0)).unwrap_or_default();
        cycle.rotate_left(weakest);
        // A rank that had a choice would have chosen otherwise.
        let is_forced = cycle.iter().all(|(_, wait)| wait.ending != Ending::Chosen);
        match cycle[0].1.link {
            Link::Send if is_forced => report(Mistake::NeedsBuffering, &cycle, findings),
            Link::Collective if is_forced => report(Mistake::NeedsEarlyReturn, &cycle, findings),
            _ => {}
        }
        self.pass(path[depth + weakest].process);
        self.retreat(path, depth + weakest + 1);
    }
}

fn report(mistake: Mistake, cycle: &[(Who, &Wait)], findings: &mut Findings) {
    let blocked_at = |wait: &Wait| if let Ending::Awaited(site) = wait.ending { site } else { wait.site };
    let parties = cycle.iter().flat_map(|&(who, wait)| [wait.site, blocked_at(wait)].map(|site| Party { who, site }));
    findings.add(mistake, &Vec::from_iter(parties), 1, |findings| {
        let step = |(who, wait): &(Who, &Wait)| format!("{who} in {}", findings.sites.get(blocked_at(wait)).call);
        let mut steps = Vec::from_iter(cycle.iter().take(STEPS_SHOWN).map(step));
        steps.extend((cycle.len() > STEPS_SHOWN).then(|| format!("{} more", cycle.len() - STEPS_SHOWN)));
        format!("the cycle of waits is {} -> {}", steps.join(" -> "), cycle[0].0)
    });
}
