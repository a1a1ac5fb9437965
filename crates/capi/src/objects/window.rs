//! Windows, with the values that their predefined attributes point to.

use super::{Managed, Object, managed_as};
use crate::Flavor;
use crate::constants::*;
use crate::kinds::Attribute;
use std::ops::Deref;

/// A window with its handle.
pub type Win = Object<Window>;

/// What an `MPI_Win` names.
pub struct Window {
    window: tutti_rma::Window,
    bytes: i64,
    unit: i32,
    origin: i32,
    model: i32,
}

impl Managed for Window {
    managed_as!(Win, Window);
}

impl Deref for Window {
    type Target = tutti_rma::Window;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.window
    }
}

impl Window {
    /// `window`, as the ABI `flavor` sees it.
    pub fn new(window: tutti_rma::Window, flavor: Flavor) -> Self {
        let origin = match window.flavor() {
            tutti_rma::Flavor::Created => MPI_WIN_FLAVOR_CREATE,
            tutti_rma::Flavor::Allocated => MPI_WIN_FLAVOR_ALLOCATE,
            tutti_rma::Flavor::Shared => MPI_WIN_FLAVOR_SHARED,
            tutti_rma::Flavor::Dynamic => MPI_WIN_FLAVOR_DYNAMIC,
        };
        let memory = window.memory();
        let unit = memory.unit.try_into().unwrap_or(MPI_UNDEFINED.int(flavor));
        Self { window, bytes: memory.size as i64, unit, origin: origin.int(flavor), model: MPI_WIN_UNIFIED.int(flavor) }
    }

    /// The window itself.
    pub fn into_inner(self) -> tutti_rma::Window {
        self.window
    }

    /// The value of `key`, if it is predefined for windows.
    pub fn attribute(&self, key: i32, flavor: Flavor) -> Option<Attribute> {
        let values = [
            (MPI_WIN_BASE, Attribute::pointer(self.memory().base as usize)),
            (MPI_WIN_SIZE, Attribute::place_of(&self.bytes, self.bytes)),
            (MPI_WIN_DISP_UNIT, Attribute::place_of(&self.unit, self.unit)),
            (MPI_WIN_CREATE_FLAVOR, Attribute::place_of(&self.origin, self.origin)),
            (MPI_WIN_MODEL, Attribute::place_of(&self.model, self.model)),
        ];
        values.into_iter().find_map(|(known, value)| (known.int(flavor) == key).then_some(value))
    }
}
