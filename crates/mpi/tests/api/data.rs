use crate::{Particle, class, particle};
use ndarray::{Array2, Array3, s};
use std::io::{Read, Seek, SeekFrom, Write};
use tutti::testing::on_ranks;
use tutti::{Class, Cursor, Element, Input, Layout, Result, Sum};

fn packed(data: impl Input) -> Vec<u8> {
    let mut bytes = Vec::new();
    Cursor::new(data).read_to_end(&mut bytes).unwrap();
    bytes
}

#[derive(Clone, Copy, Element)]
struct Pair<A, B>(A, B);

#[derive(Clone, Copy, Element)]
#[repr(C, packed)]
struct Tight(u8, u32);

#[derive(Clone, Copy, Element)]
#[repr(align(64))]
struct Line(u16);

#[derive(Clone, Copy, Element)]
struct Nothing;

#[test]
fn fields_travel_in_their_declared_order_without_padding() {
    assert_eq!(packed(&Pair(1_u8, Pair(2_u32, [3_u8, 4]))), [1, 2, 0, 0, 0, 3, 4]);
    assert_eq!(packed(&[Pair(1_u16, 2_u8), Pair(3, 4)]), [1, 0, 2, 3, 0, 4]);
    assert_eq!(packed(&[Tight(1, 2), Tight(3, 4)]), [1, 2, 0, 0, 0, 3, 4, 0, 0, 0]);
    assert_eq!(packed(&[[Line(1), Line(2)], [Line(3), Line(4)]]), [1, 0, 2, 0, 3, 0, 4, 0]);
    assert_eq!((packed(&[Nothing; 3]), packed(&Pair(Nothing, Pair(5_u8, 6_u16)))), (vec![], vec![5, 6, 0]));
}

#[test]
fn layouts_select_and_are_checked() -> Result<()> {
    let cells: Vec<u8> = (0..24).collect();
    assert_eq!(packed(Layout::strided(3, 2, 10)?.of(&cells)?), [0, 1, 10, 11, 20, 21]);
    assert_eq!(packed(Layout::ranges([22..24, 5..5, 1..2])?.of(&cells)?), [22, 23, 1]);
    assert_eq!(packed(Layout::subarray([(4, 2..4), (6, 4..6)])?.of(&cells)?), [16, 17, 22, 23]);
    assert_eq!(class(Layout::strided(3, 5, 10)?.of(&cells)), Some(Class::Buffer));
    assert_eq!(class(Layout::strided(1, 1, 1)?.of(Layout::strided(2, 1, 2)?.of(&cells)?)), Some(Class::Buffer));
    assert!(Layout::<f64>::strided(usize::MAX / 4, 1, 9).is_err() && Layout::<u8>::subarray([(4, 3..5)]).is_err());
    let last = Layout::<Particle>::ranges(std::iter::once(2..3))?;
    assert!(last.of(&[particle(0); 3]).is_ok() && last.of(&[particle(0); 2]).is_err());
    Ok(())
}

#[test]
fn a_cursor_moves_any_stretch_in_any_order() -> std::io::Result<()> {
    let (original, mut copy): (Vec<_>, _) = ((0..50).map(particle).collect(), vec![Particle::default(); 50]);
    let (mut from, mut to) = (Cursor::new(&original), Cursor::new(&mut copy));
    for start in (0..from.packed_size() as u64).step_by(13).collect::<Vec<_>>().into_iter().rev() {
        from.seek(SeekFrom::Start(start)).and(to.seek(SeekFrom::Start(start)))?;
        std::io::copy(&mut from.by_ref().take(13), &mut to)?;
    }
    assert!(to.seek(SeekFrom::End(0)).is_ok() && to.write_all(&[0]).is_err() && to.seek(SeekFrom::End(-9999)).is_err());
    assert_eq!(copy, original);
    Ok(())
}

#[test]
fn array_views_travel_in_logical_order() {
    let cube = Array3::from_shape_fn((4, 5, 6), |(i, j, k)| (30 * i + 6 * j + k) as u8);
    let row = cube.slice(s![1..2, 1..2, ..]);
    for view in [cube.view(), cube.t(), cube.slice(s![..;-2, 1..4, ..;3]), cube.slice(s![2..2, .., ..;2]), row] {
        assert_eq!(packed(view), Vec::from_iter(view.iter().copied()));
    }
    assert_eq!(packed(row.broadcast((2, 1, 6)).unwrap()), [36, 37, 38, 39, 40, 41].repeat(2));
}

#[test]
fn strided_views_are_buffers() {
    on_ranks([2], |world| {
        let (rank, peer) = (world.rank(), 1 - world.rank());
        let mut grid = Array2::from_shape_fn((3, 3), |(i, j)| 100 * rank + 3 * i + j);
        let (halo, edge) = grid.multi_slice_mut((s![..;-1, 0], s![.., 2]));
        world.scope(|world| world.receive_into(halo, peer, 0).and(world.send(edge, peer, 0)).map(drop))?;
        assert_eq!(grid.column(0).to_vec(), [8, 5, 2].map(|cell| 100 * peer + cell));
        world.all_reduce_in_place(grid.column_mut(1), Sum)?;
        assert_eq!(grid.column(1).to_vec(), [102, 108, 114]);
        Ok(())
    });
}
