//! The C headers: the templates under `api/headers`, with the table's constants and prototypes filled in.

use super::NOTICE;
use crate::{Constant, Flavor, Function, Parameter, constants, functions};

/// Each header's path in the repository, and its text.
pub fn headers() -> Vec<(&'static str, String)> {
    let is_extension = |function: &Function| function.name.starts_with("MPIX_");
    // Programs written for MPICH expect its own extensions in mpi.h.
    let is_mpich = |function: &Function| function.is("mpich") || function.name.starts_with("MPIX_Type_iov");
    let shared = prototypes(|function| !is_extension(function) && !function.is("mpich"));
    let fill = |template: &str, flavor, prototypes: &str| {
        let text = template.replace("@CONSTANTS@\n", &definitions(flavor)).replace("@FUNCTIONS@\n", prototypes);
        format!("/* {NOTICE} */\n{text}")
    };
    vec![
        ("include/mpi.h", fill(include_str!("../../api/headers/mpich.h"), Flavor::Mpich, &prototypes(is_mpich))),
        ("include/abi/mpi.h", fill(include_str!("../../api/headers/standard.h"), Flavor::Standard, "")),
        ("include/mpi_functions.h", fill(include_str!("../../api/headers/functions.h"), Flavor::Standard, &shared)),
        ("include/mpix.h", fill(include_str!("../../api/headers/mpix.h"), Flavor::Standard, &prototypes(is_extension))),
    ]
}

fn definitions(flavor: Flavor) -> String {
    let mut text = String::new();
    for group in constants().chunk_by(|one, next| one.c_type == next.c_type) {
        let present = group.iter().filter_map(|constant| Some((constant, constant.text(flavor)?)));
        if let Some(name) = group[0].c_type.strip_prefix("enum ") {
            let members: Vec<_> = present.map(|(member, value)| format!("    {} = {value}", member.name)).collect();
            text += &format!("typedef enum {name} {{\n{}\n}} {name};\n", members.join(",\n"));
        } else {
            text.extend(present.map(|(constant, value)| definition(constant, value)));
        }
    }
    text
}

fn definition(&Constant { name, c_type, .. }: &Constant, value: &str) -> String {
    match (c_type, value) {
        (_, "extern") => format!("extern {c_type} const {name};\n"),
        ("int", _) if value.starts_with('-') => format!("#define {name} ({value})\n"),
        ("int", _) => format!("#define {name} {value}\n"),
        _ => format!("#define {name} (({c_type}){value})\n"),
    }
}

fn prototypes(wanted: impl Fn(&Function) -> bool) -> String {
    let functions: Vec<_> = functions().into_iter().filter(wanted).collect();
    let mut text = String::new();
    for prefix in ["", "P"] {
        for chapter in functions.chunk_by(|one, next| one.chapter == next.chapter) {
            text += "\n";
            for function in chapter {
                let returns = function.returns.map_or("int", |kind| kind.c_type(false));
                for width in function.widths() {
                    text += &format!("{returns} {prefix}{}({});\n", width.name, parameter_list(function, width.large));
                }
            }
        }
    }
    text
}

fn parameter_list(function: &Function, large: bool) -> String {
    let mut list: Vec<_> = function.parameters_of(large).map(|parameter| declaration(parameter, large)).collect();
    if function.is("variadic") {
        list.push("...".to_owned());
    }
    if list.is_empty() { "void".to_owned() } else { list.join(", ") }
}

fn declaration(parameter: &Parameter, large: bool) -> String {
    let c_type = parameter.kind.c_type(large);
    let (before, after) = c_type.split_at(c_type.find('[').unwrap_or(c_type.len()));
    let gap = if before.ends_with([' ', '*']) { "" } else { " " };
    format!("{before}{gap}{}{after}", parameter.name)
}
