//! The API table, as observers see it.

use std::sync::LazyLock;

include!(concat!(env!("OUT_DIR"), "/functions.rs"));

/// A function's row. The nonblocking and persistent forms of a collective have rows of their own.
#[derive(Debug)]
pub struct Row {
    /// Its C name, without `_c`.
    pub name: &'static str,
    /// The name of its file in the table.
    pub chapter: &'static str,
    /// The name of its body, which the three forms of a collective share.
    pub body: &'static str,
    /// Its parameters, in the order of a call's words.
    pub parameters: Vec<Parameter>,
}

/// One parameter of a [`Row`].
#[derive(Debug)]
pub struct Parameter {
    /// Its name in the standard.
    pub name: &'static str,
    /// Its kind in the table.
    pub kind: &'static str,
    /// What the table names in brackets after it.
    pub needs: Vec<&'static str>,
}

impl Function {
    /// Every function's row, in the order of the discriminants. They are read at the first use.
    pub fn rows() -> &'static [Row] {
        static READ: LazyLock<Vec<Row>> = LazyLock::new(|| ROWS.lines().filter_map(Row::parse).collect());
        &READ
    }

    /// This function's row.
    pub fn row(self) -> &'static Row {
        &Self::rows()[self as usize]
    }
}

impl Row {
    fn parse(line: &'static str) -> Option<Self> {
        let parameter = |word: &'static str| {
            let mut parts = word.split(':');
            Some(Parameter { name: parts.next()?, kind: parts.next()?, needs: parts.collect() })
        };
        let mut words = line.split(' ');
        let (name, chapter, body) = (words.next()?, words.next()?, words.next()?);
        Some(Self { name, chapter, body, parameters: words.filter_map(parameter).collect() })
    }

    /// Which of a call's words is the parameter `name`.
    pub fn place_of(&self, name: &str) -> Option<usize> {
        self.parameters.iter().position(|parameter| parameter.name == name)
    }
}

#[test]
fn a_function_finds_its_own_row() {
    let row = Function::Ibcast.row();
    assert_eq!((row.name, row.chapter, row.body), ("MPI_Ibcast", "collectives", "bcast"));
    assert_eq!((row.parameters[0].kind, &row.parameters[0].needs[..]), ("inout_block", &["count", "datatype"][..]));
    assert_eq!(row.place_of("request"), Some(5));
    assert_eq!(Function::rows().len(), ROWS.lines().count());
}
