//! The hardware, and the limits that the kernel puts on this process.

use super::Finding::{self, Fine, Warning};
use rustix::process::{Resource, getrlimit};
use std::ffi::CStr;
use std::fs;

/// `mpiexec` holds this many descriptors for each rank.
const DESCRIPTORS_PER_RANK: u64 = 4;

pub fn cores() -> Finding {
    // The standard library takes the cgroup's quota into account, and the affinity mask does not.
    let usable = std::thread::available_parallelism().map_or(1, usize::from);
    let allowed = rustix::thread::sched_getaffinity(None).map_or(usable, |mask| mask.count() as usize);
    if usable < allowed {
        let cure = format!("run at most {usable} ranks, or raise the quota (docker run --cpus, or cpu.max)");
        return Warning(format!("{allowed} allowed, but the cgroup's quota pays for {usable}"), cure);
    }
    Fine(format!("{usable} allowed, with no quota below that; more ranks than that take turns"))
}

pub fn open_files() -> Finding {
    let Some(limit) = getrlimit(Resource::Nofile).maximum else { return Fine("no limit".into()) };
    let text = format!("at most {limit}, enough for about {} ranks on this machine", limit / DESCRIPTORS_PER_RANK);
    if limit < 1024 { Warning(text, "raise the hard limit (ulimit -Hn, or limits.conf)".into()) } else { Fine(text) }
}

pub fn networks() -> Finding {
    let is_up =
        |name: &String| fs::read_to_string(format!("/sys/class/net/{name}/operstate")).is_ok_and(|it| it == "up\n");
    let interfaces: Vec<_> = entries("/sys/class/net").into_iter().filter(is_up).collect();
    let adapters = [entries("/sys/class/infiniband"), entries("/sys/class/cxi")].concat();
    let list = |names: &[String]| if names.is_empty() { "none".to_owned() } else { names.join(", ") };
    Fine(format!("interfaces that are up: {}; RDMA adapters: {}", list(&interfaces), list(&adapters)))
}

pub fn gpu() -> Finding {
    let is_device = |name: &String| name.strip_prefix("nvidia").is_some_and(|number| number.parse::<u32>().is_ok());
    match entries("/dev").into_iter().filter(is_device).count() {
        0 => Fine("no NVIDIA device".into()),
        count if can_load(c"libcuda.so.1") => Fine(format!("{count} NVIDIA device(s), and the CUDA driver loads")),
        count => Warning(
            format!("{count} NVIDIA device(s), but libcuda.so.1 does not load"),
            "install the NVIDIA driver's libraries, or start the container with --gpus".into(),
        ),
    }
}

/// The names in `folder`, in order.
fn entries(folder: &str) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    names
}

fn can_load(library: &CStr) -> bool {
    // SAFETY: the name is a C string, and the library is one that a job would load too.
    !unsafe { libc::dlopen(library.as_ptr(), libc::RTLD_LAZY) }.is_null()
}
