//! Carrying the ranks' standard output and standard error to the launcher's.

mod lines;
mod sink;

use crate::job::{RankId, StreamId};
use rustix::fs::fstat;
use rustix::io::Errno;
use rustix::stdio::{stderr, stdout};
use sink::Sink;
use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::os::fd::BorrowedFd;
use std::time::{Duration, Instant};

/// How long an unfinished line waits for its end before it is taken for a prompt, and shown.
const PROMPT_DELAY: Duration = Duration::from_millis(100);
/// Text that comes in whole blocks of this size was cut by a full buffer, and is no prompt.
const STDIO_BLOCK: usize = 4096;
/// The longest line that is kept until it is whole.
const LINE_LIMIT: usize = 16 << 20;
/// With this much unwritten, the pipes are left to fill, which holds the ranks back.
const BACKLOG_LIMIT: usize = 1 << 20;

#[derive(Debug)]
struct Stream {
    label: String,
    /// The start of a line, and when to show it.
    unfinished: Vec<u8>,
    show_at: Option<Instant>,
}

/// The text of all ranks, and where it goes.
#[derive(Debug)]
pub struct Output {
    /// Output, then errors. If they are one file there is one sink, and one pipe keeps a rank's text in order.
    sinks: Vec<Sink>,
    streams: BTreeMap<StreamId, Stream>,
    /// Each `show_at` that was set, earliest first.
    prompts: VecDeque<(Instant, StreamId)>,
    tagged: bool,
}

impl Output {
    pub fn new(tagged: bool) -> io::Result<Self> {
        let file = |descriptor| fstat(descriptor).map(|status| (status.st_dev, status.st_ino));
        let distinct = if file(stdout())? == file(stderr())? { 1 } else { 2 };
        let sinks = [stdout(), stderr()].into_iter().take(distinct).map(Sink::new).collect();
        Ok(Self { sinks, streams: BTreeMap::new(), prompts: VecDeque::new(), tagged })
    }

    /// How many pipes each rank needs.
    pub fn streams_per_rank(&self) -> usize {
        self.sinks.len()
    }

    /// The launcher's streams for which text waits.
    pub fn waiting_sinks(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        self.sinks.iter().filter(|sink| !sink.lines.merged.is_empty()).map(|sink| sink.descriptor)
    }

    pub fn is_backed_up(&self) -> bool {
        self.sinks.iter().any(|sink| sink.lines.merged.len() >= BACKLOG_LIMIT)
    }

    /// When [`Output::flush`] has work although nothing has happened.
    pub fn deadline(&self) -> Option<Instant> {
        let held = self.sinks.iter().filter_map(|sink| sink.lines.give_up_at());
        held.chain(self.prompts.front().map(|&(at, _)| at)).min().filter(|_| !self.is_backed_up())
    }

    /// Prints a message of the launcher's own.
    pub fn report(&mut self, message: &str) {
        self.sinks.iter_mut().filter(|sink| sink.is_terminal).for_each(|sink| sink.lines.break_line());
        self.sinks.last_mut().expect("there is a sink").lines.report(message);
    }

    /// The user has typed a line, whose echo ended any prompt.
    pub fn line_was_typed(&mut self) {
        self.sinks.iter_mut().filter(|sink| sink.is_terminal).for_each(|sink| sink.lines.line_ended());
    }

    /// Lets through what has waited long enough, and writes what there is room for.
    pub fn flush(&mut self) -> Result<(), Errno> {
        let now = Instant::now();
        // While the pipes are not being read, the end of a line may be waiting in one.
        if !self.is_backed_up() {
            let impatient = self.sinks.iter_mut().filter(|sink| sink.lines.give_up_at().is_some_and(|at| at <= now));
            impatient.for_each(|sink| sink.lines.break_line());
            while let Some((at, id)) = self.prompts.pop_front_if(|&mut (at, _)| at <= now) {
                self.show_prompt(id, at, now);
            }
        }
        self.sinks.iter_mut().try_for_each(Sink::flush)
    }

    fn show_prompt(&mut self, id @ (rank, sink): StreamId, due: Instant, now: Instant) {
        let Some(stream) = self.streams.get_mut(&id).filter(|stream| stream.show_at == Some(due)) else { return };
        let lines = &mut self.sinks[sink].lines;
        stream.show_at = lines.owner().map(|_| now + PROMPT_DELAY);
        match stream.show_at {
            Some(later) => self.prompts.push_back((later, id)),
            None => lines.add(rank, &stream.label, &std::mem::take(&mut stream.unfinished)),
        }
    }

    /// Takes what one read from a rank's pipe gave.
    pub fn add(&mut self, id @ (rank, sink): StreamId, text: &[u8]) {
        let label = || match rank {
            _ if !self.tagged => String::new(),
            RankId { job: 0, rank } => format!("[{rank}] "),
            RankId { job, rank } => format!("[{job}:{rank}] "),
        };
        let stream =
            self.streams.entry(id).or_insert_with(|| Stream { label: label(), unfinished: vec![], show_at: None });
        let lines = &mut self.sinks[sink].lines;

        let (whole, rest) = text.split_at(text.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1));
        if !whole.is_empty() {
            stream.unfinished.extend_from_slice(whole);
            lines.add(rank, &stream.label, &std::mem::take(&mut stream.unfinished));
            stream.show_at = None;
        }
        stream.unfinished.extend_from_slice(rest);
        if lines.owner() == Some(rank) || stream.unfinished.len() > LINE_LIMIT {
            lines.add(rank, &stream.label, &std::mem::take(&mut stream.unfinished));
        }
        if stream.unfinished.is_empty() || text.len().is_multiple_of(STDIO_BLOCK) {
            stream.show_at = None;
        } else if stream.show_at.is_none() {
            self.prompts.push_back((*stream.show_at.insert(Instant::now() + PROMPT_DELAY), id));
        }
    }

    /// The stream will give no more.
    pub fn close(&mut self, id @ (rank, sink): StreamId) {
        let Some(stream) = self.streams.remove(&id) else { return };
        self.sinks[sink].lines.add(rank, &stream.label, &stream.unfinished);
        self.sinks[sink].lines.close(rank);
    }
}
