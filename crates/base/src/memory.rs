//! Running out of memory as an MPI error, where Rust would abort.
//!
//! One allocation of a size that the user or a peer chooses is made by [`vector`] or [`filled`]. Work that makes many
//! asks [`ensure_room`] first. Everything else is small, and [`Allocator`] serves it from a reserve when memory has run
//! out, after which `ensure_room` refuses until there is room again.

use crate::{Error, Result, error};
use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

/// It is never touched, so it costs only addresses.
const RESERVE_BYTES: usize = 4 << 20;
const RESERVE_LAYOUT: Layout = Layout::new::<[u8; RESERVE_BYTES]>();
/// What the reserve can be trusted to cover.
const SMALL: usize = 1 << 20;

/// Null before the first [`ensure_room`], and after it has been spent.
static RESERVE: AtomicPtr<u8> = AtomicPtr::new(null_mut());

/// The error for `bytes` that cannot be had.
#[cold]
pub fn shortage(bytes: usize, what: &str) -> Error {
    let amount = if bytes < SMALL { String::new() } else { format!(" ({bytes} bytes)") };
    error!(NoMem, "there is no memory for {what}{amount}; ask for less, free memory, or raise ulimit -v")
}

/// An empty vector with room for `count` values. `what` names them for the user.
pub fn vector<T>(count: usize, what: &str) -> Result<Vec<T>> {
    let mut values = Vec::new();
    values.try_reserve_exact(count).map_err(|_| shortage(count.saturating_mul(size_of::<T>()), what))?;
    Ok(values)
}

/// `count` default values.
pub fn filled<T: Default>(count: usize, what: &str) -> Result<Vec<T>> {
    let mut values = vector(count, what)?;
    values.resize_with(count, T::default);
    Ok(values)
}

/// Refuses unless `count` times `each` bytes could be allocated now. For a small amount that costs one load.
#[inline]
pub fn ensure_room(count: usize, each: usize, what: &str) -> Result<()> {
    let bytes = count.saturating_mul(each);
    if bytes < SMALL && !RESERVE.load(Relaxed).is_null() { Ok(()) } else { try_out(bytes, what) }
}

/// Refuses if memory has run out. Whatever a program can make without end asks this first.
#[inline]
pub fn ensure_not_exhausted(what: &str) -> Result<()> {
    ensure_room(0, 0, what)
}

#[cold]
fn try_out(bytes: usize, what: &str) -> Result<()> {
    if RESERVE.load(Relaxed).is_null() {
        // SAFETY: the layout is not empty.
        let reserve = unsafe { System.alloc(RESERVE_LAYOUT) };
        if reserve.is_null() && !has_pieces() {
            return Err(shortage(bytes, what));
        }
        free_reserve(RESERVE.swap(reserve, AcqRel));
    }
    trial(bytes).map(drop).ok_or_else(|| shortage(bytes, what))
}

fn trial(bytes: usize) -> Option<Vec<u8>> {
    let mut memory = Vec::new();
    // The compiler may drop an allocation that is never used.
    memory.try_reserve_exact(bytes).ok().map(|()| std::hint::black_box(memory))
}

/// Whether small allocations have room. What a program frees is often in pieces too short for a new reserve.
fn has_pieces() -> bool {
    const PIECES: usize = 256;
    let pieces: [_; PIECES] = std::array::from_fn(|_| trial(2 * SMALL / PIECES));
    pieces.iter().all(Option::is_some)
}

fn free_reserve(reserve: *mut u8) {
    if !reserve.is_null() {
        // SAFETY: it was allocated so, and the caller has swapped it out of its only place.
        unsafe { System.dealloc(reserve, RESERVE_LAYOUT) }
    }
}

/// The system's allocator, which gives up the reserve rather than fail a small allocation.
pub struct Allocator;

#[inline(always)]
fn or_from_reserve(bytes: usize, attempt: impl Fn() -> *mut u8) -> *mut u8 {
    let start = attempt();
    if !start.is_null() || bytes > RESERVE_BYTES / 2 {
        return start;
    }
    free_reserve(RESERVE.swap(null_mut(), AcqRel));
    attempt()
}

// SAFETY: every call goes to the system's allocator unchanged, and one that fails has no effect and may be repeated.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise is passed on.
        or_from_reserve(layout.size(), || unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: likewise.
        or_from_reserve(layout.size(), || unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, start: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: likewise.
        or_from_reserve(bytes, || unsafe { System.realloc(start, layout, bytes) })
    }

    #[inline]
    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: likewise.
        unsafe { System.dealloc(start, layout) }
    }
}
