//! Parts of unequal length, back to back.

use super::memory::by_value;
use super::{Data, DataMut, Element, View, zeroed_vec};
use std::ops::{Index, IndexMut, Range};
use tutti_base::{Result, error};

/// A list of slices in one allocation. It stands for the counts and displacements of MPI's v forms.
///
/// ```
/// let mut parts = tutti::Ragged::from_iter([vec![1, 2], vec![], vec![3]]);
/// parts[2][0] += 1;
/// assert_eq!((parts.len(), &parts[0], parts.flat()), (3, &[1, 2][..], &[1, 2, 4][..]));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ragged<T> {
    values: Vec<T>,
    /// They rise, and the last is the number of values.
    ends: Vec<usize>,
}

/// The lengths of `parts` that share `total`, the longer ones first.
pub(super) fn even_lengths(total: usize, parts: usize) -> impl Iterator<Item = usize> {
    (0..parts).map(move |part| total / parts + usize::from(part < total % parts))
}

impl<T> Default for Ragged<T> {
    fn default() -> Self {
        Self { values: Vec::new(), ends: Vec::new() }
    }
}

impl<T: Element> Ragged<T> {
    /// No parts.
    pub fn new() -> Self {
        Self::default()
    }

    /// Parts of these lengths, full of zeros.
    pub fn zeroed(lengths: impl IntoIterator<Item = usize>) -> Result<Self> {
        let mut end = 0_usize;
        let ends: Option<Vec<_>> =
            lengths.into_iter().map(|length| end.checked_add(length).inspect(|&sum| end = sum)).collect();
        let ends = ends.ok_or_else(|| error!(Count, "the parts together are larger than any memory"))?;
        Ok(Self { values: zeroed_vec(ends.last().copied().unwrap_or(0))?, ends })
    }

    /// `values`, cut into `parts` whose lengths differ by at most one.
    ///
    /// # Panics
    /// If there are values but no parts.
    pub fn even(values: Vec<T>, parts: usize) -> Self {
        assert!(parts > 0 || values.is_empty(), "values need at least one part");
        let ends = even_lengths(values.len(), parts)
            .scan(0, |end, length| {
                *end += length;
                Some(*end)
            })
            .collect();
        Self { values, ends }
    }

    /// Adds a part.
    pub fn push(&mut self, part: &[T]) {
        self.values.extend_from_slice(part);
        self.ends.push(self.values.len());
    }

    /// The number of parts.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are no parts.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// Where a part lies in [`Ragged::flat`].
    pub fn range(&self, part: usize) -> Range<usize> {
        part.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[part]
    }

    /// Each part.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[T]> {
        (0..self.len()).map(|part| &self[part])
    }

    /// The values of all parts.
    pub fn flat(&self) -> &[T] {
        &self.values
    }

    /// The values of all parts, to change.
    pub fn flat_mut(&mut self) -> &mut [T] {
        &mut self.values
    }

    /// The values of all parts, to keep.
    pub fn into_flat(self) -> Vec<T> {
        self.values
    }
}

impl<T: Element, P: AsRef<[T]>> FromIterator<P> for Ragged<T> {
    fn from_iter<I: IntoIterator<Item = P>>(parts: I) -> Self {
        let mut ragged = Self::new();
        parts.into_iter().for_each(|part| ragged.push(part.as_ref()));
        ragged
    }
}

impl<T: Element> Index<usize> for Ragged<T> {
    type Output = [T];

    fn index(&self, part: usize) -> &[T] {
        &self.values[self.range(part)]
    }
}

impl<T: Element> IndexMut<usize> for Ragged<T> {
    fn index_mut(&mut self, part: usize) -> &mut [T] {
        let range = self.range(part);
        &mut self.values[range]
    }
}

// SAFETY: it is the vector's view.
unsafe impl<T: Element> Data for Ragged<T> {
    type Element = T;

    fn locate(&self) -> View<'_, T> {
        self.values.locate().cut(&self.ends)
    }
}

// SAFETY: it is the vector's view.
unsafe impl<T: Element> DataMut for Ragged<T> {
    fn locate_mut(&mut self) -> View<'_, T> {
        self.values.locate_mut().cut(&self.ends)
    }
}

by_value!([T] Ragged<T>);
