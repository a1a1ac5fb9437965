//! Copying into memory that another core has read and will read again.
//!
//! Such stores must first take their lines back from the reader. Within one cache complex that is cheap. Across
//! chiplets or sockets it can cost three times as much as writing past the caches, which in turn is the slower way
//! between near cores. Threads move, so a [`Publisher`] now and then times how long it takes to get one line back.

use super::copy_bytes;
use crate::Buffer;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU32, fence};
use std::time::{Duration, Instant};

/// Scattered data is streamed by way of a temporary, which must stay in the core's own cache.
const GATHERED: usize = 96 << 10;
/// The bytes between measurements, which then cost about a hundredth of the copying.
const PERIOD: u32 = 384 << 10;
/// A reader from which a line takes this long is no nearer than memory is.
const FAR: Duration = Duration::from_nanos(80);
/// How many more far measurements than near ones are remembered. Half of that means far.
const CONVICTION: u8 = 5;

/// One writer's choice between plain and streaming stores. Threads that share one may lose each other's updates,
/// which only delays a change of mind.
#[derive(Default)]
pub struct Publisher {
    unmeasured: AtomicU32,
    far_votes: AtomicU8,
}

/// How much longer a store to `place` takes than one to a line that is here.
unsafe fn time_to_own(place: *mut u8) -> Duration {
    // SAFETY: the caller is about to overwrite this byte anyway.
    let byte = unsafe { AtomicU8::from_ptr(place) };
    fence(SeqCst);
    let before = Instant::now();
    let [first, second] = [0; 2].map(|value| {
        byte.swap(value, SeqCst);
        Instant::now()
    });
    (first - before).saturating_sub(second - first)
}

impl Publisher {
    /// Shorter copies always go through the caches.
    pub const SHORTEST: usize = 1536;

    /// Like [`copy_bytes`]. A release store afterwards publishes the bytes, whichever way they went.
    ///
    /// # Safety
    /// `from` must be readable and `to` writable for `bytes` bytes, and the two must not overlap.
    #[inline(always)]
    pub unsafe fn copy(&self, from: *const u8, to: *mut u8, bytes: usize) {
        // SAFETY: the caller's promise is passed on.
        unsafe {
            if bytes >= Self::SHORTEST && self.streams(to, bytes) {
                stream(from, to, bytes)
            } else {
                copy_bytes(from, to, bytes)
            }
        }
    }

    /// Like [`Buffer::pack`].
    ///
    /// # Safety
    /// As for that.
    #[inline(always)]
    pub unsafe fn pack(&self, buffer: &Buffer, offset: usize, to: *mut u8, bytes: usize) {
        // SAFETY: the caller's promise is passed on, and the vector has room for what is packed into it.
        unsafe {
            match buffer.contiguous() {
                Some(start) => self.copy(start.wrapping_add(offset), to, bytes),
                None if (Self::SHORTEST..=GATHERED).contains(&bytes) && self.streams(to, bytes) => {
                    let mut gathered = Vec::<u8>::with_capacity(bytes);
                    buffer.pack(offset, gathered.as_mut_ptr(), bytes);
                    stream(gathered.as_ptr(), to, bytes);
                }
                None => buffer.pack(offset, to, bytes),
            }
        }
    }

    /// Like [`Publisher::pack`], unless this core `has_read` the target last, and so holds its lines.
    ///
    /// # Safety
    /// As for that.
    #[inline(always)]
    pub unsafe fn pack_over(&self, buffer: &Buffer, offset: usize, to: *mut u8, bytes: usize, has_read: bool) {
        // SAFETY: the caller's promise is passed on.
        unsafe { if has_read { buffer.pack(offset, to, bytes) } else { self.pack(buffer, offset, to, bytes) } }
    }

    /// Whether to write these bytes past the caches. It may overwrite one of them.
    #[inline(never)]
    unsafe fn streams(&self, to: *mut u8, bytes: usize) -> bool {
        let unmeasured = self.unmeasured.load(Relaxed) + bytes.min(PERIOD as usize) as u32;
        self.unmeasured.store(if unmeasured < PERIOD { unmeasured } else { 0 }, Relaxed);
        if unmeasured >= PERIOD {
            // SAFETY: the byte is among the caller's. Prefetchers are least likely to have fetched the middle.
            self.vote(unsafe { time_to_own(to.add(bytes / 2)) });
        }
        self.is_far()
    }

    fn vote(&self, time_to_own: Duration) {
        let votes = self.far_votes.load(Relaxed);
        self.far_votes
            .store(if time_to_own > FAR { CONVICTION.min(votes + 1) } else { votes.saturating_sub(1) }, Relaxed);
    }

    fn is_far(&self) -> bool {
        self.far_votes.load(Relaxed) > CONVICTION / 2
    }
}

/// Like [`copy_bytes`], past the caches.
///
/// # Safety
/// As for [`Publisher::copy`].
pub unsafe fn stream_bytes(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: the caller's promise is passed on.
    unsafe { if bytes >= Publisher::SHORTEST { stream(from, to, bytes) } else { copy_bytes(from, to, bytes) } }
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
        let (source, publisher) = (Vec::from_iter((0..75_000).map(|at| (at % 251) as u8 + 1)), Publisher::default());
        for (shift, votes) in (0..130).flat_map(|shift| [(shift, 0), (shift, CONVICTION)]) {
            let (mut target, bytes) = (vec![0; 75_200], [Publisher::SHORTEST, 64 << 10][shift % 2] + 67 * shift);
            publisher.far_votes.store(votes, Relaxed);
            // SAFETY: both vectors are long enough.
            unsafe { publisher.copy(source.as_ptr(), target.as_mut_ptr().add(shift), bytes) };
            assert_eq!(target[shift..][..bytes], source[..bytes]);
            assert_eq!(target.iter().filter(|&&byte| byte != 0).count(), bytes);
        }
    }

    #[test]
    fn the_choice_follows_the_cores_and_ignores_interruptions() {
        let publisher = Publisher::default();
        let choices = [20, 9000, 9000, 20, 20, 150, 150, 150, 150, 150, 20, 20, 150, 20, 20].map(|nanoseconds| {
            publisher.vote(Duration::from_nanos(nanoseconds));
            u8::from(publisher.is_far())
        });
        assert_eq!(choices, [0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 0]);
    }
}
