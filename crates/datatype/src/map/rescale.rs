//! A datatype as it lies in a file whose elements have other sizes.

use super::{Constructor, Datatype};
use crate::{Family, Predefined};
use rustc_hash::FxHashMap;
use tutti_base::Result;

/// The constructor of a type that is built from others.
fn composite(datatype: &Datatype) -> Option<&Constructor> {
    datatype.constructor().filter(|constructor| !matches!(constructor, Constructor::Fortran(_)))
}

impl Datatype {
    /// The same constructors over plain bytes, `size_of` each basic element, with no padding for alignment.
    /// Displacements that count extents scale with them; those that count bytes stay.
    pub fn with_element_sizes(&self, size_of: impl Fn(Predefined) -> Result<usize>) -> Result<Self> {
        let leaf = |datatype: &Self| match datatype.element().filter(|element| element.size() > 0) {
            None => Ok(datatype.clone()),
            Some(element) => Self::BYTE.contiguous(match element.family() {
                Family::Pair(value, index) => size_of(value)?.saturating_add(size_of(index)?),
                _ => size_of(element)?,
            } as i64),
        };
        let rebuild = |constructor: &Constructor, done: &FxHashMap<_, Result<Self>>| {
            let mut rebuilt = constructor.clone();
            for inner in rebuilt.inner_types_mut() {
                *inner =
                    composite(inner).map_or_else(|| leaf(inner), |known| done[&std::ptr::from_ref(known)].clone())?;
            }
            Self::new(rebuilt)
        };
        let (Some(root), mut done) = (composite(self), FxHashMap::default()) else { return leaf(self) };
        root.for_each_inner(composite, |constructor| {
            done.insert(std::ptr::from_ref(constructor), rebuild(constructor, &done));
        });
        rebuild(root, &done)
    }
}
