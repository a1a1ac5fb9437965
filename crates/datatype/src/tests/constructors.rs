//! Limits, bad arguments, and what the normal form promises.

use super::{buffer, named};
use crate::layout::Shape;
use crate::{
    Axis, Buffer, Constructor, Datatype, Distribution, Kind, Lengths, Order, Predefined, Share, TypeClass, Unit,
};
use tutti_base::Class;

fn class(result: tutti_base::Result<Datatype>) -> Class {
    result.unwrap_err().class()
}

#[test]
fn overflow_is_an_error() {
    let (int, huge) = (named(Predefined::Int), named(Predefined::Int).contiguous(1 << 60).unwrap());
    let results = [
        huge.contiguous(2),
        int.vector(2, 1, i64::MAX),
        int.vector(1 << 40, 1, 1 << 40),
        int.vector(1 << 40, 1 << 40, 0),
        int.resized(i64::MAX, 1),
        Datatype::structure([(1, i64::MAX - 2, int.clone())]),
        Datatype::structure([(1, i64::MIN, int.clone()), (1, 0, int.clone())]),
        Datatype::structure([(1, 0, huge.clone()), (1, 0, huge.clone())]),
    ];
    assert_eq!(results.map(class), [Class::Count; 8]);
    for (count, datatype) in [(2, huge), (usize::MAX, int.clone()), (1 << 30, int.resized(0, 1 << 40).unwrap())] {
        // SAFETY: the buffer is never made.
        let result = unsafe { Buffer::new(std::ptr::null_mut(), count, datatype.commit()) };
        assert_eq!(result.unwrap_err().class(), Class::Count);
    }
}

#[test]
fn bad_arguments_are_named() {
    let inner = named(Predefined::Int);
    let subarray = |size, length, start| {
        Datatype::new(Constructor::Subarray {
            axes: vec![Axis { size, length, start }],
            order: Order::C,
            inner: inner.clone(),
        })
    };
    let distributed = |rank, block, processes| {
        let shares = vec![Share { size: 10, distribution: Distribution::Block, block, processes }];
        Datatype::new(Constructor::Distributed { processes: 2, rank, shares, order: Order::C, inner: inner.clone() })
    };
    let cases = [
        (inner.contiguous(-1), Class::Count, "count is -1"),
        (inner.vector(1, -2, 1), Class::Count, "blocklength is -2"),
        (Datatype::structure([(1, 0, inner.clone()), (-3, 0, inner.clone())]), Class::Count, "block 1 is -3"),
        (subarray(4, 5, 0), Class::Arg, "subsize"),
        (subarray(4, 2, 3), Class::Arg, "start"),
        (distributed(2, None, 2), Class::Rank, "rank"),
        (distributed(0, None, 3), Class::Arg, "array_of_psizes"),
        (distributed(0, Some(4), 2), Class::Arg, "at least 5"),
    ];
    for (result, class, words) in cases {
        let error = result.unwrap_err();
        assert!(error.class() == class && error.to_string().contains(words), "{error}");
    }
}

#[test]
fn a_type_must_be_committed() {
    let datatype = named(Predefined::Int).contiguous(2).unwrap();
    // SAFETY: the buffer is never made.
    assert_eq!(unsafe { Buffer::new(std::ptr::null_mut(), 1, &datatype) }.unwrap_err().class(), Class::Type);
    let duplicate = || Datatype::new(Constructor::Duplicate { inner: datatype.clone() }).unwrap();
    assert!(!duplicate().is_committed());
    datatype.commit();
    assert!(duplicate().is_committed());
}

#[test]
fn deep_nesting_needs_no_stack() {
    const DEPTH: usize = 30_000;
    let nest = || {
        let mut datatype = Datatype::BYTE;
        for level in 1..=DEPTH {
            let leaf = named(if level % 2 == 0 { Predefined::Byte } else { Predefined::Char });
            datatype = Datatype::structure([(1, 0, datatype), (1, 2 * level as i64, leaf)]).unwrap();
        }
        let (mut memory, mut packed) = (super::noise(2 * DEPTH + 1, 6), vec![0_u8; DEPTH]);
        buffer(&mut packed, DEPTH, &Datatype::BYTE)
            .copy_from(&buffer(&mut memory, 1, &datatype).slice(1, DEPTH), DEPTH);
        assert!(memory.iter().step_by(2).skip(1).eq(&packed));
        assert_eq!(datatype.elements_in(1), Some(1));
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(nest).unwrap().join().unwrap();
}

#[test]
fn memory_follows_the_description() {
    let mut datatype = Datatype::structure([(1, 0, named(Predefined::Int)), (1, 6, named(Predefined::Short))]).unwrap();
    for _ in 0..45 {
        let fields = [(1, 0, datatype.clone()), (1, 1, Datatype::BYTE), (1, datatype.extent() as i64 + 4, datatype)];
        datatype = Datatype::structure(fields).unwrap();
    }
    assert!(datatype.layout().to_bytes().unwrap().len() < 16 << 10);
    let last = datatype.layout().regions(datatype.size() - 1, 1).collect::<Vec<_>>();
    assert_eq!(last, [(datatype.true_extent() - 1, 1)]);
    assert_eq!(datatype.elements_in(datatype.size()), Some(3 * (1 << 45) - 1));
}

#[test]
fn equal_layouts_get_equal_forms() {
    let double = named(Predefined::Double);
    let displacements = (0..12).map(|index| 5 * index).collect();
    let axes = vec![Axis { size: 12, length: 12, start: 0 }, Axis { size: 5, length: 2, start: 0 }];
    let same = [
        double.vector(12, 2, 5),
        double.vector(4, 2, 5).unwrap().resized(0, 160).unwrap().contiguous(3),
        Datatype::new(Constructor::Indexed {
            lengths: Lengths::Same(2),
            displacements,
            unit: Unit::Extents,
            inner: double.clone(),
        }),
        Datatype::structure((0..24).map(|index| (1, index / 2 * 40 + index % 2 * 8, double.clone()))),
        Datatype::new(Constructor::Subarray { axes, order: Order::C, inner: double.clone() }),
    ];
    for datatype in same.map(Result::unwrap) {
        let root = datatype.layout().form().nodes[datatype.layout().item().node as usize];
        assert!(matches!(root.shape, Shape::Strided { stride: 40, .. }) && root.count == 12, "{root:?}");
    }
    assert!(Datatype::structure([(1, 0, double), (2, 8, named(Predefined::Int))]).unwrap().is_contiguous());
}

#[test]
fn markers_set_the_bounds() {
    let fields = [(1, -3, Predefined::LowerBound), (1, 0, Predefined::Int), (1, 6, Predefined::UpperBound)];
    let marked = Datatype::structure(fields.map(|(length, at, field)| (length, at, named(field)))).unwrap();
    let two = marked.contiguous(2).unwrap();
    assert_eq!((two.size(), two.lower_bound(), two.extent(), two.true_extent()), (8, -3, 18, 13));
    assert_eq!(two.element(), Some(Predefined::Int));
}

#[test]
fn fortran_kinds_are_gfortrans() {
    let select = |class, precision, range| Datatype::new(Constructor::Fortran(Kind { class, precision, range }));
    assert_eq!(select(TypeClass::Real, Some(7), None).unwrap().element(), Some(Predefined::Real8));
    assert_eq!(select(TypeClass::Complex, None, Some(37)).unwrap().size(), 8);
    assert_eq!(select(TypeClass::Integer, None, Some(19)).unwrap().size(), 16);
    assert_eq!(
        [class(select(TypeClass::Real, Some(34), None)), class(select(TypeClass::Real, None, None))],
        [Class::Arg; 2]
    );
    assert_eq!(TypeClass::Complex.of_size(16).unwrap(), Predefined::Complex16);
    assert!(TypeClass::Real.of_size(3).is_err());
}

#[test]
fn a_buffer_is_small_and_a_contiguous_one_holds_no_layout() {
    assert!(size_of::<Buffer>() <= 32);
    let (mut memory, shifted) = ([0_u8; 16], Datatype::structure([(2, 4, named(Predefined::Short))]).unwrap());
    assert_eq!(buffer(&mut memory, 3, &shifted).contiguous(), Some(memory[4..].as_mut_ptr()));
    assert_eq!(std::sync::Arc::strong_count(shifted.layout()), 1);
}
