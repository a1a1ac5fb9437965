//! The standard's portable representation: big-endian, with fixed sizes, and `long double` as IEEE binary128.

use crate::{Buffer, Datatype, Family, Predefined, Scalar};
use rustc_apfloat::ieee::{Quad, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert};
use std::ops::Range;
use tutti_base::{Result, ensure};

/// Native bytes are converted this many at a time. No element is longer outside than inside.
const STAGE: usize = 4096;

/// Converts the packed bytes `range` of `buffer`, which holds items of `datatype`, into `external`.
///
/// A `long` or a `wchar_t` that its 4 or 2 external bytes cannot hold is an `MPI_ERR_CONVERSION`.
///
/// # Panics
/// If the range is not whole elements, or `external` is too short for them.
pub fn pack(buffer: &Buffer, datatype: &Datatype, range: Range<usize>, external: &Buffer) -> Result<()> {
    transcode::<true>(buffer, datatype, range, external)
}

/// The inverse of [`pack`].
pub fn unpack(buffer: &Buffer, datatype: &Datatype, range: Range<usize>, external: &Buffer) -> Result<()> {
    transcode::<false>(buffer, datatype, range, external)
}

fn transcode<const PACK: bool>(
    buffer: &Buffer,
    datatype: &Datatype,
    range: Range<usize>,
    external: &Buffer,
) -> Result<()> {
    let (mut source, mut target) = ([0; STAGE], [0; STAGE]);
    let first = datatype.run_at(range.start).start;
    let mut start = first;
    while start.bytes < range.end {
        let end = datatype.run_at(range.end.min(start.bytes + STAGE)).start;
        assert!(start.bytes >= range.start && end.bytes > start.bytes, "the range cuts an element");
        let native = buffer.slice(start.bytes, end.bytes - start.bytes);
        let portable =
            external.slice(start.external_bytes - first.external_bytes, end.external_bytes - start.external_bytes);
        let (from, to) = if PACK { (native, portable) } else { (portable, native) };
        // SAFETY: neither slice is longer than a stage.
        unsafe { from.pack(0, source.as_mut_ptr(), from.len()) };
        let (mut inside, mut outside) = (0..0, 0..0);
        for (element, count) in datatype.runs(start.bytes..end.bytes) {
            inside = inside.end..inside.end + count * element.size();
            outside = outside.end..outside.end + count * element.external_size();
            match PACK {
                true => encode(element, &source[inside.clone()], &mut target[outside.clone()])?,
                false => decode(element, &source[outside.clone()], &mut target[inside.clone()]),
            }
        }
        // SAFETY: as above.
        unsafe { to.unpack(0, target.as_ptr(), to.len()) };
        start = end;
    }
    Ok(())
}

fn encode(element: Predefined, native: &[u8], external: &mut [u8]) -> Result<()> {
    if reversed(element, native, external) {
        return Ok(());
    }
    let (width, outer_width) = widths(element);
    for (from, to) in native.chunks_exact(width).zip(external.chunks_exact_mut(outer_width)) {
        let bits = match (element.scalar(), widen(from.iter().rev(), element)) {
            (Scalar::Extended, bits) => convert::<X87DoubleExtended, Quad>(bits & ((1 << 80) - 1)),
            (_, bits) => bits,
        };
        to.copy_from_slice(&bits.to_be_bytes()[16 - outer_width..]);
        ensure!(
            widen(to.iter(), element) == bits,
            Conversion,
            "the {} {} does not fit in its {outer_width} bytes of external32; use a wider type, such as MPI_INT64_T",
            element.name(),
            bits as i128
        );
    }
    Ok(())
}

fn decode(element: Predefined, external: &[u8], native: &mut [u8]) {
    if reversed(element, external, native) {
        return;
    }
    let (width, outer_width) = widths(element);
    for (from, to) in external.chunks_exact(outer_width).zip(native.chunks_exact_mut(width)) {
        let bits = match (element.scalar(), widen(from.iter(), element)) {
            (Scalar::Extended, bits) => convert::<Quad, X87DoubleExtended>(bits),
            (_, bits) => bits,
        };
        to.copy_from_slice(&bits.to_le_bytes()[..width]);
    }
}

/// Converts, either way, if that only reverses the bytes of each number, and says whether it did.
fn reversed(element: Predefined, from: &[u8], to: &mut [u8]) -> bool {
    fn reverse<const WIDTH: usize>(from: &[u8], to: &mut [u8]) {
        for (from, to) in from.as_chunks::<WIDTH>().0.iter().zip(to.as_chunks_mut::<WIDTH>().0) {
            *to = std::array::from_fn(|byte| from[WIDTH - 1 - byte]);
        }
    }
    match widths(element) {
        (1, 1) => reverse::<1>(from, to),
        (2, 2) => reverse::<2>(from, to),
        (4, 4) => reverse::<4>(from, to),
        (8, 8) => reverse::<8>(from, to),
        _ => return false,
    }
    true
}

/// The native and external bytes of one number; a complex element has two.
fn widths(element: Predefined) -> (usize, usize) {
    let parts = if element.family() == Family::Complex { 2 } else { 1 };
    (element.size() / parts, element.external_size() / parts)
}

/// Reads bytes from the most significant down, and extends the sign of a signed integer.
fn widen<'a>(bytes: impl Iterator<Item = &'a u8>, element: Predefined) -> u128 {
    let mut bytes = bytes.peekable();
    let negative = matches!(element.scalar(), Scalar::Signed(_)) && bytes.peek().is_some_and(|&&top| top >= 0x80);
    bytes.fold(if negative { u128::MAX } else { 0 }, |bits, &byte| bits << 8 | u128::from(byte))
}

fn convert<From: FloatConvert<To>, To: Float>(bits: u128) -> u128 {
    From::from_bits(bits).convert(&mut false).value.to_bits()
}
