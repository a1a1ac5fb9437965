//! The constants, from `api/constants.txt`.

use crate::{Flavor, rows};

/// A named value of the C interface.
#[derive(Debug)]
pub struct Constant {
    /// Its C name.
    pub name: &'static str,
    /// Its C type. A member of a named enumeration has `enum` and that name.
    pub c_type: &'static str,
    values: [&'static str; 2],
}

impl Constant {
    /// Its value as the table spells it, unless the ABI lacks it.
    pub fn text(&self, flavor: Flavor) -> Option<&'static str> {
        Some(self.values[flavor as usize]).filter(|&text| text != "-")
    }

    /// Its value, unless the ABI lacks it or makes it a symbol of the library.
    pub fn number(&self, flavor: Flavor) -> Option<i64> {
        let text = self.text(flavor)?;
        text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| i64::from_str_radix(digits, 16)).ok()
    }

    /// As [`Constant::number`], but for a symbol of the library, the value that it holds: the standard ABI's.
    pub fn held_number(&self, flavor: Flavor) -> Option<i64> {
        self.number(flavor).or(self.number(Flavor::Standard))
    }
}

/// Every constant of either ABI.
pub fn constants() -> Vec<Constant> {
    let mut c_type = "int";
    let mut constants = Vec::new();
    for row in rows(include_str!("../api/constants.txt")) {
        if row.starts_with('[') {
            c_type = row.trim_matches(['[', ']']);
        } else if let [name, mpich, standard] = row.split_whitespace().collect::<Vec<_>>()[..] {
            constants.push(Constant { name, c_type, values: [mpich, standard] });
        } else {
            panic!("a constant needs a name and two values: {row}");
        }
    }
    constants
}
