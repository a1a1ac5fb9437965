//! The programs under `tests/gpu`. On a machine without an NVIDIA GPU they are only compiled.

use tutti_tests::{check_program, compile, is_installed, prefix, root, run, run_within, scratch, tool};

/// Makes tests that the harness reports as skipped where the build found no GPU.
macro_rules! on_a_gpu {
    ($($name:ident: $body:expr;)*) => {$(
        #[test]
        #[cfg_attr(not(has_gpu), ignore = "skipped: this machine has no NVIDIA GPU")]
        fn $name() {
            $body
        }
    )*};
}

/// Each program, and the ranks that it runs on under the sanitizer.
const PROGRAMS: &[(&str, &str)] = &[
    ("packing", "1"),
    ("operations", "1"),
    ("messages", "2"),
    ("protocols", "2"),
    ("collectives", "3"),
    ("interfaces", "2"),
    ("windows", "2"),
    ("files", "2"),
];

fn check(name: &str) {
    check_program(&format!("../gpu/{name}.c"), "mpicc");
}

fn check_arrays(library: &str) {
    if is_installed(&["python3", "-c", &format!("import mpi4py, {library}")]) {
        let mut job = tool("mpiexec");
        job.args(["-n", "2", "python3"]).arg(root().join("tests/gpu/arrays.py")).arg(library);
        run_within(job.env("LD_LIBRARY_PATH", library_path()).env("MPI4PY_MPIABI", "mpich"), 180).succeeds();
    }
}

fn library_path() -> std::ffi::OsString {
    let inherited = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    std::env::join_paths([prefix().join("lib")].into_iter().chain(std::env::split_paths(&inherited))).unwrap()
}

fn sanitize() {
    if is_installed(&["compute-sanitizer", "--version"]) {
        for (name, ranks) in PROGRAMS {
            let folder = scratch();
            let program = compile("mpicc", &format!("tests/gpu/{name}.c"), folder.path(), &["-O1"]);
            let mut job = tool("mpiexec");
            job.current_dir(&folder).args(["-n", ranks, "compute-sanitizer", "--error-exitcode", "9"]).arg(program);
            run_within(&mut job, 600).succeeds().prints("ERROR SUMMARY: 0 errors");
        }
    }
}

/// The nodes are pretended, so ranks share a GPU both within and between them.
fn check_across_nodes() {
    let folder = scratch();
    let (program, mut job) = (compile("mpicc", "tests/gpu/collectives.c", folder.path(), &["-O1"]), tool("mpiexec"));
    job.env("TUTTI_REMOTE_SHELL", root().join("tests/cluster/no-ssh")).args(["-hosts", "a:3,b:2"]);
    run(job.arg(program)).succeeds();
}

on_a_gpu! {
    gpu_packing: check("packing");
    gpu_operations: check("operations");
    gpu_messages: check("messages");
    gpu_protocols: check("protocols");
    gpu_collectives: check("collectives");
    gpu_collectives_across_nodes: check_across_nodes();
    gpu_interfaces: check("interfaces");
    gpu_windows: check("windows");
    gpu_files: check("files");
    gpu_arrays_of_cupy: check_arrays("cupy");
    gpu_arrays_of_pytorch: check_arrays("torch");
    gpu_sanitizer_finds_nothing: sanitize();
}

#[test]
fn gpu_programs_compile() {
    let sources = PROGRAMS.iter().map(|(name, _)| root().join(format!("tests/gpu/{name}.c")));
    run(tool("mpicc").args(["-fsyntax-only", "-Werror", "-I"]).arg(root().join("tests/c")).args(sources)).succeeds();
}
