//! The channel and the sleep protocol under a model checker, which tries every interleaving and every reordering
//! that the memory model allows. Channels have two cells here, so that a few frames go round them.

use super::channel::{Channel, Head, LINE, Reader, Writer};
use super::desk::Signs;
use crate::Header;
use crate::sync::Plain;
use loom::sync::{Arc, Condvar, Mutex};
use loom::thread;
use std::sync::atomic::Ordering::SeqCst;

const LINES: usize = 2;

#[repr(C)]
struct Memory {
    head: Head,
    bytes: [u8; LINES * LINE as usize],
}

/// A channel, and a checked stand-in for each line of its payload.
#[derive(Clone)]
struct Model {
    channel: Channel,
    start: usize,
    lines: Arc<[Plain<u64>; LINES]>,
}

impl Model {
    fn check(scenario: impl Fn(Model) + Send + Sync + 'static) {
        let mut checker = loom::model::Builder::new();
        checker.preemption_bound = Some(2);
        checker.check(move || {
            let mut memory = Box::new(Memory { head: Head::default(), bytes: [0; _] });
            let start = memory.bytes.as_ptr().addr();
            // SAFETY: the memory outlives the scenario, which joins its threads.
            let channel = unsafe { Channel::at((&raw mut *memory).cast(), LINES as u32 * LINE) };
            scenario(Model { channel, start, lines: Arc::new(Default::default()) });
        });
    }

    fn line(&self, payload: *const u8) -> &Plain<u64> {
        &self.lines[(payload.addr() - self.start) / LINE as usize]
    }

    fn post(&self, writer: &mut Writer, value: u64) -> bool {
        // SAFETY: the checker reports it if the protocol does not make this access exclusive.
        let fill = |payload: *mut u8, _| unsafe { self.line(payload).for_writing().write(value) };
        writer.post(Header { kind: 1, words: [value, 0] }, [0; 4], 8, fill)
    }

    fn take(&self, reader: &mut Reader, wake_writers: impl FnOnce()) -> Option<(usize, u64)> {
        let look = |frame: crate::Frame<'_>| {
            // SAFETY: as in `post`.
            let value = unsafe { self.line(frame.payload().as_ptr()).for_reading().read() };
            assert_eq!(frame.header.words[0], value);
            Some((frame.from, value))
        };
        reader.take(look, wake_writers)
    }
}

/// A process that sleeps whenever it cannot go on. A lost wake-up shows as a deadlock.
#[derive(Default)]
struct Process {
    signs: Signs,
    doorbell: (Mutex<bool>, Condvar),
}

impl Process {
    fn wake(&self) {
        if self.signs.may_be_asleep() && self.signs.claim_waking() {
            *self.doorbell.0.lock().unwrap() = true;
            self.doorbell.1.notify_one();
        }
    }

    fn wait<S, T>(&self, state: &mut S, prepare: impl Fn(&S), mut attempt: impl FnMut(&mut S) -> Option<T>) -> T {
        loop {
            if let Some(result) = attempt(state) {
                return result;
            }
            self.signs.announce_sleep();
            prepare(state);
            loom::sync::atomic::fence(SeqCst);
            if let Some(result) = attempt(state) {
                self.signs.announce_waking();
                return result;
            }
            let mut rung = self.doorbell.0.lock().unwrap();
            while !std::mem::take(&mut *rung) {
                rung = self.doorbell.1.wait(rung).unwrap();
            }
        }
    }
}

/// Each writer sends its frames to one reader, and all of them sleep when they must.
fn exchange(frames: &'static [u64], make_writer: fn(Channel, u32) -> Writer) {
    Model::check(move |model| {
        let processes: Arc<Vec<Process>> = Arc::new((0..=frames.len()).map(|_| Process::default()).collect());
        let spawn = |sender: usize| {
            let (model, processes) = (model.clone(), processes.clone());
            thread::spawn(move || {
                let mut writer = make_writer(model.channel, sender as u32);
                for value in 0..frames[sender] {
                    processes[sender]
                        .wait(&mut writer, Writer::starve, |writer| model.post(writer, value).then_some(()));
                    processes[frames.len()].wake();
                }
            })
        };
        let writers: Vec<_> = (0..frames.len()).map(spawn).collect();
        let (mut reader, mut next) = (Reader::new(model.channel, None), vec![0; frames.len()]);
        let wake_writers = || processes[..frames.len()].iter().for_each(Process::wake);
        while next != frames {
            let (from, value) =
                processes[frames.len()].wait(&mut reader, |_| {}, |reader| model.take(reader, wake_writers));
            assert_eq!(value, next[from]);
            next[from] += 1;
        }
        writers.into_iter().for_each(|writer| writer.join().unwrap());
    });
}

#[test]
fn a_ring_keeps_order_and_loses_no_wake_up() {
    exchange(&[5], |channel, sender| Writer::exclusive(channel, LINES as u32 * LINE, sender, None));
}

#[test]
fn a_narrow_ring_skips_its_unused_bytes() {
    exchange(&[3], |channel, sender| Writer::exclusive(channel, LINE, sender, None));
}

#[test]
fn an_inbox_keeps_each_writers_order_and_loses_no_wake_up() {
    exchange(&[2, 1], Writer::shared);
}
