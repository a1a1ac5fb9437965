//! Where a padded pair's bytes lie.

use crate::Predefined;

#[derive(Debug)]
pub(crate) struct Layout(pub Predefined);

impl Layout {
    pub fn regions(&self, mut offset: usize) -> impl Iterator<Item = (isize, usize)> {
        let (pair, value) = (self.0, self.0.scalar().size());
        std::iter::from_fn(move || {
            let (start, within) = (offset / pair.size() * pair.extent(), offset % pair.size());
            let (at, length) = if within < value {
                (within, value - within)
            } else {
                (pair.alignment() + within - value, pair.size() - within)
            };
            offset += length;
            Some(((start + at) as isize, length))
        })
    }
}
