//! Generates the exported functions, and names the library.

fn main() -> std::io::Result<()> {
    tutti_table::build_library(tutti_table::Flavor::Mpich, "libmpi.so.12")
}
