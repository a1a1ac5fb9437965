//! A square tile that is dense or of low rank: its data interface, and its kernels.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use tutti::{Content, Cursor, Element, Interface, Result, Room, error};

/// `left` if it is dense, and else `left * rightᵀ`. Both are stored by columns.
#[derive(Default)]
pub struct Tile {
    side: usize,
    is_dense: bool,
    pub left: Vec<f64>,
    right: Vec<f64>,
    /// Whether its interface packs and unpacks it, to show what that costs.
    pub is_packed: bool,
}

/// All that a receiver needs to make room.
#[derive(Clone, Copy, Element)]
pub struct Shape {
    side: usize,
    left: usize,
    right: usize,
}

impl Interface for Tile {
    type Header = Shape;

    fn describe(&self) -> Result<(Shape, Content<'_>)> {
        let shape = Shape { side: self.side, left: self.left.len(), right: self.right.len() };
        if self.is_packed && self.is_dense {
            let cursor = Cursor::new(&self.left);
            let pack = move |offset, piece: &mut _| cursor.pack(offset, piece).map(drop);
            return Ok((shape, Content::streamed(self.bytes(), pack)));
        }
        Ok((shape, Content::of(&self.left).and(&self.right)))
    }

    fn prepare(&mut self, shape: Shape, _bytes: usize) -> Result<Room<'_>> {
        (self.side, self.is_dense) = (shape.side, shape.left > shape.right);
        self.left.resize(shape.left, 0.0);
        self.right.resize(shape.right, 0.0);
        if self.is_packed && self.is_dense {
            let mut cursor = Cursor::new(&mut self.left);
            return Ok(Room::streamed(move |offset, piece| cursor.unpack(offset, piece).map(drop)));
        }
        Ok(Room::of(&mut self.left).and(&mut self.right))
    }
}

/// `to += factor * left * right`.
pub fn accumulate(to: MatMut<'_, f64>, factor: f64, left: MatRef<'_, f64>, right: MatRef<'_, f64>) {
    matmul(to, Accum::Add, left, right, factor, Par::Seq);
}

fn product(left: MatRef<'_, f64>, right: MatRef<'_, f64>) -> Mat<f64> {
    let mut product = Mat::zeros(left.nrows(), right.ncols());
    accumulate(product.as_mut(), 1.0, left, right);
    product
}

impl Tile {
    pub fn dense(side: usize, values: Vec<f64>) -> Self {
        Self { side, is_dense: true, left: values, ..Self::default() }
    }

    pub fn bytes(&self) -> usize {
        size_of::<f64>() * (self.left.len() + self.right.len())
    }

    fn columns<'a>(&self, values: &'a [f64]) -> MatRef<'a, f64> {
        MatRef::from_column_major_slice(values, self.side, values.len() / self.side)
    }

    /// The tile, if it is dense.
    fn matrix(&mut self) -> MatMut<'_, f64> {
        MatMut::from_column_major_slice_mut(&mut self.left, self.side, self.side)
    }

    /// `to += factor * self * by`, or the same with its transpose.
    pub fn multiply(&self, is_transposed: bool, factor: f64, by: MatRef<'_, f64>, to: MatMut<'_, f64>) {
        let (left, right) = (self.columns(&self.left), self.columns(&self.right));
        if self.is_dense {
            return accumulate(to, factor, if is_transposed { left.transpose() } else { left }, by);
        }
        let (outer, inner) = if is_transposed { (right, left) } else { (left, right) };
        accumulate(to, factor, outer, product(inner.transpose(), by).as_ref());
    }

    /// Replaces a dense tile on the diagonal by its lower Cholesky factor.
    pub fn factorise(&mut self) -> Result<()> {
        let side = self.side;
        let mut scratch = MemBuffer::new(cholesky_in_place_scratch::<f64>(side, Par::Seq, Default::default()));
        cholesky_in_place(self.matrix(), Default::default(), Par::Seq, MemStack::new(&mut scratch), Default::default())
            .map_err(|_| error!(Arg, "the matrix is no longer positive definite; lower the tolerance"))?;
        self.left.chunks_mut(side).enumerate().for_each(|(column, values)| values[..column].fill(0.0));
        Ok(())
    }

    /// Divides a dense tile by the transpose of the factor above it.
    pub fn solve(&mut self, diagonal: &Self) {
        solve_lower_triangular_in_place(diagonal.columns(&diagonal.left), self.matrix().transpose_mut(), Par::Seq);
    }

    /// Subtracts `first * secondᵀ` from a dense tile.
    pub fn update(&mut self, first: &Self, second: &Self) {
        let (left, right) = (second.columns(&second.left), second.columns(&second.right));
        if second.is_dense {
            return first.multiply(false, -1.0, left.transpose(), self.matrix());
        }
        let mut narrow = Mat::zeros(self.side, right.ncols());
        first.multiply(false, 1.0, right, narrow.as_mut());
        accumulate(self.matrix(), -1.0, narrow.as_ref(), left.transpose());
    }

    /// Takes crosses through the largest entry out of a dense tile until no entry is above `tolerance`. It stays dense
    /// if that would not halve it.
    pub fn compress(&mut self, tolerance: f64) {
        let (side, mut rest) = (self.side, self.left.clone());
        let (mut left, mut right) = (Vec::new(), Vec::new());
        while 4 * left.len() <= rest.len() {
            let largest = rest.iter().fold(0.0, |largest: f64, entry| largest.max(entry.abs()));
            let Some(at) = rest.iter().position(|entry| entry.abs() == largest).filter(|_| largest > tolerance) else {
                return *self = Self { is_dense: false, left, right, ..*self };
            };
            let (start, pivot) = (left.len(), rest[at]);
            left.extend(rest[at - at % side..][..side].iter().map(|entry| entry / pivot));
            right.extend(rest[at % side..].iter().step_by(side));
            for (column, weight) in rest.chunks_mut(side).zip(&right[start..]) {
                column.iter_mut().zip(&left[start..]).for_each(|(entry, value)| *entry -= weight * value);
            }
        }
    }
}
