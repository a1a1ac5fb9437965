//! The portable representation, against bytes worked out from the standard.

use super::{buffer, named, noise};
use crate::{Datatype, Predefined, external32};
use tutti_base::{Class, Result};

fn packed<T>(memory: &mut [T], count: usize, datatype: &Datatype) -> Result<Vec<u8>> {
    let mut external = vec![0; count * datatype.external_size()];
    let target = buffer(&mut external, count * datatype.external_size(), &Datatype::BYTE);
    external32::pack(&buffer(memory, count, datatype), datatype, 0..count * datatype.size(), &target).map(|()| external)
}

fn unpack<T>(memory: &mut [T], count: usize, datatype: &Datatype, external: &[u8]) {
    let mut copy = external.to_vec();
    let source = buffer(&mut copy, external.len(), &Datatype::BYTE);
    external32::unpack(&buffer(memory, count, datatype), datatype, 0..count * datatype.size(), &source).unwrap();
}

#[test]
fn numbers_are_big_endian_and_of_fixed_size() {
    assert_eq!(packed(&mut [-2_i64, 258], 2, &named(Predefined::Long)).unwrap(), [255, 255, 255, 254, 0, 0, 1, 2]);
    assert_eq!(
        packed(&mut [1.0_f32, -2.0], 1, &named(Predefined::Complex)).unwrap(),
        [0x3f, 0x80, 0, 0, 0xc0, 0, 0, 0]
    );
    assert_eq!(packed(&mut [0x0102_u32, 7], 1, &named(Predefined::ShortInt)).unwrap(), [1, 2, 0, 0, 0, 7]);
    let (mut back, long) = ([0_i64], named(Predefined::Long));
    unpack(&mut back, 1, &long, &[255, 255, 255, 254]);
    assert_eq!(back, [-2]);
}

#[test]
fn a_value_that_does_not_fit_is_refused() {
    for (mut value, predefined) in
        [([1_u64 << 31], Predefined::Long), ([1 << 32], Predefined::UnsignedLong), ([1 << 16], Predefined::Wchar)]
    {
        assert_eq!(packed(&mut value, 1, &named(predefined)).unwrap_err().class(), Class::Conversion);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn long_double_keeps_all_its_bits() {
    // -(1 + 2^-63), with rubbish in the padding.
    let (value, datatype) = (0xbfff_8000_0000_0000_0001_u128, named(Predefined::LongDouble));
    let external = packed(&mut [value | 0xabc << 100], 1, &datatype).unwrap();
    assert_eq!(external, (0xbfff_u128 << 112 | 1 << 49).to_be_bytes());
    let mut back = [0_u128];
    unpack(&mut back, 1, &datatype, &external);
    assert_eq!(back, [value]);
}

#[test]
fn mixed_structs_cross_many_stages() {
    const COUNT: usize = 1000;
    let fields = [(3, 0, Predefined::Short), (1, 6, Predefined::Char), (1, 8, Predefined::Double)];
    let datatype = Datatype::structure(fields.map(|(length, at, field)| (length, at, named(field)))).unwrap();
    let (mut memory, mut back) = (noise(16 * COUNT, 7), vec![0_u8; 16 * COUNT]);
    let external = packed(&mut memory, COUNT, &datatype).unwrap();
    let order = [1, 0, 3, 2, 5, 4, 6, 15, 14, 13, 12, 11, 10, 9, 8];
    assert!(memory.chunks(16).flat_map(|item| order.map(|at| item[at])).eq(external.iter().copied()));
    unpack(&mut back, COUNT, &datatype, &external);
    assert!((0..back.len()).all(|at| back[at] == if at % 16 == 7 { 0 } else { memory[at] }));
}
