//! The part of libfabric's binary interface that is used. Its structs only ever grow, so most here are prefixes.

use std::ffi::{c_char, c_int, c_void};

/// 1.9, which later libraries also serve.
pub(super) const VERSION: u32 = 1 << 16 | 9;

pub(super) const MSG: u64 = 1 << 1;
pub(super) const RECV: u64 = 1 << 10;
pub(super) const SEND: u64 = 1 << 11;
pub(super) const REMOTE_COMM: u64 = 1 << 52;
/// `FI_CONTEXT` and `FI_CONTEXT2`.
pub(super) const CONTEXT_MODES: u64 = 1 << 59 | 1 << 52;
pub(super) const MR_ENDPOINT: c_int = 1 << 9;
/// `FI_MR_LOCAL`, `FI_MR_VIRT_ADDR`, `FI_MR_ALLOCATED`, `FI_MR_PROV_KEY` and `FI_MR_ENDPOINT`.
pub(super) const MR_MODES: c_int = 1 << 2 | 1 << 4 | 1 << 5 | 1 << 6 | MR_ENDPOINT;
pub(super) const EP_RDM: c_int = 3;
pub(super) const THREAD_DOMAIN: c_int = 3;
pub(super) const PROGRESS_MANUAL: c_int = 2;
pub(super) const RM_ENABLED: c_int = 2;
pub(super) const CQ_FORMAT_MSG: c_int = 2;
pub(super) const ENABLE: c_int = 6;
pub(super) const ADDR_UNSPEC: u64 = u64::MAX;
pub(super) const AGAIN: isize = -(libc::EAGAIN as isize);
/// An entry waits in the queue of errors.
pub(super) const AVAIL: isize = -259;

/// Room for a provider's notes on an operation.
pub(super) type Context = [usize; 8];
type Unused = usize;
type Any = *mut c_void;

pub(super) type DupInfo = unsafe extern "C" fn(*const Info) -> *mut Info;
pub(super) type FreeInfo = unsafe extern "C" fn(*mut Info);
pub(super) type GetInfo =
    unsafe extern "C" fn(u32, *const c_char, *const c_char, u64, *const Info, *mut *mut Info) -> c_int;
pub(super) type OpenFabric = unsafe extern "C" fn(*mut FabricAttributes, *mut *mut Object<FabricOps>, Any) -> c_int;
pub(super) type Describe = unsafe extern "C" fn(c_int) -> *const c_char;

#[repr(C)]
pub(super) struct Info {
    pub next: *mut Info,
    pub capabilities: u64,
    pub mode: u64,
    _addresses: [Unused; 6],
    pub transmit: *mut TransmitAttributes,
    _receive: Unused,
    /// The endpoint's attributes, which start with its type.
    pub endpoint_type: *mut c_int,
    pub domain: *mut DomainAttributes,
    pub fabric: *mut FabricAttributes,
}

#[repr(C)]
pub(super) struct TransmitAttributes {
    _flags: [u64; 5],
    pub inject_size: usize,
}

#[repr(C)]
pub(super) struct DomainAttributes {
    _domain: Unused,
    pub name: *const c_char,
    pub threading: c_int,
    _control_progress: c_int,
    pub data_progress: c_int,
    pub resource_management: c_int,
    pub table_type: c_int,
    pub mr_mode: c_int,
}

#[repr(C)]
pub(super) struct FabricAttributes {
    _fabric: [Unused; 2],
    pub provider: *const c_char,
}

#[derive(Default)]
#[repr(C)]
pub(super) struct TableAttributes {
    pub kind: c_int,
    pub context_bits: c_int,
    pub count: usize,
    pub rest: [Unused; 4],
}

#[derive(Default)]
#[repr(C)]
pub(super) struct QueueAttributes {
    pub size: usize,
    pub flags: u64,
    pub format: c_int,
    pub waiting: [c_int; 3],
    pub wait_set: Unused,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct Completion {
    pub context: usize,
    pub flags: u64,
    pub length: usize,
}

#[derive(Default)]
#[repr(C)]
pub(super) struct Failure {
    pub completion: Completion,
    _data: [Unused; 4],
    pub code: c_int,
    _rest: [Unused; 8],
}

/// What every object starts with.
#[repr(C)]
pub(super) struct Fid {
    _class: [Unused; 2],
    pub ops: &'static FidOps,
}

#[repr(C)]
pub(super) struct FidOps {
    _size: Unused,
    pub close: unsafe extern "C" fn(*mut Fid) -> c_int,
    pub bind: unsafe extern "C" fn(*mut Fid, *mut Fid, u64) -> c_int,
    pub control: unsafe extern "C" fn(*mut Fid, c_int, Any) -> c_int,
}

/// An object whose own operations follow its [`Fid`].
#[repr(C)]
pub(super) struct Object<Ops: 'static> {
    _fid: Fid,
    pub ops: &'static Ops,
}

/// Opens a `T` within an object, given its attributes.
type Open<Attributes, T> = unsafe extern "C" fn(*mut Fid, *mut Attributes, *mut *mut T, Any) -> c_int;

#[repr(C)]
pub(super) struct FabricOps {
    _size: Unused,
    pub domain: Open<Info, Domain>,
}

#[repr(C)]
pub(super) struct Domain {
    _fid: Fid,
    pub ops: &'static DomainOps,
    pub memory: &'static MemoryOps,
}

#[repr(C)]
pub(super) struct DomainOps {
    _size: Unused,
    pub table: Open<TableAttributes, Object<TableOps>>,
    pub queue: Open<QueueAttributes, Object<QueueOps>>,
    pub endpoint: Open<Info, RawEndpoint>,
}

#[repr(C)]
pub(super) struct MemoryOps {
    _size: Unused,
    pub register: unsafe extern "C" fn(*mut Fid, *const u8, usize, u64, u64, u64, u64, *mut *mut Region, Any) -> c_int,
}

#[repr(C)]
pub(super) struct Region {
    _fid: Fid,
    pub descriptor: Any,
}

#[repr(C)]
pub(super) struct TableOps {
    _size: Unused,
    pub insert: unsafe extern "C" fn(*mut Fid, *const u8, usize, *mut u64, u64, Any) -> c_int,
}

#[repr(C)]
pub(super) struct QueueOps {
    _size: Unused,
    pub read: unsafe extern "C" fn(*mut Fid, *mut Completion, usize) -> isize,
    _read_from: Unused,
    pub read_error: unsafe extern "C" fn(*mut Fid, *mut Failure, u64) -> isize,
}

#[repr(C)]
pub(super) struct RawEndpoint {
    _fid: Fid,
    _ops: Unused,
    pub connection: &'static ConnectionOps,
    pub messages: &'static MessageOps,
}

#[repr(C)]
pub(super) struct ConnectionOps {
    _size_and_set_name: [Unused; 2],
    pub name: unsafe extern "C" fn(*mut Fid, *mut u8, *mut usize) -> c_int,
}

type Transfer = unsafe extern "C" fn(*mut Fid, *mut u8, usize, Any, u64, *mut Context) -> isize;

#[repr(C)]
pub(super) struct MessageOps {
    _size: Unused,
    pub receive: Transfer,
    _other_receives: [Unused; 2],
    pub send: Transfer,
    _other_sends: [Unused; 2],
    pub inject: unsafe extern "C" fn(*mut Fid, *const u8, usize, u64) -> isize,
}
