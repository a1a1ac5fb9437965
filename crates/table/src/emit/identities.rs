//! What observers know of the functions: the enumeration `tutti_capi::observation::Function`, and each one's row.

use crate::{Function, Parameter, functions};

/// The text to include in that module. The rows are one string, which needs no relocations when the library loads.
pub fn identities() -> String {
    let functions = Vec::from_iter(functions().into_iter().filter(|function| function.returns.is_none()));
    let variants = String::from_iter(functions.iter().map(|one| format!("/// `{}`.\n{},\n", one.name, variant(one))));
    let rows = String::from_iter(functions.iter().map(row));
    format!(
        "/// A function that returns an error code, in both of its widths.\n\
         #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]\npub enum Function {{\n{variants}}}\n\
         const ROWS: &str = {rows:?};\n"
    )
}

/// `CommDup` for `MPI_Comm_dup`, and `MpixGatherw` for `MPIX_Gatherw`.
pub(super) fn variant(function: &Function) -> String {
    let words = function.name.trim_start_matches("MPI_").split('_');
    words.map(|word| word[..1].to_uppercase() + &word[1..].to_lowercase()).collect()
}

/// `NAME CHAPTER BODY`, then `NAME:KIND:NEEDS...` for each parameter.
fn row(function: &Function) -> String {
    let parameter = |one: &Parameter| format!(" {}", [&[one.name, one.kind.name], &one.needs[..]].concat().join(":"));
    let parameters = String::from_iter(function.parameters.iter().map(parameter));
    format!("{} {} {}{parameters}\n", function.name, function.chapter, function.body)
}
