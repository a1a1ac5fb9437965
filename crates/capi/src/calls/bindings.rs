//! Handles and statuses for other languages, and what the ABI says about itself.

use crate::prelude::*;
use std::sync::OnceLock;
use tutti_datatype::Predefined;

/// The properties of the program's Fortran compiler. The library is built with none, and so must be told.
static FORTRAN_COMPILER: OnceLock<Info> = OnceLock::new();

/// Every handle fits 32 bits, so these conversions are casts.
#[inline]
pub(crate) fn handle_to_int(handle: Word) -> i32 {
    handle as i32
}

#[inline]
pub(crate) fn handle_from_int(int: u32) -> Word {
    int.into()
}

pub(crate) fn copy_status(from: UserStatus, to: UserStatus) -> Result<()> {
    to.copy_from(from);
    Ok(())
}

pub(crate) fn abi_get_version(call: &Call, major: Out<i32>, minor: Out<i32>) -> Result<()> {
    for (part, constant) in [(major, MPI_ABI_VERSION), (minor, MPI_ABI_SUBVERSION)] {
        part.set(if call.flavor() == Flavor::Standard { constant.int(Flavor::Standard) } else { -1 });
    }
    Ok(())
}

pub(crate) fn abi_get_info(info: New<SharedInfo>) -> Result<()> {
    let mut sizes = Info::new();
    for key in ["mpi_aint_size", "mpi_count_size", "mpi_offset_size"] {
        sizes.set(key, size_of::<Word>().to_string())?;
    }
    info.create(sizes).map(drop)
}

/// The Fortran types that Tutti's datatypes assume.
fn fortran_properties() -> Result<Info> {
    use Predefined::*;
    let key = |datatype: Predefined, property| format!("{}_{property}", datatype.name().to_lowercase());
    let mut properties = Info::new();
    for datatype in [Logical, Integer, Real, DoublePrecision] {
        properties.set(key(datatype, "size"), datatype.size().to_string())?;
    }
    let is_sized = |datatype: &Predefined| datatype.name().ends_with(|last: char| last.is_ascii_digit());
    let optional = Predefined::ALL.iter().copied().filter(is_sized).filter(|one| one.name().starts_with("MPI_"));
    for datatype in optional.chain([DoubleComplex]) {
        properties.set(key(datatype, "supported"), "true")?;
    }
    Ok(properties)
}

/// A call through Tutti's own Fortran bindings shows that the compiler is one that they serve.
pub(crate) fn abi_get_fortran_info(call: &Call, info: New<SharedInfo>) -> Result<()> {
    if call.is_from_fortran() {
        _ = FORTRAN_COMPILER.set(fortran_properties()?);
    }
    match FORTRAN_COMPILER.get() {
        Some(properties) => _ = info.create(properties.clone())?,
        None => info.set_null(),
    }
    Ok(())
}

/// The sizes are fixed, so the caller's compiler must agree with them.
pub(crate) fn abi_set_fortran_info(info: Option<&Info>) -> Result<()> {
    let info =
        info.ok_or_else(|| error!(Info, "info: MPI_INFO_NULL is not allowed here; give the Fortran properties"))?;
    let mut properties = Info::new();
    for (key, own) in fortran_properties()?.iter() {
        let given = info.get(key).unwrap_or(own);
        let agrees = given == own || own == "true" && given == "false";
        ensure!(agrees, Abi, "{key:?} is {given:?}, but Tutti has {own:?}; compile with the default kinds");
        properties.set(key, given)?;
    }
    let is_first = FORTRAN_COMPILER.set(properties).is_ok();
    ensure!(is_first, Abi, "the Fortran properties are set already; ask MPI_Abi_get_fortran_info for them");
    Ok(())
}

/// The bytes of `.true.` and `.false.` in a `LOGICAL` of `size` bytes.
fn logicals(size: i32) -> Result<[Vec<u8>; 2]> {
    ensure!([1, 2, 4, 8, 16].contains(&size), Arg, "logical_size: no LOGICAL has {size} bytes; give 1, 2, 4, 8 or 16");
    Ok([1_u128, 0].map(|value| value.to_le_bytes()[..size as usize].to_vec()))
}

pub(crate) fn abi_get_fortran_booleans(size: i32, truth: Lazy, falsehood: Lazy, is_set: Out<bool>) -> Result<()> {
    for (place, bytes) in [truth, falsehood].into_iter().zip(logicals(size)?) {
        // SAFETY: the standard has each point to a LOGICAL of that size.
        unsafe { place.slice_mut(bytes.len()) }?.copy_from_slice(&bytes);
    }
    is_set.set(true);
    Ok(())
}

/// The values are fixed, so this only checks that the caller's compiler agrees with them.
pub(crate) fn abi_set_fortran_booleans(size: i32, truth: Lazy, falsehood: Lazy) -> Result<()> {
    for (place, bytes) in [truth, falsehood].into_iter().zip(logicals(size)?) {
        // SAFETY: the standard has each point to a LOGICAL of that size.
        let given = unsafe { place.slice::<u8>(bytes.len()) }?;
        ensure!(given == bytes, Abi, "Tutti has 1 for .true. and 0 for .false.; compile Fortran so that it agrees");
    }
    Ok(())
}
