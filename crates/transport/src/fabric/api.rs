//! The part of libfabric's binary interface that is used. Its structs only ever grow, so most here are prefixes.

use std::ffi::{c_char, c_int, c_void};

/// 1.9, which later libraries also serve.
pub(super) const VERSION: u32 = 1 << 16 | 9;

pub(super) const MSG: u64 = 1 << 1;
pub(super) const RMA: u64 = 1 << 2;
pub(super) const READ: u64 = 1 << 8;
pub(super) const WRITE: u64 = 1 << 9;
pub(super) const RECV: u64 = 1 << 10;
pub(super) const SEND: u64 = 1 << 11;
pub(super) const REMOTE_READ: u64 = 1 << 12;
pub(super) const REMOTE_WRITE: u64 = 1 << 13;
pub(super) const COMPLETION: u64 = 1 << 24;
pub(super) const DELIVERY_COMPLETE: u64 = 1 << 28;
pub(super) const REMOTE_COMM: u64 = 1 << 52;
/// `FI_CONTEXT` and `FI_CONTEXT2`.
pub(super) const CONTEXT_MODES: u64 = 1 << 59 | 1 << 52;
pub(super) const MR_LOCAL: c_int = 1 << 2;
pub(super) const MR_VIRT_ADDR: c_int = 1 << 4;
/// It asks for nothing here, since only mapped memory is ever registered.
const MR_ALLOCATED: c_int = 1 << 5;
pub(super) const MR_PROV_KEY: c_int = 1 << 6;
pub(super) const MR_ENDPOINT: c_int = 1 << 9;
pub(super) const MR_MODES: c_int = MR_LOCAL | MR_VIRT_ADDR | MR_ALLOCATED | MR_PROV_KEY | MR_ENDPOINT;
pub(super) const EP_RDM: c_int = 3;
pub(super) const THREAD_DOMAIN: c_int = 3;
pub(super) const PROGRESS_MANUAL: c_int = 2;
pub(super) const RM_ENABLED: c_int = 2;
pub(super) const CQ_FORMAT_MSG: c_int = 2;
pub(super) const WAIT_NONE: c_int = 0;
pub(super) const WAIT_FD: c_int = 3;
pub(super) const GET_WAIT: c_int = 5;
pub(super) const ENABLE: c_int = 6;
pub(super) const ADDR_UNSPEC: u64 = u64::MAX;
pub(super) const AGAIN: isize = -(libc::EAGAIN as isize);
/// An entry waits in the queue of errors.
pub(super) const AVAIL: isize = -259;
pub(super) const KEY_IN_USE: c_int = -266;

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
    pub endpoint: *mut EndpointAttributes,
    pub domain: *mut DomainAttributes,
    pub fabric: *mut FabricAttributes,
}

#[repr(C)]
pub(super) struct TransmitAttributes {
    _needs: [u64; 2],
    pub default_flags: u64,
    _orders: [u64; 2],
    pub inject_size: usize,
}

#[repr(C)]
pub(super) struct EndpointAttributes {
    pub kind: c_int,
    _protocol: [u32; 2],
    pub longest_message: usize,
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
    pub key_bytes: usize,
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
    pub wait_object: c_int,
    pub signalling: [c_int; 2],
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
    ops: &'static FidOps,
}

/// Each needs an open object, and what libfabric's call of that name needs.
impl Fid {
    pub(super) unsafe fn close(object: *mut Self) -> c_int {
        // SAFETY: as the caller promises.
        unsafe { ((*object).ops.close)(object) }
    }

    pub(super) unsafe fn bind(object: *mut Self, other: *mut Self, flags: u64) -> c_int {
        // SAFETY: as the caller promises.
        unsafe { ((*object).ops.bind)(object, other, flags) }
    }

    pub(super) unsafe fn control(object: *mut Self, command: c_int, argument: Any) -> c_int {
        // SAFETY: as the caller promises.
        unsafe { ((*object).ops.control)(object, command, argument) }
    }
}

#[repr(C)]
struct FidOps {
    _size: Unused,
    close: unsafe extern "C" fn(*mut Fid) -> c_int,
    bind: unsafe extern "C" fn(*mut Fid, *mut Fid, u64) -> c_int,
    control: unsafe extern "C" fn(*mut Fid, c_int, Any) -> c_int,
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
    _other_objects: [Unused; 3],
    pub try_wait: unsafe extern "C" fn(*mut Fid, *mut *mut Fid, c_int) -> c_int,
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
    pub key: u64,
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
    pub copies: &'static CopyOps,
}

#[repr(C)]
pub(super) struct RemoteRange {
    pub address: u64,
    pub length: usize,
    pub key: u64,
}

#[repr(C)]
pub(super) struct CopyMessage {
    pub local: *const libc::iovec,
    pub descriptors: *mut Any,
    pub local_count: usize,
    pub peer: u64,
    pub remote: *const RemoteRange,
    pub remote_count: usize,
    pub context: *mut Context,
    pub data: u64,
}

/// Of the forms of each, those that take flags.
#[repr(C)]
pub(super) struct CopyOps {
    _size_and_other_reads: [Unused; 3],
    pub read: unsafe extern "C" fn(*mut Fid, *const CopyMessage, u64) -> isize,
    _other_writes: [Unused; 2],
    pub write: unsafe extern "C" fn(*mut Fid, *const CopyMessage, u64) -> isize,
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
