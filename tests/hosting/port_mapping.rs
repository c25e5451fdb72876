//! `--upnp` against a real router daemon, in namespaces with no route out.

use crate::assert_has;
use crate::common::namespaces::{Namespace, behind, internet, public, router};
use crate::common::{Process, eventually};

/// The daemon takes the test network's own range for a private one, so it is told to report this.
const REPORTED: &str = "ext_ip=11.22.33.44";

fn start_upnp(router: &Namespace, extra_setting: &str) -> Process {
    router.sh("nft add table inet upnp
        for chain in forwards inward outward; do nft add chain inet upnp $chain; done
        nft add chain inet upnp arriving '{ type nat hook prerouting priority dstnat; }'
        nft add rule inet upnp arriving jump inward");
    let settings = format!(
        "ext_ifname=wan\nlistening_ip=lan\nenable_upnp=yes\nenable_natpmp=no\nsecure_mode=yes\n\
         ipv6_disable=yes\nuuid=00000000-0000-4000-8000-000000000001\n\
         upnp_table_name=upnp\nupnp_nat_table_name=upnp\nupnp_forward_chain=forwards\n\
         upnp_nat_chain=inward\nupnp_nat_postrouting_chain=outward\n{extra_setting}\n"
    );
    router.machine.write("upnp.conf", settings);
    let mut command = router.command("miniupnpd");
    command.args(["-d", "-f", "upnp.conf", "-P", "upnp.pid"]);
    let daemon = Process::start(command);
    eventually("the daemon", || router.sh("ss -uln").contains(":1900").then_some(()));
    daemon
}

#[test]
#[ignore = "needs root, iproute2, nftables and miniupnpd-nftables"]
fn a_router_forwards_the_port_past_its_lease_and_until_the_server_stops() {
    let internet = internet();
    let router = router(&internet, 7, "masquerade");
    let daemon = start_upnp(&router, REPORTED);
    let (home, neighbour, friend) =
        (behind(&router, 20), behind(&router, 21), public(&internet, 9));
    let forwards = || router.sh("nft list chain inet upnp inward");

    let mut server = home.serve("--upnp --upnp-lease-seconds 4");
    server.process.logged("The router forwards 11.22.33.44:27800");
    daemon.logged_nth(3, "AddPortMapping: ext port 27800");
    friend.demo("bots 203.0.113.7").logged("playing");
    let second = neighbour.serve("--upnp");
    second.process.logged("The router forwards 11.22.33.44:27801");

    assert_has(&forwards(), "192.168.1.20");
    server.process.stops_cleanly();
    assert!(!forwards().contains("192.168.1.20") && forwards().contains("192.168.1.21"));
}

#[test]
#[ignore = "needs root, iproute2, nftables and miniupnpd-nftables"]
fn a_host_is_told_of_a_router_with_no_public_address_or_no_upnp() {
    let internet = internet();
    let router = router(&internet, 7, "masquerade");
    let home = behind(&router, 20);
    home.serve("--upnp").process.logged("No router answers");
    let _daemon = start_upnp(&router, "");
    home.serve("--upnp").process.logged("The router has no public address");
}

#[test]
#[ignore = "needs root, iproute2, nftables and miniupnpd-nftables"]
fn a_router_that_takes_five_seconds_to_answer_is_still_found() {
    let internet = internet();
    let router = router(&internet, 7, "masquerade");
    let (daemon, home) = (start_upnp(&router, REPORTED), behind(&router, 20));
    daemon.signal("STOP");
    let server = home.serve("--upnp");
    std::thread::sleep(std::time::Duration::from_secs(5));
    daemon.signal("CONT");
    server.process.logged("The router forwards");
    assert!(!server.process.log().contains("No router"));
}
