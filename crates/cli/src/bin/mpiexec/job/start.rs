//! Starting the processes of a job.

use super::program::{Environment, Executable};
use super::{Job, Program, Rank, RankId};
use crate::binding::{Binding, Policy};
use crate::options::Options;
use crate::output::Output;
use crate::system::{self, Group, Start};
use anyhow::{Context, Result, ensure};
use rustix::net::{AddressFamily, SocketFlags, SocketType, socketpair};
use rustix::process::{Resource, getppid, getrlimit, setrlimit};
use std::ffi::{CString, OsStr};
use std::fs::File;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use tutti_base::settings;
use tutti_bootstrap::NodeMap;
use tutti_bootstrap::wire::{MAPPING_KEY, Welcome};

/// What only the launcher may set. One that runs inside another job inherits that job's values.
const RESERVED: [&str; 9] = [
    "PMI_FD",
    "PMI_PORT",
    "PMI_ID",
    "PMI_RANK",
    "PMI_SIZE",
    "PMI_SPAWNED",
    "MPI_LOCALRANKID",
    "MPI_LOCALNRANKS",
    Welcome::VARIABLE,
];

/// A socket and two pipes, and one for the ranks, which inherit the limit, to spare for each peer.
const DESCRIPTORS_PER_RANK: usize = 4;
const SPARE_DESCRIPTORS: usize = 64;

/// What all the jobs of one launcher start from.
#[derive(Debug)]
pub struct Site {
    environment: Environment,
    /// What the affinity mask and the cgroup's quota allow.
    cores: usize,
    universe_size: Option<usize>,
    nothing_to_read: File,
}

impl Site {
    pub fn new(options: &Options) -> Result<Self> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let mut environment: Environment = std::env::vars_os().collect();
        let set_by_user = settings::LOCAL_CORES.get() != 0 && !environment.contains_key(OsStr::new(Welcome::VARIABLE));
        if !set_by_user {
            environment.insert(settings::LOCAL_CORES.name.into(), cores.to_string().into());
        }
        environment.extend(options.variables.iter().cloned());
        let nothing_to_read = File::open("/dev/null").context("cannot open /dev/null")?;
        Ok(Self { environment, cores, universe_size: options.universe_size, nothing_to_read })
    }

    /// A job of `size` ranks, none of which exists yet.
    fn plan(&self, size: usize, commands: Vec<String>, binding: Binding) -> Job {
        let (nodes, universe_size) = (NodeMap::regular(size, size), self.universe_size.or(Some(self.cores.max(size))));
        Job {
            store: [(MAPPING_KEY.to_owned(), nodes.to_string())].into(),
            welcome: Welcome { job: Welcome::new_job_name(), size, app_number: None, universe_size, nodes },
            ranks: Vec::with_capacity(size),
            commands,
            in_barrier: Vec::new(),
            uses_mpi: false,
            exited: 0,
            first_silent_exit: None,
            binding,
            group: None,
        }
    }

    /// The job of the singleton that started this launcher, with its socket as standard input.
    pub fn adopt(&self) -> Result<Job> {
        let mut job = self.plan(1, vec!["the singleton".to_owned()], Binding::default());
        let parent = getppid().context("there is no singleton to serve")?;
        job.ranks.push(Rank::new(parent, 0, rustix::stdio::stdin().try_clone_to_owned()?));
        Ok(job)
    }

    /// Starts job `number` beside `others` running ranks; its rank 0 reads `input`. A failure leaves no process.
    pub fn start(
        &self,
        number: u32,
        programs: &[Program],
        policy: Policy,
        input: Option<BorrowedFd<'_>>,
        others: usize,
        output: &mut Output,
    ) -> Result<Job> {
        let size = programs.iter().fold(0usize, |size, program| size.saturating_add(program.count));
        ensure!(size > 0, "a job needs at least one rank");
        self.make_room_for(size.saturating_add(others))?;
        let prepare = |program: &Program| program.prepare(self.environment.clone(), &RESERVED);
        let executables = programs.iter().map(prepare).collect::<Result<Vec<_>>>()?;
        let commands = programs.iter().map(|program| program.command.to_string_lossy().into_owned()).collect();
        let mut job = self.plan(size, commands, Binding::choose(policy, size, self.cores));

        for (index, (program, mut executable)) in programs.iter().zip(executables).enumerate() {
            let welcome = Welcome { app_number: Some(index), ..job.welcome.clone() }.encode(std::process::id());
            executable.environment.push(variable(Welcome::VARIABLE, welcome));
            executable.environment.extend([variable("PMI_SIZE", size), variable("MPI_LOCALNRANKS", size)]);
            executable.environment.extend((number > 0).then(|| variable("PMI_SPAWNED", 1)));
            for _ in 0..program.count {
                let id = RankId { job: number, rank: job.ranks.len() };
                let input = input.filter(|_| id.rank == 0).unwrap_or(self.nothing_to_read.as_fd());
                job.start_rank(id, index, &executable, input, output).map_err(|cause| program.cannot_run(cause))?;
            }
        }
        Ok(job)
    }

    /// Raises the limit on descriptors if `ranks` ranks need it.
    fn make_room_for(&self, ranks: usize) -> Result<()> {
        let needed = ranks.saturating_mul(DESCRIPTORS_PER_RANK).saturating_add(self.cores + SPARE_DESCRIPTORS) as u64;
        let mut limit = getrlimit(Resource::Nofile);
        let maximum = limit.maximum.unwrap_or(u64::MAX);
        ensure!(needed <= maximum, "{ranks} ranks need {needed} open files, but the limit (`ulimit -Hn`) is {maximum}");
        if limit.current.is_some_and(|current| current < needed) {
            limit.current = Some(needed);
            setrlimit(Resource::Nofile, limit).context("cannot raise the limit on open files")?;
        }
        Ok(())
    }
}

impl Job {
    fn start_rank(
        &mut self,
        id: RankId,
        program: usize,
        executable: &Executable,
        input: BorrowedFd<'_>,
        output: &mut Output,
    ) -> std::io::Result<()> {
        let (socket, far_end) = socketpair(AddressFamily::UNIX, SocketType::STREAM, SocketFlags::CLOEXEC, None)?;
        let pipes = output.attach(id)?;
        let own = [
            variable("PMI_FD", far_end.as_raw_fd()),
            variable("PMI_RANK", id.rank),
            variable("MPI_LOCALRANKID", id.rank),
        ];
        let pid = system::start(&Start {
            path: &executable.path,
            arguments: &executable.arguments,
            environment: [&executable.environment, &own],
            directory: executable.directory.as_ref().map(AsFd::as_fd),
            input,
            output: pipes[0].as_fd(),
            errors: pipes[pipes.len() - 1].as_fd(),
            socket: far_end.as_fd(),
            processors: self.binding.mask(id.rank).as_ref(),
            group: self.group.as_ref().map(Group::leader),
        })?;
        self.ranks.push(Rank::new(pid, program, socket));
        drop((far_end, pipes));
        if self.group.is_none() {
            self.group = Some(Group::led_by(pid)?);
        }
        Ok(())
    }
}

fn variable(name: &str, value: impl std::fmt::Display) -> CString {
    CString::new(format!("{name}={value}")).expect("the launcher's own variables hold no zero byte")
}
