//! The part of the CUDA driver's interface that Tutti uses. All of it is in CUDA 12.0.

use libloading::os::unix::Library;
use std::ffi::{CStr, c_char, c_void};
use tutti_base::{Error, Result, error};

/// A context, stream, event, module or function.
pub type Handle = usize;
/// An address in the unified address space.
pub type Address = u64;

const NOT_READY: u32 = 600;

/// What a driver call returns.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
#[must_use]
pub struct Code(u32);

/// What another process needs to map an allocation.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct IpcHandle([u8; 64]);

/// One side of a [`RowCopy`].
#[repr(C)]
pub struct Rows {
    origin: [usize; 2],
    memory_type: u32,
    host: usize,
    address: Address,
    array: Handle,
    pitch: u64,
}

impl Rows {
    pub fn new(address: Address, pitch: u64) -> Self {
        const UNIFIED: u32 = 4;
        Self { origin: [0; 2], memory_type: UNIFIED, host: 0, address, array: 0, pitch }
    }
}

/// `CUDA_MEMCPY2D`.
#[repr(C)]
pub struct RowCopy {
    pub from: Rows,
    pub to: Rows,
    pub width: u64,
    pub rows: u64,
}

macro_rules! functions {
    ($($field:ident $symbol:literal ($($parameter:ty),*);)*) => {
        /// The driver's functions.
        pub struct Driver {
            $(pub $field: unsafe extern "C" fn($($parameter),*) -> Code,)*
            _library: Library,
        }

        impl Driver {
            /// Fails if `library` is too old to have one of the functions.
            pub fn bind(library: Library) -> std::result::Result<Self, libloading::Error> {
                // SAFETY: the types are those of `cuda.h`, and the library is kept beside its functions.
                Ok(unsafe { Self { $($field: *library.get($symbol.as_bytes())?,)* _library: library } })
            }
        }
    };
}

functions! {
    error_name "cuGetErrorName" (Code, *mut *const c_char);
    attributes "cuPointerGetAttributes" (u32, *const u32, *const *mut u64, Address);
    set_attribute "cuPointerSetAttribute" (*const u32, u32, Address);
    retain_primary_context "cuDevicePrimaryCtxRetain" (*mut Handle, i32);
    device_uuid "cuDeviceGetUuid_v2" (*mut [u8; 16], i32);
    context_id "cuCtxGetId" (Handle, *mut u64);
    push_context "cuCtxPushCurrent_v2" (Handle);
    pop_context "cuCtxPopCurrent_v2" (*mut Handle);
    create_stream "cuStreamCreateWithPriority" (*mut Handle, u32, i32);
    query_stream "cuStreamQuery" (Handle);
    await_stream "cuStreamSynchronize" (Handle);
    create_event "cuEventCreate" (*mut Handle, u32);
    record_event "cuEventRecord" (Handle, Handle);
    query_event "cuEventQuery" (Handle);
    await_event "cuEventSynchronize" (Handle);
    destroy_event "cuEventDestroy_v2" (Handle);
    allocate "cuMemAlloc_v2" (*mut Address, usize);
    free "cuMemFree_v2" (Address);
    allocate_pinned "cuMemHostAlloc" (*mut Address, usize, u32);
    free_pinned "cuMemFreeHost" (Address);
    copy "cuMemcpyAsync" (Address, Address, u64, Handle);
    copy_rows "cuMemcpy2DAsync_v2" (*const RowCopy, Handle);
    export "cuIpcGetMemHandle" (*mut IpcHandle, Address);
    import "cuIpcOpenMemHandle_v2" (*mut Address, IpcHandle, u32);
    close_import "cuIpcCloseMemHandle" (Address);
    load_module "cuModuleLoadData" (*mut Handle, *const c_char);
    find_function "cuModuleGetFunction" (*mut Handle, Handle, *const c_char);
    launch "cuLaunchKernel" (Handle, u32, u32, u32, u32, u32, u32, u32, Handle, *const *const u64, *const c_void);
}

impl Code {
    pub fn is_success(self) -> bool {
        self.0 == 0
    }

    /// Whether a stream or an event still has work before it.
    pub fn is_pending(self) -> bool {
        self.0 == NOT_READY
    }

    /// `purpose` completes "CUDA could not".
    pub fn check(self, purpose: &str) -> Result<()> {
        if self.is_success() { Ok(()) } else { Err(self.failure(purpose)) }
    }

    #[cold]
    fn failure(self, purpose: &str) -> Error {
        let mut name = std::ptr::null();
        // SAFETY: on success the driver gives a string that lasts.
        let name = crate::presence::driver().and_then(|driver| unsafe {
            (driver.error_name)(self, &mut name).is_success().then(|| CStr::from_ptr(name).to_string_lossy())
        });
        let name = name.unwrap_or_else(|| self.0.to_string().into());
        error!(
            Other,
            "CUDA could not {purpose}: {name}; check the buffer's length and the program's earlier CUDA calls"
        )
    }
}
