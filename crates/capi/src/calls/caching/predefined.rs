//! The attributes that the library itself provides.

use crate::errors::LAST_USED_CODE;
use crate::kinds::GREATEST_TAG;
use crate::prelude::*;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

/// Every predefined key.
const KEYS: [Constant; 12] = [
    MPI_TAG_UB,
    MPI_HOST,
    MPI_IO,
    MPI_WTIME_IS_GLOBAL,
    MPI_UNIVERSE_SIZE,
    MPI_APPNUM,
    MPI_LASTUSEDCODE,
    MPI_WIN_BASE,
    MPI_WIN_SIZE,
    MPI_WIN_DISP_UNIT,
    MPI_WIN_CREATE_FLAVOR,
    MPI_WIN_MODEL,
];

pub(super) fn is_key(key: i32, flavor: Flavor) -> bool {
    KEYS.iter().any(|known| known.int(flavor) == key)
}

/// In the MPICH ABI, Fortran's value of a predefined key is one higher than C's.
pub(super) fn in_c(key: i32, flavor: Flavor) -> i32 {
    key - i32::from(flavor == Flavor::Mpich && is_key(key.wrapping_sub(1), flavor))
}

/// A kind of object that can have attributes.
pub(crate) trait HasAttributes: Managed {
    /// If `key` is predefined for this kind of object: its value, if it is set.
    fn predefined_attribute(_object: &Object<Self>, _key: i32, _flavor: Flavor) -> Option<Option<Attribute>> {
        None
    }
}

impl HasAttributes for Datatype {}

/// The standard puts these on `MPI_COMM_WORLD`. Libraries ask their own communicator, so every one answers.
impl HasAttributes for Communicator {
    fn predefined_attribute(comm: &Comm, key: i32, flavor: Flavor) -> Option<Option<Attribute>> {
        static VALUES: OnceLock<[(Constant, Option<i32>); 6]> = OnceLock::new();
        if key == MPI_LASTUSEDCODE.int(flavor) {
            LAST_USED_CODE.fetch_max(MPI_ERR_LASTCODE.int(flavor), Relaxed);
            return Some(Some(Attribute::place_of(LAST_USED_CODE.as_ptr(), LAST_USED_CODE.load(Relaxed))));
        }
        let (_, value) =
            VALUES.get_or_init(|| values(comm, flavor)).iter().find(|(known, _)| known.int(flavor) == key)?;
        Some(value.as_ref().map(|value| Attribute::place_of(value, *value)))
    }
}

fn values(comm: &Comm, flavor: Flavor) -> [(Constant, Option<i32>); 6] {
    let client = comm.engine().client();
    [
        (MPI_TAG_UB, Some(GREATEST_TAG)),
        (MPI_HOST, Some(MPI_PROC_NULL.int(flavor))),
        (MPI_IO, Some(MPI_ANY_SOURCE.int(flavor))),
        (MPI_WTIME_IS_GLOBAL, Some(0)),
        (MPI_UNIVERSE_SIZE, client.universe_size().map(|size| size as i32)),
        (MPI_APPNUM, client.app_number().map(|number| number as i32)),
    ]
}

impl HasAttributes for Window {
    fn predefined_attribute(win: &Win, key: i32, flavor: Flavor) -> Option<Option<Attribute>> {
        win.attribute(key, flavor).map(Some)
    }
}
