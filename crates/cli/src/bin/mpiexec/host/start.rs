//! Starting this host's ranks of a job.

use super::binding::Binding;
use super::{Host, Share};
use crate::job::{CannotRun, Executable, Input, Launch, RankId, program_of};
use crate::system::{self, Group, Start};
use crate::tree::Event;
use anyhow::{Context, Result, ensure};
use rustix::net::{AddressFamily, SocketFlags, SocketType, socketpair};
use rustix::pipe::{PipeFlags, pipe_with};
use rustix::process::{Resource, getrlimit, setrlimit};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ffi::CString;
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use tutti_bootstrap::wire::Welcome;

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
const SPARE_DESCRIPTORS: usize = 256;

impl Host {
    /// Reports how it went, unless the job has no rank here. A failure leaves no process.
    pub(super) fn start(&mut self, mut launch: Launch) {
        let Some(node) = launch.hosts.iter().position(|&host| host == self.index) else { return };
        for program in &mut launch.programs {
            program.origin = program.origin.take().or_else(|| self.directory.clone());
        }
        let event = self.start_node(&launch, node).unwrap_or_else(|error| {
            self.cancel(launch.number);
            let status = error.downcast_ref().map_or(1, CannotRun::status);
            Event::NotStarted { job: launch.number, host: self.index, status, reason: format!("{error:#}") }
        });
        self.events.push_back(event);
    }

    fn start_node(&mut self, launch: &Launch, node: usize) -> Result<Event> {
        let (job, (welcome, _)) = (launch.number, Welcome::decode(&launch.welcome)?);
        let count = welcome.nodes.ranks_on(node).count();
        // A job's group costs about as many descriptors as one more rank.
        self.make_room_for(count + self.running.len() + self.shares.len())?;
        let mut executables = BTreeMap::new();
        for index in welcome.nodes.ranks_on(node).map(|rank| program_of(&launch.programs, rank)) {
            let Entry::Vacant(entry) = executables.entry(index) else { continue };
            let environment =
                &mut entry.insert(launch.programs[index].prepare(self.environment.clone(), &RESERVED)?).environment;
            let own = Welcome { app_number: Some(index), ..welcome.clone() }.encode(std::process::id());
            environment.extend([variable(Welcome::VARIABLE, own), variable("PMI_SIZE", welcome.size)]);
            environment.push(variable("MPI_LOCALNRANKS", count));
            environment.extend((job > 0).then(|| variable("PMI_SPAWNED", 1)));
        }

        let binding = Binding::choose(launch.policy, count, self.cores);
        let describe = |(place, rank)| format!("rank {rank} is {}", binding.describe(place));
        let notes = welcome.nodes.ranks_on(node).enumerate().filter(|_| launch.report_bindings).map(describe).collect();
        self.shares.insert(job, Share { running: 0, group: None, binding });
        let start = |(place, rank)| {
            let (index, input) =
                (program_of(&launch.programs, rank), if rank == 0 { launch.input } else { Input::Nothing });
            let pid = self.start_rank(RankId { job, rank }, place, &executables[&index], input);
            Ok((rank, pid.map_err(|cause| launch.programs[index].cannot_run(cause))?))
        };
        Ok(Event::Started {
            job,
            ranks: welcome.nodes.ranks_on(node).enumerate().map(start).collect::<Result<_>>()?,
            notes,
        })
    }

    /// `place` counts the job's ranks on this host. Returns the process id.
    fn start_rank(&mut self, id: RankId, place: usize, executable: &Executable, input: Input) -> io::Result<i32> {
        let (socket, far_end) = socketpair(AddressFamily::UNIX, SocketType::STREAM, SocketFlags::CLOEXEC, None)?;
        self.sockets.add(id, socket)?;
        let open_pipe = |stream| {
            let (pipe, far_end) = pipe_with(PipeFlags::CLOEXEC)?;
            self.pipes.add((id, stream), pipe).map(|()| far_end)
        };
        let pipes = (0..self.streams).map(open_pipe).collect::<io::Result<Vec<_>>>()?;
        let feed = (input == Input::Forwarded).then(|| self.open_feed()).transpose()?;
        let given = if input == Input::Inherited { rustix::stdio::stdin() } else { self.nothing_to_read.as_fd() };
        let own = [
            variable("PMI_FD", far_end.as_raw_fd()),
            variable("PMI_RANK", id.rank),
            variable("MPI_LOCALRANKID", place),
        ];
        let share = self.shares.get_mut(&id.job).expect("the share was just made");
        let pid = system::start(&Start {
            path: &executable.path,
            arguments: &executable.arguments,
            environment: [&executable.environment, &own],
            directory: executable.directory.as_ref().map(AsFd::as_fd),
            input: feed.as_ref().map_or(given, AsFd::as_fd),
            output: pipes[0].as_fd(),
            errors: pipes[pipes.len() - 1].as_fd(),
            socket: Some(far_end.as_fd()),
            processors: share.binding.mask(place).as_ref(),
            group: share.group.as_ref().map(Group::leader),
        })?;
        self.running.insert(pid, id);
        share.running += 1;
        if share.group.is_none() {
            share.group = Some(Group::led_by(pid)?);
        }
        Ok(pid.as_raw_nonzero().get())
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

fn variable(name: &str, value: impl std::fmt::Display) -> CString {
    CString::new(format!("{name}={value}")).expect("the launcher's own variables hold no zero byte")
}
