//! The arrays and views of `ndarray`. Their elements travel in logical order, the last axis fastest, whatever the strides.

use super::memory::by_value;
use super::{Data, DataMut, Element, View};
use crate::Lend;
use crate::sealed::Sealed;
use ndarray::{Array, ArrayBase, ArrayRef, ArrayViewMut, Dimension, RawData};

/// # Safety
/// `start` must be the array's own pointer, and fit for writing if the view is for receiving.
unsafe fn view_of<'a, T: Element, D: Dimension>(array: &ArrayRef<T, D>, start: *const T) -> View<'a, T> {
    if array.is_standard_layout() {
        // SAFETY: such an array is a row.
        return unsafe { View::row(start, array.len()) };
    }
    let mut axes = array.shape().iter().zip(array.strides()).rev().filter(|&(&length, _)| length != 1);
    let shape = axes.try_fold(T::datatype(), |inner, (&length, &stride)| {
        inner.resized(0, size_of::<T>() as i64)?.vector(length as i64, 1, stride as i64)
    });
    let shape = shape.expect("the array's elements together fit the address space");
    // SAFETY: the datatype has the array's lengths and strides.
    unsafe { View::shaped(start, array.len(), shape.commit().clone()) }
}

// SAFETY: the view is of the array's elements.
unsafe impl<T: Element, D: Dimension> Data for ArrayRef<T, D> {
    type Element = T;

    fn locate(&self) -> View<'_, T> {
        // SAFETY: it is the array's pointer.
        unsafe { view_of(self, self.as_ptr()) }
    }
}

// SAFETY: a mutable `ArrayRef` shares its elements with no other.
unsafe impl<T: Element, D: Dimension> DataMut for ArrayRef<T, D> {
    fn locate_mut(&mut self) -> View<'_, T> {
        let start = self.as_mut_ptr();
        // SAFETY: it is the array's pointer for writing.
        unsafe { view_of(self, start) }
    }
}

// SAFETY: it is the view of its `ArrayRef`.
unsafe impl<T: Element, S: ndarray::Data<Elem = T>, D: Dimension> Data for ArrayBase<S, D, T> {
    type Element = T;

    fn locate(&self) -> View<'_, T> {
        Data::locate(&**self)
    }
}

// SAFETY: it is the view of its `ArrayRef`.
unsafe impl<T: Element, S: ndarray::DataMut<Elem = T>, D: Dimension> DataMut for ArrayBase<S, D, T> {
    fn locate_mut(&mut self) -> View<'_, T> {
        DataMut::locate_mut(&mut **self)
    }
}

by_value!([T, S: RawData<Elem = T>, D] ArrayBase<S, D, T>);

impl<T, D> Sealed for Array<T, D> {}

impl<T: Element, D: Dimension + 'static> Lend for Array<T, D> {
    type Lent<'a> = ArrayViewMut<'a, T, D>;

    fn lend(&mut self) -> Self::Lent<'_> {
        ArrayRef::view_mut(self)
    }
}
