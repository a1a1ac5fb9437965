//! Every `TUTTI_*` setting, declared once for the environment, `MPI_T`, `tutti info` and the manual.
//!
//! Read one with `settings::SINGLE_COPY.get()`. To add one, add an entry below and run `cargo xtask generate`.

mod declaration;
mod environment;
#[cfg(test)]
mod tests;

pub use declaration::{Declaration, Kind, Setting, Value};
pub use environment::{check_environment, find};

/// Each entry is `NAME: type = "default", "description";` where the type is `bool`, `usize` or `String`.
macro_rules! settings {
    ($($name:ident: $value:ty = $default:literal, $description:literal;)*) => {
        $(
            #[doc = $description]
            pub static $name: Setting<$value> =
                Setting::new(concat!("TUTTI_", stringify!($name)), $default, $description);
        )*

        /// Every setting, in the order of declaration.
        pub static ALL: &[&Declaration] = &[$($name.declaration()),*];
    };
}

settings! {
    TRANSPORTS: String = "auto",
        "How messages travel. `auto` picks the fastest transport for each pair of processes; `tcp` uses TCP even on one machine; \
         `ofi` uses libfabric likewise, and `shm,ofi` only between machines.";
    INTERFACES: String = "",
        "The networks that TCP may use between hosts, best first: starts of interface names or addresses, such as \
         `ib,10.1.`. Empty means all.";
    TCP_CONGESTION: String = "auto",
        "TCP's congestion control, such as `cubic`. `auto` keeps the system's, unless that is BBR, which delays bursts.";
    SINGLE_COPY: bool = "true",
        "Whether large messages are copied straight between processes, where the kernel allows it.";
    PROGRESS_THREAD: bool = "false",
        "Whether a background thread moves messages while the program computes.";
    LOCAL_CORES: usize = "0",
        "The number of cores that the ranks of this node have between them. `mpiexec` sets it; 0 means find out.";

    COLL_ALGORITHMS: String = "",
        "Forces algorithms for collectives, such as `alltoall=bruck,bcast=binomial`. `tutti info` lists them.";
    COLL_RULES: String = "", "A file of rules that choose the collectives' algorithms, as `tutti tune` writes.";
    COLL_PLUGINS: String = "", "Shared libraries with users' own collective algorithms, separated by colons.";
    COLL_EXPLAIN: bool = "false", "Whether each distinct choice of a collective algorithm is printed, with its reason.";
    COLL_SHARED_AFTER: usize = "32",
        "The number of collective calls after which a communicator on one node gets shared memory for them. \
         Every 16 KiB in a call counts as one more call.";

    PROFILE: bool = "false",
        "Whether ranks tell `mpiexec` where their time goes. Its options `--profile`, `--trace` and `--report` set it.";
    TRACE_EVENTS: usize = "2000000",
        "The most events in the file of `mpiexec --trace`. Each rank keeps its first ones, up to an equal share.";
    CHECK: bool = "false", "Whether calls are checked for mistakes, as with `mpiexec --check`.";
    CHECK_FILE: String = "", "A file to which `mpiexec` appends the checker's report, in place of printing it.";
    DEADLOCK_SECONDS: usize = "10",
        "How long every rank must be blocked before `mpiexec` reports a deadlock: at least 2, or 0 for never.";
    REMOTE_SHELL: String = "ssh -x -T -o BatchMode=yes",
        "How `mpiexec` runs a command on another host. It adds the host's name and the command as two arguments.";
    LAUNCH_FANOUT: usize = "32",
        "How many hosts `mpiexec` contacts itself. Each of them contacts as many more, and so on.";
    HOST_TIMEOUT: usize = "20",
        "The seconds of silence after which `mpiexec` takes a host for dead, and ends the job.";
    PMIX_LIBRARY: String = "",
        "The PMIx client library to load under a launcher that speaks only PMIx. By default, `libpmix.so.2`.";

    GPU: bool = "true", "Whether buffers may lie in CUDA memory. Off, no address is ever looked up in the driver.";
    GPU_IPC: bool = "true",
        "Whether this process lets others on its machine map its device memory. Off, its data go through the host.";
    GPU_KEEP_MAPPINGS: bool = "true",
        "Whether other processes' device memory stays mapped between transfers. Off, memory that they free is \
         available again at once, and each transfer takes about 0.3 ms longer.";

    CC: String = "cc", "The C compiler that `mpicc` and `mpicc_abi` run.";
    CXX: String = "c++", "The C++ compiler that `mpicxx` and `mpicxx_abi` run.";
    FC: String = "gfortran", "The Fortran compiler that `mpifort` runs.";
}
