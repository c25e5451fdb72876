//! The real programs between network namespaces: broadcasts, several interfaces and home routers.

#![cfg(target_os = "linux")]

mod common;

use common::namespaces::{Namespace, behind, internet, public, router};
use common::{DEMO, Listening, Process, eventually};
use serde_json::Value;
use std::time::{Duration, Instant};

const HUB: &str = "--hub 203.0.113.1";

fn list(player: &Namespace, arguments: &str) -> Value {
    serde_json::from_str(&player.demo(&format!("list --json {arguments}")).exits_with(0).output())
        .unwrap()
}

fn column(list: &Value, key: &str) -> Vec<Value> {
    list["servers"].as_array().unwrap().iter().map(|server| server[key].clone()).collect()
}

fn listed_server(host: &Namespace, arguments: &str) -> Listening {
    let server = host.serve(&format!("--tick-rate 30 {arguments}"));
    server.process.logged("listed at");
    server
}

fn id_of(server: &Listening) -> String {
    fragwire::discovery::ListingId::of(&server.key.parse().unwrap()).to_string()
}

/// The path of a bot, which must be playing within three seconds of its start.
#[track_caller]
fn join(player: &Namespace, arguments: &str) -> Value {
    let started = Instant::now();
    let mut bot =
        player.demo(&format!("bots {arguments} --count 1 --seconds 4 --report bots.json"));
    let (playing, took) = (bot.logged("playing"), started.elapsed());
    println!("after {took:.2?}: {playing}");
    assert!(took < Duration::from_secs(3), "{took:?}");
    bot.exits_with(0);
    let report = &player.machine.json("bots.json")["clients"][0];
    assert!(report["joined"] == true && report["snapshots"].as_u64() > Some(0), "{report}");
    report["path"].clone()
}

#[test]
#[ignore = "needs root and iproute2"]
fn a_lan_search_finds_each_server_once_in_any_slot_on_any_interface_and_the_hub() {
    let (wired, wireless) = (internet(), internet());
    let [both, one, v6, player] = [(); 4].map(|()| Namespace::new());
    for (machine, host) in [(&both, 5), (&player, 9)] {
        machine.plug("eth0", &[&format!("10.0.1.{host}/24")], &wired);
        machine.plug("eth1", &[&format!("10.0.2.{host}/24")], &wireless);
    }
    one.plug("eth0", &["10.0.2.6/24"], &wireless);
    v6.plug("eth0", &[], &wired);
    let _stranger_in_slot_0 = both.hub("--port 27800");
    let hub = one.hub("");
    let _servers = [
        both.serve("--name a"),
        both.serve("--name b --slot 31"),
        one.serve("--name c --bind 0.0.0.0"),
        v6.serve("--name d"),
        player.serve("--name e --bind 127.0.0.1"),
    ];

    let started = Instant::now();
    let found = list(&player, "--lan");
    assert!(started.elapsed() < Duration::from_secs(1), "{:?}", started.elapsed());
    assert_eq!(column(&found, "name"), ["a", "b", "c", "d", "e"]);
    assert_eq!(column(&found, "slot"), [1, 31, 0, 0, 0]);
    let addresses = column(&found, "address");
    assert_eq!(addresses[..3], ["10.0.1.5:27801", "10.0.1.5:27831", "10.0.2.6:27800"]);
    assert!(found["hubs"].as_array().unwrap().iter().any(|found| found["key"] == hub.key));
    assert_eq!(join(&player, addresses[3].as_str().unwrap()), "direct");
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn a_server_with_several_addresses_answers_from_the_one_that_was_asked() {
    let internet = internet();
    let home = router(&internet, 7, "masquerade");
    let (host, neighbour, stranger) = (behind(&home, 20), behind(&home, 30), public(&internet, 9));
    host.sh("ip address add 192.168.1.21/24 dev eth0");
    home.sh("nft add chain ip home ports '{ type nat hook prerouting priority dstnat; }'
             nft add rule ip home ports iifname wan udp dport 4000 dnat to 192.168.1.21:27800");
    neighbour.sh("nft add table ip wall
                  nft add chain ip wall in '{ type filter hook input priority filter; }'
                  nft add rule ip wall in ct state new drop");
    let _server = host.serve("--tick-rate 30");
    std::thread::scope(|scope| {
        let players =
            [(&host, "127.0.0.1"), (&neighbour, "192.168.1.21"), (&stranger, "203.0.113.7:4000")];
        for (player, address) in players {
            scope.spawn(move || assert_eq!(join(player, address), "direct"));
        }
    });
}

#[test]
#[ignore = "needs root and iproute2"]
fn a_server_beside_its_hub_is_joined_from_another_machine() {
    let internet = internet();
    let (machine, player) = (public(&internet, 1), public(&internet, 9));
    let _hub = machine.hub("");
    let server = listed_server(&machine, "--hub 127.0.0.1");
    let found = list(&player, HUB);
    assert_eq!(column(&found, "address"), ["203.0.113.1:27800"]);
    assert!(column(&found, "ping_ms")[0].is_number());
    let request = "exec 3<>/dev/tcp/203.0.113.1/27790; printf 'GET /servers.json HTTP/1.0\r\n\r\n' >&3; cat <&3";
    let json = player.command("bash").args(["-c", request]).output().unwrap().stdout;
    assert!(String::from_utf8(json).unwrap().contains(r#""address":"203.0.113.1:27800""#));
    assert_eq!(join(&player, &format!("{} {HUB}", id_of(&server))), "direct");
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn two_hosts_in_one_home_are_both_listed_and_joined_over_the_lan() {
    let internet = internet();
    let (cloud, home) = (public(&internet, 1), router(&internet, 7, "masquerade"));
    let _hub = cloud.hub("--relay");
    let [first, second, player] = [20, 21, 30].map(|host| behind(&home, host));
    let servers = [&first, &second].map(|host| listed_server(host, HUB));
    let found = list(&player, HUB);
    assert_eq!(column(&found, "slot"), [0, 0]);
    assert_eq!(column(&found, "ip"), ["203.0.113.7"; 2]);
    for server in &servers {
        assert_eq!(join(&player, &format!("{} {HUB}", id_of(server))), "lan");
    }
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn two_homes_punch_and_the_game_outlives_the_hub() {
    let internet = internet();
    let homes = [7, 8].map(|host| router(&internet, host, "masquerade"));
    let (cloud, host, player) =
        (public(&internet, 1), behind(&homes[0], 20), behind(&homes[1], 20));
    let mut hub = cloud.hub("--relay");
    // The player's own machine runs a server at the very address that the host reports as local.
    let _decoy = player.serve("--tick-rate 15");
    let server = listed_server(&host, HUB);
    assert_eq!(column(&list(&player, HUB), "ping_ms"), [Value::Null]);
    let target = format!("{} {HUB}", id_of(&server));
    assert_eq!(join(&player, &target), "punched");

    let players = || column(&list(&host, "--lan"), "players");
    eventually("the first bot to leave", || (players() == [0]).then_some(()));
    let mut bot = player.demo(&format!("bots {target} --count 1 --seconds 16 --report long.json"));
    eventually("the second bot to join", || (players() == [1]).then_some(()));
    hub.process.kill();
    bot.exits_with(0);
    let report = &player.machine.json("long.json")["clients"][0];
    assert!(report["path"] == "punched" && report["snapshots"].as_u64() > Some(300), "{report}");
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn two_symmetric_routers_need_the_relay_and_the_player_is_told_if_there_is_none() {
    let internet = internet();
    let homes = [7, 8].map(|host| router(&internet, host, "masquerade random"));
    let (host, player) = (behind(&homes[0], 20), behind(&homes[1], 30));
    let (cloud, plain) = (public(&internet, 1), public(&internet, 2));
    let _hubs = [cloud.hub("--relay"), plain.hub("")];
    let server = listed_server(&host, &format!("{HUB} --hub 203.0.113.2"));
    for hub in ["203.0.113.1", "203.0.113.2"] {
        server.process.logged(&format!("{hub}:27790: listed at"));
    }
    assert_eq!(join(&player, &format!("{} {HUB}", id_of(&server))), "relayed");
    server.process.logged("203.0.113.8");

    let mut bot = player.demo(&format!("bots {} --hub 203.0.113.2 --count 1", id_of(&server)));
    assert!(bot.exits_with(1).log().contains("relayed: the hub has no relay"), "{}", bot.log());
}

#[test]
#[ignore = "needs root and iproute2"]
fn a_private_server_is_in_no_lan_list_and_is_joined_by_its_address() {
    let lan = internet();
    let (host, player) = (public(&lan, 5), public(&lan, 6));
    let _servers = [host.serve("--private"), host.serve("--name Open")];
    assert_eq!(column(&list(&player, "--lan"), "name"), ["Open"]);
    assert_eq!(join(&player, "203.0.113.5"), "direct");
}

#[test]
#[ignore = "needs root, iproute2 and nftables"]
fn a_send_that_a_firewall_refuses_is_logged_and_named_when_the_join_fails() {
    let internet = internet();
    let machine = public(&internet, 5);
    machine.sh("nft add table ip wall
        nft add chain ip wall out '{ type filter hook output priority filter; policy drop; }'");
    let server = machine.serve(HUB);
    let logged = server.process.logged("this machine cannot send to 203.0.113.1:27790");
    assert!(logged.contains("firewall"), "{logged}");
    let log = machine.demo("bots 203.0.113.9").exits_with(1).log();
    let last = log.lines().last().unwrap();
    assert!(
        last.contains("cannot send to 203.0.113.9:27800") && last.contains("firewall"),
        "{log}"
    );
}

#[test]
#[ignore = "needs root and iproute2"]
fn a_tunnels_address_is_offered_but_not_before_a_cable_that_works() {
    let (lan, host) = (internet(), Namespace::new());
    host.sh("ip tuntap add vpn mode tun; ip address add 10.8.0.2/24 dev vpn; ip link set vpn up");
    host.plug("eth0", &["192.168.1.5/24"], &lan);
    let _hub = host.hub("");
    let _server = listed_server(&host, "--hub localhost");
    let local = &column(&list(&host, "--hub localhost"), "local_addresses")[0];
    assert_eq!([&local[0], &local[1]], ["192.168.1.5:27800", "10.8.0.2:27800"]);
}

#[test]
#[ignore = "needs root, iproute2, nftables and tayga"]
fn a_player_with_only_ipv6_joins_through_nat64_by_name_and_through_a_hub() {
    // NAT64's own prefix carries no address that is set aside for documentation.
    let (internet, [host, gateway, player]) = (internet(), [(); 3].map(|()| Namespace::new()));
    host.plug("eth0", &["11.22.33.1/24"], &internet);
    gateway.plug("wan", &["11.22.33.64/24"], &internet);
    gateway.add_switch();
    player.plug("eth0", &["2001:db8::2/64"], &gateway);
    let settings = "tun-device nat64\nipv4-addr 192.168.255.1\nipv6-addr 2001:db8:1::1\n\
        prefix 64:ff9b::/96\nmap 192.168.255.2 2001:db8::2\n";
    gateway.machine.write("tayga.conf", settings);
    gateway.sh("tayga -c tayga.conf --mktun; ip link set nat64 up
        ip address add 2001:db8::1/64 dev lan nodad
        ip route add 64:ff9b::/96 dev nat64; ip route add 192.168.255.0/24 dev nat64
        echo 1 > /proc/sys/net/ipv4/ip_forward; echo 1 > /proc/sys/net/ipv6/conf/all/forwarding
        nft add table ip nat
        nft add chain ip nat out '{ type nat hook postrouting priority srcnat; }'
        nft add rule ip nat out oifname wan masquerade");
    let mut tayga = gateway.command("tayga");
    tayga.args(["-c", "tayga.conf", "--nodetach"]);
    let _tayga = Process::start(tayga);
    player.sh("ip -6 route add default via 2001:db8::1");
    let _hub = host.hub("");
    let server = listed_server(&host, "--hub 11.22.33.1");

    // What DNS64 answers: the real address, which is out of reach, and a made one.
    player.machine.write("hosts", "11.22.33.1 games.test\n64:ff9b::11.22.33.1 games.test\n");
    for target in ["games.test".to_owned(), format!("{} --hub games.test", id_of(&server))] {
        let script =
            format!("mount --bind hosts /etc/hosts && exec \"$0\" bots {target} --data-dir data");
        let mut command = player.command("unshare");
        command.args(["--mount", "sh", "-c", &script, DEMO]);
        Process::start(command).logged("playing");
    }
}
