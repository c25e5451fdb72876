//! Networks made of Linux namespaces, with no way to the machine's own. They need root, `iproute2`
//! and `nftables`.
//!
//! A namespace has no name and lives only as long as the processes in it, so nothing is left behind
//! however a test ends.

use super::{DEMO, Listening, Machine, Process, hub_binary};
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

/// A machine with its own network stack and data folder.
pub struct Namespace {
    /// Keeps the namespace alive until its input closes.
    holder: Process,
    pub machine: Machine,
}

impl Namespace {
    /// A machine with only loopback.
    pub fn new() -> Self {
        let mut command = Command::new("unshare");
        command.args(["--net", "sh", "-c", "ip link set lo up && echo ready && exec cat"]);
        let holder = Process::start(command);
        holder.printed_after("ready");
        Self { holder, machine: Machine::new() }
    }

    /// A command that runs in this namespace and its folder.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new("nsenter");
        command.arg(format!("--net=/proc/{}/ns/net", self.holder.id())).arg(program.as_ref());
        command.current_dir(self.machine.path("")).env_remove("AGONES_SDK_HTTP_PORT");
        command
    }

    /// Runs a shell script, which must succeed, and gives its output.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let ran = self.command("sh").args(["-ec", script]).output().unwrap();
        assert!(ran.status.success(), "{script}: {}", String::from_utf8_lossy(&ran.stderr));
        String::from_utf8(ran.stdout).unwrap()
    }

    fn start(&self, program: &Path, arguments: &str) -> Process {
        let mut command = self.command(program);
        command.args(["--data-dir", "data"]).args(arguments.split_whitespace());
        Process::start(command)
    }

    pub fn demo(&self, arguments: &str) -> Process {
        self.start(Path::new(DEMO), arguments)
    }

    /// A dedicated server with the default addresses and slot.
    pub fn serve(&self, arguments: &str) -> Listening {
        self.demo(&format!("serve {arguments}")).into()
    }

    /// A hub with the default addresses and port.
    pub fn hub(&self, arguments: &str) -> Listening {
        self.start(hub_binary(), arguments).into()
    }

    /// Gives this machine a switch named `lan`, for others to be plugged into.
    pub fn add_switch(&self) {
        self.sh("ip link add name lan type bridge; ip link set dev lan up");
    }

    /// Plugs this machine into another's switch, through a new interface with these addresses.
    pub fn plug(&self, interface: &str, addresses: &[&str], switch: &Namespace) {
        static CABLES: AtomicU32 = AtomicU32::new(0);
        let (port, far) = (CABLES.fetch_add(1, Ordering::Relaxed), switch.holder.id());
        // Checking for duplicates would keep IPv6 addresses unusable for their first seconds.
        self.sh(&format!(
            "echo 0 > /proc/sys/net/ipv6/conf/default/accept_dad
             ip link add name {interface} type veth peer name port{port} netns {far}
             ip link set dev {interface} up"
        ));
        for address in addresses {
            self.sh(&format!("ip address add {address} dev {interface}"));
        }
        switch.sh(&format!("ip link set dev port{port} master lan up"));
        let is_forwarding =
            || switch.sh(&format!("bridge link show dev port{port}")).contains("forwarding");
        let is_up = || self.sh(&format!("ip link show dev {interface}")).contains("state UP");
        super::eventually("the cable", || (is_forwarding() && is_up()).then_some(()));
    }
}

/// A switch that stands for the internet: everything on it is in 203.0.113.0/24.
pub fn internet() -> Namespace {
    let internet = Namespace::new();
    internet.add_switch();
    internet
}

/// A home router. Outside, on `wan`, it is 203.0.113.`host`; inside, on `lan`, 192.168.1.1.
///
/// `translation` is `masquerade`, or `masquerade random` for a symmetric NAT.
pub fn router(internet: &Namespace, host: u8, translation: &str) -> Namespace {
    let router = Namespace::new();
    router.add_switch();
    router.plug("wan", &[&format!("203.0.113.{host}/24")], internet);
    // Without the input rule Linux tracks an unsolicited packet, and gives the answer another port.
    router.sh(&format!(
        "ip address add 192.168.1.1/24 dev lan
         echo 1 > /proc/sys/net/ipv4/ip_forward
         nft add table ip home
         nft add chain ip home out '{{ type nat hook postrouting priority srcnat; }}'
         nft add rule ip home out oifname wan {translation}
         nft add chain ip home in '{{ type filter hook input priority filter; }}'
         nft add rule ip home in iifname wan ct state new drop"
    ));
    router
}

/// A machine at 192.168.1.`host` behind a router.
pub fn behind(router: &Namespace, host: u8) -> Namespace {
    let machine = Namespace::new();
    machine.plug("eth0", &[&format!("192.168.1.{host}/24")], router);
    machine.sh("ip route add default via 192.168.1.1");
    machine
}

/// A machine at 203.0.113.`host`.
pub fn public(internet: &Namespace, host: u8) -> Namespace {
    let machine = Namespace::new();
    machine.plug("eth0", &[&format!("203.0.113.{host}/24")], internet);
    machine
}
