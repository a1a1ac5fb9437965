//! Finding the program's own frames on the stack.

use crate::record::Frame;
use rustc_hash::FxHashMap;
use std::ffi::{CStr, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// The frames that are looked at, with room for the library's own in a build that inlines nothing.
const DEPTH: usize = 40;
/// The frames that are kept: the caller, and enough to see past a wrapper or two.
const KEPT: usize = 4;
/// Libraries whose frames say nothing about the program, apart from this one.
const UNINFORMATIVE: [&str; 4] = ["libmpifort.", "libmpichfort.", "libc.so", "libpthread."];
/// Asks `dladdr1` for a [`LinkMap`].
const RTLD_DL_LINKMAP: i32 = 2;

/// The return addresses of the program's innermost frames, followed by zeros.
pub(super) type Callers = [usize; KEPT];

/// The start of the loader's `struct link_map`.
#[repr(C)]
struct LinkMap {
    bias: usize,
    path: *const c_char,
}

/// What is known of each return address that has been met: its frame, if that is the program's.
#[derive(Default)]
pub(super) struct Stack(FxHashMap<usize, Option<Frame>>);

impl Stack {
    pub fn callers(&mut self) -> Callers {
        let (mut addresses, mut callers) = ([std::ptr::null_mut(); DEPTH], [0; KEPT]);
        // SAFETY: it fills at most the given number of entries.
        let depth = unsafe { libc::backtrace(addresses.as_mut_ptr(), DEPTH as i32) };
        let addresses = addresses.iter().take(depth as usize).map(|&address| address as usize);
        let own = addresses.filter(|&address| self.0.entry(address).or_insert_with(|| frame_at(address)).is_some());
        callers.iter_mut().zip(own).for_each(|(caller, address)| *caller = address);
        callers
    }

    pub fn frames(&self, callers: &Callers) -> Vec<Frame> {
        callers.iter().filter_map(|address| self.0.get(address)?.clone()).collect()
    }
}

/// The loaded file that holds `address`.
fn object_at(address: usize) -> Option<*const LinkMap> {
    let mut map = std::ptr::null_mut::<c_void>();
    // SAFETY: zeros are a valid `Dl_info`, and both results have the types that the flag asks for.
    let is_known = unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        libc::dladdr1(address as *const c_void, &raw mut found, &raw mut map, RTLD_DL_LINKMAP) != 0
    };
    (is_known && !map.is_null()).then_some(map.cast_const().cast())
}

fn frame_at(return_address: usize) -> Option<Frame> {
    let address = return_address.checked_sub(1)?;
    let map = object_at(address).filter(|&map| Some(map) != object_at(frame_at as *const () as usize))?;
    // SAFETY: a file with a frame on the stack stays loaded, and so do its map and its name.
    let (bias, path) = unsafe { ((*map).bias, Path::new(OsStr::from_bytes(CStr::from_ptr((*map).path).to_bytes()))) };
    let object = match path.file_name() {
        None => std::env::current_exe().ok()?,
        Some(name) if UNINFORMATIVE.iter().any(|start| name.as_bytes().starts_with(start.as_bytes())) => return None,
        Some(_) => std::path::absolute(path).ok()?,
    };
    let length = object.metadata().map_or(0, |file| file.len());
    Some(Frame { object: object.into(), length, address: address.wrapping_sub(bias) as u64 })
}
