//! How the processes of a job find each other: one barrier, and a few reads from the launcher, whatever its size.

use crate::{Context, Engine, Identity, Process, cores};
use tutti_base::{Error, Result, error, settings};
use tutti_bootstrap::Client;
use tutti_transport::{Directory, Endpoint, Fabric, Host, Network, Node, Secret};

pub(crate) struct Joined {
    pub node: &'static Node,
    /// The job's id: the name of rank 0's [`Host`].
    pub job: u64,
    /// Rank 0's wish.
    pub threaded: bool,
    pub uses_network: bool,
}

fn host_key(rank: usize) -> String {
    format!("tutti-host-{rank}")
}

fn port_key(rank: usize) -> String {
    format!("tutti-port-{rank}")
}

fn endpoint_key(rank: usize) -> String {
    format!("tutti-endpoint-{rank}")
}

/// The name of the host that `rank` runs, and whether that rank is threaded.
fn read_host(client: &Client, rank: usize) -> Result<(u64, bool)> {
    let card = client.get_from(rank, &host_key(rank))?;
    let parsed = card.split_once(' ').and_then(|(name, threaded)| name.parse().ok().zip(threaded.parse().ok()));
    parsed.ok_or_else(|| error!(Other, "the launcher garbled the address of rank {rank}: {card:?}"))
}

pub(crate) fn join(client: &Client, threaded: bool) -> Result<Joined> {
    let transports = settings::TRANSPORTS.get().trim().to_ascii_lowercase();
    let (shares_memory, wants_fabric) = match &*transports.replace(' ', "") {
        "auto" => (true, false),
        "tcp" => (false, false),
        "ofi" => (false, true),
        "shm,ofi" => (true, true),
        _ => return Err(error!(Arg, "TUTTI_TRANSPORTS={transports} is not known; use auto, tcp, ofi or shm,ofi")),
    };
    let (rank, nodes) = (client.rank(), client.nodes());
    let residents: Vec<_> = nodes.ranks_on(nodes.node_of(rank)).collect();
    let peers = if shares_memory { residents.clone() } else { vec![rank] };
    let (first, uses_network) = (peers[0], peers.len() < client.size());

    let host = (rank == first).then(Host::listen).transpose()?;
    if let Some(host) = &host {
        client.put(&host_key(rank), &format!("{} {threaded}", host.name()))?;
    }
    if let Some(host) = host.as_ref().filter(|_| rank == 0 && client.spans_hosts()) {
        client.set_alias(host.name())?;
    }
    let interfaces = (nodes.node_count() > 1 || client.spans_hosts()).then(|| settings::INTERFACES.get());
    let open_endpoint = || Endpoint::open(client.size(), interfaces.as_deref().filter(|_| nodes.node_count() > 1));
    let endpoint = (uses_network && wants_fabric).then(open_endpoint).transpose()?;
    if let Some(endpoint) = &endpoint {
        client.put(&endpoint_key(rank), &endpoint.card())?;
    }
    let port = (uses_network && !wants_fabric || client.spans_hosts())
        .then(|| Network::listen(interfaces.as_deref()))
        .transpose()?;
    if let Some(port) = &port {
        client.put(&port_key(rank), port.card())?;
    }
    cores::announce(client, &residents)?;
    client.barrier()?;

    let own_host = host.as_ref().map_or_else(|| read_host(client, first), |host| Ok((host.name(), threaded)))?;
    let (job, threaded) = if first == 0 { own_host } else { read_host(client, 0)? };
    let node = match host {
        Some(host) => Node::host(host, peers, rank, Context::LANES, cores::is_crowded(client, &residents))?,
        None => Node::join(own_host.0, peers, rank, Context::LANES)?,
    };
    if settings::SINGLE_COPY.get() {
        node.offer_single_copy(client.launcher_process());
    }
    let name = Identity { job, job_size: client.size() as u32, rank: rank as u32 };
    Process::from_identity(name);
    let port = port.map(|port| Ok::<_, Error>((port, Secret(client.secret()?)))).transpose()?;
    Network::settle(node, &Processes, name, Context::LANES, port)?;
    if let Some(endpoint) = endpoint {
        Fabric::settle(node, &Processes, name, Context::LANES, endpoint, Secret(client.secret()?));
    }
    Ok(Joined { node, job, threaded, uses_network })
}

/// The process table and the launcher, as the network sees them.
struct Processes;

fn engine() -> &'static Engine {
    Engine::get().expect("the network opens after the engine has started")
}

impl Directory for Processes {
    fn name(&self, peer: usize) -> Identity {
        Process::from_index(peer).identity()
    }

    fn peer(&self, name: Identity) -> usize {
        Process::from_identity(name).index()
    }

    fn card(&self, peer: usize) -> Result<Option<(String, bool)>> {
        let engine = engine();
        if peer >= engine.job_size() && engine.client().spans_hosts() {
            let (job, rank) = (self.name(peer).job, self.name(peer).rank as usize);
            return Ok(engine.client().get_from_afar(job, rank, &port_key(rank))?.map(|card| (card, false)));
        }
        let is_here = engine.node_of(Process::from_index(peer)) == engine.node_of(engine.me());
        (peer < engine.job_size()).then(|| Ok((engine.client().get_from(peer, &port_key(peer))?, is_here))).transpose()
    }

    fn fabric_card(&self, peer: usize) -> Result<String> {
        engine().client().get_from(peer, &endpoint_key(peer))
    }

    fn fail(&self, error: &Error) -> ! {
        engine().fail(error)
    }
}
