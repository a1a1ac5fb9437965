//! Noticing that the program has loaded the driver, which it may do at any time.
//!
//! Whoever makes a buffer looks at one word, and comes here only if it is not zero. On a machine without the driver
//! that word stays zero. Elsewhere it is the dynamic loader's own pointer to the library after the last one, and so is
//! zero until the program loads another.

use crate::buffers::Cuda;
use crate::driver::Driver;
use libc::{RTLD_LAZY, RTLD_NOLOAD, dl_phdr_info};
use libloading::os::unix::Library;
use std::ffi::{CStr, CString, c_int, c_void};
use std::path::Path;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{LazyLock, Once, OnceLock};
use tutti_base::settings;
use tutti_datatype::device;

/// `None` if the one that the program loaded is too old.
static DRIVER: OnceLock<Option<Driver>> = OnceLock::new();
static ALWAYS: AtomicUsize = AtomicUsize::new(1);

/// The start of `struct link_map`, which debuggers rely on too.
#[repr(C)]
struct LinkMap {
    _base_name_and_dynamic_section: [usize; 3],
    next: AtomicUsize,
}

/// Whether buffers may lie in CUDA memory: this machine has NVIDIA's driver, and `TUTTI_GPU` is not off.
pub fn is_supported() -> bool {
    // The second is for Linux under Windows.
    static HAS_DRIVER: LazyLock<bool> =
        LazyLock::new(|| ["/dev/nvidiactl", "/dev/dxg"].iter().any(|node| Path::new(node).exists()));
    *HAS_DRIVER && settings::GPU.get() && !matches!(DRIVER.get(), Some(None))
}

/// Makes buffers recognise device memory from now on.
pub fn install() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        if is_supported() {
            let successor = successor_of_last_library();
            device::install(&Cuda, successor.filter(|_| driver().is_none()).unwrap_or(&ALWAYS));
        }
    });
}

/// The driver, if the program has loaded it.
pub fn driver() -> Option<&'static Driver> {
    DRIVER.get().or_else(look_for_driver)?.as_ref()
}

fn look_for_driver() -> Option<&'static Option<Driver>> {
    static LOADS_SEARCHED: AtomicU64 = AtomicU64::new(0);
    let mut loads = 0;
    for_libraries(|library| {
        loads = library.dlpi_adds;
        false
    });
    if loads == LOADS_SEARCHED.load(Acquire) {
        return None;
    }
    // SAFETY: with `RTLD_NOLOAD` no code of the library runs.
    let Ok(library) = (unsafe { Library::open(Some("libcuda.so.1"), RTLD_LAZY | RTLD_NOLOAD) }) else {
        LOADS_SEARCHED.store(loads, Release);
        return None;
    };
    let complain = |cause: &_| eprintln!("Tutti: device buffers need the driver of CUDA 12 or later: {cause}");
    Some(DRIVER.get_or_init(|| Driver::bind(library).inspect_err(complain).ok()))
}

/// Visits the loaded libraries in order, for as long as `visit` returns true.
fn for_libraries<F: FnMut(&dl_phdr_info) -> bool>(mut visit: F) {
    unsafe extern "C" fn call<F: FnMut(&dl_phdr_info) -> bool>(
        library: *mut dl_phdr_info,
        _: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes its description, and the closure from below.
        c_int::from(!unsafe { (*visit.cast::<F>())(&*library) })
    }
    // SAFETY: the closure outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(call::<F>), (&raw mut visit).cast()) };
}

/// The word that turns from zero when one more library is loaded. Its own library then stays loaded for good.
fn successor_of_last_library() -> Option<&'static AtomicUsize> {
    let mut name = CString::default();
    for_libraries(|library| {
        // SAFETY: every library has a name, which lasts while it is visited.
        name = unsafe { CStr::from_ptr(library.dlpi_name) }.to_owned();
        true
    });
    let mut map = std::ptr::null::<LinkMap>();
    // SAFETY: no code of the library runs, and the handle is never closed, so its map lasts.
    unsafe {
        let handle = libc::dlopen(name.as_ptr(), RTLD_LAZY | RTLD_NOLOAD);
        let found = !handle.is_null() && libc::dlinfo(handle, libc::RTLD_DI_LINKMAP, (&raw mut map).cast()) == 0;
        found.then(|| &(*map).next)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_watched_word_shows_a_library_that_is_loaded_later() {
        let word = successor_of_last_library().unwrap();
        assert_eq!(word.load(Acquire), 0);
        // SAFETY: it is a part of the C library that does nothing when it is loaded.
        let library = unsafe { Library::new("libanl.so.1") }.unwrap();
        assert_ne!(word.load(Acquire), 0);
        assert!(driver().is_none());
        drop(library);
        assert_eq!(word.load(Acquire), 0);
    }
}
