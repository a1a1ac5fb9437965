//! The functions, from `api/functions/`.

use crate::{Flavor, Kind, rows};

macro_rules! chapters {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("../api/functions/", $name, ".txt")))),*] };
}

const CHAPTERS: [(&str, &str); 17] = chapters! {
    "point_to_point" "requests" "partitioned" "datatypes" "collectives" "communicators" "caching" "topologies"
    "environment" "errors" "info" "processes" "one_sided" "files" "tools" "bindings" "extensions"
};

const OPTIONS: [&str; 9] = ["anytime", "fileless", "forms", "fortran", "hot", "mpich", "twin", "variadic", "wide"];

/// A function, with its `int` and `_c` forms.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its C name, without `_c`.
    pub name: String,
    /// The name of its file in the table.
    pub chapter: &'static str,
    /// Its parameters, in C's order.
    pub parameters: Vec<Parameter>,
    /// What it returns, if not an error code.
    pub returns: Option<&'static Kind>,
    /// Which form of a collective it is, if it is one.
    pub form: Option<Form>,
    /// The name of the Rust function that does its work.
    pub body: String,
    options: Vec<&'static str>,
}

/// The three forms of a collective, which share a row and a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Such as `MPI_Bcast`.
    Blocking,
    /// Such as `MPI_Ibcast`.
    Nonblocking,
    /// Such as `MPI_Bcast_init`.
    Persistent,
}

/// One exported name of a function.
#[derive(Clone, Debug)]
pub struct Width {
    /// The C name.
    pub name: String,
    /// Whether counts are `MPI_Count`.
    pub large: bool,
}

/// One parameter.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// Its name in the standard.
    pub name: &'static str,
    /// What it is.
    pub kind: &'static Kind,
    /// The parameters or constants that its kind needs, such as an array's length.
    pub needs: Vec<&'static str>,
    /// Where its value goes.
    pub passing: Passing,
    /// Whether only the `_c` form has it.
    pub large_only: bool,
}

/// Where a parameter's value goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// Converted, to the body.
    ToBody,
    /// Converted, only to the parameters that need it.
    Folded,
    /// Unchecked, only to the parameters that need it, since not every rank reads it.
    Deferred,
}

/// Every function of either ABI.
pub fn functions() -> Vec<Function> {
    let parsed = CHAPTERS.iter().flat_map(|&(chapter, text)| rows(text).map(move |row| Function::parse(chapter, row)));
    parsed.flat_map(Function::forms).collect()
}

impl Function {
    /// Reads `NAME OPTIONS (PARAMETERS) -> KIND = BODY`.
    fn parse(chapter: &'static str, row: &'static str) -> Function {
        let [head, parameters, tail] = row.split(['(', ')']).collect::<Vec<_>>()[..] else {
            panic!("a function needs one pair of parentheses: {row}");
        };
        let mut words = head.split_whitespace();
        let name = words.next().unwrap_or_default();
        let options: Vec<_> = words.collect();
        assert!(options.iter().all(|option| OPTIONS.contains(option)), "the options are {OPTIONS:?}: {row}");
        let (returns, body) = tail.split_once('=').unwrap_or((tail, name.trim_start_matches("MPI_")));
        Function {
            name: name.to_owned(),
            chapter,
            parameters: parameters.split_whitespace().map(Parameter::parse).collect(),
            returns: returns.trim().strip_prefix("-> ").map(Kind::named),
            form: options.contains(&"forms").then_some(Form::Blocking),
            body: body.trim().to_lowercase(),
            options,
        }
    }

    /// This function, and the other forms of a collective.
    fn forms(self) -> Vec<Function> {
        let Some((prefix, stem)) = self.form.and(self.name.split_once('_')) else { return vec![self] };
        let variant = |form, name, trailing: &[&'static str]| {
            let mut variant = Function { name, form: Some(form), ..self.clone() };
            variant.parameters.extend(trailing.iter().copied().map(Parameter::parse));
            variant.options.retain(|&option| option != "hot");
            variant
        };
        vec![
            self.clone(),
            variant(Form::Nonblocking, format!("{prefix}_I{}", stem.to_lowercase()), &["-request:request_out"]),
            variant(Form::Persistent, format!("{}_init", self.name), &["-info", "-request:request_out"]),
        ]
    }

    /// Whether its row has `option`, such as `hot`.
    pub fn is(&self, option: &str) -> bool {
        self.options.contains(&option)
    }

    /// Whether the library of that ABI exports it.
    pub fn is_in(&self, flavor: Flavor) -> bool {
        flavor == Flavor::Mpich || !self.is("mpich")
    }

    /// Its exported names, `PMPI_` twins aside.
    pub fn widths(&self) -> Vec<Width> {
        let mut widths = vec![Width { name: self.name.clone(), large: self.is("wide") }];
        if self.is("twin") || (!self.is("wide") && self.parameters.iter().any(|parameter| parameter.kind.widens())) {
            widths.push(Width { name: format!("{}_c", self.name), large: true });
        }
        widths
    }

    /// The name, in no header, under which Fortran calls it, if its meaning depends on the caller's language.
    pub fn fortran_entry(&self) -> Option<String> {
        self.is("fortran").then(|| self.name.replacen("MPI_", "MPII_", 1))
    }

    /// The parameters of its `int` form, or of its `_c` form if `large`.
    pub fn parameters_of(&self, large: bool) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(move |parameter| large || !parameter.large_only)
    }
}

impl Parameter {
    /// Reads `MARKS NAME:KIND[NEEDS]`. Without `:KIND`, the name is also the kind.
    fn parse(text: &'static str) -> Parameter {
        let unmarked = text.trim_start_matches(['+', '-', '~']);
        let marks = &text[..text.len() - unmarked.len()];
        let mut parts = unmarked.split(['[', ',', ']']).filter(|part| !part.is_empty());
        let head = parts.next().unwrap_or_default();
        let (name, kind) = head.split_once(':').unwrap_or((head, head));
        let passing = match marks.chars().last() {
            Some('-') => Passing::Folded,
            Some('~') => Passing::Deferred,
            _ => Passing::ToBody,
        };
        Parameter { name, kind: Kind::named(kind), needs: parts.collect(), passing, large_only: marks.contains('+') }
    }
}
