//! Where a process listens, and the card that tells its peers.

use super::network::Name;
use crate::system::{abstract_address, new_socket};
use crate::system_error;
use rustix::io::Errno;
use rustix::net::{self, AddressFamily, SocketAddrAny, SocketFlags, SocketType, sockopt};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::fd::OwnedFd;
use std::time::Duration;
use tutti_base::{Result, ensure, error, settings};

/// More would not fit a launcher's value.
const MOST_ADDRESSES: usize = 12;

fn listen(address: &SocketAddrAny) -> Result<OwnedFd, Errno> {
    let socket = new_socket(address.address_family(), SocketType::STREAM, SocketFlags::NONBLOCK)?;
    if address.address_family() == AddressFamily::INET6 {
        sockopt::set_ipv6_v6only(&socket, false)?;
    }
    net::bind(&socket, address)?;
    net::listen(&socket, i32::MAX).map(|()| socket)
}

pub(super) fn local_address(name: Name) -> SocketAddrAny {
    abstract_address(format_args!("{:016x}-{}", name.job, name.rank)).into()
}

pub(super) fn listen_locally(name: Name) -> Result<OwnedFd> {
    listen(&local_address(name)).map_err(|cause| system_error("listen on a Unix socket", cause))
}

/// Listens on a free port, and gives the card: the port, then the addresses of the interfaces whose name or address
/// starts with one of `wanted`, or of all. With no `wanted`, only this machine can connect.
pub(super) fn listen_on_network(wanted: Option<&str>) -> Result<(OwnedFd, String)> {
    let on = |address: IpAddr| listen(&SocketAddr::new(address, 0).into());
    let listener = match wanted {
        None => on(Ipv4Addr::LOCALHOST.into()),
        Some(_) => on(Ipv6Addr::UNSPECIFIED.into()).or_else(|_| on(Ipv4Addr::UNSPECIFIED.into())),
    };
    let bound = listener.and_then(|listener| Ok((SocketAddr::try_from(net::getsockname(&listener)?)?, listener)));
    let (own, listener) = bound.map_err(|cause| system_error("listen on a TCP port", cause))?;
    choose_congestion_control(&listener).map_err(|cause| {
        let name = settings::TCP_CONGESTION.get();
        error!(Arg, "TUTTI_TCP_CONGESTION={name}: {cause}; give one of sysctl net.ipv4.tcp_allowed_congestion_control")
    })?;
    let addresses =
        wanted.map_or(Ok(Vec::new()), own_addresses)?.into_iter().filter(|address| address.is_ipv4() || own.is_ipv6());
    Ok((
        listener,
        addresses.take(MOST_ADDRESSES).fold(own.port().to_string(), |card, address| format!("{card},{address}")),
    ))
}

fn own_addresses(wanted: &str) -> Result<Vec<IpAddr>> {
    let mut interfaces =
        if_addrs::get_if_addrs().map_err(|cause| system_error("list the network interfaces", cause))?;
    interfaces.retain(|interface| !(interface.is_link_local() && interface.ip().is_ipv6()));
    interfaces.sort_by_key(|interface| (interface.is_loopback(), interface.ip().is_ipv6()));
    let is_named = |interface: &if_addrs::Interface, start: &str| {
        interface.name.starts_with(start) || interface.ip().to_string().starts_with(start)
    };
    let chosen: Vec<_> = match wanted.trim() {
        // Hosts that are only other names for this one have nothing but loopback in common.
        "" => interfaces.iter().filter(|interface| !interface.is_loopback() || interfaces[0].is_loopback()).collect(),
        _ => wanted
            .split(',')
            .flat_map(|start| interfaces.iter().filter(|interface| is_named(interface, start.trim())))
            .collect(),
    };
    let all =
        || interfaces.iter().map(|interface| format!("{} ({})", interface.name, interface.ip())).collect::<Vec<_>>();
    ensure!(
        !chosen.is_empty(),
        Arg,
        "TUTTI_INTERFACES={wanted} names no interface of this machine, which has {}",
        all().join(", ")
    );
    Ok(chosen.into_iter().map(if_addrs::Interface::ip).collect())
}

/// The addresses to try, in order, for the process with this card.
pub(super) fn read_card(card: &str, is_on_this_machine: bool) -> Option<Vec<SocketAddrAny>> {
    let mut fields = card.split(',');
    let port = fields.next()?.parse().ok()?;
    let addresses: Option<Vec<IpAddr>> = match is_on_this_machine {
        true => Some(vec![Ipv4Addr::LOCALHOST.into()]),
        false => fields.map(|field| field.parse().ok()).collect(),
    };
    Some(addresses?.into_iter().map(|address| SocketAddr::new(address, port).into()).collect())
}

/// BBR spaces packets out by the rate that it has seen so far, which holds up the bursts of a parallel program.
fn choose_congestion_control(socket: &OwnedFd) -> Result<(), Errno> {
    match settings::TCP_CONGESTION.get().trim() {
        "auto" if sockopt::tcp_congestion(socket).is_ok_and(|name| name.starts_with("bbr")) => {
            _ = ["cubic", "reno"].iter().find(|name| sockopt::set_tcp_congestion(socket, name).is_ok());
            Ok(())
        }
        "auto" => Ok(()),
        name => sockopt::set_tcp_congestion(socket, name),
    }
}

/// Sends at once, and gives up on a peer whose machine has been silent for 20 seconds.
pub(super) fn tune(socket: &OwnedFd) -> Result<(), Errno> {
    sockopt::set_tcp_nodelay(socket, true)?;
    choose_congestion_control(socket)?;
    sockopt::set_socket_keepalive(socket, true)?;
    sockopt::set_tcp_keepidle(socket, Duration::from_secs(8))?;
    sockopt::set_tcp_keepintvl(socket, Duration::from_secs(3))?;
    sockopt::set_tcp_keepcnt(socket, 4)
}

pub(super) fn describe(address: &SocketAddrAny) -> String {
    SocketAddr::try_from(address.clone()).map_or("this machine".into(), |address| {
        SocketAddr::new(address.ip().to_canonical(), address.port()).to_string()
    })
}
