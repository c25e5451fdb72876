//! The hub's memory and the cost of a renewal, from 1,000 to 100,000 listings.
//!
//! Every server makes a real handshake, and the hub has its real store. Datagrams are handed to the
//! hub directly, so no time includes a socket call.

use fragwire::discovery::internals::{Details, HubLink, Request};
use fragwire::discovery::{HubAddress, ServerInfo};
use fragwire::{Node, Outbox, Rng, Time, io};
use fragwire_hub::{Service, ServiceConfig};
use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::path::Path;
use std::time::{Duration, Instant};

/// Long enough that nothing lapses while the servers register.
const LEASE: Duration = Duration::from_secs(3600);
const MEMORY_LIMIT_MB: f64 = 200.0;
/// Renewals that are timed together. The median batch counts, so that other programs do not.
const BATCH: usize = 50;

/// Sealed ahead of time, so that the servers' own state is gone when memory is measured.
type Renewal = (u32, [u8; 40]);

struct Figures {
    renewal: Duration,
    stored_renewal: Duration,
    peak_mb: Option<f64>,
    restart: Duration,
}

fn start(folder: &Path) -> Service {
    let mut config = ServiceConfig::new((Ipv4Addr::LOCALHOST, 0).into(), folder);
    (config.hub.lease, config.hub.handshakes_per_second) = (LEASE, u32::MAX);
    Service::start(config).expect("the hub starts")
}

/// A loopback address for each server, so that nothing that the hub sends leaves the machine.
fn address(service: &Service, server: u32) -> SocketAddr {
    (Ipv4Addr::from_bits(0x7F01_0000 + server), service.local_addr().port()).into()
}

fn details(server: u32) -> Details {
    let mut info = ServerInfo::default();
    info.name = format!("Friday night frags number {server}");
    (info.game, info.version) = ("fragwire-demo".into(), "0.1.0".into());
    (info.map, info.mode, info.tag) = ("arena".into(), "deathmatch".into(), "europe".into());
    (info.players, info.max_players) = (3, 32);
    let local_addresses = vec![([192, 168, 1, 20], 27800).into()];
    Details { info, slot: Some(0), local_addresses, ..Details::default() }
}

fn register(service: &Service, server: u32, rng: &mut Rng) -> HubLink {
    let (hub, from, now) = (service.local_addr(), address(service, server), io::now());
    let mut link = HubLink::anonymous(HubAddress::from(hub), rng);
    let mut registered = false;
    while !registered {
        let (mut to_hub, mut to_server) = (Outbox::default(), Outbox::default());
        link.update(now, &mut to_hub);
        registered =
            link.send(&Request::Register { details: details(server) }, &mut to_hub).is_some();
        assert!(!to_hub.is_empty(), "the hub refused a handshake");
        for (_, datagram) in to_hub.iter() {
            service.hub().receive(now, from.into(), datagram, &mut to_server);
        }
        for (_, datagram) in to_server.iter() {
            link.receive(now, hub.into(), datagram);
        }
    }
    link
}

/// Registers the servers, and gives rounds in which each renews once, in random order.
fn fill(service: &mut Service, servers: u32, rounds: usize) -> Vec<Vec<Renewal>> {
    let (mut rng, mut renewals) = (Rng::seeded(1), vec![Vec::new(); rounds]);
    for server in 0..servers {
        let mut link = register(service, server, &mut rng);
        for round in &mut renewals {
            let mut out = Outbox::default();
            link.send(&Request::Renew {}, &mut out);
            round
                .extend(out.iter().map(|(_, bytes)| (server, bytes.try_into().expect("40 bytes"))));
            round.swap(server as usize, rng.below(u64::from(server) + 1) as usize);
        }
        if server % 100 == 0 {
            service.step(Duration::ZERO).expect("the socket works");
        }
    }
    while service.listings().len() < servers as usize {
        service.step(Duration::from_millis(10)).expect("the socket works");
    }
    renewals
}

/// The time that each renewal took, on average.
fn renew(service: &Service, renewals: &[Renewal], now: impl Fn() -> Time) -> Duration {
    let (mut hub, mut out, started) = (service.hub(), Outbox::default(), Instant::now());
    for (server, datagram) in renewals {
        hub.receive(now(), address(service, *server).into(), datagram, &mut out);
        hub.update(now(), &mut out);
        assert_eq!(out.len(), 1, "each renewal is answered");
        out.clear();
    }
    started.elapsed() / renewals.len() as u32
}

fn fetch_json(hub: SocketAddr) -> std::io::Result<u64> {
    let mut stream = TcpStream::connect(hub)?;
    stream.write_all(b"GET /servers.json HTTP/1.1\r\nHost: bench\r\n\r\n")?;
    std::io::copy(&mut stream, &mut std::io::sink())
}

/// The most that this whole process has had resident. Only Linux tells.
fn peak_megabytes() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<f64>().ok()? * 1024.0 / 1e6)
}

fn measure(servers: u32, timed_renewals: u32) -> Figures {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let mut service = start(folder.path());
    let mut rounds = fill(&mut service, servers, (timed_renewals / servers + 1) as usize);
    let last_round = rounds.pop().unwrap_or_default();
    let batches = rounds.iter().flat_map(|round| round.chunks(BATCH));
    let mut times: Vec<_> = batches.map(|batch| renew(&service, batch, io::now)).collect();
    times.sort();
    assert!(fetch_json(service.local_addr()).expect("the list") > u64::from(servers) * 200);

    // Half a lease later every renewal is due for the store, and stopping waits for that.
    let started = Instant::now();
    renew(&service, &last_round, || io::now() + LEASE / 2);
    drop(service);
    let (stored_renewal, peak_mb) = (started.elapsed() / servers, peak_megabytes());

    let started = Instant::now();
    assert_eq!(start(folder.path()).listings().len(), servers as usize);
    Figures { renewal: times[times.len() / 2], stored_renewal, peak_mb, restart: started.elapsed() }
}

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let has = |flag| arguments.iter().any(|argument| argument == flag);
    let names_another = |name: &String| !name.starts_with('-') && !"hub".contains(name.as_str());
    if has("--list") || arguments.first().is_some_and(names_another) {
        return;
    }
    // `cargo test` runs benches too, only to see that they work.
    let sizes: &[u32] =
        if has("--bench") && !has("--test") { &[1000, 10_000, 100_000] } else { &[100] };
    println!("listings  renewal  ratio  with its write  peak memory  restart");
    let mut smallest = None;
    for &servers in sizes {
        let Figures { renewal, stored_renewal, peak_mb, restart } =
            measure(servers, sizes[sizes.len() - 1]);
        let ratio = renewal.div_duration_f64(*smallest.get_or_insert(renewal));
        let memory = peak_mb.map_or("unknown".into(), |megabytes| format!("{megabytes:.0} MB"));
        println!(
            "{servers:8} {renewal:8.1?} {ratio:6.2} {stored_renewal:15.1?} {memory:>12} {restart:8.0?}"
        );
        assert!(peak_mb.is_none_or(|megabytes| megabytes < MEMORY_LIMIT_MB));
    }
}
