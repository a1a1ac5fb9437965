//! Splitting a communicator, in one allgather (two for an intercommunicator).

use super::Communicator;
use crate::hardware::machine_id;
use crate::{Info, ProcessSet, Resource};
use bytemuck::{Pod, Zeroable};
use tutti_base::{Result, ensure};
use tutti_engine::{Members, Process};

/// What the members of each part of [`Communicator::split_type`] have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SplitType {
    /// They can share memory.
    SharedMemory,
    /// They are bound within one instance of this hardware. A process that is not gets no communicator.
    Hardware(Resource),
    /// [`SplitType::Hardware`], for the largest kind that does not hold all the processes.
    Unguided,
    /// They are in the same process set of this name.
    ProcessSet(ProcessSet),
}

impl SplitType {
    /// The info key that names a kind of hardware, in a guided split and on the communicator that results.
    pub const RESOURCE_KEY: &str = "mpi_hw_resource_type";

    /// What `mpi_hw_resource_type` asks for, if it names anything known.
    pub fn hardware_guided(info: &Info) -> Option<Self> {
        match info.text(Self::RESOURCE_KEY)? {
            "mpi_shared_memory" => Some(Self::SharedMemory),
            name => Resource::from_name(name).map(Self::Hardware),
        }
    }

    /// What `mpi_hw_resource_type` or `mpi_pset_name` asks for, if it names anything known.
    pub fn resource_guided(info: &Info) -> Result<Option<Self>> {
        let Some(name) = info.text("mpi_pset_name") else { return Ok(Self::hardware_guided(info)) };
        let both = info.get(Self::RESOURCE_KEY).is_some();
        ensure!(!both, Info, "info sets both mpi_pset_name and {}; set one", Self::RESOURCE_KEY);
        Ok(ProcessSet::from_name(name).ok().map(Self::ProcessSet))
    }

    /// A number that is equal only for equal types.
    fn code(self) -> u32 {
        match self {
            Self::SharedMemory => 0,
            Self::Unguided => 1,
            Self::Hardware(resource) => 0x100 + resource as u32,
            Self::ProcessSet(set) => 0x200 + set as u32,
        }
    }
}

/// Stands for no colour, no type and no instance.
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Colored {
    color: u32,
    key: i32,
}

/// What a process tells the others in a split by type. It is the same for all types, since a process that takes no
/// part does not know which one the others asked for.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Placed {
    code: u32,
    key: i32,
    instances: [u32; Resource::ALL.len()],
    machine: [u32; 2],
}

/// One value from each process of the local group, and of the remote group if there is one.
struct Census<'a, T> {
    parent: &'a Communicator,
    sequence: u64,
    local: Vec<T>,
    remote: Vec<T>,
}

impl<'a, T: Pod> Census<'a, T> {
    fn take(parent: &'a Communicator, mine: T) -> Result<Self> {
        let sequence = parent.next_sequence();
        let local = parent.local_team().allgather(&[mine])?;
        let remote = if parent.is_inter() { parent.team.allgather(&[mine])? } else { Vec::new() };
        Ok(Self { parent, sequence, local, remote })
    }

    /// The communicator of the processes that have a key, in the order of their keys and then of their old ranks.
    fn part(&self, key_of: impl Fn(Process, &T) -> Option<i32>) -> Option<Communicator> {
        let side = |members: &Members, values: &[T]| -> Members {
            let keyed =
                members.iter().zip(values).filter_map(|(process, value)| Some((key_of(process, value)?, process)));
            let mut keyed: Vec<_> = keyed.collect();
            keyed.sort_by_key(|&(key, _)| key);
            keyed.into_iter().map(|(_, process)| process).collect()
        };
        let remote = self.parent.team.remote().map(|remote| side(remote, &self.remote));
        if remote.as_ref().is_some_and(Members::is_empty) {
            return None;
        }
        self.parent.part(self.sequence, side(self.parent.members(), &self.local), remote)
    }
}

impl Communicator {
    /// A communicator for each colour (under 2^31), ranked by `key` and then by old rank. A process gets none if it
    /// gives no colour, or if nobody on the other side of an intercommunicator gives the same.
    pub fn split(&self, color: Option<u32>, key: i32) -> Result<Option<Self>> {
        ensure!(color.is_none_or(|color| color.cast_signed() >= 0), Arg, "color must be under 2^31");
        let census = Census::take(self, Colored { color: color.unwrap_or(NONE), key })?;
        Ok(color.and_then(|color| census.part(|_, other| (other.color == color).then_some(other.key))))
    }

    /// [`Communicator::split`] by where the processes run. A hardware split names its kind in the new hints.
    pub fn split_type(&self, kind: Option<SplitType>, key: i32) -> Result<Option<Self>> {
        let instances = Resource::ALL.map(|resource| {
            let needed = kind == Some(SplitType::Unguided) || kind == Some(SplitType::Hardware(resource));
            needed.then(|| resource.instance()).flatten().unwrap_or(NONE)
        });
        let engine = self.engine();
        // The launcher's map of nodes covers only one job.
        let machine = if self.is_one_job() { [engine.node_of(engine.me()) as u32, 0] } else { machine_id() };
        let mine = Placed { code: kind.map_or(NONE, SplitType::code), key, instances, machine };
        let census = Census::take(self, mine)?;
        let part = |belongs: &dyn Fn(Process, &Placed) -> bool| {
            census.part(|process, other| (other.code == mine.code && belongs(process, other)).then_some(other.key))
        };
        let together = |resource: Resource, other: &Placed| {
            other.instances[resource as usize] == instances[resource as usize] && other.machine == machine
        };
        let hardware_part = |resource: Resource| {
            let bound = instances[resource as usize] != NONE;
            let part = part(&|_, other| bound && together(resource, other))?;
            part.hints().insert(SplitType::RESOURCE_KEY, resource.uri());
            Some(part)
        };
        Ok(kind.and_then(|kind| match kind {
            SplitType::SharedMemory => part(&|process, _| process == engine.me() || engine.shares_memory_with(process)),
            SplitType::ProcessSet(set) => {
                let members = set.members(engine);
                part(&|process, _| members.rank_of(process).is_some())
            }
            SplitType::Hardware(resource) => hardware_part(resource),
            SplitType::Unguided => {
                // If any two processes differ, each differs from some other, so all find the same kind.
                let divides = |&resource: &Resource| {
                    let mut others = census.local.iter().chain(&census.remote).filter(|other| other.code == mine.code);
                    others.any(|other| !together(resource, other))
                };
                hardware_part(Resource::ALL.into_iter().find(divides)?)
            }
        }))
    }
}
