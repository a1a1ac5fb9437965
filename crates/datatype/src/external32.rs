//! The standard's portable representation: big-endian, with fixed sizes, and `long double` as IEEE binary128.

use crate::{Buffer, Datatype, Family, Predefined, Scalar};
use rustc_apfloat::ieee::{Quad, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert};
use tutti_base::{Result, ensure};

/// Native bytes are staged this many at a time.
const STAGE: usize = 4096;

/// Converts `buffer`, which holds whole items of `datatype`, into `external`.
///
/// A `long` or a `wchar_t` that its 4 or 2 external bytes cannot hold is an `MPI_ERR_CONVERSION`.
///
/// # Panics
/// If `external` is shorter than [`Datatype::external_size`] for each item.
pub fn pack(buffer: &Buffer, datatype: &Datatype, external: &mut [u8]) -> Result<()> {
    let mut stage = [0; STAGE];
    for (start, end) in stages(buffer, datatype) {
        // SAFETY: the stretch lies within the buffer and fits in the stage.
        unsafe { buffer.pack(start, stage.as_mut_ptr(), end - start) };
        for (element, native, outer) in runs(datatype, start, end) {
            let (width, outer_width) = widths(element);
            for (from, to) in stage[native].chunks_exact(width).zip(external[outer].chunks_exact_mut(outer_width)) {
                let bits = match (element.scalar(), widen(from.iter().rev(), element)) {
                    (Scalar::Extended, bits) => convert::<X87DoubleExtended, Quad>(bits & ((1 << 80) - 1)),
                    (_, bits) => bits,
                };
                to.copy_from_slice(&bits.to_be_bytes()[16 - outer_width..]);
                ensure!(
                    outer_width == width || widen(to.iter(), element) == bits,
                    Conversion,
                    "the {} {} does not fit in its {outer_width} bytes of external32; use a type of fixed width, such as MPI_INT64_T",
                    element.name(),
                    bits as i128
                );
            }
        }
    }
    Ok(())
}

/// Converts `external` into `buffer`, which holds whole items of `datatype`.
///
/// # Panics
/// If `external` is shorter than [`Datatype::external_size`] for each item.
pub fn unpack(buffer: &Buffer, datatype: &Datatype, external: &[u8]) {
    let mut stage = [0; STAGE];
    for (start, end) in stages(buffer, datatype) {
        for (element, native, outer) in runs(datatype, start, end) {
            let (width, outer_width) = widths(element);
            for (to, from) in stage[native].chunks_exact_mut(width).zip(external[outer].chunks_exact(outer_width)) {
                let bits = match (element.scalar(), widen(from.iter(), element)) {
                    (Scalar::Extended, bits) => convert::<Quad, X87DoubleExtended>(bits),
                    (_, bits) => bits,
                };
                to.copy_from_slice(&bits.to_le_bytes()[..width]);
            }
        }
        // SAFETY: the stretch lies within the buffer and fits in the stage.
        unsafe { buffer.unpack(start, stage.as_ptr(), end - start) };
    }
}

/// Stretches of whole elements that fit in the stage.
fn stages(buffer: &Buffer, datatype: &Datatype) -> impl Iterator<Item = (usize, usize)> {
    let after =
        |start: usize| (start < buffer.len()).then(|| (start, datatype.element_edge(buffer.len().min(start + STAGE))));
    std::iter::successors(after(0), move |&(_, end)| after(end)).take_while(|(start, end)| start < end)
}

type Span = std::ops::Range<usize>;

/// The runs of like elements in `start..end`, each with its place in the stage and in the external stream.
fn runs(datatype: &Datatype, start: usize, end: usize) -> impl Iterator<Item = (Predefined, Span, Span)> {
    let mut at = start;
    std::iter::from_fn(move || {
        let run = (at < end).then(|| datatype.run_at(at))?;
        let (bytes, outer) = (run.end.min(end) - at, run.start.external_bytes);
        let native = at - start..at - start + bytes;
        at += bytes;
        Some((run.element, native, outer..outer + bytes / run.element.size() * run.element.external_size()))
    })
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
