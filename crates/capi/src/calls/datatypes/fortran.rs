//! Predefined datatypes that are found by their properties.

use crate::prelude::*;
use std::sync::Mutex;
use tutti_datatype::{Constructor, Family, Kind, Predefined, TypeClass};

/// The kind that `datatype` was selected by, if it was.
pub(super) fn kind_of(datatype: &Datatype) -> Option<Kind> {
    if let Constructor::Fortran(kind) = datatype.constructor()? { Some(*kind) } else { None }
}

/// The type for `kind`. It is never freed, so the same arguments give the same handle.
pub(super) fn selected(kind: Kind) -> Result<&'static Type> {
    static SELECTED: Mutex<Vec<&'static Type>> = Mutex::new(Vec::new());
    let mut selected = lock(&SELECTED);
    if let Some(known) = selected.iter().find(|known| kind_of(known) == Some(kind)) {
        return Ok(known);
    }
    Type::create(Datatype::new(Constructor::Fortran(kind))?).inspect(|&datatype| selected.push(datatype))
}

fn select(class: TypeClass, precision: Option<Choice>, range: Choice, new: New<Datatype>) -> Result<()> {
    let given = |number: Choice| (!number.is(MPI_UNDEFINED)).then_some(number.raw());
    selected(Kind { class, precision: precision.and_then(given), range: given(range) })
        .map(|datatype| new.set(datatype))
}

pub(crate) fn type_create_f90_real(precision: Choice, range: Choice, new: New<Datatype>) -> Result<()> {
    select(TypeClass::Real, Some(precision), range, new)
}

pub(crate) fn type_create_f90_complex(precision: Choice, range: Choice, new: New<Datatype>) -> Result<()> {
    select(TypeClass::Complex, Some(precision), range, new)
}

pub(crate) fn type_create_f90_integer(range: Choice, new: New<Datatype>) -> Result<()> {
    select(TypeClass::Integer, None, range, new)
}

pub(crate) fn type_match_size(class: Choice, size: i32, matched: New<Datatype>) -> Result<()> {
    let class = class.select(&[
        (MPI_TYPECLASS_INTEGER, TypeClass::Integer),
        (MPI_TYPECLASS_REAL, TypeClass::Real),
        (MPI_TYPECLASS_COMPLEX, TypeClass::Complex),
        (MPIX_TYPECLASS_LOGICAL, TypeClass::Logical),
    ])?;
    matched.set(predefined_type(class.of_size(size.into())?));
    Ok(())
}

pub(crate) fn type_get_value_index(value: &Datatype, index: &Datatype, pair: New<Datatype>) -> Result<()> {
    let wanted = value.as_predefined().zip(index.as_predefined()).map(|(value, index)| Family::Pair(value, index));
    match Predefined::ALL.iter().find(|candidate| Some(candidate.family()) == wanted) {
        Some(&named) => pair.set(predefined_type(named)),
        None => pair.set_null(),
    }
    Ok(())
}
