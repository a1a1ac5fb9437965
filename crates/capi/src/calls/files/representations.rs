//! Users' data representations.

use crate::kinds::succeeded;
use crate::prelude::*;
use std::ops::Range;
use std::sync::Arc;
use tutti_datatype::Predefined;
use tutti_io::{Converter, Data, Direction, Representation};

/// A count below 2^31 is passed alike as an `int` and as an `MPI_Count`, so one type serves both forms.
type Conversion = unsafe extern "C" fn(
    memory: Word,
    datatype: Word,
    count: i64,
    stored: *mut u8,
    position: i64,
    extra_state: usize,
) -> i32;
type Extent = unsafe extern "C" fn(datatype: Word, extent: *mut i64, extra_state: usize) -> i32;

struct Callbacks {
    /// For reading and for writing.
    conversions: [Option<Conversion>; 2],
    extent: Extent,
    extra_state: usize,
    flavor: Flavor,
}

fn converted(name: &str, code: i32) -> Result<()> {
    succeeded(name, code).map_err(|cause| error!(Conversion, "{cause}"))
}

impl Converter for Callbacks {
    fn size_of(&self, element: Predefined) -> Result<usize> {
        let mut extent = 0;
        // SAFETY: the user vouched for the function when registering it.
        converted("extent", unsafe {
            (self.extent)(predefined_type(element).handle(self.flavor), &mut extent, self.extra_state)
        })?;
        extent.try_into().map_err(|_| error!(Conversion, "the extent callback gave {extent} for {}", element.name()))
    }

    fn converts(&self, direction: Direction) -> bool {
        self.conversions[direction as usize].is_some()
    }

    fn convert(&self, direction: Direction, data: &Data, elements: Range<usize>, stored: &mut [u8]) -> Result<()> {
        let ([memory, datatype], count, position) = (data.origin, elements.len() as i64, elements.start as i64);
        let code = self.conversions[direction as usize].map_or(0, |function| {
            // SAFETY: the user vouched for the function, and for the memory in the call that led here.
            unsafe { function(memory, datatype, count, stored.as_mut_ptr(), position, self.extra_state) }
        });
        converted("conversion", code)
    }
}

pub(crate) fn register_datarep(
    call: &Call,
    name: &str,
    read: Lazy,
    write: Lazy,
    extent: Lazy,
    extra_state: usize,
) -> Result<()> {
    // SAFETY: the standard gives the arguments these types, and a null pointer is `None`.
    let (conversions, extent) = unsafe { ([read.function(), write.function()], extent.function()) };
    let extent = extent.ok_or_else(|| error!(Arg, "dtype_file_extent_fn: the pointer is NULL; give a function"))?;
    Representation::register(name, Arc::new(Callbacks { conversions, extent, extra_state, flavor: call.flavor() }))
}
