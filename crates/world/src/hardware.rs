//! Which parts of the machine this process is bound to, as Linux describes them.

use crate::Info;
use rustix::thread::{CpuSet, sched_getaffinity};
use std::fs;
use std::path::{Path, PathBuf};

/// A kind of hardware that several processes may share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    /// The whole node.
    Machine,
    /// A socket.
    Package,
    /// A domain of memory with uniform access.
    NumaNode,
    /// A third-level cache.
    L3Cache,
    /// A second-level cache.
    L2Cache,
    /// A first-level cache.
    L1Cache,
    /// A core.
    Core,
    /// A hardware thread.
    Thread,
}

const SCHEME: &str = "hwloc://";

impl Resource {
    /// Every kind, the largest first.
    pub const ALL: [Self; 8] = [
        Self::Machine,
        Self::Package,
        Self::NumaNode,
        Self::L3Cache,
        Self::L2Cache,
        Self::L1Cache,
        Self::Core,
        Self::Thread,
    ];

    /// The names that users know from hwloc, the usual one first.
    const fn names(self) -> &'static [&'static str] {
        match self {
            Self::Machine => &["Machine", "Node", "Host"],
            Self::Package => &["Package", "Socket"],
            Self::NumaNode => &["NUMANode", "NUMA"],
            Self::L3Cache => &["L3Cache", "L3", "L3uCache", "L3dCache"],
            Self::L2Cache => &["L2Cache", "L2", "L2uCache", "L2dCache"],
            Self::L1Cache => &["L1Cache", "L1", "L1uCache", "L1dCache"],
            Self::Core => &["Core"],
            Self::Thread => &["PU", "HWThread"],
        }
    }

    /// Its name as a value of `mpi_hw_resource_type`, such as `hwloc://Core`.
    pub fn uri(self) -> String {
        format!("{SCHEME}{}", self.names()[0])
    }

    /// The kind of that name, in any case, with or without `hwloc://`.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let name = name.strip_prefix(SCHEME).unwrap_or(&name);
        Self::ALL.into_iter().find(|kind| kind.names().iter().any(|known| known.eq_ignore_ascii_case(name)))
    }

    /// A number for the one instance on this machine that the calling thread is confined to, if there is one.
    pub fn instance(self) -> Option<u32> {
        let allowed = sched_getaffinity(None).ok()?;
        self.instance_of(Path::new("/sys/devices/system/cpu"), (0..CpuSet::MAX_CPU).filter(|&cpu| allowed.is_set(cpu)))
    }

    fn instance_of(self, root: &Path, cpus: impl Iterator<Item = usize>) -> Option<u32> {
        let mut instances = cpus.map(|cpu| self.around(root, cpu));
        let first = instances.next()??;
        instances.all(|instance| instance == Some(first)).then_some(first)
    }

    /// The instance that holds `cpu`. Most are known by the lowest CPU in them.
    fn around(self, root: &Path, cpu: usize) -> Option<u32> {
        let folder = root.join(format!("cpu{cpu}"));
        let cache = |level| {
            let mut caches = (0..).map(|index| folder.join(format!("cache/index{index}"))).take_while(|at| at.is_dir());
            leading_number(caches.find(|at| leading_number(at.join("level")) == Some(level))?.join("shared_cpu_list"))
        };
        match self {
            Self::Machine => Some(0),
            Self::Package => leading_number(folder.join("topology/core_siblings_list")),
            Self::NumaNode => {
                let mut entries = fs::read_dir(&folder).ok()?.flatten();
                entries.find_map(|entry| entry.file_name().to_str()?.strip_prefix("node")?.parse().ok())
            }
            Self::L3Cache => cache(3),
            Self::L2Cache => cache(2),
            Self::L1Cache => cache(1),
            Self::Core => leading_number(folder.join("topology/thread_siblings_list")),
            Self::Thread => cpu.try_into().ok(),
        }
    }
}

fn leading_number(file: PathBuf) -> Option<u32> {
    fs::read_to_string(file).ok()?.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
}

/// A number that only processes under the same running kernel share.
pub(crate) fn machine_id() -> [u32; 2] {
    let id = fs::read("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    bytemuck::cast(tutti_engine::Context::from_key(&id).to_bits())
}

/// For each kind of hardware, whether the calling thread is confined to one instance of it.
pub fn hardware_info() -> Info {
    let mut info = Info::new();
    for kind in Resource::ALL {
        info.insert(kind.uri(), kind.instance().is_some().to_string());
    }
    info
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_binding_lies_in_the_instances_that_hold_all_its_cpus() -> std::io::Result<()> {
        // Two sockets of two cores of two threads, with no second-level cache.
        let root = tempfile::tempdir()?;
        for cpu in 0..8 {
            let (socket, core) = (format!("{}-{}\n", cpu & !3, cpu | 3), format!("{},{}\n", cpu & !1, cpu | 1));
            let folder = root.path().join(format!("cpu{cpu}"));
            for part in ["topology", "cache/index0", "cache/index1", &format!("node{}", cpu / 4)] {
                fs::create_dir_all(folder.join(part))?;
            }
            fs::write(folder.join("topology/core_siblings_list"), &socket)?;
            fs::write(folder.join("topology/thread_siblings_list"), &core)?;
            for (index, level, cpus) in [(0, "1\n", &core), (1, "3\n", &socket)] {
                fs::write(folder.join(format!("cache/index{index}/level")), level)?;
                fs::write(folder.join(format!("cache/index{index}/shared_cpu_list")), cpus)?;
            }
        }
        let instances = |cpus: &[usize]| Resource::ALL.map(|kind| kind.instance_of(root.path(), cpus.iter().copied()));
        assert_eq!(instances(&[7]), [Some(0), Some(4), Some(1), Some(4), None, Some(6), Some(6), Some(7)]);
        assert_eq!(instances(&[1, 2]), [Some(0), Some(0), Some(0), Some(0), None, None, None, None]);
        assert_eq!(instances(&[3, 4]), [Some(0), None, None, None, None, None, None, None]);
        Ok(())
    }

    #[test]
    fn names_are_read_in_any_usual_spelling() {
        assert_eq!(Resource::ALL.map(|kind| Resource::from_name(&kind.uri())), Resource::ALL.map(Some));
        assert_eq!([Resource::from_name("socket"), Resource::from_name("gpu")], [Some(Resource::Package), None]);
    }
}
