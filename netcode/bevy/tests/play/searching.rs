//! Finds a host on loopback, and joins it.

use crate::hosting::{host_on_loopback, is, until};
use crate::table::app;
use bevy::prelude::*;
use bevy_fragwire::FoundServer;
use bevy_fragwire::prelude::*;
use fragwire_hub::{Service, ServiceConfig};
use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::Duration;

fn search(apps: &mut [App; 2], find: FindServers) -> Result<Vec<FoundServer>, String> {
    let (sender, results) = mpsc::channel();
    let world = apps[1].world_mut();
    world.add_observer(move |found: On<ServersFound>| _ = sender.send(found.result.clone()));
    world.trigger(find);
    let result = std::cell::OnceCell::new();
    until(apps, |_| results.try_recv().is_ok_and(|it| result.set(it).is_ok()));
    result.into_inner().unwrap()
}

fn find_and_join(folder: &Path, mut host: Host, find: FindServers) {
    let (mut apps, name) = ([app(), app()], folder.file_name().unwrap().to_str().unwrap());
    host.server.set("name", name).unwrap();
    apps[0].world_mut().trigger(host);
    until(&mut apps, |apps| is(&apps[0], NetState::Playing));

    // A hub hears of the server a moment later.
    let mut rows = (0..30).flat_map(|_| {
        std::thread::sleep(Duration::from_millis(200));
        search(&mut apps, find.clone()).unwrap()
    });
    let mut found = rows.find(|it| it.info.name == name).unwrap();
    assert!(found.ping.is_some() && found.info.players == 1);
    found.join.0.data_dir = folder.into();
    apps[1].world_mut().trigger(found.join);
    until(&mut apps, |apps| is(&apps[1], NetState::Playing));
}

#[test]
fn a_host_is_found_in_its_slot_and_joined() {
    let folder = tempfile::tempdir().unwrap();
    let find = FindServers::on_hosts([Ipv4Addr::LOCALHOST.into()]);
    find_and_join(folder.path(), host_on_loopback(folder.path()), find);
}

#[test]
fn a_host_is_found_in_a_hubs_list_and_joined() {
    let folder = tempfile::tempdir().unwrap();
    let config = ServiceConfig::new((Ipv4Addr::LOCALHOST, 0).into(), folder.path().join("hub"));
    let mut hub = Service::start(config).unwrap();
    let (file, test) = (hub.hub_file().to_str().unwrap().to_owned(), Arc::new(()));
    let running = Arc::downgrade(&test);
    std::thread::spawn(move || {
        while running.strong_count() > 0 {
            hub.step(Duration::from_millis(10)).unwrap();
        }
    });
    let mut host = host_on_loopback(folder.path());
    host.server.set("port", "0").unwrap().set("hub", &file).unwrap();
    find_and_join(folder.path(), host, FindServers::on_hub(file));
}

#[test]
fn a_search_that_fails_says_why() {
    let found = search(&mut [app(), app()], FindServers::on_hub("no/such/hub.toml"));
    assert!(found.err().unwrap().contains("no such hub file"));
}
