//! The kinds of parameter, from `api/kinds.txt`.

use crate::rows;
use std::sync::LazyLock;

/// Which way a parameter's value travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// The library reads it.
    In,
    /// The library writes it.
    Out,
    /// The library reads and writes it.
    InOut,
}

/// What a parameter is: a rank, a tag, a count, a buffer and so on.
#[derive(Debug)]
pub struct Kind {
    /// Its name in the table.
    pub name: &'static str,
    /// Which way the value travels.
    pub direction: Direction,
    c_type: &'static str,
    large_c_type: Option<&'static str>,
    /// How Fortran sees it, such as `logical`, `index` or `choice`. None if Fortran has no such parameter.
    pub fortran: Option<&'static str>,
    /// The Rust call that checks and converts it, with `$` for the arguments.
    pub(crate) conversion: Option<&'static str>,
}

static KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| rows(include_str!("../api/kinds.txt")).map(Kind::parse).collect());

impl Kind {
    /// The kind of that name.
    pub(crate) fn named(name: &str) -> &'static Kind {
        KINDS.iter().find(|kind| kind.name == name).unwrap_or_else(|| panic!("api/kinds.txt has no kind `{name}`"))
    }

    fn parse(row: &'static str) -> Kind {
        let columns: Vec<_> = row.split('|').map(str::trim).collect();
        let &[name, direction, c_type, large_c_type, fortran, conversion] = &columns[..] else {
            panic!("a kind needs six columns: {row}");
        };
        let direction = match direction {
            "in" => Direction::In,
            "out" => Direction::Out,
            "inout" => Direction::InOut,
            _ => panic!("the direction must be in, out or inout: {row}"),
        };
        let given = |column: &'static str| Some(column).filter(|text| !matches!(*text, "" | "-"));
        let (large_c_type, fortran, conversion) = (given(large_c_type), given(fortran), given(conversion));
        Kind { name, direction, c_type, large_c_type, fortran, conversion }
    }

    /// The C type, in the `_c` form if `large`. An array's ends in brackets.
    pub fn c_type(&self, large: bool) -> &'static str {
        self.large_c_type.filter(|_| large).unwrap_or(self.c_type)
    }

    /// Whether the `_c` form gives it another type.
    pub fn widens(&self) -> bool {
        self.large_c_type.is_some()
    }
}
