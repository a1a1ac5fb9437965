//! Users' algorithms written in C, against `mpix_coll.h`. Nothing here depends on an MPI ABI.

use super::{Block, Round, UserAlgorithm, Verdict, register};
use crate::registry::{Need, Shape};
use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use tutti_base::{Error, Result, ensure, error};
use tutti_datatype::Buffer;

/// `MPIX_COLL_VERSION`.
const VERSION: c_int = 1;
/// The `MPIX_COLL_NEEDS_` flags, from the lowest bit.
const NEEDS: [Need; 3] = [Need::Commutative, Need::PowerOfTwo, Need::SharedMemory];
const ACCEPT: c_int = 0;
const DELEGATE: c_int = 2;
/// The array that a shared library exports.
const TABLE: &str = "MPIX_Coll_algorithms";

/// `MPIX_Coll_algorithm`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PluginAlgorithm {
    version: c_int,
    needs: c_uint,
    collective: *const c_char,
    name: *const c_char,
    description: *const c_char,
    choose: Option<unsafe extern "C" fn(*const PluginShape, *mut *const c_char) -> c_int>,
    round: Option<unsafe extern "C" fn(*mut PluginCall) -> c_int>,
    context: *mut c_void,
}

// SAFETY: the header tells authors that any thread may call their functions.
unsafe impl Send for PluginAlgorithm {}
// SAFETY: as for `Send`.
unsafe impl Sync for PluginAlgorithm {}

/// `MPIX_Coll_shape`.
#[repr(C)]
struct PluginShape {
    size: c_int,
    commutative: c_int,
    one_node: c_int,
    bytes: usize,
    context: *mut c_void,
}

/// `MPIX_Coll_call`, and after it what only Tutti sees.
#[repr(C)]
struct PluginCall<'a, 'b> {
    rank: c_int,
    size: c_int,
    root: c_int,
    round: c_int,
    inputs: c_int,
    outputs: c_int,
    input: *const Block,
    output: *const Block,
    element_bytes: usize,
    context: *mut c_void,
    state: *mut c_void,
    send: unsafe extern "C" fn(&mut PluginCall, *mut u8, usize, c_int),
    receive: unsafe extern "C" fn(&mut PluginCall, *mut u8, usize, c_int),
    reduce: unsafe extern "C" fn(&mut PluginCall, *mut u8, *mut u8, usize),
    scratch: extern "C" fn(&mut PluginCall, usize) -> *mut u8,
    inner: &'a mut Round<'b>,
    failure: Option<Error>,
}

impl PluginCall<'_, '_> {
    fn attempt<T>(&mut self, action: impl FnOnce(&mut Round) -> Result<T>) -> Option<T> {
        action(self.inner).map_err(|cause| _ = self.failure.get_or_insert(cause)).ok()
    }
}

/// # Safety
/// `data` must be null or stay valid for `bytes` until the next round.
unsafe fn memory(data: *mut u8, bytes: usize) -> Result<Buffer> {
    ensure!(bytes as isize >= 0, Count, "a length of {} bytes is negative", bytes as isize);
    ensure!(!data.is_null() || bytes == 0, Buffer, "the address of {bytes} bytes is null");
    // SAFETY: the caller's promise is passed on.
    Ok(unsafe { Buffer::from_raw(data, bytes) })
}

unsafe extern "C" fn send(call: &mut PluginCall, data: *mut u8, bytes: usize, to: c_int) {
    // SAFETY: the header asks this of the plug-in.
    call.attempt(|round| round.send(unsafe { memory(data, bytes) }?, to as usize));
}

unsafe extern "C" fn receive(call: &mut PluginCall, data: *mut u8, bytes: usize, from: c_int) {
    // SAFETY: the header asks this of the plug-in.
    call.attempt(|round| round.receive(unsafe { memory(data, bytes) }?, from as usize));
}

unsafe extern "C" fn reduce(call: &mut PluginCall, input: *mut u8, inout: *mut u8, bytes: usize) {
    // SAFETY: the header asks this of the plug-in.
    call.attempt(|round| unsafe { round.reduce(&memory(input, bytes)?, &memory(inout, bytes)?) });
}

extern "C" fn scratch(call: &mut PluginCall, bytes: usize) -> *mut u8 {
    call.attempt(|round| round.scratch(bytes)).unwrap_or(std::ptr::null_mut())
}

struct Plugin {
    algorithm: PluginAlgorithm,
    name: String,
}

impl UserAlgorithm for Plugin {
    fn judge(&self, shape: &Shape) -> Verdict {
        let Some(choose) = self.algorithm.choose else { return Verdict::Accept };
        let shape = PluginShape {
            size: shape.ranks as c_int,
            commutative: shape.commutative.into(),
            one_node: shape.one_node.into(),
            bytes: shape.bytes,
            context: self.algorithm.context,
        };
        let mut deputy = std::ptr::null();
        // SAFETY: whoever registered the algorithm vouched for the function and for the name that it gives.
        unsafe {
            match choose(&shape, &mut deputy) {
                ACCEPT => Verdict::Accept,
                DELEGATE => Verdict::Delegate(text(deputy).into_owned()),
                _ => Verdict::Decline,
            }
        }
    }

    fn round(&self, round: &mut Round<'_>) -> Result<()> {
        let within = |cause: Error| cause.within(format_args!("the algorithm {:?}", self.name));
        let function = self.algorithm.round.ok_or_else(|| within(error!(Arg, "it has no round function")))?;
        let mut call = PluginCall {
            rank: round.rank as c_int,
            size: round.size as c_int,
            root: round.root.map_or(-1, |root| root as c_int),
            round: round.number as c_int,
            inputs: round.inputs.len() as c_int,
            outputs: round.outputs.len() as c_int,
            input: round.inputs.as_ptr(),
            output: round.outputs.as_ptr(),
            element_bytes: round.element_bytes(),
            context: self.algorithm.context,
            state: round.state,
            send,
            receive,
            reduce,
            scratch,
            inner: round,
            failure: None,
        };
        // SAFETY: whoever registered the algorithm vouched for the function.
        let code = unsafe { function(&mut call) };
        call.inner.state = call.state;
        match call.failure {
            Some(cause) => Err(within(cause)),
            None if code != 0 => Err(within(Error::from_callback("round", code))),
            None => Ok(()),
        }
    }
}

/// # Safety
/// `pointer` must be null, which counts as empty, or a C string.
unsafe fn text<'a>(pointer: *const c_char) -> Cow<'a, str> {
    // SAFETY: the caller vouches for it.
    if pointer.is_null() { "".into() } else { unsafe { CStr::from_ptr(pointer) }.to_string_lossy() }
}

/// Registers an algorithm written in C.
///
/// # Safety
/// `algorithm` must be as `mpix_coll.h` describes, with functions that stay loaded.
pub unsafe fn register_plugin(algorithm: &PluginAlgorithm) -> Result<()> {
    let (version, flags) = (algorithm.version, algorithm.needs);
    ensure!(version == VERSION, Arg, "the algorithm's version is {version}; set it to MPIX_COLL_VERSION ({VERSION})");
    ensure!(flags >> NEEDS.len() == 0, Arg, "needs is {flags:#x}, which is not made of MPIX_COLL_NEEDS_ flags");
    // SAFETY: the caller vouches for the strings.
    let [collective, name, description] =
        [algorithm.collective, algorithm.name, algorithm.description].map(|pointer| unsafe { text(pointer) });
    let has_body = algorithm.round.is_some() || algorithm.choose.is_some();
    ensure!(has_body, Arg, "the algorithm {name:?} has neither a round nor a choose function");
    let needs: Vec<_> = (0..NEEDS.len()).filter(|bit| flags >> bit & 1 == 1).map(|bit| NEEDS[bit]).collect();
    register(collective.parse()?, &name, &description, &needs, Plugin { algorithm: *algorithm, name: name.to_string() })
}

/// Loads the shared library at `path` for good, and registers its algorithms.
pub fn load_plugin(path: &str) -> Result<()> {
    // The loader looks for a bare name only on its search path, which the working directory is seldom on.
    let located = std::fs::canonicalize(path).unwrap_or_else(|_| path.into());
    // SAFETY: the user named the library as one to run, and the header says what it must export.
    unsafe {
        let library = libloading::Library::new(located).map_err(|cause| error!(Arg, "{cause}"))?;
        let library = std::mem::ManuallyDrop::new(library);
        let table = library.get::<*const PluginAlgorithm>(TABLE.as_bytes());
        let table = *table.map_err(|_| error!(Arg, "{path} does not export the array {TABLE}; see mpix_coll.h"))?;
        let mut entries = (0..).map(|index| &*table.add(index)).take_while(|it| it.version != 0 || !it.name.is_null());
        entries.try_for_each(|entry| register_plugin(entry)).map_err(|cause| cause.within(path))
    }
}
