//! Answering the ranks' PMI-1 requests.

use super::Launcher;
use super::hangs::Standstill;
use super::jobs::Phase;
use crate::job::{RankId, program_of};
use crate::tree::Order;
use anyhow::{Result, bail, ensure};
use std::collections::btree_map::Entry;
use tutti_bootstrap::exit_status;
use tutti_bootstrap::wire::{Blockage, KEY_LIMIT, Message, VALUE_LIMIT};
use tutti_profile::records::{ALLOWANCE_REQUEST, CLOCK_REQUEST, EVENTS_TOPIC, SUMMARY_TOPIC};

const JOB_NAME_LIMIT: usize = 256;

impl Launcher {
    /// Answers the requests that `bytes` complete.
    pub(super) fn on_request(&mut self, id: RankId, bytes: &[u8]) {
        self.rank(id).conversation().decoder.feed(bytes);
        if let Err(error) = self.answer_all(id) {
            self.fail(id, 1, &format!("made a request that mpiexec cannot serve: {error:#}"));
            self.job(id).end_conversation(id.rank);
        }
    }

    fn answer_all(&mut self, id: RankId) -> Result<()> {
        while let Some(request) = self.rank(id).conversation().decoder.next_message()? {
            if let Some(reply) = self.answer(id, &request)?.filter(|_| request.wants_reply()) {
                self.reply(id, &reply);
            }
        }
        Ok(())
    }

    pub(super) fn reply(&mut self, to: RankId, reply: &Message) {
        // The parent of a spawn may be gone by the time of the answer.
        if let Some(job) = self.jobs.get(&to.job) {
            self.node.obey(Order::Reply { host: job.host_of(to.rank), to, text: reply.encode() });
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
            "blocked" => {
                job.set_blockage(id.rank, Some(Blockage::decode(request)?));
                granted
            }
            "resumed" => {
                job.set_blockage(id.rank, None);
                self.standstill = Standstill::No;
                granted
            }
            "record" => {
                self.on_record(id, &word("topic")?, request.payload())?;
                granted
            }
            ALLOWANCE_REQUEST => granted.with("events", self.greet_profiler(id)),
            CLOCK_REQUEST => granted.with("nanoseconds", tutti_profile::clock::nanoseconds()),
            "get_maxes" => granted
                .with("kvsname_max", JOB_NAME_LIMIT)
                .with("keylen_max", KEY_LIMIT)
                .with("vallen_max", VALUE_LIMIT),
            "get_appnum" => granted.with("appnum", program_of(&job.programs, id.rank)),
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
            "alias" => {
                job.alias = Some(request.field("alias")?);
                granted
            }
            "get_afar" => {
                let (own, alias, rank, key) =
                    (job.host_of(id.rank), request.field("alias")?, request.field("rank")?, word("key")?);
                let job = self.jobs.values().find(|job| job.alias == Some(alias) && job.host_of(rank) != own);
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
                let Some(spawn) = job.ranks[id.rank].conversation().spawn.add(request)? else { return Ok(None) };
                let Err(error) = self.spawn(id, spawn) else { return Ok(None) };
                request.refused(&format!("{error:#}"))
            }
            unknown => bail!("PMI-1 has no command {unknown:?}"),
        }))
    }

    /// Takes what a rank has sent with `Client::send_record`.
    fn on_record(&mut self, id: RankId, topic: &str, bytes: &[u8]) -> Result<()> {
        match topic {
            SUMMARY_TOPIC => self.profile()?.take_summary(id, bytes),
            EVENTS_TOPIC => self.profile()?.take_events(id, bytes),
            tutti_check::TOPIC => self.on_check_records(id, bytes),
            _ => bail!("{id} sent {} bytes on the unknown topic {topic:?}", bytes.len()),
        }
    }

    fn enter_barrier(&mut self, id: RankId, reply: &Message) {
        let job = self.job(id);
        job.in_barrier.push(id.rank);
        if job.in_barrier.len() < job.ranks.len() {
            return self.check_for_deserter(id);
        }
        std::mem::take(&mut job.in_barrier).into_iter().for_each(|rank| self.reply(RankId { rank, ..id }, reply));
    }
}
