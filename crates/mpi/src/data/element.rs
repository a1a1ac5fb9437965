//! Values that are nothing but their bytes.

use super::derived::{Single, remembered};
use std::alloc::{Layout, alloc_zeroed};
use tutti_base::{Result, ensure, error};
use tutti_datatype::{Datatype, Predefined};

/// A type of which any bytes are a value: a number, an array of elements, or a struct of them.
///
/// ```
/// #[derive(Clone, Copy, Debug, PartialEq, tutti::Element)]
/// struct Particle {
///     kind: u8,
///     position: [f64; 3],
/// }
///
/// let world = tutti::init()?;
/// let mine = Particle { kind: 2, position: [0.5; 3] };
/// assert_eq!(world.all_gather(&mine)?[world.rank()], mine);
/// # tutti::Result::<()>::Ok(())
/// ```
///
/// A peer may send anything, so `bool`, `char`, enums and references are not elements. Send a number in their place,
/// or implement [`Interface`](crate::Interface), which can check what arrives.
///
/// ```compile_fail,E0277
/// #[derive(Clone, Copy, tutti::Element)]
/// struct Switch {
///     is_on: bool,
/// }
/// ```
/// ```compile_fail
/// #[derive(Clone, Copy, tutti::Element)]
/// enum Colour {
///     Red,
/// }
/// ```
///
/// # Safety
/// Any bytes in its fields must make a value, and its items must tell the truth about them. Use the derive.
pub unsafe trait Element: Copy + Send + Sync + 'static {
    /// Its bytes in a message, where it has no padding.
    const PACKED_SIZE: usize;
    /// Whether memory holds an array of it just as a message does.
    #[doc(hidden)]
    const IS_PACKED: bool;

    /// A committed datatype, whose extent is its size in memory.
    #[doc(hidden)]
    fn datatype() -> Datatype;
}

macro_rules! numbers {
    ($($number:ty: $predefined:ident),*) => {$(
        // SAFETY: any bytes are a number, and the predefined type has its size.
        unsafe impl Element for $number {
            const PACKED_SIZE: usize = size_of::<Self>();
            const IS_PACKED: bool = Predefined::$predefined.size() == size_of::<Self>();

            #[inline(always)]
            fn datatype() -> Datatype {
                Datatype::predefined(Predefined::$predefined)
            }
        }

        impl Single for $number {}
    )*};
}

numbers!(i8: Int8, i16: Int16, i32: Int32, i64: Int64, i128: Integer16, isize: Long, f32: Float, f64: Double);
// Only a comparison would tell `u128` from its predefined type, and it is no `Number`.
numbers!(u8: Uint8, u16: Uint16, u32: Uint32, u64: Uint64, u128: Integer16, usize: UnsignedLong);

// SAFETY: an array is its elements in a row.
unsafe impl<T: Element, const N: usize> Element for [T; N] {
    const PACKED_SIZE: usize = N * T::PACKED_SIZE;
    const IS_PACKED: bool = T::IS_PACKED;

    fn datatype() -> Datatype {
        remembered::<Self>(|| T::datatype().contiguous(N as i64))
    }
}

// SAFETY: it has no bytes.
unsafe impl Element for () {
    const PACKED_SIZE: usize = 0;
    const IS_PACKED: bool = true;

    fn datatype() -> Datatype {
        <[u8; 0]>::datatype()
    }
}

impl Single for () {}

#[inline(always)]
pub(crate) fn zeroed<T: Element>() -> T {
    // SAFETY: any bytes are an element.
    unsafe { std::mem::zeroed() }
}

/// The length may come from a peer, so a lack of memory is an error. Fresh pages cost nothing to zero.
pub(crate) fn zeroed_vec<T: Element>(length: usize) -> Result<Vec<T>> {
    let no_memory = || error!(NoMem, "there is no memory for {length} elements of {} bytes", size_of::<T>());
    let layout = Layout::array::<T>(length).map_err(|_| no_memory())?;
    if layout.size() == 0 {
        return Ok(vec![zeroed(); length]);
    }
    // SAFETY: the size is not 0.
    let start = std::ptr::NonNull::new(unsafe { alloc_zeroed(layout) }).ok_or_else(no_memory)?;
    // SAFETY: the global allocator gave it for `length` elements, and zeros are an element.
    Ok(unsafe { Vec::from_raw_parts(start.as_ptr().cast(), length, length) })
}

/// How many elements a message of `bytes` holds.
pub(crate) fn whole_elements<T: Element>(bytes: usize) -> Result<usize> {
    let (size, name) = (T::PACKED_SIZE, std::any::type_name::<T>());
    ensure!(bytes.is_multiple_of(size), Type, "{bytes} bytes are no whole number of {name}; use the sender's type");
    Ok(bytes.checked_div(size).unwrap_or(0))
}
