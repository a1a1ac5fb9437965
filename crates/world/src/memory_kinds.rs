//! The kinds of memory that buffers may be in, as info values name them.

use crate::Info;

/// The info key that lists the kinds of memory that buffers may be in.
pub(crate) const MEMORY_KINDS_KEY: &str = "mpi_memory_alloc_kinds";

const MEMORY_KINDS: [&str; 3] = ["mpi", "system", "cuda"];
const MPI_MEMORY_RESTRICTORS: [&str; 3] = ["alloc_mem", "win_allocate", "win_allocate_shared"];
const CUDA_MEMORY_RESTRICTORS: [&str; 3] = ["device", "host", "managed"];

/// Whether `kind`, such as `mpi:alloc_mem`, is memory that Tutti can communicate from.
pub(crate) fn supports_memory_kind(kind: &str) -> bool {
    let mut parts = kind.split(':');
    let restrictors: &[&str] = match parts.next() {
        Some("mpi") => &MPI_MEMORY_RESTRICTORS,
        Some("system") => &[],
        Some("cuda") if tutti_device::is_supported() => &CUDA_MEMORY_RESTRICTORS,
        _ => return false,
    };
    parts.all(|restrictor| restrictors.contains(&restrictor))
}

/// The value of [`MEMORY_KINDS_KEY`]: every supported kind, and then those of `requested_kinds` that are supported.
pub(crate) fn granted_memory_kinds(requested_kinds: &str) -> String {
    let mut memory_kinds = Vec::from_iter(MEMORY_KINDS.into_iter().filter(|kind| supports_memory_kind(kind))).join(",");
    for kind in requested_kinds.split(',').map(str::trim).filter(|kind| supports_memory_kind(kind)) {
        let fits = memory_kinds.len() + kind.len() < Info::MAX_VALUE;
        if fits && !memory_kinds.split(',').any(|known| known == kind) {
            memory_kinds = format!("{memory_kinds},{kind}");
        }
    }
    memory_kinds
}
