//! The timeline, in the JSON Trace Event Format that Perfetto reads.
//!
//! A job is one process there, since Perfetto keeps threads in the order of their numbers but sorts processes by how
//! busy they are.

use super::clocks::{self, Clock};
use super::digest::Directory;
use super::tables::name_members;
use super::{Member, label};
use crate::job::RankId;
use serde::Serialize;
use serde_json::json;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::io::{self, Write};
use std::ops::Range;
use tutti_base::settings;
use tutti_profile::records::{Envelope, Event, Subject, Summary, What};

/// A member, and the place of one of its events.
type Spot = (usize, usize);

/// A complete event, with times in microseconds. A message is two of no length, which one `bind_id` joins.
#[derive(Default, Serialize)]
struct Slice<'a> {
    ph: char,
    pid: usize,
    tid: usize,
    ts: f64,
    dur: f64,
    cat: &'static str,
    name: &'a str,
    #[serde(flatten)]
    arrow: Option<Arrow>,
    args: Details<'a>,
}

#[derive(Serialize)]
struct Arrow {
    bind_id: usize,
    flow_out: bool,
    flow_in: bool,
}

#[derive(Default, Serialize)]
struct Details<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    on: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    peer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tag: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    calls: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    waited_ns: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unfinished: Option<bool>,
}

struct Timeline<'a> {
    members: &'a [Member],
    directory: Directory,
    clocks: BTreeMap<usize, Clock>,
    /// The launcher's nanoseconds when the first rank had started MPI.
    origin: i64,
    /// The two ends of each message, and for either end its place in that list.
    messages: Vec<[Spot; 2]>,
    message_at: HashMap<Spot, usize>,
}

/// Gives a remark for the user, if the limit was reached.
pub fn write(out: &mut dyn Write, mut members: Vec<Member>) -> io::Result<String> {
    for member in &mut members {
        member.events.sort_by_key(|event| (event.start, Reverse(length(event))));
    }
    let timeline = Timeline::of(&members);
    write!(out, "{{\"displayTimeUnit\":\"ns\",\"traceEvents\":[")?;
    let mut list = List { out, separator: "\n" };
    // Processes and threads take their numbers from one series.
    let thread_count = |member: &Member| member.summary.as_ref().map_or(0, |summary| summary.threads.len().max(1));
    let (mut next, mut pid) = (1, members.iter().map(thread_count).sum());
    for (index, member) in members.iter().enumerate() {
        if member.id.rank == 0 {
            pid += 1;
            let name = if member.id.job == 0 { "ranks".to_owned() } else { format!("spawned job {}", member.id.job) };
            list.name("process_name", pid, pid, name)?;
        }
        if let Some(summary) = &member.summary {
            let threads = next..next + thread_count(member);
            next = threads.end;
            timeline.write_rank(&mut list, (index, summary), pid, threads)?;
        }
    }
    writeln!(list.out, "\n]}}")?;
    let is_full = |member: &&Member| member.summary.as_ref().is_some_and(|summary| summary.full_since.is_some());
    let full = name_members(members.iter().filter(is_full).map(|member| member.id));
    let limit = settings::TRACE_EVENTS.name;
    Ok(if full.is_empty() { full } else { format!("; it stops early for {full}, at the limit that {limit} sets") })
}

struct List<'a> {
    out: &'a mut dyn Write,
    separator: &'static str,
}

impl List<'_> {
    fn add(&mut self, element: &impl Serialize) -> io::Result<()> {
        self.out.write_all(std::mem::replace(&mut self.separator, ",\n").as_bytes())?;
        self.out.write_all(&serde_json::to_vec(element)?)
    }

    fn name(&mut self, what: &str, pid: usize, tid: usize, name: String) -> io::Result<()> {
        self.add(&json!({"ph": "M", "name": what, "pid": pid, "tid": tid, "args": {"name": name}}))
    }
}

fn length(event: &Event) -> u64 {
    if let What::Call { ticks, .. } | What::Wait { ticks } = event.what { ticks } else { 0 }
}

fn subject(summary: &Summary, thread: u32, counter: u32) -> Option<&Subject> {
    Some(&summary.threads.get(thread as usize)?.counters.get(counter as usize)?.0)
}

impl<'a> Timeline<'a> {
    fn of(members: &'a [Member]) -> Self {
        let (directory, clocks) = (Directory::of(members), Clock::of_hosts(members));
        let mut timeline = Self { members, directory, clocks, origin: 0, messages: vec![], message_at: HashMap::new() };
        timeline.messages = timeline.pair_messages();
        let moment = |(member, place): Spot| (members[member].host.0, members[member].events[place].start);
        clocks::respect_causality(&mut timeline.clocks, timeline.messages.iter().map(|ends| ends.map(moment)));
        let numbered = timeline.messages.iter().enumerate();
        timeline.message_at = numbered.flat_map(|(number, ends)| ends.map(|end| (end, number))).collect();
        let start =
            |(index, member): (usize, &Member)| Some(timeline.at(index, member.summary.as_ref()?.span[0].ticks));
        timeline.origin = members.iter().enumerate().filter_map(start).min().unwrap_or(0);
        timeline
    }

    fn pair_messages(&self) -> Vec<[Spot; 2]> {
        let mut streams = HashMap::<(usize, Envelope), [Vec<Spot>; 2]>::new();
        for (index, member) in self.members.iter().enumerate().filter(|(_, member)| member.summary.is_some()) {
            for (place, event) in member.events.iter().enumerate() {
                let (receiver, envelope, end) = match event.what {
                    What::Send { counter, envelope } => (self.receiver(index, event.thread, counter), envelope, 0),
                    What::Receive { envelope } => (Some(index), envelope, 1),
                    What::Call { .. } | What::Wait { .. } => continue,
                };
                receiver
                    .inspect(|&receiver| streams.entry((receiver, envelope)).or_default()[end].push((index, place)));
            }
        }
        let mut messages = Vec::from_iter(streams.into_values().flat_map(|stream| self.pair_in_order(stream)));
        messages.sort_unstable();
        messages
    }

    /// Messages with one envelope for one rank match in order, but a short one may be complete before a long one. So
    /// those of equal size pair first. What is left was truncated, or is an object, of which a receive sees the head.
    fn pair_in_order(&self, [sends, receives]: [Vec<Spot>; 2]) -> Vec<[Spot; 2]> {
        let size = |&(member, place): &Spot| self.members[member].events[place].bytes;
        let mut by_size = BTreeMap::<u64, VecDeque<Spot>>::new();
        sends.into_iter().for_each(|send| by_size.entry(size(&send)).or_default().push_back(send));
        let (mut pairs, mut unpaired) = (Vec::new(), Vec::new());
        for receive in receives {
            match by_size.get_mut(&size(&receive)).and_then(VecDeque::pop_front) {
                Some(send) => pairs.push([send, receive]),
                None => unpaired.push(receive),
            }
        }
        let left = BTreeSet::from_iter(by_size.into_values().flatten());
        pairs.extend(left.into_iter().zip(unpaired).map(<[Spot; 2]>::from));
        pairs
    }

    fn receiver(&self, member: usize, thread: u32, counter: u32) -> Option<usize> {
        let &Subject::Traffic(_, _, peer) = subject(self.members[member].summary.as_ref()?, thread, counter)? else {
            return None;
        };
        self.directory.find(peer)
    }

    /// Nanoseconds since the origin.
    fn at(&self, member: usize, ticks: u64) -> i64 {
        self.clocks[&self.members[member].host.0].at(ticks).saturating_sub(self.origin)
    }

    fn write_rank(
        &self,
        list: &mut List,
        (index, summary): (usize, &Summary),
        pid: usize,
        threads: Range<usize>,
    ) -> io::Result<()> {
        let Member { id, host, events, .. } = &self.members[index];
        for (number, tid) in threads.clone().enumerate() {
            let thread = if threads.len() > 1 { format!(", thread {number}") } else { String::new() };
            list.name("thread_name", pid, tid, format!("rank {}{thread} ({})", label(*id), host.1))?;
        }
        let mut add = |thread: u32, start: u64, ticks: u64, slice: Option<Slice>| {
            let Some((slice, tid)) = slice.zip(threads.clone().nth(thread as usize)) else { return Ok(()) };
            let [start, end] = [start, start.saturating_add(ticks)].map(|ticks| self.at(index, ticks));
            list.add(&Slice { ph: 'X', pid, tid, ts: start as f64 / 1e3, dur: (end - start) as f64 / 1e3, ..slice })
        };
        for (thread, unfinished) in (0..).zip(summary.threads.iter().map(|thread| thread.unfinished)) {
            let Some((counter, since)) = unfinished else { continue };
            let mut slice = subject(summary, thread, counter).map(call);
            // The call in which a rank finalizes is as good as over.
            slice.iter_mut().for_each(|slice| slice.args.unfinished = (!summary.is_final).then_some(true));
            add(thread, since, summary.span[1].ticks.saturating_sub(since), slice)?;
        }
        for (place, event) in events.iter().enumerate() {
            add(event.thread, event.start, length(event), self.slice(summary, (index, place), event))?;
        }
        let full = Slice { cat: "limit", name: "the trace is full", ..Slice::default() };
        summary.full_since.map_or(Ok(()), |since| add(0, since, 0, Some(full)))
    }

    fn slice<'s>(&self, summary: &'s Summary, spot @ (member, _): Spot, event: &Event) -> Option<Slice<'s>> {
        let number = self.message_at.get(&spot).copied();
        let message = |name, peer: Option<RankId>, envelope: Envelope| {
            let time = |(member, place): Spot| self.at(member, self.members[member].events[place].start);
            let goes_forward = |&number: &usize| self.messages[number].map(time).is_sorted();
            let flow_out = matches!(event.what, What::Send { .. });
            let arrow =
                number.filter(goes_forward).map(|number| Arrow { bind_id: number + 1, flow_out, flow_in: !flow_out });
            let (peer, tag, bytes) = (peer.map(label), Some(envelope.tag), Some(event.bytes));
            Slice {
                cat: "message",
                name,
                arrow,
                args: Details { peer, tag, bytes, ..Details::default() },
                ..Slice::default()
            }
        };
        Some(match event.what {
            What::Call { counter, count, waited, .. } => {
                let mut slice = call(subject(summary, event.thread, counter)?);
                let waited = self.at(member, event.start.saturating_add(waited)) - self.at(member, event.start);
                slice.args.bytes = Some(event.bytes).filter(|&bytes| bytes > 0);
                slice.args.calls = Some(count).filter(|&count| count > 1);
                slice.args.waited_ns = Some(waited).filter(|&waited| waited > 0);
                slice
            }
            What::Wait { .. } => call(&Subject::Waiting),
            What::Send { counter, envelope } => {
                let receiver = self.receiver(member, event.thread, counter);
                message("send", receiver.map(|receiver| self.members[receiver].id), envelope)
            }
            // One without a send is the library's own, or its sender's trace was full.
            What::Receive { envelope } => {
                message("receive", Some(self.members[self.messages[number?][0].0].id), envelope)
            }
        })
    }
}

fn call(subject: &Subject) -> Slice<'_> {
    let Subject::Call { name, place } = subject else {
        return Slice { cat: "wait", name: "waiting", ..Slice::default() };
    };
    Slice { cat: "call", name, args: Details { on: place.as_deref(), ..Details::default() }, ..Slice::default() }
}
