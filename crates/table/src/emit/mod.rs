//! The texts that are generated from the table.

mod exports;
mod headers;
mod identities;
mod wrappers;

pub use exports::exports;
pub use headers::headers;
pub use identities::identities;
pub use wrappers::wrappers;

use crate::{Bodies, Flavor, constants, functions};

const NOTICE: &str = "Generated from crates/table/api by `cargo xtask generate`. Do not edit.";

/// The list that [`crate::missing`] reads.
pub fn missing(bodies: &Bodies) -> String {
    let absent = functions().into_iter().filter(|function| bodies.get(&function.body).is_none());
    let mut names: Vec<_> = absent.flat_map(|function| function.widths()).map(|width| width.name + "\n").collect();
    names.sort();
    format!("# {NOTICE}\n{}", names.concat())
}

/// The module `tutti_capi::constants`.
pub fn rust_constants() -> String {
    let mut text = String::new();
    for constant in constants() {
        let name = constant.name;
        let [mpich, standard] = [Flavor::Mpich, Flavor::Standard].map(|flavor| match constant.text(flavor) {
            None => "Constant::ABSENT".to_owned(),
            Some(_) => constant.held_number(flavor).unwrap_or_default().to_string(),
        });
        text += &format!("/// `{name}`.\npub const {name}: Constant = Constant::new({name:?}, {mpich}, {standard});\n");
    }
    let list = |wanted: fn(&str) -> bool| {
        constants().iter().map(|constant| constant.name).filter(|name| wanted(name)).collect::<Vec<_>>().join(", ")
    };
    let classes = list(|name| name == "MPI_SUCCESS" || (name.contains("_ERR_") && name != "MPI_ERR_LASTCODE"));
    text += &format!("pub(crate) const ERROR_CLASSES: &[Constant] = &[{classes}];\n");
    text + &format!("pub(crate) const ALL: &[Constant] = &[{}];\n", list(|_| true))
}
