//! `mpif.h`, and the sources of the modules `mpi` and `mpi_f08`. The modules hold no code: it is all in the library.

use crate::{Routine, routines, view};
use tutti_table::{Direction, Flavor, Parameter, constants};

const HANDLES: [&str; 11] = [
    "MPI_Comm",
    "MPI_Datatype",
    "MPI_Errhandler",
    "MPI_File",
    "MPI_Group",
    "MPI_Info",
    "MPI_Message",
    "MPI_Op",
    "MPI_Request",
    "MPI_Session",
    "MPI_Win",
];

/// Each file's path in an install, and its text.
pub fn sources() -> Vec<(&'static str, String)> {
    let routines = routines();
    let parts = [
        ("@OLD_VARIABLES@\n", include_str!("../templates/old_variables.f").to_owned()),
        ("@COMMON@\n", include_str!("../templates/common.f").to_owned()),
        ("@SIZES@\n", include_str!("../templates/sizes.f").to_owned()),
        ("@HANDLES@\n", handle_types()),
        ("@OLD_CONSTANTS@\n", parameters(false)),
        ("@CONSTANTS@\n", parameters(true)),
        ("@OLD_ROUTINES@\n", old_interfaces(&routines)),
        ("@ROUTINES@\n", generics(&routines)),
    ];
    let fill = |template: &str| parts.iter().fold(template.to_owned(), |text, (mark, part)| text.replace(mark, part));
    vec![
        ("include/mpif.h", fill(include_str!("../templates/mpif.h"))),
        ("share/tutti/modules.f90", fill(include_str!("../templates/modules.f90"))),
    ]
}

/// The constants. For the old bindings, they are laid out to be valid in fixed and in free form.
fn parameters(is_f08: bool) -> String {
    let mut text = String::new();
    for constant in constants().iter().filter(|one| !one.name.starts_with("MPI_T_") && !one.name.starts_with("MPI_F_"))
    {
        let (name, c_type) = (constant.name, constant.c_type);
        let Some(mut value) = constant.number(Flavor::Mpich).map(|number| number as i32) else { continue };
        // The predefined attribute keys, which are the only ints above MPI_ERR_LASTCODE, are one higher in Fortran.
        value += i32::from(c_type == "int" && value >= 1 << 30);
        let fortran_type = if c_type == "MPI_Offset" { "INTEGER(KIND=8)" } else { "INTEGER" };
        if is_f08 && HANDLES.contains(&c_type) {
            text += &format!("      TYPE({c_type}), PARAMETER :: {name} = {c_type}({value})\n");
        } else if matches!(c_type, "int" | "MPI_Offset") || HANDLES.contains(&c_type) {
            text += &format!("      {fortran_type} {name}\n      PARAMETER ({name}={value})\n");
        }
    }
    text
}

fn handle_types() -> String {
    let mut text = String::new();
    for handle in HANDLES {
        text += &format!("type, bind(C) :: {handle}\n  integer(c_int) :: MPI_VAL\nend type\n");
    }
    for (operator, verdict) in [("==", "same"), ("/=", "differ")] {
        text += &format!("interface operator({operator})\n");
        for handle in HANDLES {
            text += &format!(
                "  elemental logical function {handle}_{verdict}(left, right)\n    import\n    \
                 type({handle}), intent(in) :: left, right\n  end function\n"
            );
        }
        text += "end interface\n";
    }
    text
}

fn old_interfaces(routines: &[Routine]) -> String {
    let mut text = String::from("interface\n");
    for routine in routines.iter().filter(|routine| routine.is_in_old_bindings()) {
        text.extend(["", "P"].map(|prefix| interface(routine, &format!("{prefix}{}", routine.name), false)));
    }
    text + "end interface\n"
}

/// A generic name for each function, over its two widths.
fn generics(routines: &[Routine]) -> String {
    let mut text = String::new();
    for widths in routines.chunk_by(|one, next| one.function.name == next.function.name) {
        for (routine, prefix) in widths.iter().filter(|one| one.is_in_f08()).flat_map(|one| [(one, ""), (one, "P")]) {
            let specific = interface(routine, &format!("{prefix}{}", routine.f08_name()), true);
            // Fortran tells the widths apart by the kinds of integers. Where it cannot, the large one keeps its `_c`.
            let sizes = |one: &Routine| {
                let types = one.parameters().map(|parameter| parameter.kind.c_type(one.large));
                types.map(|c_type| c_type.split(' ').any(|word| word == "int")).collect::<Vec<_>>()
            };
            let generic = if sizes(routine) == sizes(&widths[0]) { &routine.name } else { &widths[0].name };
            text += &format!("interface {prefix}{generic}\n{specific}end interface\n");
        }
    }
    text
}

fn interface(routine: &Routine, name: &str, is_f08: bool) -> String {
    let mut dummies: Vec<_> = routine.parameters().map(dummy).collect();
    let mut declarations: String = routine.parameters().map(|one| declaration(routine, one, is_f08)).collect();
    if routine.has_ierror() {
        dummies.push("ierror");
        declarations +=
            if is_f08 { "    integer, optional, intent(out) :: ierror\n" } else { "    integer :: ierror\n" };
    }
    if let Some(kind) = routine.function.returns {
        declarations += &format!("    {} :: {name}\n", number_type(kind.c_type(false)));
    }
    let what = if routine.function.returns.is_some() { "function" } else { "subroutine" };
    let dummies: Vec<_> = dummies.chunks(4).map(|line| line.join(", ")).collect();
    format!("  {what} {name}( &\n      {})\n    import\n{declarations}  end {what}\n", dummies.join(", &\n      "))
}

/// C's header avoids the name `index`, which its library uses.
fn dummy(parameter: &Parameter) -> &'static str {
    if parameter.name == "indx" { "index" } else { parameter.name }
}

fn number_type(c_type: &str) -> &'static str {
    match c_type {
        "MPI_Aint" => "integer(MPI_ADDRESS_KIND)",
        "MPI_Count" => "integer(MPI_COUNT_KIND)",
        "MPI_Offset" => "integer(MPI_OFFSET_KIND)",
        "double" => "double precision",
        _ => "integer",
    }
}

fn declaration(routine: &Routine, parameter: &Parameter, is_f08: bool) -> String {
    let (name, c_type) = (dummy(parameter), parameter.kind.c_type(routine.large));
    let base = c_type.trim_start_matches("const ").split(' ').next().unwrap_or_default();
    let shape = if c_type.ends_with("[3]") {
        "(3, *)"
    } else if c_type.ends_with(']') {
        "(*)"
    } else {
        ""
    };
    let own = |fortran_type: &str, shape| (fortran_type.to_owned(), shape);
    let (fortran_type, shape) = match (view(parameter), is_f08) {
        ("choice" | "data" | "block" | "pointer" | "detached", false) => {
            return format!("    !GCC$ ATTRIBUTES NO_ARG_CHECK :: {name}\n    type(*), dimension(*) :: {name}\n");
        }
        ("callback", false) => return format!("    external :: {name}\n"),
        ("callback", true) => return format!("    procedure({base}) :: {name}\n"),
        ("choice" | "data" | "block", true) => own("type(*), asynchronous", "(..)"),
        ("pointer" | "detached", true) => own("type(c_ptr)", ""),
        ("handle", true) => (format!("type({base})"), shape),
        ("status", true) | ("f08_status", _) => own("type(MPI_Status)", ""),
        ("statuses", true) => own("type(MPI_Status)", "(*)"),
        ("status", false) | ("integer_status", _) => own("integer", "(MPI_STATUS_SIZE)"),
        ("statuses", false) => own("integer", "(MPI_STATUS_SIZE, *)"),
        ("string" | "name", _) => own("character(len=*)", ""),
        ("strings", _) => own("character(len=*)", "(*)"),
        ("string_lists", _) => own("character(len=*)", "(count, *)"),
        ("logical", _) => own("logical", shape),
        ("weights", _) => own("integer", "(*)"),
        ("address", _) => own(number_type("MPI_Aint"), ""),
        ("old_address", _) => own("integer", shape),
        _ => own(number_type(base), shape),
    };
    // A result that a call may leave alone, or that may be a constant such as MPI_STATUS_IGNORE, has no intent.
    let is_settled = shape.is_empty() && matches!(view(parameter), "integer" | "handle" | "logical" | "pointer");
    let intent = match parameter.kind.direction {
        Direction::In if is_f08 => ", intent(in)",
        Direction::Out if is_f08 && is_settled && !routine.has("flag") => ", intent(out)",
        _ => "",
    };
    format!("    {fortran_type}{intent} :: {name}{shape}\n")
}
