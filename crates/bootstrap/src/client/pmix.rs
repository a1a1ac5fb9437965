//! A client of a PMIx server, through the `libpmix` that is on the machine. The layouts are the PMIx standard's ABI.

use crate::NodeMap;
use crate::wire::Welcome;
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};
use std::ffi::{CStr, CString, c_char, c_int};
use std::path::PathBuf;
use std::ptr::{null, null_mut};
use tutti_base::{Result, ensure, error, settings};

const SONAME: &str = "libpmix.so.2";
/// As a rank: the job as a whole.
const WHOLE_JOB: u32 = u32::MAX - 1;
const GLOBAL_SCOPE: u8 = 3;
const BOOL: u16 = 1;
const STRING: u16 = 3;
const UINT32: u16 = 14;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
struct Process {
    namespace: [u8; 256],
    rank: u32,
}

#[repr(C)]
struct Value {
    kind: u16,
    data: Data,
}

#[repr(C)]
union Data {
    flag: bool,
    number: u32,
    text: *mut c_char,
    widest: [usize; 3],
}

#[repr(C)]
struct Info {
    key: [u8; 512],
    flags: u32,
    value: Value,
}

impl Info {
    fn flag(name: &str) -> Self {
        let (mut key, mut data) = ([0; 512], Data { widest: [0; 3] });
        key[..name.len()].copy_from_slice(name.as_bytes());
        data.flag = true;
        Self { key, flags: 0, value: Value { kind: BOOL, data } }
    }
}

#[derive(Debug)]
struct Functions {
    init: unsafe extern "C" fn(*mut Process, *mut Info, usize) -> c_int,
    finalize: unsafe extern "C" fn(*const Info, usize) -> c_int,
    abort: unsafe extern "C" fn(c_int, *const c_char, *mut Process, usize) -> c_int,
    put: unsafe extern "C" fn(u8, *const c_char, *mut Value) -> c_int,
    commit: unsafe extern "C" fn() -> c_int,
    fence: unsafe extern "C" fn(*const Process, usize, *const Info, usize) -> c_int,
    get: unsafe extern "C" fn(*const Process, *const c_char, *const Info, usize, *mut *mut Value) -> c_int,
    error_string: unsafe extern "C" fn(c_int) -> *const c_char,
}

impl Functions {
    fn load() -> Result<Self, libloading::Error> {
        // Open MPI's launcher says where its own copy is.
        let prefix = std::env::var_os("PMIX_PREFIX").map(PathBuf::from);
        let own =
            prefix.iter().flat_map(|prefix| ["lib", "lib/openmpi"].map(|folder| prefix.join(folder).join(SONAME)));
        let given = Some(settings::PMIX_LIBRARY.get()).filter(|path| !path.is_empty()).map(PathBuf::from);
        let path = given.into_iter().chain(own.filter(|path| path.exists())).next().unwrap_or_else(|| SONAME.into());
        // SAFETY: the library is the PMIx client, whose functions have these types, and it is never unloaded.
        // Its plug-ins need its symbols to be global.
        unsafe {
            let library = std::mem::ManuallyDrop::new(Library::open(Some(path), RTLD_NOW | RTLD_GLOBAL)?);
            Ok(Self {
                init: *library.get(b"PMIx_Init")?,
                finalize: *library.get(b"PMIx_Finalize")?,
                abort: *library.get(b"PMIx_Abort")?,
                put: *library.get(b"PMIx_Put")?,
                commit: *library.get(b"PMIx_Commit")?,
                fence: *library.get(b"PMIx_Fence")?,
                get: *library.get(b"PMIx_Get")?,
                error_string: *library.get(b"PMIx_Error_string")?,
            })
        }
    }

    fn check(&self, call: &str, status: c_int) -> Result<()> {
        // SAFETY: it gives a static C string for any status.
        ensure!(status == 0, Other, "{call} failed: {:?}", unsafe { CStr::from_ptr((self.error_string)(status)) });
        Ok(())
    }

    fn init(&self) -> Result<Process> {
        let mut me = Process { namespace: [0; 256], rank: 0 };
        // SAFETY: it fills in `me`, and takes an empty list.
        self.check("PMIx_Init", unsafe { (self.init)(&raw mut me, null_mut(), 0) }).map(|()| me)
    }
}

/// A process that a PMIx server has accepted.
#[derive(Debug)]
pub(super) struct Pmix {
    functions: Functions,
    me: Process,
}

impl Pmix {
    pub fn connect() -> Result<Self> {
        let cure = format!("install {SONAME}, name it in {}, or use Tutti's mpiexec", settings::PMIX_LIBRARY.name);
        let loaded = Functions::load();
        let functions = loaded.map_err(|cause| error!(Other, "this launcher speaks only PMIx ({cause}); {cure}"))?;
        Ok(Self { me: functions.init()?, functions })
    }

    pub fn rank(&self) -> usize {
        self.me.rank as usize
    }

    pub fn welcome(&self) -> Result<Welcome> {
        let size = self.number(WHOLE_JOB, "pmix.job.size").ok_or_else(|| error!(Other, "PMIx gave no job size"))?;
        let nodes = self.fetch(WHOLE_JOB, "pmix.anlmap").and_then(|mapping| NodeMap::parse(&mapping, size));
        let nodes = nodes.or_else(|| self.ask_for_each_node(size)).unwrap_or_else(|| NodeMap::regular(size, 1));
        Ok(Welcome {
            job: CStr::from_bytes_until_nul(&self.me.namespace).unwrap_or_default().to_string_lossy().into_owned(),
            size,
            app_number: self.number(self.me.rank, "pmix.appnum"),
            universe_size: self.number(WHOLE_JOB, "pmix.univ.size"),
            nodes,
            spans_hosts: false,
        })
    }

    fn ask_for_each_node(&self, size: usize) -> Option<NodeMap> {
        let ids = (0..size as u32).map(|rank| Some((self.number(rank, "pmix.nodeid")?, 1)));
        Some(NodeMap::cycling(ids.collect::<Option<Vec<_>>>()?, size).0)
    }

    /// Neither may hold a zero byte.
    pub fn put(&self, key: &str, value: &str) -> Result<()> {
        let (key, text) = (CString::new(key).unwrap_or_default(), CString::new(value).unwrap_or_default());
        let mut value = Value { kind: STRING, data: Data { text: text.as_ptr().cast_mut() } };
        // SAFETY: it only copies the two strings.
        self.functions.check("PMIx_Put", unsafe { (self.functions.put)(GLOBAL_SCOPE, key.as_ptr(), &raw mut value) })
    }

    /// Brings every rank's entries to every node, so that a `get` never waits for a rank that has not stored one.
    pub fn barrier(&self) -> Result<()> {
        let collect = Info::flag("pmix.collect");
        // SAFETY: no list of processes means the whole job, and there is one `Info`.
        unsafe {
            self.functions.check("PMIx_Commit", (self.functions.commit)())?;
            self.functions.check("PMIx_Fence", (self.functions.fence)(null(), 0, &raw const collect, 1))
        }
    }

    pub fn get(&self, rank: usize, key: &str) -> Option<String> {
        self.fetch(rank as u32, key)
    }

    fn number(&self, rank: u32, key: &str) -> Option<usize> {
        self.fetch(rank, key)?.parse().ok()
    }

    /// A string, or a number as text. It does not wait for a key that the local server lacks.
    fn fetch(&self, rank: u32, key: &str) -> Option<String> {
        let (process, key, at_once) =
            (Process { rank, ..self.me }, CString::new(key).ok()?, Info::flag("pmix.immediate"));
        let mut found = null_mut();
        // SAFETY: on success it gives a value whose kind says which field is set. That, and any string in it, are
        // the caller's to free.
        unsafe {
            let status = (self.functions.get)(&raw const process, key.as_ptr(), &raw const at_once, 1, &raw mut found);
            let value = found.as_ref().filter(|_| status == 0)?;
            let text = match value.kind {
                UINT32 => Some(value.data.number.to_string()),
                STRING if !value.data.text.is_null() => {
                    let text = CStr::from_ptr(value.data.text).to_string_lossy().into_owned();
                    libc::free(value.data.text.cast());
                    Some(text)
                }
                _ => None,
            };
            libc::free(found.cast());
            text
        }
    }

    pub fn finalize(&self) -> Result<()> {
        // SAFETY: it takes an empty list.
        self.functions.check("PMIx_Finalize", unsafe { (self.functions.finalize)(null(), 0) })
    }

    pub fn reopen(&self) -> Result<()> {
        self.functions.init().map(drop)
    }

    pub fn abort(&self, code: i32) {
        // SAFETY: no list of processes means the whole job.
        unsafe { (self.functions.abort)(code, c"MPI_Abort".as_ptr(), null_mut(), 0) };
    }
}
