//! A data interface's C callbacks, as the engine's source and sink.

use crate::kinds::succeeded;
use crate::prelude::*;
use libc::iovec;
use tutti_engine::{Content, LONGEST_HEADER, ObjectSink, ObjectSource};

/// `MPIX_DECLINE`.
const DECLINE: i32 = -1;
/// The regions that there is room for at first.
const FEW_REGIONS: usize = 16;

/// `MPIX_Interface_callbacks`. The first two arguments of each are the context and the object.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Callbacks {
    header: Option<unsafe extern "C" fn(usize, usize, *mut u8, *mut i64) -> i32>,
    prepare: Option<unsafe extern "C" fn(usize, usize, *const u8, i64, i64) -> i32>,
    datatype: Option<unsafe extern "C" fn(usize, usize, *mut *mut u8, *mut i64, *mut Word, *mut i32) -> i32>,
    regions: Option<unsafe extern "C" fn(usize, usize, *mut iovec, i64, *mut i64) -> i32>,
    size: Option<unsafe extern "C" fn(usize, usize, *mut i64) -> i32>,
    pack: Option<unsafe extern "C" fn(usize, usize, i64, *mut u8, i64) -> i32>,
    unpack: Option<unsafe extern "C" fn(usize, usize, i64, *const u8, i64) -> i32>,
    finish: Option<unsafe extern "C" fn(usize, usize) -> i32>,
    destroy: Option<unsafe extern "C" fn(usize)>,
}

pub(super) struct Interface {
    pub callbacks: Callbacks,
    pub context: usize,
}

impl Drop for Interface {
    fn drop(&mut self) {
        // SAFETY: the user vouched for the function, and nothing uses the context afterwards.
        self.callbacks.destroy.inspect(|destroy| unsafe { destroy(self.context) });
    }
}

/// An interface and one object, for one transfer.
pub(super) struct Bound {
    pub interface: std::sync::Arc<Interface>,
    pub object: usize,
    pub flavor: Flavor,
}

/// The code that a callback returns, if there is such a callback.
macro_rules! call {
    ($bound:ident.$callback:ident($($argument:expr),*)) => {
        // SAFETY: the user vouched for the function and the object, and each pointer is to what mpix.h says.
        $bound.interface.callbacks.$callback.map(|function| unsafe {
            function($bound.interface.context, $bound.object, $($argument),*)
        })
    };
}

#[repr(align(16))]
struct Header([u8; LONGEST_HEADER]);

/// Whether an optional callback is there, has not declined and has succeeded.
fn answered(name: &str, code: Option<i32>) -> Result<bool> {
    code.filter(|&code| code != DECLINE).map_or(Ok(false), |code| succeeded(name, code).map(|()| true))
}

/// The outcome of a callback that a streamed content cannot do without.
fn needed(name: &str, code: Option<i32>) -> Result<()> {
    let missing = || error!(Arg, "the data interface gave no datatype and no regions, so it needs the {name} callback");
    succeeded(name, code.ok_or_else(missing)?)
}

fn length(name: &str, given: i64) -> Result<usize> {
    usize::try_from(given).map_err(|_| error!(Count, "the {name} callback gave {given}; give 0 or more"))
}

impl Bound {
    fn memory(&self) -> Result<Option<Buffer>> {
        self.by_datatype()?.map_or_else(|| self.by_regions(), |buffer| Ok(Some(buffer)))
    }

    fn by_datatype(&self) -> Result<Option<Buffer>> {
        let (mut start, mut count, mut temporary) = (std::ptr::null_mut::<u8>(), 0, 0);
        // An `int` handle fills the low half.
        let mut handle = MPI_DATATYPE_NULL.word(self.flavor);
        if !answered("datatype", call!(self.datatype(&mut start, &mut count, &mut handle, &mut temporary)))? {
            return Ok(None);
        }
        let invalid = || ObjectKind::Datatype.invalid(handle, self.flavor).within("the datatype callback");
        let datatype = Type::find(handle, self.flavor).ok_or_else(invalid)?;
        let buffer = length("datatype", count).and_then(|count| {
            // SAFETY: the user vouches for the object's memory until the transfer is over.
            unsafe { Buffer::new(start, count, datatype.try_commit()?) }
        });
        if temporary != 0 && !datatype.is_predefined() {
            datatype.delete_attributes(self.flavor)?;
            // SAFETY: the user has given the handle away, and the buffer keeps its own layout.
            unsafe { Type::destroy(handle) };
            crate::check::note_taken_over(ObjectKind::Datatype, handle);
        }
        buffer.and_then(not_null).map(Some)
    }

    fn by_regions(&self) -> Result<Option<Buffer>> {
        let nothing = iovec { iov_base: std::ptr::null_mut(), iov_len: 0 };
        let (mut list, mut count) = (vec![nothing; FEW_REGIONS], 0);
        loop {
            let (start, room) = (list.as_mut_ptr(), list.len() as i64);
            if !answered("regions", call!(self.regions(start, room, &mut count)))? {
                return Ok(None);
            }
            memory::ensure_room(length("regions", count)?, 4 * size_of::<iovec>(), "the regions of the object")?;
            list.resize(count as usize, nothing);
            if count <= room {
                break;
            }
        }
        let region = |region: &iovec| Ok((region.iov_base.cast(), length("regions", region.iov_len as i64)?));
        let regions = list.iter().filter(|region| region.iov_len != 0).map(region).collect::<Result<Vec<_>>>()?;
        let are_valid = regions.iter().all(|region: &(*mut u8, _)| !region.0.is_null());
        ensure!(are_valid, Buffer, "the regions callback gave a region at NULL that is not empty");
        // SAFETY: the user vouches for the object's memory until the transfer is over.
        unsafe { Buffer::from_regions(&regions) }.map(Some)
    }
}

fn not_null(buffer: Buffer) -> Result<Buffer> {
    let is_null = !buffer.is_empty() && buffer.contiguous().is_some_and(<*mut u8>::is_null);
    ensure!(!is_null, Buffer, "the datatype callback gave a buffer that is NULL but not empty");
    Ok(buffer)
}

impl ObjectSource for Bound {
    fn describe(&mut self, head: &mut Vec<u8>) -> Result<Content> {
        let (mut header, mut bytes) = (Header([0; _]), 0);
        succeeded("header", call!(self.header(header.0.as_mut_ptr(), &mut bytes)).unwrap_or(0))?;
        let too_long = || error!(Count, "the header callback gave {bytes} bytes; give at most MPIX_MAX_HEADER");
        head.extend(header.0.get(..length("header", bytes)?).ok_or_else(too_long)?);
        if let Some(buffer) = self.memory()? {
            return Ok(Content::Memory(buffer));
        }
        let mut size = 0;
        needed("size", call!(self.size(&mut size)))?;
        length("size", size).map(Content::Streamed)
    }

    fn pack(&mut self, offset: usize, piece: &mut [u8]) -> Result<()> {
        needed("pack", call!(self.pack(offset as i64, piece.as_mut_ptr(), piece.len() as i64)))
    }
}

impl ObjectSink for Bound {
    fn prepare(&mut self, header: &[u8], bytes: usize) -> Result<Option<Buffer>> {
        let mut aligned = Header([0; _]);
        aligned.0[..header.len()].copy_from_slice(header);
        succeeded("prepare", call!(self.prepare(aligned.0.as_ptr(), header.len() as i64, bytes as i64)).unwrap_or(0))?;
        self.memory()
    }

    fn unpack(&mut self, offset: usize, piece: &[u8]) -> Result<()> {
        needed("unpack", call!(self.unpack(offset as i64, piece.as_ptr(), piece.len() as i64)))
    }

    fn finish(&mut self) -> Result<()> {
        succeeded("finish", call!(self.finish()).unwrap_or(0))
    }
}
