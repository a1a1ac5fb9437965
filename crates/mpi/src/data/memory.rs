//! Collections of elements, and the owners and borrowers that an operation can hold them by.

use super::derived::Single;
use super::{Element, View};
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

/// Elements that can be sent: one [`Element`], a slice, array or `Vec` of them, the bytes of a string, a
/// [`Ragged`](crate::Ragged), a [`Selection`](crate::Selection), or with the feature `ndarray` any array or view.
///
/// # Safety
/// The view must be of elements that the value keeps, unchanged, while it is borrowed.
pub unsafe trait Data {
    /// What it holds.
    type Element: Element;

    #[doc(hidden)]
    fn locate(&self) -> View<'_, Self::Element>;
}

/// [`Data`] that can be received into. A string cannot, since it might not stay UTF-8: see [`Communicator::receive`].
///
/// [`Communicator::receive`]: crate::Communicator::receive
///
/// ```compile_fail,E0277
/// let mut text = String::from("some room");
/// tutti::init().unwrap().receive_into(&mut text, 0, 0);
/// ```
///
/// # Safety
/// The view must be of elements that anything may be written to while the value is borrowed.
pub unsafe trait DataMut: Data {
    #[doc(hidden)]
    fn locate_mut(&mut self) -> View<'_, Self::Element>;
}

/// A pointer whose target stays where it is when the pointer moves: `&`, `&mut`, `Box` and `Arc`.
///
/// # Safety
/// It must always lead to the same value, which lives as long as it does, or for ever if it is leaked and `'static`.
pub unsafe trait Pointer: Deref {}

// SAFETY: the target is elsewhere, and outlives the pointer.
unsafe impl<T: ?Sized> Pointer for &T {}
// SAFETY: as for `&T`.
unsafe impl<T: ?Sized> Pointer for &mut T {}
// SAFETY: as for `&T`.
unsafe impl<T: ?Sized> Pointer for Box<T> {}
// SAFETY: as for `&T`.
unsafe impl<T: ?Sized> Pointer for Arc<T> {}

/// What an operation sends from: a [`Pointer`] to [`Data`], or by value any `Data` that keeps its elements elsewhere,
/// such as a `Vec`.
///
/// # Safety
/// As for [`Data`], and the elements must stay where they are when the value moves.
pub unsafe trait Input {
    /// What it holds.
    type Element: Element;

    #[doc(hidden)]
    fn input(&self) -> View<'_, Self::Element>;
}

/// What an operation receives into: an [`Input`] with the only access to [`DataMut`].
///
/// # Safety
/// As for [`DataMut`], and the elements must stay where they are when the value moves.
pub unsafe trait Output: Input {
    #[doc(hidden)]
    fn output(&mut self) -> View<'_, Self::Element>;
}

// SAFETY: the target stays where it is.
unsafe impl<P: Pointer<Target: Data>> Input for P {
    type Element = <P::Target as Data>::Element;

    #[inline(always)]
    fn input(&self) -> View<'_, Self::Element> {
        (**self).locate()
    }
}

// SAFETY: the target stays where it is.
unsafe impl<P: Pointer<Target: DataMut> + DerefMut> Output for P {
    #[inline(always)]
    fn output(&mut self) -> View<'_, Self::Element> {
        (**self).locate_mut()
    }
}

/// Makes `Data` that keeps its elements elsewhere an `Input`, and an `Output` where it is `DataMut`.
macro_rules! by_value {
    ([$($generics:tt)*] $data:ty) => {
        // SAFETY: its elements are not within it.
        unsafe impl<$($generics)*> $crate::Input for $data where Self: $crate::Data {
            type Element = <Self as $crate::Data>::Element;

            #[inline(always)]
            fn input(&self) -> $crate::data::View<'_, <Self as $crate::Data>::Element> {
                $crate::Data::locate(self)
            }
        }

        // SAFETY: its elements are not within it.
        unsafe impl<$($generics)*> $crate::Output for $data where for<'any> Self: $crate::DataMut {
            #[inline(always)]
            fn output(&mut self) -> $crate::data::View<'_, <Self as $crate::Data>::Element> {
                $crate::DataMut::locate_mut(self)
            }
        }
    };
}
pub(super) use by_value;

/// Makes `Data` of a row, from its start and its length.
macro_rules! row {
    ([$($generics:tt)*] $data:ty: $element:ty, |$row:ident| $count:expr, $start:expr $(, $start_mut:expr)?) => {
        // SAFETY: the row is the value's own.
        unsafe impl<$($generics)*> Data for $data {
            type Element = $element;

            #[inline(always)]
            fn locate(&self) -> View<'_, $element> {
                let $row = self;
                // SAFETY: as above.
                unsafe { View::row($start, $count) }
            }
        }

        row!(@mutable [$($generics)*] $data, |$row| $count $(, $start_mut)?);
    };
    (@mutable [$($generics:tt)*] $data:ty, |$row:ident| $count:expr) => {};
    (@mutable [$($generics:tt)*] $data:ty, |$row:ident| $count:expr, $start:expr) => {
        // SAFETY: the row is the value's own, and any elements make a value.
        unsafe impl<$($generics)*> DataMut for $data {
            #[inline(always)]
            fn locate_mut(&mut self) -> View<'_, Self::Element> {
                let $row = self;
                let count = $count;
                // SAFETY: as above.
                unsafe { View::row($start, count) }
            }
        }
    };
}

row!([T: Single] T: T, |one| 1, one, std::ptr::from_mut(one));
row!([T: Element] [T]: T, |slice| slice.len(), slice.as_ptr(), slice.as_mut_ptr());
row!([T: Element, const N: usize] [T; N]: T, |array| N, array.as_ptr(), array.as_mut_ptr());
row!([T: Element] Vec<T>: T, |vector| vector.len(), vector.as_ptr(), vector.as_mut_ptr());
row!([] str: u8, |text| text.len(), text.as_ptr());
row!([] String: u8, |text| text.len(), text.as_ptr());
by_value!([T] Vec<T>);
by_value!([] String);
