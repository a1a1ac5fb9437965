//! Carrying the ranks' standard output and standard error to the launcher's.

mod lines;
mod sink;

use crate::job::RankId;
use crate::watch::Watch;
use rustix::fs::fstat;
use rustix::io::{Errno, ioctl_fionread, read};
use rustix::pipe::{PipeFlags, pipe_with};
use rustix::stdio::{stderr, stdout};
use sink::Sink;
use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

/// How long an unfinished line waits for its end before it is taken for a prompt, and shown.
const PROMPT_DELAY: Duration = Duration::from_millis(100);
/// Text that comes in whole blocks of this size was cut by a full buffer, and is no prompt.
const STDIO_BLOCK: usize = 4096;
/// The longest line that is kept until it is whole.
const LINE_LIMIT: usize = 16 << 20;
/// With this much unwritten, the pipes are left to fill, which holds the ranks back.
const BACKLOG_LIMIT: usize = 1 << 20;
const READ_BYTES: usize = 64 << 10;

/// A rank, and the index of a sink.
type StreamId = (RankId, usize);

#[derive(Debug)]
struct Stream {
    pipe: OwnedFd,
    label: String,
    /// The start of a line, and when to show it.
    unfinished: Vec<u8>,
    show_at: Option<Instant>,
}

/// The pipes from all ranks, and where they lead.
#[derive(Debug)]
pub struct Output {
    /// Output, then errors. If they are one file there is one sink, and one pipe keeps a rank's text in order.
    sinks: Vec<Sink>,
    streams: BTreeMap<StreamId, Stream>,
    watch: Watch<StreamId>,
    /// Each `show_at` that was set, earliest first.
    prompts: VecDeque<(Instant, StreamId)>,
    tagged: bool,
}

impl Output {
    pub fn new(tagged: bool) -> io::Result<Self> {
        let file = |descriptor| fstat(descriptor).map(|status| (status.st_dev, status.st_ino));
        let distinct = if file(stdout())? == file(stderr())? { 1 } else { 2 };
        let sinks = [stdout(), stderr()].into_iter().take(distinct).map(Sink::new).collect();
        Ok(Self { sinks, streams: BTreeMap::new(), watch: Watch::new()?, prompts: VecDeque::new(), tagged })
    }

    /// Makes the pipes of a new rank, and returns their far ends: the first for output, the last for errors.
    pub fn attach(&mut self, rank: RankId) -> io::Result<Vec<OwnedFd>> {
        let label = match rank {
            _ if !self.tagged => String::new(),
            RankId { job: 0, rank } => format!("[{rank}] "),
            RankId { job, rank } => format!("[{job}:{rank}] "),
        };
        let attach = |sink| {
            let (pipe, far_end) = pipe_with(PipeFlags::CLOEXEC)?;
            self.watch.add(&pipe, (rank, sink))?;
            self.streams.insert((rank, sink), Stream { pipe, label: label.clone(), unfinished: vec![], show_at: None });
            Ok(far_end)
        };
        (0..self.sinks.len()).map(attach).collect()
    }

    /// Whether any process of `job` can still write.
    pub fn has_streams_of(&self, job: u32) -> bool {
        self.streams.range((RankId { job, rank: 0 }, 0)..).next().is_some_and(|((rank, _), _)| rank.job == job)
    }

    /// Readable when [`Output::collect`] has work. None while the launcher's own reader is behind.
    pub fn source(&self) -> Option<BorrowedFd<'_>> {
        (!self.is_backed_up()).then(|| self.watch.as_fd())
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

    /// Reads once from each pipe that is ready.
    pub fn collect(&mut self) -> io::Result<()> {
        for id in self.watch.ready()? {
            if self.read_from(id) == 0 {
                self.close(id);
            }
        }
        Ok(())
    }

    /// Takes what the pipes hold now, and closes them.
    pub fn close_all(&mut self) {
        while let Some((&id, stream)) = self.streams.first_key_value() {
            let mut left = ioctl_fionread(&stream.pipe).unwrap_or(0) as usize;
            while left > 0 {
                left = left.saturating_sub(self.read_from(id).max(1));
            }
            self.close(id);
        }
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

    /// Returns how many bytes came. The pipe must be ready.
    fn read_from(&mut self, id @ (rank, sink): StreamId) -> usize {
        let Some(stream) = self.streams.get_mut(&id) else { return 0 };
        let mut buffer = [std::mem::MaybeUninit::uninit(); READ_BYTES];
        let Ok((text, _)) = read(&stream.pipe, &mut buffer) else { return 0 };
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
        text.len()
    }

    fn close(&mut self, id @ (rank, sink): StreamId) {
        let Some(stream) = self.streams.remove(&id) else { return };
        self.watch.remove(&stream.pipe);
        self.sinks[sink].lines.add(rank, &stream.label, &stream.unfinished);
        self.sinks[sink].lines.close(rank);
    }
}
