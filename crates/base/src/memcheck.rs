//! What Valgrind's memcheck must be told, since it sees only this process's own stores.
//!
//! A request is a few instructions that do nothing on a real processor.

use crate::lock;
use std::io::Write;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::sync::{Mutex, MutexGuard, Once};

const MEMCHECK: usize = 0x4d43_0000;
const MAKE_UNADDRESSABLE: usize = MEMCHECK;
const MAKE_DEFINED: usize = MEMCHECK + 2;
const REPORT_ADDRESSES: usize = MEMCHECK + 13;
const IGNORE_ADDRESSES: usize = MEMCHECK + 14;
const CHANGE_OPTION: usize = 0x1203;
const CHANGE_SILENCE: usize = 0x1801;

/// The ranges given to [`share`] and not yet to [`unshare`].
static SHARED: Mutex<Vec<Range<usize>>> = Mutex::new(Vec::new());

/// Gives 0 unless a tool answers.
#[inline(always)]
fn request(code: usize, first: usize, second: usize) -> usize {
    let (words, mut answer) = ([code, first, second, 0, 0, 0], 0);
    // SAFETY: the rotations add up to whole turns, and Valgrind reads only the six words.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") &words, inout("rdx") answer, options(nostack),
        );
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!(
            "ror x12, x12, #3", "ror x12, x12, #13", "ror x12, x12, #51", "ror x12, x12, #61", "orr x10, x10, x10",
            in("x4") &words, inout("x3") answer, options(nostack),
        );
    }
    answer
}

fn request_for(code: usize, range: &Range<usize>) {
    request(code, range.start, range.len());
}

fn shared() -> MutexGuard<'static, Vec<Range<usize>>> {
    lock(&SHARED)
}

/// Whether memcheck runs this process. Valgrind's other tools do not count.
pub fn is_running() -> bool {
    request(MAKE_DEFINED, 0, 0) != 0
}

/// Hash tables and threads are known by pointers into their middle, which memcheck reports as "possibly lost". This
/// gives it a suppression for those that the C libraries made. Blocks that are really lost are still reported.
pub fn excuse_interior_pointers() {
    const SUPPRESSION: &str = "{\ntutti\nMemcheck:Leak\nmatch-leak-kinds: possible\n...\nobj:*/libmpi*.so*\n}\n";
    let load = || {
        let (reading, mut writing) = std::io::pipe()?;
        writing.write_all(SUPPRESSION.as_bytes())?;
        drop(writing);
        let option = format!("--suppressions=/proc/self/fd/{}\0", reading.as_raw_fd());
        std::io::Result::Ok(request(CHANGE_OPTION, option.as_ptr().expose_provenance(), 0))
    };
    if is_running() {
        _ = load();
    }
}

/// Runs a system call that passes on a user's bytes, among which there may be padding that was never written.
#[inline(always)]
pub fn unreported<T>(call: impl FnOnce() -> T) -> T {
    request(CHANGE_SILENCE, 1, 0);
    let result = call();
    request(CHANGE_SILENCE, usize::MAX, 0);
    result
}

/// Makes whatever is read from a mapping count as defined, whatever this process stored there before, since another
/// may have written since. That is how memcheck treats memory which is not addressable, once its reports are off.
pub fn share(range: Range<usize>) {
    static AT_EXIT: Once = Once::new();
    if is_running() {
        // SAFETY: the function may run at any time.
        AT_EXIT.call_once(|| _ = unsafe { libc::atexit(unshare_all) });
        request_for(IGNORE_ADDRESSES, &range);
        request_for(MAKE_UNADDRESSABLE, &range);
        shared().push(range);
    }
}

/// Undoes [`share`].
pub fn unshare(range: Range<usize>) {
    shared().extract_if(.., |known| *known == range).for_each(|range| restore(&range));
}

/// Memcheck warns of ranges that are still ignored at the end. An exit that skips its handlers must call this.
pub extern "C" fn unshare_all() {
    shared().drain(..).for_each(|range| restore(&range));
}

fn restore(range: &Range<usize>) {
    request_for(MAKE_DEFINED, range);
    request_for(REPORT_ADDRESSES, range);
}

/// Part of a shared mapping that is ordinary memory while this lives, so that the user can give it to system calls.
pub struct Lent(Range<usize>);

impl Lent {
    /// The `bytes` from `start` on.
    pub fn new(start: usize, bytes: usize) -> Self {
        request(MAKE_DEFINED, start, bytes);
        Self(start..start + bytes)
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        request_for(MAKE_UNADDRESSABLE, &self.0);
    }
}
