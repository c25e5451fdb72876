//! The real server and bots after a blackout and after an overload.
//!
//! The bounds are in real time, so each test is tried again if the machine was too busy.

use crate::common::{Listening, Machine, Process, eventually, http_get};
use crate::count;
use fragwire::io::{Socket, now, os_rng};
use fragwire::sim::{Lagged, Link};
use fragwire::{Node, Outbox, Route, Time};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::net::SocketAddr;
use std::time::Duration;

const SECOND: Duration = Duration::from_secs(1);
const TRIES: usize = 3;

/// Carries one client, and counts what the server sends it.
struct Proxy {
    server: Route,
    client: Option<Route>,
    to_client: u32,
}

impl Node for Proxy {
    fn receive(&mut self, _: Time, from: Route, datagram: &[u8], out: &mut Outbox) {
        if from.peer != self.server.peer {
            self.client = Some(from);
            out.push(self.server, datagram);
        } else if let Some(client) = self.client {
            self.to_client += 1;
            out.push(client, datagram);
        }
    }

    fn update(&mut self, _: Time, _: &mut Outbox) {}

    fn next_wake(&self) -> Option<Time> {
        None
    }
}

/// A bot behind a proxy that the test's own thread drives.
struct Watched {
    socket: Socket,
    proxy: Lagged<Proxy>,
    bot: Process,
}

impl Watched {
    fn join(machine: &Machine, server: &Listening, name: &str) -> Self {
        let socket = Socket::bind(([127, 0, 0, 1], 0).into()).unwrap();
        let proxy = Proxy { server: server.address.into(), client: None, to_client: 0 };
        let flags = format!("--name {name} --data-dir {name}");
        let bot = machine.demo(&format!("bots {} {flags}", socket.local_addr()));
        let mut watched =
            Self { socket, proxy: Lagged::new(proxy, Link::default(), os_rng()), bot };
        eventually("the bot to play", || {
            rates(std::slice::from_mut(&mut watched), SECOND / 10, || {});
            watched.bot.log().contains("playing").then_some(())
        });
        watched
    }
}

/// The datagrams a second that each bot is sent over `span`. Nearly all are snapshots.
fn rates(bots: &mut [Watched], span: Duration, mut meanwhile: impl FnMut()) -> Vec<f64> {
    bots.iter_mut().for_each(|bot| bot.proxy.to_client = 0);
    let start = now();
    while now().since(start) < span {
        bots.iter_mut().for_each(|bot| bot.socket.exchange(&mut bot.proxy).unwrap());
        meanwhile();
        std::thread::sleep(Duration::from_micros(300));
    }
    let seconds = now().since(start).as_secs_f64();
    bots.iter().map(|bot| f64::from(bot.proxy.to_client) / seconds).collect()
}

#[test]
fn a_bot_has_its_full_rate_in_the_second_second_after_a_fade_and_a_blackout() {
    let machine = Machine::new();
    let server = machine.serve("--bots 4");
    let bots = &mut [Watched::join(&machine, &server, "Ada")];
    // A datagram crosses the proxy's link twice, which makes 80 ms and a fade of 25%.
    let link = Link::round_trip_ms(40);
    let mut play = |link, span| {
        bots[0].proxy.set_link(link);
        rates(bots, span, || {})[0]
    };
    play(link, 2 * SECOND);
    let recovers = |_| {
        play(link.loss(0.134), SECOND / 2);
        play(Link::down(), 4 * SECOND);
        let [first, second] = [(); 2].map(|()| play(link, SECOND));
        println!("after the blackout: {first:.0}, then {second:.0} datagrams a second");
        second > 58.0
    };
    assert!((0..TRIES).any(recovers));
}

/// The server's totals of ticks and of overloaded ones.
fn tick_counts(metrics: SocketAddr) -> [f64; 2] {
    let page = http_get(metrics, "/metrics").1;
    ["fragwire_ticks_total ", "fragwire_overloaded_ticks_total "]
        .map(|name| page.lines().find_map(|line| line.strip_prefix(name)).unwrap().parse().unwrap())
}

/// Like [`rates`], while the server runs for only one turn of the proxies' loop in `period`.
fn starve(server: &Listening, bots: &mut [Watched], period: u32, span: Duration) -> Vec<f64> {
    let (pid, mut turns) = (Pid::from_raw(server.process.id() as i32), (0..period).cycle());
    let rates = rates(bots, span, || match turns.next() {
        Some(0) => kill(pid, Signal::SIGCONT).unwrap(),
        Some(1) => kill(pid, Signal::SIGSTOP).unwrap(),
        _ => {}
    });
    kill(pid, Signal::SIGCONT).unwrap();
    rates
}

#[test]
fn a_server_that_is_starved_of_time_says_so_serves_all_alike_and_is_back_in_two_seconds() {
    let (machine, start) = (Machine::new(), now());
    let flags = "--bots 100 --tick-rate 128 --metrics 127.0.0.1:0 --report server.json";
    let mut server = machine.serve(flags);
    let metrics = server.process.printed_after("metrics on ").parse().unwrap();
    let mut bots = ["Ada", "Bob"].map(|name| Watched::join(&machine, &server, name));
    // How little time is too little depends on the machine.
    let mut periods = std::iter::successors(Some(24), |period| Some(period * 3 / 2)).take(10);
    let period = periods.find(|&period| starve(&server, &mut bots, period, SECOND)[0] < 90.0);
    let recovers = |_| {
        let before = tick_counts(metrics);
        let starved = starve(&server, &mut bots, period.unwrap(), 3 * SECOND);
        let after = tick_counts(metrics);
        let [ticks, overloaded] = [0, 1].map(|kind| (after[kind] - before[kind]) / 3.0);
        let [first, second] = [(); 2].map(|()| rates(&mut bots, SECOND, || {}));
        println!("{ticks:.0} ticks a second, {overloaded:.0} overloaded, {starved:.0?} datagrams");
        println!("afterwards {first:.0?}, then {second:.0?}");
        let is_even = (starved[0] - starved[1]).abs() < 0.2 * starved[0];
        let is_served = is_even && starved[0] > ticks / 6.0;
        overloaded > 0.0 && is_served && second.iter().all(|&rate| rate > 115.0)
    };
    assert!((0..TRIES).any(recovers));
    server.process.logged("keeping up again");
    let [_, counted] = tick_counts(metrics);
    server.process.stops_cleanly();
    assert!(count(&machine.json("server.json")["overloaded_ticks"]) >= counted as u64);
    let warnings = server.process.log().matches("overloaded").count() as u64;
    assert!((1..=1 + now().since(start).as_secs() / 10).contains(&warnings));
}
