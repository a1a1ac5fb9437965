//! A library's exported functions. Each only widens its arguments to words and enters its wrapper.

use super::identities::variant;
use crate::{Flavor, Function, Kind, Width, functions, refused};

/// The text to include in a `cdylib` crate where `This` names its `tutti_capi::Abi`.
pub fn exports(flavor: Flavor) -> String {
    let mut text = String::new();
    for function in functions().iter().filter(|function| function.is_in(flavor)) {
        let widths = function.widths().into_iter();
        let mut entries: Vec<_> =
            widths.map(|width| (width.name.clone(), definition(function, &width, false))).collect();
        if let Some(name) = function.fortran_entry().filter(|_| flavor == Flavor::Mpich) {
            entries.push((name, definition(function, &function.widths()[0], true)));
        }
        for (name, definition) in entries {
            // Two functions over one wrapper: neither calls the other, so a profiler may replace either.
            for prefix in ["", "P"] {
                text += &format!("#[unsafe(no_mangle)] unsafe extern \"C\" fn {prefix}{name}{definition}\n");
            }
        }
    }
    for name in refused().into_iter().filter(|_| flavor == Flavor::Mpich) {
        for prefix in ["", "P"] {
            let refusal = format!("tutti_capi::refuse({name:?})");
            text += &format!("#[unsafe(no_mangle)] extern \"C\" fn {prefix}{name}() -> i32 {{ {refusal} }}\n");
        }
    }
    text
}

fn definition(function: &Function, &Width { ref name, large }: &Width, fortran: bool) -> String {
    let parameters: String = function
        .parameters_of(large)
        .map(|parameter| format!("r#{}: {}, ", parameter.name, rust_type(parameter.kind, large)))
        .collect();
    let words: String = function
        .parameters
        .iter()
        .map(|one| if one.large_only && !large { "0, ".to_owned() } else { format!("r#{}.into(), ", one.name) })
        .collect();
    let wrapper = format!("tutti_capi::wrappers::{}", function.name.to_lowercase());
    match function.returns {
        Some(kind) => format!("({parameters}) -> {} {{ {wrapper}(&[{words}]) as _ }}", rust_type(kind, large)),
        None => {
            let identity = format!("tutti_capi::observation::Function::{}", variant(function));
            let caller = format!("tutti_capi::Caller {{ function: {identity}, large: {large}, fortran: {fortran} }}");
            let entry = |enter: &str, wrapper: &str| {
                format!("unsafe {{ tutti_capi::{enter}::<This>({name:?}, {caller}, {wrapper}, &[{words}]) }}")
            };
            let shared = entry("enter", &wrapper);
            if !function.is("hot") {
                return format!("({parameters}) -> i32 {{ {shared} }}");
            }
            // The detour has the export's own signature, so that taking it is a jump, and no word is ever spilt for it.
            let names: String = function.parameters_of(large).map(|one| format!("r#{}, ", one.name)).collect();
            format!(
                "({parameters}) -> i32 {{ \
                 #[cold] #[inline(never)] unsafe extern \"C\" fn detour({parameters}) -> i32 {{ {shared} }} \
                 if !tutti_capi::lifecycle::is_open_and_unobserved() {{ return unsafe {{ detour({names}) }}; }} {} }}",
                entry("enter_inline", &format!("{wrapper}_while_open"))
            )
        }
    }
}

/// A Rust type that is passed as the kind's C type is.
fn rust_type(kind: &Kind, large: bool) -> &'static str {
    match kind.c_type(large) {
        "int" | "MPI_Fint" | "MPIX_Interface" | "MPI_T_cb_safety" => "i32",
        "double" => "f64",
        "MPI_Comm" | "MPI_Datatype" | "MPI_Errhandler" | "MPI_Group" | "MPI_Info" | "MPI_Message" | "MPI_Op"
        | "MPI_Request" | "MPI_Session" | "MPI_Win" => "<This as tutti_capi::Abi>::Handle",
        _ => "i64",
    }
}
