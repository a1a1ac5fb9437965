//! The first exchanges with a launcher.

use super::connection::Connection;
use super::process;
use crate::NodeMap;
use crate::wire::{MAPPING_KEY, Message, Welcome};
use std::net::TcpStream;
use tutti_base::{Result, ensure, error};

/// A launcher that has accepted this process.
pub(super) struct Greeted {
    pub connection: Connection,
    pub rank: usize,
    pub welcome: Welcome,
    /// The process that made the socket, unless that is a network connection.
    pub launcher: Option<u32>,
}

/// The request that starts, or starts again, a process's use of MPI.
pub(super) fn init() -> Message {
    Message::new("init").with("pmi_version", 1).with("pmi_subversion", 1)
}

pub(super) fn over_descriptor(descriptor: i32, rank: usize, size: usize, job: Option<&str>) -> Result<Greeted> {
    let (socket, launcher) = process::take_socket(descriptor)?;
    // Another launcher, started by a rank of Tutti's, passes that rank's welcome on without knowing it.
    let welcome = std::env::var(Welcome::VARIABLE).ok().and_then(|text| Welcome::decode(&text).ok());
    match welcome.filter(|&(_, author)| author == launcher) {
        Some((welcome, _)) => {
            let connection = Connection::new(socket, true);
            connection.tell(init())?;
            Ok(Greeted { connection, rank, welcome, launcher: Some(launcher) })
        }
        None => Ok(Greeted { launcher: Some(launcher), ..interview(Connection::new(socket, false), rank, size, job)? }),
    }
}

pub(super) fn over_port(address: &str, id: usize) -> Result<Greeted> {
    let stream = TcpStream::connect(address).and_then(|stream| stream.set_nodelay(true).map(|()| stream));
    let stream = stream.map_err(|cause| error!(Other, "cannot reach the launcher at PMI_PORT={address}: {cause}"))?;
    let connection = Connection::new(stream.into(), false);
    connection.call(Message::new("initack").with("pmiid", id))?;
    let size = connection.receive()?.field("size")?;
    let rank = connection.receive()?.field("rank")?;
    connection.receive()?.field::<i32>("debug")?;
    interview(connection, rank, size, None)
}

/// Agrees on PMI-2 if the launcher has named the `job` for that, or speaks nothing else, and otherwise on PMI-1.
fn agree_on_version(connection: &mut Connection, job: Option<&str>) -> Result<()> {
    let newer = Message::new("init").with("pmi_version", 2).with("pmi_subversion", 0);
    let [first, second] = if job.is_some() { [newer, init()] } else { [init(), newer] };
    let mut reply = connection.exchange(&[first])?;
    if reply.refusal().is_some() {
        reply = connection.call(second)?;
    }
    connection.is_version2 = reply.get("pmi_version") == Some("2");
    Ok(())
}

/// Asks a launcher for all that Tutti's own would have put in the environment.
pub(super) fn interview(mut connection: Connection, rank: usize, size: usize, job: Option<&str>) -> Result<Greeted> {
    ensure!(rank < size, Other, "the launcher made this process rank {rank} of {size}");
    agree_on_version(&mut connection, job)?;
    let about_program = match connection.is_version2 {
        true => Message::new("fullinit")
            .with("pmijobid", job.unwrap_or("0"))
            .with("pmirank", rank)
            .with("threaded", "FALSE"),
        false => Message::new("get_appnum"),
    };
    let app_number = connection.call(about_program)?.field("appnum").ok();
    let job: String = connection.call(Message::new("get_my_kvsname"))?.field("kvsname")?;
    let universe_size = connection.exchange(&[Message::new("get_universe_size")])?.field("size").ok();
    let mapping = connection.exchange(&[Message::new("get").with("kvsname", &job).with("key", MAPPING_KEY)])?;
    let nodes = mapping.get("value").and_then(|text| NodeMap::parse(text, size));
    // A launcher that does not say where the ranks are promises no shared memory.
    let nodes = nodes.unwrap_or_else(|| NodeMap::regular(size, 1));
    Ok(Greeted {
        connection,
        rank,
        welcome: Welcome { job, size, app_number, universe_size, nodes, spans_hosts: false },
        launcher: None,
    })
}
