//! Generates the exported functions, and names the library.

fn main() -> std::io::Result<()> {
    tutti_table::build_library(tutti_table::Flavor::Standard, "libmpi_abi.so.1")
}
