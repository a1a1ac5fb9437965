//! Sends, receives and probes, and the types of one-sided calls.

use super::arguments::Arguments;
use super::operations::{Operation, Upshot};
use super::{Checker, checker};
use crate::kinds;
use crate::observation::Function;
use crate::prelude::*;
use std::collections::HashMap;
use tutti_check::record::{Data, Ending, Fate, Id, Index, Record, Transfer, Way};

/// The receives that matched probes have started, by the message's handle.
#[derive(Default)]
pub(super) struct Claimed(HashMap<Word, (Id, Fate)>);

impl Checker {
    /// The call's buffer of one of `kinds`. An object has none, and a buffer that the call will refuse is an error.
    fn buffer(&mut self, arguments: Arguments, kinds: &[&str]) -> Result<Option<(Buffer, Data)>, ()> {
        let Some(index) = arguments.find(kinds) else { return Ok(None) };
        let (count, datatype) = arguments.shape(index).ok_or(())?;
        let buffer = arguments.items(index, count, datatype).ok_or(())?;
        let data = self.journal.data(datatype, buffer.len());
        Ok(Some((buffer, data)))
    }

    pub(super) fn describe_transfer(&mut self, arguments: Arguments, site: Index) -> Option<Operation> {
        let (comm, place) = (arguments.comm()?, self.place(arguments)?.place);
        let mut operation = Operation::default();
        let to = arguments.of_kind("dest").map(|to| kinds::destination(to, comm)).transpose().ok()?;
        if let Some(to) = to.flatten() {
            let way = match arguments.row.body {
                body if body.contains("ssend") => Way::SynchronousSend,
                body if body.contains("bsend") => Way::BufferedSend,
                _ => Way::Send,
            };
            let (buffer, data) = self.buffer(arguments, &["send_data", "inout_data"]).ok()?.unzip();
            let tag = Some(kinds::tag(arguments.of_kind("tag")?).ok()?);
            let in_job = Some(comm.peers().get(to).index()).filter(|&index| index < comm.engine().job_size());
            let (peer, peer_in_job) = (Some(to as u32), in_job.map(|index| index as u32));
            operation.transfers.push(Transfer { id: 0, site, way, place, peer, peer_in_job, tag, data });
            operation.access.reads.extend(buffer);
        }
        let from = arguments.of_kind("source").map(|from| kinds::source(from, comm)).transpose().ok()?;
        if let Some(from) = from.filter(|&from| from != Source::Null) {
            let (buffer, data) = self.buffer(arguments, &["receive_data", "inout_data"]).ok()?.unzip();
            let tag = kinds::any_tag(arguments.of_kind("any_tag")?).ok()?;
            let peer = if let Source::Rank(rank) = from { Some(rank as u32) } else { None };
            let way = Way::Receive;
            operation.transfers.push(Transfer { id: 0, site, way, place, peer, peer_in_job: None, tag, data });
            operation.access.writes.extend(buffer);
            if arguments.find(&["inout_data"]).is_some() {
                operation.access.reads.clear();
            }
        }
        Some(operation)
    }

    pub(super) fn describe_matched_receive(&mut self, arguments: Arguments, site: Index) -> Option<Operation> {
        let (buffer, data) = self.buffer(arguments, &["receive_data"]).ok()??;
        let handle = arguments.handle_at((arguments.find(&["owned_message"])?, ObjectKind::Message))?;
        let (id, fate) = self.claimed.0.remove(&handle)?;
        self.journal.write(&Record::Buffer(id, site, data));
        self.journal.write(&Record::Fate(id, fate));
        let mut operation = Operation::default();
        operation.access.writes.push(buffer);
        Some(operation)
    }

    /// A one-sided call is a message whose origin describes both ends.
    pub(super) fn note_one_sided(&mut self, arguments: Arguments) -> Option<()> {
        let (count, datatype) = (arguments.named("target_count")?, arguments.named("target_datatype")?);
        let datatype = datatype.committed().ok()?;
        let target = self.journal.data(datatype, count.count().ok()?.checked_mul(datatype.size())?);
        for (kind, is_sent) in [("send_data", true), ("receive_data", false)] {
            let own = self.buffer(arguments, &[kind]).ok()?.map(|(_, own)| own);
            if let Some(own) = own.filter(|own| own.signature != target.signature) {
                let (from, to) = if is_sent { (own, target) } else { (target, own) };
                let site = self.journal.site(arguments.name);
                self.journal.write(&Record::OneSided(site, from, to));
            }
        }
        Some(())
    }

    /// A matched probe takes its place in the order of receives, though the buffer comes later.
    fn claim(&mut self, arguments: Arguments, handle: Word, is_choice: bool) -> Option<()> {
        let message = Object::<Message>::find(handle, arguments.flavor()).filter(|message| !message.is_predefined())?;
        let (status, place, way) = (message.status(), self.place(arguments)?.place, Way::Receive);
        let (id, site) = (self.next_id(), self.journal.site(arguments.name));
        let (peer, tag) = (Some(status.source as u32), Some(status.tag));
        self.journal.write(&Record::Transfer(Transfer {
            id,
            site,
            way,
            place,
            peer,
            peer_in_job: None,
            tag,
            data: None,
        }));
        let was_probed = self.course.probed.remove(&place.id);
        self.end(id, if is_choice || was_probed { Ending::Chosen } else { Ending::Awaited(site) });
        self.claimed.0.insert(handle, (id, Upshot::Over(status).fate(way)));
        Some(())
    }
}

/// Notes a probe that has succeeded, whether or not it has found a message.
pub(super) fn note_probe(arguments: Arguments) {
    let source =
        arguments.of_kind("source").zip(arguments.comm()).and_then(|(from, comm)| kinds::source(from, comm).ok());
    if arguments.results("flag_out", 1) == Some(&[0]) || source == Some(Source::Null) {
        return;
    }
    let is_choice = source == Some(Source::Any) || matches!(arguments.function, Function::Iprobe | Function::Improbe);
    let mut checker = checker();
    if let Some(handle) = arguments.find(&["new_message"]).and_then(|at| arguments.handle_at((at, ObjectKind::Message)))
    {
        checker.claim(arguments, handle, is_choice);
    } else if let Some(id) = checker.place(arguments).map(|known| known.place.id).filter(|_| is_choice) {
        checker.course.probed.insert(id);
    }
}
