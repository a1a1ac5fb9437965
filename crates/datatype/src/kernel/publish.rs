//! Copying into memory that another core has read and will read again.
//!
//! Such stores must first take their lines back from the reader. Within one cache complex that is cheap. Across
//! chiplets or sockets it can cost three times as much as writing past the caches, which in turn is the slower way
//! between near cores. Threads move, so a [`Publisher`] times its own stores and takes the way that is faster now.

use super::copy_bytes;
use crate::Buffer;
use std::cell::Cell;
use std::time::Instant;

/// Shorter copies always go through the caches.
const SHORTEST: usize = 4 << 10;
/// Scattered data is streamed by way of a temporary, which must stay in the core's own cache.
const GATHERED: usize = 96 << 10;
/// Lengths within a factor of 8 behave alike.
const CLASSES: usize = 3;
/// One copy in so many is timed.
const TIMED: u32 = 4;
/// One copy in so many tries the way that is not in use: past the caches, and through them.
const TRIED: [u32; 2] = [256, 32];
/// How much faster streaming must be, since it also slows the reader.
const MARGIN: f32 = 1.3;
/// A slow sample may be an interruption, so it raises an estimate by no more than this.
const RISE: f32 = 1.4;

/// One writer's choice between plain and streaming stores.
#[derive(Default)]
pub struct Publisher([Cell<Record>; CLASSES]);

#[derive(Clone, Copy, Default)]
struct Record {
    copies: u32,
    /// Seconds for each byte through the caches, and past them; 0 until measured.
    costs: [f32; 2],
}

impl Record {
    fn prefers_streaming(&self) -> bool {
        self.costs[1] != 0.0 && self.costs[1] * MARGIN < self.costs[0]
    }

    /// Whether the next copy streams, and whether it is timed.
    fn next(&mut self) -> (bool, bool) {
        self.copies = self.copies.wrapping_add(1);
        let streams = self.prefers_streaming();
        let period = if self.costs[1] == 0.0 { TRIED[1] } else { TRIED[usize::from(streams)] };
        (streams != self.copies.is_multiple_of(period), self.copies.is_multiple_of(TIMED))
    }

    fn learn(&mut self, streamed: bool, cost: f32) {
        let estimate = &mut self.costs[usize::from(streamed)];
        *estimate = if *estimate == 0.0 { cost } else { cost.min(*estimate * RISE) };
    }
}

impl Publisher {
    /// Like [`copy_bytes`]. A release store afterwards publishes the bytes, whichever way they went.
    ///
    /// # Safety
    /// `from` must be readable and `to` writable for `bytes` bytes, and the two must not overlap.
    #[inline(always)]
    pub unsafe fn copy(&self, from: *const u8, to: *mut u8, bytes: usize) {
        // SAFETY: the caller's promise is passed on.
        unsafe { if bytes < SHORTEST { copy_bytes(from, to, bytes) } else { self.copy_long(from, to, bytes) } }
    }

    /// Like [`Buffer::pack`].
    ///
    /// # Safety
    /// As for that.
    #[inline(always)]
    pub unsafe fn pack(&self, buffer: &Buffer, offset: usize, to: *mut u8, bytes: usize) {
        // SAFETY: the caller's promise is passed on.
        unsafe {
            match buffer.contiguous() {
                Some(start) => self.copy(start.wrapping_add(offset), to, bytes),
                None if (SHORTEST..=GATHERED).contains(&bytes) => self.pack_long(buffer, offset, to, bytes),
                None => buffer.pack(offset, to, bytes),
            }
        }
    }

    #[inline(never)]
    unsafe fn pack_long(&self, buffer: &Buffer, offset: usize, to: *mut u8, bytes: usize) {
        let mut gathered = Vec::<u8>::new();
        // SAFETY: the caller's promise is passed on, and the vector has room for what is packed into it.
        self.choose(bytes, |streams| unsafe {
            if !streams {
                return buffer.pack(offset, to, bytes);
            }
            gathered.reserve_exact(bytes);
            buffer.pack(offset, gathered.as_mut_ptr(), bytes);
            stream(gathered.as_ptr(), to, bytes);
        });
    }

    #[inline(never)]
    unsafe fn copy_long(&self, from: *const u8, to: *mut u8, bytes: usize) {
        // SAFETY: the caller's promise is passed on.
        self.choose(bytes, |streams| unsafe {
            if streams { stream(from, to, bytes) } else { copy_bytes(from, to, bytes) }
        });
    }

    /// Tells `write` whether to stream, and learns from it.
    #[inline(always)]
    fn choose(&self, bytes: usize, write: impl FnOnce(bool)) {
        let class = &self.0[((bytes / SHORTEST).ilog2() as usize / 3).min(CLASSES - 1)];
        let mut record = class.get();
        let (streams, is_timed) = record.next();
        let start = is_timed.then(Instant::now);
        write(streams);
        if let Some(start) = start {
            record.learn(streams, start.elapsed().as_secs_f32() / bytes as f32);
        }
        class.set(record);
    }
}

/// Copies at least 64 bytes, writing whole lines past the caches.
#[cfg(target_arch = "x86_64")]
unsafe fn stream(from: *const u8, to: *mut u8, bytes: usize) {
    use std::arch::x86_64::{_mm_loadu_si128, _mm_sfence, _mm_stream_si128};
    let head = to.align_offset(64);
    let end = head + (bytes - head) / 64 * 64;
    // SAFETY: the three stretches make up `bytes`, and the middle one is aligned in the target.
    unsafe {
        copy_bytes(from, to, head);
        for line in (head..end).step_by(64) {
            for at in [line, line + 16, line + 32, line + 48] {
                _mm_stream_si128(to.add(at).cast(), _mm_loadu_si128(from.add(at).cast()));
            }
        }
        copy_bytes(from.add(end), to.add(end), bytes - end);
        _mm_sfence();
    }
}

#[cfg(not(target_arch = "x86_64"))]
use copy_bytes as stream;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ways_copy_exactly_the_bytes_asked_for() {
        let (source, publisher) = (Vec::from_iter((0..5000).map(|at| (at % 251) as u8 + 1)), Publisher::default());
        for shift in 0..130 {
            let (mut target, bytes) = (vec![0; 5200], SHORTEST + 3 * shift);
            // SAFETY: both vectors are long enough.
            unsafe { publisher.copy(source.as_ptr(), target.as_mut_ptr().add(shift), bytes) };
            assert_eq!(target[shift..][..bytes], source[..bytes]);
            assert_eq!(target.iter().filter(|&&byte| byte != 0).count(), bytes);
        }
        assert_ne!(publisher.0[0].get().costs[1], 0.0);
    }

    #[test]
    fn the_choice_follows_the_cores_and_ignores_interruptions() {
        let mut record = Record::default();
        for (plain, expected) in [(1.0, 0..10), (5.0, 900..1000), (1.0, 0..50)] {
            let streamed = (0..1000).filter(|copy| {
                let (streams, is_timed) = record.next();
                if is_timed {
                    record.learn(streams, if copy % 100 == 51 { 900.0 } else { [plain, 2.0][usize::from(streams)] });
                }
                streams
            });
            assert!(expected.contains(&streamed.count()));
        }
    }
}
