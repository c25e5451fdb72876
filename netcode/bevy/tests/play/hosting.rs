//! A host and a guest, on loopback.

use crate::game::{Controls, Seen, rules};
use crate::table::app;
use bevy::prelude::*;
use bevy_fragwire::NetClient;
use bevy_fragwire::prelude::*;
use fragwire::PeerAddr;
use fragwire::runtime::{ConnectionSettings, Settings};
use std::path::Path;
use std::time::{Duration, Instant};

pub fn until(apps: &mut [App], is_so: impl Fn(&mut [App]) -> bool) {
    let end = Instant::now() + Duration::from_secs(60);
    while !is_so(apps) {
        assert!(Instant::now() < end, "gave up waiting");
        apps.iter_mut().for_each(App::update);
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub fn is(app: &App, state: NetState) -> bool {
    *app.world().resource::<State<NetState>>() == state
}

pub fn host_on_loopback(folder: &Path) -> Host {
    let mut host = Host::new::<Controls>(rules);
    (host.server, host.player) = (Settings::new(folder), ConnectionSettings::new(folder, ""));
    host.server.set("bind", "127.0.0.1").unwrap();
    host
}

#[test]
fn a_guest_sees_the_host_walk_and_is_told_when_the_host_leaves() {
    let (folder, mut apps) = (tempfile::tempdir().unwrap(), [app(), app()]);
    let mut host = host_on_loopback(folder.path());
    host.server.set("port", "0").unwrap();
    apps[0].world_mut().trigger(host);
    until(&mut apps, |apps| is(&apps[0], NetState::Playing));

    let server = apps[0].world().non_send::<NetClient<Controls>>().server_address();
    let Some(PeerAddr::Udp(address)) = server else { panic!("{server:?}") };
    apps[1].world_mut().trigger(Join(ConnectionSettings::new(folder.path(), address.to_string())));
    apps[0].world_mut().resource_mut::<LocalInput<Controls>>().walk = Vec2::X;
    until(&mut apps, |apps| {
        let world = apps[1].world_mut();
        world
            .query_filtered::<&Transform, Without<Own>>()
            .iter(world)
            .any(|host| host.translation.x > 3.0)
    });

    let [mut host, guest] = apps;
    let mut guest = [guest];
    host.world_mut().trigger(Leave);
    host.update();
    until(&mut guest, |apps| is(&apps[0], NetState::Offline));
    assert!(is(&host, NetState::Offline) && host.world().resource::<Seen>().endings.is_empty());
    assert_eq!(guest[0].world().resource::<Seen>().endings, ["the server stopped"]);
}

#[test]
fn a_join_that_cannot_start_says_why() {
    let (folder, mut apps) = (tempfile::tempdir().unwrap(), [app()]);
    apps[0].world_mut().trigger(Join(ConnectionSettings::new(folder.path(), "no address:::")));
    until(&mut apps, |apps| !apps[0].world().resource::<Seen>().endings.is_empty());
    assert!(apps[0].world().resource::<Seen>().endings[0].contains("not a host name"));
}
