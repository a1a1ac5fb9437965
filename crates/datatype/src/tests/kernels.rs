//! Layouts that reach each kernel, in each class of length and for each instruction set.

use super::guarded::{Mapping, PAGE, check_transfer, layouts};
use super::model::Model;
use super::{buffer, named, noise};
use crate::{Buffer, Constructor, Datatype, Lengths, Predefined, Unit, copy_bytes};

/// Checks the whole stream, and stretches with ragged ends, and that some node got the `kernel` that the test is about.
fn check(datatype: &Datatype, count: usize, kernel: &str) {
    let places = Model::of(datatype).places(count);
    let all = places.len();
    for layout in layouts(datatype) {
        assert!(
            kernel.split('|').any(|kernel| format!("{layout:?}").contains(&format!("Some({kernel}"))),
            "{layout:?}"
        );
        for range in [0..all, 1..all - 1, all / 3..all / 2 + 1, all / 7..all - all / 5] {
            check_transfer(&layout, &places, range);
        }
    }
}

fn bytes_at(lengths: &[i64], offsets: impl Iterator<Item = i64>) -> Datatype {
    let (lengths, displacements) = (Lengths::Each(lengths.into()), offsets.collect());
    Datatype::new(Constructor::Indexed { lengths, displacements, unit: Unit::Bytes, inner: Datatype::BYTE }).unwrap()
}

/// Blocks of these lengths with irregular gaps.
fn scattered(lengths: &[i64]) -> Datatype {
    let mut next = 0;
    let offsets = lengths.iter().zip(noise(lengths.len(), 4)).map(|(length, gap)| {
        next += length + 1 + i64::from(gap % 9);
        next - length
    });
    bytes_at(lengths, offsets)
}

#[test]
fn copies_of_every_length_and_alignment() {
    let from = noise(1200, 5);
    for bytes in (0..400).chain([1023, 1024, 1025]) {
        for start in [0, 1, 31, 63] {
            let (mut to, mut expected) = (vec![0; 1200], vec![0; 1200]);
            // SAFETY: both stretches lie within their vectors.
            unsafe { copy_bytes(from[3..].as_ptr(), to[start..].as_mut_ptr(), bytes) };
            expected[start..][..bytes].copy_from_slice(&from[3..][..bytes]);
            assert_eq!(to, expected);
        }
    }
}

#[test]
fn blocks_of_every_length() {
    for length in (1..=66).chain([127, 128, 129, 200, 700, 4200]) {
        for stride in [length + 1, length + 4, 2 * length, 3 * length, 4 * length, -length, 0] {
            check(&Datatype::BYTE.vector(71, length, stride).unwrap(), 1, "Blocks|Fields");
        }
        check(&scattered(&[length; 37]), 2, "Blocks");
    }
}

#[test]
fn ragged_blocks() {
    for shortest in [1, 2, 3, 4, 7, 8, 12, 16, 24, 32, 65, 300] {
        let picks = || noise(60, shortest as u64).into_iter().map(i64::from);
        let uneven = picks().map(|pick| shortest + pick % (5 * shortest));
        let multiples = picks().map(|pick| shortest * if pick < 20 { 11 } else { 1 + pick % 3 });
        for lengths in [uneven.collect::<Vec<_>>(), multiples.collect()] {
            check(&scattered(&lengths), 2, "Ragged");
        }
    }
}

#[test]
fn small_structs() {
    let structs: [(&[i64], &[i64], i64); 6] = [
        (&[24, 5, 4], &[0, 48, 56], 64),
        (&[4, 8], &[0, 8], 16),
        (&[4, 4, 8], &[20, 0, 8], 28),
        (&[1, 2], &[0, 2], 5),
        (&[4, 4, 4], &[8, 0, 24], -32),
        (&[100, 3, 17, 8, 8, 1], &[0, 101, 110, 130, 140, 150], 160),
    ];
    for (lengths, offsets, extent) in structs {
        let item = bytes_at(lengths, offsets.iter().copied()).resized(0, extent).unwrap();
        check(&item, 150, "Fields");
        let displacements = (0..90).map(|index| index * index % 181).collect();
        let gather =
            Constructor::Indexed { lengths: Lengths::Same(1), displacements, unit: Unit::Extents, inner: item };
        check(&Datatype::new(gather).unwrap(), 1, "Fields");
    }
}

#[test]
fn records_of_every_few_moves() {
    let lengths = [1, 2, 3, 4, 7, 8, 12, 16, 24, 40];
    for pick in 0..lengths.len().pow(3) {
        let fields = [1, 10, 100].map(|place| lengths[pick / place % 10]);
        for fields in [&fields[..], &fields[1..]].into_iter().take(if pick % 10 == 0 { 2 } else { 1 }) {
            let item = scattered(fields);
            let places = Model::of(&item).places(5);
            layouts(&item).for_each(|layout| check_transfer(&layout, &places, 0..places.len()));
        }
    }
}

#[test]
fn rows_of_blocks() {
    for length in [4, 8, 16, 40, 300] {
        let rows = [Datatype::BYTE.vector(21, length, 2 * length + 64).unwrap(), scattered(&[length; 19])];
        for row in rows {
            check(&row.vector(7, 1, 2).unwrap(), 2, "Rows");
        }
    }
}

#[test]
fn transposes() {
    for (length, step) in [(1, 1), (2, 2), (4, 4), (8, 8), (16, 16), (8, 16), (12, 12), (8, -8)] {
        for (rows, columns) in [(8, 8), (9, 3), (37, 41), (64, 32), (70, 150)] {
            for direction in [1, -1] {
                let column = Datatype::BYTE.vector(rows, length, direction * (columns + 1) * i64::abs(step)).unwrap();
                check(&column.resized(0, step).unwrap(), columns as usize, "Transpose");
            }
        }
    }
}

#[test]
fn a_transpose_prefers_whole_columns() {
    let column = named(Predefined::Double).vector(100, 1, 100).unwrap().resized(0, 8).unwrap();
    let matrix = buffer(&mut [0.0; 100 * 100], 100, &column);
    assert_eq!(matrix.preferred_fragment(8192, 65536), 16 * 800);
    assert_eq!(matrix.preferred_fragment(8192, 8192), 10 * 800);
    assert_eq!(matrix.preferred_fragment(512, 512), 512);
}

#[test]
fn gaps_may_be_guard_pages() {
    const ROWS: usize = 9;
    let mut mapping = Mapping::new((2 * ROWS + 1) * PAGE);
    (0..ROWS).for_each(|row| mapping.open((2 * row + 1) * PAGE, PAGE).fill(row as u8));
    let (float, byte) = (named(Predefined::Float), Datatype::BYTE);
    let rows = [
        byte.contiguous(5),
        byte.contiguous(100),
        float.vector(50, 1, 2),
        byte.vector(90, 1, 3),
        Ok(scattered(&[3, 9, 4])),
    ];
    for row in rows.map(Result::unwrap) {
        let (lowest, span) = row.span(1).unwrap();
        for layout in layouts(&row.resized(0, 2 * PAGE as i64).unwrap()) {
            for start in [PAGE, 2 * PAGE - span] {
                let mut packed = vec![0_u8; ROWS * row.size()];
                // SAFETY: each row lies within an open page.
                unsafe {
                    let buffer = Buffer::with_layout(mapping.start.add(start).offset(-lowest), ROWS, &layout).unwrap();
                    buffer.pack(0, packed.as_mut_ptr(), packed.len());
                    buffer.unpack(0, packed.as_ptr(), packed.len());
                }
                assert!(packed.iter().enumerate().all(|(at, &byte)| usize::from(byte) == at / row.size()));
            }
        }
    }
}

#[test]
fn blocks_may_lie_further_apart_than_32_bits() {
    const FAR: usize = 5 << 30;
    let mut mapping = Mapping::new(FAR + PAGE);
    mapping.open(0, PAGE)[..4].copy_from_slice(b"near");
    mapping.open(FAR, PAGE)[..3].copy_from_slice(b"far");
    let (datatype, mut packed) = (bytes_at(&[1, 2, 4], [FAR as i64, FAR as i64 + 1, 0].into_iter()), [0_u8; 7]);
    // SAFETY: both pages are open.
    unsafe { Buffer::new(mapping.start, 1, datatype.commit()).unwrap().pack(0, packed.as_mut_ptr(), 7) };
    assert_eq!((&packed, datatype.layout().region_count()), (b"farnear", 2));
}
