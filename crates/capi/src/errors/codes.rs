//! Error codes. One of Tutti's is a class in the low 7 bits, and above them the place of its message in a ring.

use super::ADDED;
use crate::constants::{ERROR_CLASSES, MPI_ERR_LASTCODE};
use crate::{Constant, Flavor};
use std::ffi::OsString;
use std::sync::Mutex;
use tutti_base::{Class, Error, lock};

const CLASS_BITS: u32 = 7;
/// Places start here, so that codes lie above the standard ABI's classes for tools.
const FIRST_PLACE: usize = 8;
/// Codes must not pass `MPI_ERR_LASTCODE`, which is lower in the standard ABI.
const PLACES: usize = (MPI_ERR_LASTCODE.int(Flavor::Standard) as usize >> CLASS_BITS) + 1 - FIRST_PLACE;

/// The latest errors. The code of an older one keeps its class.
struct Ring {
    errors: Vec<(Class, String)>,
    next: usize,
}

static RING: Mutex<Ring> = Mutex::new(Ring { errors: Vec::new(), next: 0 });

/// The constant of each class.
const CLASSES: [[i32; 2]; Class::ALL.len()] = {
    let mut classes = [[0; 2]; Class::ALL.len()];
    let mut index = 0;
    while index < classes.len() {
        let constant = Constant::named(Class::ALL[index].name());
        classes[index] = [constant.int(Flavor::Mpich), constant.int(Flavor::Standard)];
        index += 1;
    }
    classes
};

fn class_code(class: Class, flavor: Flavor) -> i32 {
    CLASSES[class as usize][flavor as usize]
}

/// The code for `error`, under which `MPI_Error_string` will find its message.
#[cold]
pub fn code_for(error: &Error, flavor: Flavor) -> i32 {
    let class = class_code(error.class(), flavor);
    // Programs compare these with the class itself, as the standard has them do.
    if matches!(error.class(), Class::InStatus | Class::Pending) {
        return class;
    }
    error.callback_code().unwrap_or_else(|| {
        let place = lock(&RING).place_for((error.class(), error.to_string()));
        class | ((FIRST_PLACE + place) << CLASS_BITS) as i32
    })
}

impl Ring {
    fn place_for(&mut self, error: (Class, String)) -> usize {
        self.errors.iter().position(|known| *known == error).unwrap_or_else(|| {
            let place = self.next;
            self.next = (place + 1) % PLACES;
            match self.errors.get_mut(place) {
                Some(oldest) => *oldest = error,
                None => self.errors.push(error),
            }
            place
        })
    }
}

/// The class of a predefined code or of one of Tutti's, and its place in the ring if it has one.
fn decode(code: i32, flavor: Flavor) -> Option<(Class, Option<usize>)> {
    let find = |value| Class::ALL.iter().copied().find(|&class| class_code(class, flavor) == value);
    let place = (code as usize >> CLASS_BITS).checked_sub(FIRST_PLACE).filter(|&place| place < PLACES);
    Some((find(if place.is_some() { code % (1 << CLASS_BITS) } else { code })?, place))
}

fn named_class(code: i32, flavor: Flavor) -> Option<&'static str> {
    ERROR_CLASSES.iter().find(|class| class.int(flavor) == code).map(|class| class.name())
}

/// The class of `code`, if it is a valid code.
pub fn class_of(code: i32, flavor: Flavor) -> Option<i32> {
    let own = decode(code, flavor).map(|(class, _)| class_code(class, flavor));
    own.or_else(|| named_class(code, flavor).map(|_| code)).or_else(|| lock(&ADDED).class_of(code, flavor))
}

/// The text for `code`, if it is a valid code.
pub fn describe(code: i32, flavor: Flavor) -> Option<OsString> {
    let text = match decode(code, flavor) {
        _ if code == 0 => "no error".to_owned(),
        Some((class, place)) => match place.and_then(|place| lock(&RING).errors.get(place).cloned()) {
            Some((kept, message)) if kept == class => format!("{}: {message}", class.meaning()),
            _ => format!("{} ({})", class.meaning(), class.name()),
        },
        None => return named_class(code, flavor).map(OsString::from).or_else(|| lock(&ADDED).text_of(code, flavor)),
    };
    Some(text.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_keep_their_class_and_the_latest_their_message() {
        for flavor in [Flavor::Mpich, Flavor::Standard] {
            for (number, &class) in Class::ALL.iter().cycle().take(3 * PLACES).enumerate() {
                let code = code_for(&Error::new(class, format_args!("number {number}")), flavor);
                assert!((1..=MPI_ERR_LASTCODE.int(flavor)).contains(&code));
                assert_eq!(class_of(code, flavor), Some(class_code(class, flavor)));
                let has_message =
                    describe(code, flavor).unwrap().to_string_lossy().ends_with(&format!("number {number}"));
                assert_eq!(has_message, !matches!(class, Class::InStatus | Class::Pending));
            }
            for class in ERROR_CLASSES {
                assert_eq!(class_of(class.int(flavor), flavor), Some(class.int(flavor)), "{}", class.name());
            }
            assert_eq!([-1, 127, i32::MAX].map(|code| class_of(code, flavor)), [None; 3]);
        }
    }
}
