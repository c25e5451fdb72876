//! Map downloads from a real server.

use crate::common::Machine;
use crate::{assert_has, count};
use fragwire_demo::game::Map;

#[test]
fn a_client_downloads_a_map_once_and_again_if_its_copy_is_damaged() {
    let (host, guest) = (Machine::new(), Machine::new());
    host.write("cellar.map", format!("{}\n# A copy.\n", Map::embedded("arena").unwrap().text()));
    let server = host.serve("--map cellar.map");
    let visit = || {
        guest.player(&server, "Ann").0.stops_cleanly();
        let client = &guest.json("Ann.json")["clients"][0];
        assert_eq!(client["map"], "cellar");
        count(&client["downloaded_bytes"])
    };
    assert!(visit() > 0);
    assert_eq!(visit(), 0);
    for cached in std::fs::read_dir(guest.path("Ann/downloads")).unwrap() {
        std::fs::write(cached.unwrap().path(), "damaged").unwrap();
    }
    assert!(visit() > 0);
}

#[test]
fn clients_stay_through_a_change_to_a_map_that_they_lack() {
    let (host, guest) = (Machine::new(), Machine::new());
    host.write("cellar.map", format!("{}\n# A copy.\n", Map::embedded("arena").unwrap().text()));
    let server = host.serve("--map arena --map cellar.map --rcon-password sesame");
    let (mut ann, _) = guest.player(&server, "Ann");
    host.rcon(&server, "map cellar");
    ann.logged("map=\"cellar\"");
    ann.stops_cleanly();
    assert_eq!(guest.json("Ann.json")["clients"][0]["map"], "cellar");
}

#[test]
fn only_the_console_can_name_a_map_file() {
    let machine = Machine::new();
    machine.write("cellar.map", Map::embedded("arena").unwrap().text());
    let mut server = machine.serve("--rcon-password sesame");
    let remote = format!("rcon {} --password sesame set map cellar.map", server.address);
    assert_has(&machine.demo(&remote).exits_with(1).log(), "there is no map");
    server.process.type_line("set map cellar.map\nmap cellar");
    server.process.printed_after("playing cellar");
}
