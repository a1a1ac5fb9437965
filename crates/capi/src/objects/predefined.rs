//! Datatypes, operations and info objects, with their predefined handles.

use super::{Managed, Object, Op, managed_as};
use crate::calls::environment::launch_info::environment_info;
use crate::constants::MPI_INFO_ENV;
use crate::{Constant, Flavor, Word};
use std::mem;
use std::sync::{Mutex, OnceLock};
use tutti_datatype::{Datatype, Operator, Predefined};
use tutti_world::Info;

/// A datatype with its handle.
pub type Type = Object<Datatype>;

/// What an `MPI_Info` names.
pub type SharedInfo = Mutex<Info>;

/// Predefined objects, built at compile time, and a perfect hash from their handles.
struct Catalogue<T, const N: usize> {
    objects: [Object<T>; N],
    places: [[u8; 256]; 2],
}

#[inline]
const fn hash(handle: Word) -> usize {
    (handle ^ (handle >> 24)) as u8 as usize
}

impl<T, const N: usize> Catalogue<T, N> {
    const fn add(&mut self, place: usize, name: &str, value: T) {
        let constant = Constant::named(name);
        mem::forget(mem::replace(&mut self.objects[place], Object::predefined(constant, value)));
        self.index(place, constant, Flavor::Mpich);
        self.index(place, constant, Flavor::Standard);
    }

    const fn index(&mut self, place: usize, constant: Constant, flavor: Flavor) {
        if constant.word(flavor) != Constant::ABSENT {
            let entry = &mut self.places[flavor as usize][hash(constant.word(flavor))];
            assert!(*entry == u8::MAX, "two predefined handles have the same hash");
            *entry = place as u8;
        }
    }

    #[inline]
    fn get(&self, handle: Word, flavor: Flavor) -> Option<&Object<T>> {
        let place = self.places[flavor as usize][hash(handle)];
        self.objects.get(usize::from(place)).filter(|object| object.handle(flavor) == handle)
    }
}

/// The catalogue of `$make(member)` for each member of `$all`.
macro_rules! catalogue {
    ($all:expr, $make:path) => {{
        let objects = [const { Object::predefined(MPI_INFO_ENV, $make($all[0])) }; _];
        let mut catalogue = Catalogue { objects, places: [[u8::MAX; 256]; 2] };
        let mut place = 0;
        while place < $all.len() {
            catalogue.add(place, $all[place].name(), $make($all[place]));
            place += 1;
        }
        catalogue
    }};
}

static TYPES: Catalogue<Datatype, { Predefined::ALL.len() }> = catalogue!(Predefined::ALL, Datatype::predefined);
static OPERATIONS: Catalogue<Op, { Operator::ALL.len() }> = catalogue!(Operator::ALL, Op::Predefined);

/// The object of a predefined datatype.
#[inline]
pub fn predefined_type(predefined: Predefined) -> &'static Type {
    &TYPES.objects[predefined as usize]
}

impl Managed for Datatype {
    managed_as!(Datatype, Datatype);

    #[inline]
    fn predefined(handle: Word, flavor: Flavor) -> Option<&'static Type> {
        TYPES.get(handle, flavor)
    }

    fn default_name(datatype: &Type) -> &'static str {
        datatype.as_predefined().filter(|_| datatype.is_predefined()).map_or("", Predefined::name)
    }
}

impl Managed for Op {
    managed_as!(Op, Op);

    #[inline]
    fn predefined(handle: Word, flavor: Flavor) -> Option<&'static Object<Op>> {
        OPERATIONS.get(handle, flavor)
    }
}

impl Managed for SharedInfo {
    managed_as!(Info, SharedInfo);

    fn predefined(handle: Word, flavor: Flavor) -> Option<&'static Object<Self>> {
        static ENVIRONMENT: OnceLock<Object<SharedInfo>> = OnceLock::new();
        let make = || Object::predefined(MPI_INFO_ENV, environment_info().into());
        (handle == MPI_INFO_ENV.word(flavor)).then(|| ENVIRONMENT.get_or_init(make))
    }
}
