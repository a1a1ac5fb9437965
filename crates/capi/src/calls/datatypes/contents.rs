//! Giving back the arguments that a datatype was made from.

use super::constructors::{DISTRIBUTIONS, ORDERS};
use super::fortran;
use crate::prelude::*;
use tutti_datatype::{Constructor, Lengths, TypeClass, Unit};

/// Which of the three arrays of numbers an argument goes to.
#[derive(Clone, Copy)]
enum Array {
    Integers,
    Addresses,
    LargeCounts,
}

/// Sorts a constructor's numbers into the arrays, in the standard's order.
struct Sorter<F> {
    large: bool,
    put: F,
}

impl<F: FnMut(Array, i64)> Sorter<F> {
    /// Numbers that are `int` in every form.
    fn ints(&mut self, values: impl IntoIterator<Item = i64>) {
        values.into_iter().for_each(|value| (self.put)(Array::Integers, value));
    }

    /// Numbers that are `MPI_Count` in the `_c` form, and otherwise `int`, or `MPI_Aint` if they count bytes.
    fn counts(&mut self, unit: Unit, values: impl IntoIterator<Item = i64>) {
        let array = match (self.large, unit) {
            (true, _) => Array::LargeCounts,
            (false, Unit::Extents) => Array::Integers,
            (false, Unit::Bytes) => Array::Addresses,
        };
        values.into_iter().for_each(|value| (self.put)(array, value));
    }
}

fn constant_for<T: PartialEq>(options: &[(Constant, T)], meaning: T, flavor: Flavor) -> Option<i64> {
    options.iter().find(|option| option.1 == meaning).map(|option| option.0.word(flavor))
}

/// Passes each number among the arguments of `datatype` to `put`, and returns its combiner.
fn decode(datatype: &Datatype, flavor: Flavor, put: impl FnMut(Array, i64)) -> Constant {
    use Unit::{Bytes, Extents};
    let Some(constructor) = datatype.constructor() else { return MPI_COMBINER_NAMED };
    let mut sorter = Sorter { large: datatype.has_large_counts(), put };
    match constructor {
        Constructor::Duplicate { .. } => MPI_COMBINER_DUP,
        Constructor::Contiguous { count, .. } => {
            sorter.counts(Extents, [*count]);
            MPI_COMBINER_CONTIGUOUS
        }
        Constructor::Vector { count, length, stride, unit, .. } => {
            sorter.counts(Extents, [*count, *length]);
            sorter.counts(*unit, [*stride]);
            if *unit == Bytes { MPI_COMBINER_HVECTOR } else { MPI_COMBINER_VECTOR }
        }
        Constructor::Indexed { lengths, displacements, unit, .. } => {
            sorter.counts(Extents, [displacements.len() as i64]);
            match lengths {
                Lengths::Same(length) => sorter.counts(Extents, [*length]),
                Lengths::Each(lengths) => sorter.counts(Extents, lengths.iter()),
            }
            sorter.counts(*unit, displacements.iter());
            match (lengths, unit) {
                (Lengths::Same(_), Extents) => MPI_COMBINER_INDEXED_BLOCK,
                (Lengths::Same(_), Bytes) => MPI_COMBINER_HINDEXED_BLOCK,
                (Lengths::Each(_), Extents) => MPI_COMBINER_INDEXED,
                (Lengths::Each(_), Bytes) => MPI_COMBINER_HINDEXED,
            }
        }
        Constructor::Struct { lengths, displacements, .. } => {
            sorter.counts(Extents, [lengths.len() as i64].into_iter().chain(lengths.iter()));
            sorter.counts(Bytes, displacements.iter());
            MPI_COMBINER_STRUCT
        }
        Constructor::Subarray { axes, order, .. } => {
            sorter.ints([axes.len() as i64]);
            sorter.counts(Extents, axes.iter().map(|axis| axis.size));
            sorter.counts(Extents, axes.iter().map(|axis| axis.length));
            sorter.counts(Extents, axes.iter().map(|axis| axis.start));
            sorter.ints(constant_for(&ORDERS, *order, flavor));
            MPI_COMBINER_SUBARRAY
        }
        Constructor::Distributed { processes, rank, shares, order, .. } => {
            sorter.ints([*processes, *rank, shares.len() as i64]);
            sorter.counts(Extents, shares.iter().map(|share| share.size));
            sorter.ints(shares.iter().flat_map(|share| constant_for(&DISTRIBUTIONS, share.distribution, flavor)));
            sorter.ints(shares.iter().map(|share| share.block.unwrap_or(MPI_DISTRIBUTE_DFLT_DARG.word(flavor))));
            sorter.ints(shares.iter().map(|share| share.processes));
            sorter.ints(constant_for(&ORDERS, *order, flavor));
            MPI_COMBINER_DARRAY
        }
        Constructor::Resized { lower_bound, extent, .. } => {
            sorter.counts(Bytes, [*lower_bound, *extent]);
            MPI_COMBINER_RESIZED
        }
        Constructor::Fortran(kind) => {
            let numbers =
                [kind.precision, kind.range].map(|number| number.map_or(MPI_UNDEFINED.word(flavor), i64::from));
            sorter.ints(numbers.into_iter().skip(usize::from(kind.class == TypeClass::Integer)));
            match kind.class {
                TypeClass::Real => MPI_COMBINER_F90_REAL,
                TypeClass::Complex => MPI_COMBINER_F90_COMPLEX,
                _ => MPI_COMBINER_F90_INTEGER,
            }
        }
    }
}

/// The combiner, and how many integers, addresses, large counts and datatypes go with it.
fn envelope(call: &Call, datatype: &Datatype) -> Result<(Constant, [usize; 4])> {
    ensure!(
        call.is_large() || !datatype.has_large_counts(),
        Type,
        "datatype: it was made by a _c function; call the _c form of this one too"
    );
    let mut lengths = [0, 0, 0, datatype.constructor().map_or(0, |constructor| constructor.inner_types().len())];
    let combiner = decode(datatype, call.flavor(), |array, _| lengths[array as usize] += 1);
    Ok((combiner, lengths))
}

pub(crate) fn type_get_envelope(
    call: &Call,
    datatype: &Datatype,
    integers: CountOut,
    addresses: CountOut,
    large_counts: Option<CountOut>,
    datatypes: CountOut,
    combiner: Out<Constant>,
) -> Result<()> {
    let (found, lengths) = envelope(call, datatype)?;
    combiner.set(found);
    let places = [Some(integers), Some(addresses), large_counts, Some(datatypes)];
    places.into_iter().zip(lengths).try_for_each(|(place, length)| place.map_or(Ok(()), |place| place.try_set(length)))
}

pub(crate) fn type_get_contents(
    call: &Call,
    datatype: &Datatype,
    integers: &mut [i32],
    addresses: &mut [i64],
    large_counts: &mut [i64],
    datatypes: NewObjects<Datatype>,
) -> Result<()> {
    let named =
        || error!(Type, "datatype: a named type has no contents; ask MPI_Type_get_envelope for the combiner first");
    let constructor = datatype.constructor().ok_or_else(named)?;
    let rooms = [
        ("max_integers", integers.len()),
        ("max_addresses", addresses.len()),
        ("max_large_counts", large_counts.len()),
        ("max_datatypes", datatypes.iter().len()),
    ];
    for ((name, room), needed) in rooms.into_iter().zip(envelope(call, datatype)?.1) {
        ensure!(room >= needed, Arg, "{name}: {room} is too few; give {needed}, as MPI_Type_get_envelope says");
    }
    let mut filled = [0; 3];
    decode(datatype, call.flavor(), |array, value| {
        let at = filled[array as usize];
        filled[array as usize] += 1;
        match array {
            Array::Integers => integers[at] = value as i32,
            Array::Addresses => addresses[at] = value,
            Array::LargeCounts => large_counts[at] = value,
        }
    });
    for (inner, place) in constructor.inner_types().iter().zip(datatypes.iter()) {
        place.set(handle_for(inner)?);
    }
    Ok(())
}

/// What to give a user who asks for `datatype`: its own handle if it is predefined, or else a new one to free.
pub(crate) fn handle_for(datatype: &Datatype) -> Result<&'static Type> {
    match (datatype.as_predefined(), fortran::kind_of(datatype)) {
        (Some(named), _) => Ok(predefined_type(named)),
        (None, Some(kind)) => fortran::selected(kind),
        (None, None) => Type::create(datatype.clone()),
    }
}
