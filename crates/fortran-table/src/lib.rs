//! The API table as Fortran sees it: the entry points of `libmpifort`, and the include file and modules.

mod library;
mod sources;

pub use library::library;
pub use sources::sources;

use tutti_table::{Direction, Function, Parameter, functions};

/// One width of a function, as Fortran has it.
struct Routine {
    function: Function,
    /// Its C name.
    name: String,
    large: bool,
}

/// Every routine. Fortran has no use for handle conversions, nor for a status in C's form.
fn routines() -> Vec<Routine> {
    let exists = |function: &Function| {
        let is_for_c = ["c2f", "2c", "toint", "fromint", "MPI_T_", "MPIX_Type_iov", "MPIX_Interface_", "_object"];
        !is_for_c.iter().any(|part| function.name.contains(part))
    };
    let widths = |function: Function| {
        let widths = function.widths().into_iter();
        widths.map(move |width| Routine { function: function.clone(), name: width.name, large: width.large })
    };
    functions().into_iter().filter(exists).flat_map(widths).collect()
}

impl Routine {
    /// Its parameters in Fortran, `ierror` aside.
    fn parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.function.parameters_of(self.large).filter(|parameter| self.shows(parameter))
    }

    /// Whether Fortran has `parameter`. The length of an array that it lacks goes too.
    fn shows(&self, parameter: &Parameter) -> bool {
        let mut hidden = self.function.parameters.iter().filter(|other| other.kind.fortran.is_none());
        !hidden.any(|other| other.name == parameter.name || other.needs.contains(&parameter.name))
    }

    fn has(&self, name: &str) -> bool {
        self.parameters().any(|parameter| parameter.name == name)
    }

    fn has_ierror(&self) -> bool {
        self.function.returns.is_none() && !self.function.is("variadic")
    }

    /// Whether it has a buffer of any type, which `mpi_f08` passes by descriptor.
    fn has_choice(&self) -> bool {
        self.parameters().any(is_choice)
    }

    /// Whether `mpif.h` and `use mpi` have it. They have no large counts.
    fn is_in_old_bindings(&self) -> bool {
        !self.name.ends_with("_c")
    }

    /// Whether `mpi_f08` has it. It has none of the calls that were deprecated before it.
    fn is_in_f08(&self) -> bool {
        let is_removed = self.function.is("mpich") && !self.name.starts_with("MPI_Status_");
        !is_removed && !self.name.starts_with("MPI_Attr_") && !self.name.starts_with("MPI_Keyval_")
    }

    /// The standard's name for its specific procedure in `mpi_f08`.
    fn f08_name(&self) -> String {
        format!("{}_f08{}", self.name, if self.has_choice() { "ts" } else { "" })
    }

    /// The request that it starts or creates.
    fn new_request(&self) -> Option<&Parameter> {
        self.parameters().find(|one| one.kind.direction == Direction::Out && one.kind.c_type(false) == "MPI_Request *")
    }

    /// Whether it leaves its buffers in use, with no request that says for how long.
    fn is_open_ended(&self) -> bool {
        self.function.chapter == "one_sided" || self.function.name.ends_with("_begin")
    }
}

fn view(parameter: &Parameter) -> &'static str {
    parameter.kind.fortran.unwrap_or_default()
}

fn is_choice(parameter: &Parameter) -> bool {
    matches!(view(parameter), "choice" | "data" | "block")
}

fn is_text(parameter: &Parameter) -> bool {
    matches!(view(parameter), "string" | "name" | "strings" | "string_lists")
}
