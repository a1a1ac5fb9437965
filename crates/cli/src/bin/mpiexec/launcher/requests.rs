//! Answering the ranks' PMI-1 requests.

use super::Launcher;
use super::exits::Exit;
use crate::binding::Policy;
use crate::job::{Phase, Program, RankId};
use anyhow::{Result, bail, ensure};
use rustix::io::Errno;
use rustix::net::{RecvFlags, SendFlags, recv, send};
use std::collections::btree_map::Entry;
use tutti_bootstrap::exit_status;
use tutti_bootstrap::wire::{KEY_LIMIT, Message, Spawn, VALUE_LIMIT};

const JOB_NAME_LIMIT: usize = 256;

impl Launcher {
    /// Answers what has come from a rank, and says whether anything had.
    pub(super) fn serve(&mut self, id: RankId) -> bool {
        let (rank, mut bytes) = (self.rank(id), [0; 4096]);
        let Some(socket) = &rank.socket else { return false };
        match recv(socket, &mut bytes, RecvFlags::DONTWAIT) {
            Err(Errno::AGAIN) => return false,
            Ok((0, _)) | Err(_) => self.hang_up(id),
            Ok((length, _)) => {
                rank.decoder.feed(&bytes[..length]);
                if let Err(error) = self.answer_all(id) {
                    self.fail(id, 1, &format!("made a request that mpiexec cannot serve: {error:#}"));
                    self.hang_up(id);
                }
            }
        }
        true
    }

    pub(super) fn hang_up(&mut self, id: RankId) {
        let Some(socket) = self.rank(id).socket.take() else { return };
        self.sockets.remove(&socket);
        // That is all that the launcher ever learns of its parent's end.
        if self.job(id).is_adopted() {
            self.on_exit(id, Exit::Status(0));
        }
    }

    fn answer_all(&mut self, id: RankId) -> Result<()> {
        while let Some(request) = self.rank(id).decoder.next_message()? {
            if let Some(reply) = self.answer(id, &request)?.filter(|_| request.wants_reply()) {
                self.reply(id, &reply.encode());
            }
        }
        Ok(())
    }

    /// A rank has one request open at most, so the reply fits. If the rank has gone, its exit is judged later.
    fn reply(&mut self, id: RankId, text: &str) {
        let Some(socket) = &self.rank(id).socket else { return };
        let sent = send(socket, text.as_bytes(), SendFlags::DONTWAIT | SendFlags::NOSIGNAL);
        if sent == Err(Errno::AGAIN) || sent.is_ok_and(|length| length < text.len()) {
            self.fail(id, 1, "does not read the replies to its PMI requests");
        }
    }

    /// The reply, unless it comes later or never.
    fn answer(&mut self, id: RankId, request: &Message) -> Result<Option<Message>> {
        let (job, granted) = (self.job(id), request.granted());
        let found = |field, value: Option<&String>| match value {
            Some(value) => request.granted().with(field, value),
            None => request.refused("not found"),
        };
        let word = |key| request.field::<String>(key);
        Ok(Some(match request.command() {
            "init" => {
                let version = word("pmi_version")?;
                ensure!(version == "1", "it speaks version {version} of PMI, and mpiexec speaks version 1");
                (job.ranks[id.rank].phase, job.uses_mpi) = (Phase::Initialized, true);
                self.check_for_deserter(id);
                granted.with("pmi_version", 1).with("pmi_subversion", 1)
            }
            "finalize" => {
                job.ranks[id.rank].phase = Phase::Finalized;
                granted
            }
            "abort" => {
                let code = request.field("exitcode").unwrap_or(1);
                self.fail(id, exit_status(code), &format!("aborted the job with code {code}"));
                return Ok(None);
            }
            "get_maxes" => granted
                .with("kvsname_max", JOB_NAME_LIMIT)
                .with("keylen_max", KEY_LIMIT)
                .with("vallen_max", VALUE_LIMIT),
            "get_appnum" => granted.with("appnum", job.ranks[id.rank].program),
            "get_my_kvsname" => granted.with("kvsname", &job.welcome.job),
            "get_universe_size" => granted.with("size", job.welcome.universe_size.unwrap_or(job.welcome.size)),
            "put" => {
                job.store.insert(word("key")?, word("value")?);
                granted
            }
            "get" => {
                let (name, key) = (word("kvsname")?, word("key")?);
                let job = self.jobs.values().find(|job| job.welcome.job == name);
                found("value", job.and_then(|job| job.store.get(&key)))
            }
            "barrier_in" => {
                self.enter_barrier(id, &granted);
                return Ok(None);
            }
            "publish_name" => match self.names.entry(word("service")?) {
                Entry::Occupied(_) => request.refused("already published"),
                Entry::Vacant(entry) => {
                    entry.insert(word("port")?);
                    granted
                }
            },
            "lookup_name" => found("port", self.names.get(&word("service")?)),
            "unpublish_name" => self.names.remove(&word("service")?).map_or(request.refused("not found"), |_| granted),
            "spawn" => {
                let Some(spawn) = job.ranks[id.rank].spawn.add(request)? else { return Ok(None) };
                self.spawn(spawn).map_or_else(|error| request.refused(&format!("{error:#}")), |()| granted)
            }
            unknown => bail!("PMI-1 has no command {unknown:?}"),
        }))
    }

    fn enter_barrier(&mut self, id: RankId, reply: &Message) {
        let job = self.job(id);
        job.in_barrier.push(id.rank);
        if job.in_barrier.len() < job.ranks.len() {
            return self.check_for_deserter(id);
        }
        let reply = reply.encode();
        std::mem::take(&mut job.in_barrier).into_iter().for_each(|rank| self.reply(RankId { rank, ..id }, &reply));
    }

    /// The new ranks are not bound, since their parents have the cores already.
    fn spawn(&mut self, Spawn { programs, entries, directory }: Spawn) -> Result<()> {
        ensure!(!self.ending.has_begun(), "the job is ending");
        let programs = programs.into_iter().map(|program| Program::spawned(program, directory.clone()));
        self.start(&programs.collect::<Result<Vec<_>>>()?, Policy::None, None)?.store.extend(entries);
        Ok(())
    }
}
