//! Whole games, in which one client or the server has the keys and breaks the rules.

use super::fair::{self, Controls, Fair, Say};
use super::lying::Liar;
use super::script::Script;
use super::table::{SUSPECT, Sender, Table, key, meddle};
use fragwire::internals::session::tamper::Part;
use fragwire::services::admin::{AdminClient, AdminServer};
use fragwire::services::downloads::*;
use fragwire::services::peers::{Introducer, Mesh};
use fragwire::*;
use fragwire_demo::game::{Arena, Input, Match, MatchSettings, Scope, Seat, Team};
use std::time::Duration;

const FRAME: Duration = Duration::from_millis(16);
const FRAMES: usize = 56;

type Change<'a> = &'a mut dyn FnMut(Sender, Part, &mut Vec<u8>);

/// A client's inputs and acknowledgements, against a server.
pub fn inputs(input: &[u8]) -> bool {
    let script = &mut Script::new(input);
    let mut scene = Scene::new(script, false);
    scene.run(&mut |sender, part, bytes| {
        if (sender, part) == (Sender::Client, Part::Payload) {
            script.meddle(bytes);
        }
    })
}

/// A client's hello, calls, and messages to each service, against a server. Another client must
/// not suffer.
pub fn calls(input: &[u8]) -> bool {
    let script = &mut Script::new(input);
    let mut scene = Scene::new(script, true);
    if script.below(4) == 3 {
        script.edit(scene.table.clients[0].dialer_mut().hello_mut());
    }
    let went_well = scene.run(&mut |sender, part, bytes| {
        if sender == Sender::Client && part != Part::Payload {
            meddle(script, part, bytes);
        }
    });
    let bystander = &scene.table.clients[1];
    assert!(bystander.is_connected() && bystander.stats().decode_failures == 0);
    went_well
}

/// A server's welcome, snapshots, messages and downloads, against a client.
pub fn server(input: &[u8]) -> bool {
    let script = &mut Script::new(input);
    let damages_snapshots = script.below(2) == 1;
    let mut scene = Scene::new(script, !damages_snapshots);
    scene.run(&mut |sender, part, bytes| {
        if sender == Sender::Server && (part == Part::Payload) == damages_snapshots {
            meddle(script, part, bytes);
        }
    })
}

/// Well-formed snapshots of impossible worlds, against a client.
pub fn lies(input: &[u8]) -> bool {
    let (script, mut liar) = (&mut Script::new(input), Liar::new::<Fair>());
    let mut scene = Scene::new(script, false);
    scene.resets = false;
    let went_well = scene.run(&mut |sender, part, bytes| {
        if (sender, part) == (Sender::Server, Part::Payload) {
            liar.retell(script, bytes);
        }
    });
    went_well && scene.table.clients[0].snapshot_tick() <= scene.table.server.world().tick()
}

/// The demo's own rules, chat and scores, under a client or a server of each kind above.
pub fn arena(input: &[u8]) -> bool {
    let (script, mut liar) = (&mut Script::new(input), Liar::new::<Arena>());
    let (culprit, tells_lies) =
        script.pick(&[(Sender::Server, true), (Sender::Server, false), (Sender::Client, false)]);
    let mut config = ClientConfig::default();
    config.loads_levels = true;
    let mut table = Table::<Arena>::new(ServerConfig::default(), vec![config]);
    let settings = MatchSettings { bots: 1, ..MatchSettings::default() };
    let mut referee = Match::new(settings, &mut table.server, Rng::seeded(1));
    let mut seat = Seat::new(Team::Free);
    for frame in 0..FRAMES {
        table.exchange(FRAME, &mut |sender, part, bytes| match part {
            _ if sender != culprit => {}
            Part::Payload if tells_lies => liar.retell(script, bytes),
            _ if tells_lies => {}
            _ => meddle(script, part, bytes),
        });
        while let Some(event) = table.server.poll_event() {
            referee.handle(&mut table.server, event);
        }
        referee.run_ticks(&mut table.server);
        let client = &mut table.clients[0];
        let words: [u32; 16] = std::array::from_fn(|at| (frame * (at + 1) / 4) as u32);
        seat.set_input(client, schema::restore::<Input>(0, &words));
        if frame % 16 == 10 {
            seat.say(client, Scope::All, "good game");
            seat.follow(client, Some(PlayerId(1)));
        }
        seat.update(client);
        seat.load(client, referee.map().clone());
        let _ = (seat.drain_effects().count(), seat.body(client), client.entities().count());
    }
    let stats = table.clients[0].stats();
    seat.has_joined()
        && !seat.inbox.chat.is_empty()
        && stats.snapshots > 30
        && stats.link.malformed == 0
}

struct Services {
    offers: DownloadServer,
    downloader: Downloader,
    admin: AdminServer,
    console: AdminClient,
    introducer: Introducer,
    meshes: [Mesh; 2],
    /// Downloads and commands that ended well.
    successes: usize,
}

impl Services {
    fn new(uses_password: bool) -> Self {
        let file = Content::new(&Rng::seeded(1).bytes::<700>().repeat(5)).unwrap();
        let (mut offers, mut admin) = (DownloadServer::new(), AdminServer::new(Rng::seeded(2)));
        let mut downloader = Downloader::new(MemoryStore::default());
        downloader.fetch(file.hash());
        offers.offer("map", file).unwrap();
        offers.set_message("Welcome\nto the fair");
        let mut console = if uses_password {
            admin.set_password(Some("secret"));
            AdminClient::with_password("secret", Rng::seeded(3))
        } else {
            admin.set_administrators([key(1).public()]);
            AdminClient::new(Rng::seeded(3))
        };
        console.send("status");
        let meshes =
            [4, 5].map(|n| Mesh::new(&[([192, 168, 1, n], 9).into()], Rng::seeded(n.into())));
        let introducer = Introducer::new(Rng::seeded(6));
        Self { offers, downloader, admin, console, introducer, meshes, successes: 0 }
    }

    fn update(&mut self, Table { server, clients, .. }: &mut Table<Fair>, talks: bool) {
        self.offers.update(server);
        self.introducer.update(server);
        self.admin.update(server);
        while let Some(request) = self.admin.poll_request() {
            self.admin.answer(server, &request, &Ok(request.line.clone()));
        }
        self.downloader.update(&mut clients[0]);
        self.console.update(&mut clients[0]);
        while let Some(event) = self.downloader.poll_event() {
            if let DownloadEvent::Ready { hash, bytes, .. } = event {
                assert_eq!(ContentHash::of(&bytes), hash);
                self.successes += 1;
            }
        }
        self.successes += std::iter::from_fn(|| self.console.poll_answer()).flatten().count();
        for (mesh, client) in self.meshes.iter_mut().zip(clients) {
            let _ = talks && mesh.send_to_all(b"voice").is_ok();
            mesh.update(client);
            while mesh.poll_event().is_some() {}
        }
    }
}

struct Scene {
    table: Table<Fair>,
    /// With these there is a second client.
    services: Option<Services>,
    resets: bool,
    answers: usize,
}

impl Scene {
    fn new(script: &mut Script, has_services: bool) -> Self {
        let (mut config, mut client) = (ServerConfig::default(), ClientConfig::default());
        config.first_tick = Tick(script.pick(&[0, 0xFFF0, 0xFFFF_FFF0, 1 << 61]));
        client.names = vec!["ann".into(); script.pick(&[1, 1, 2, 0])];
        let mut table = Table::new(config, vec![client; 1 + usize::from(has_services)]);
        fair::build(table.server.world_mut(), 3);
        let services = has_services.then(|| Services::new(script.below(8) == 7));
        Self { table, services, resets: true, answers: 0 }
    }

    fn run(&mut self, change: Change) -> bool {
        for frame in 0..FRAMES {
            self.table.exchange(FRAME, change);
            self.serve(frame);
            self.play(frame);
            if let Some(services) = &mut self.services {
                services.update(&mut self.table, frame % 8 == 0);
            }
        }
        let (client, link) = (&self.table.clients[0], self.table.server.connection_stats(SUSPECT));
        link.is_some_and(|stats| stats.link.malformed == 0 && stats.inputs_applied > 0)
            && client.stats().link.malformed == 0
            && client.entities().count() > 3
            && self.answers > 0
            && self.services.as_ref().is_none_or(|services| services.successes == 2)
    }

    fn serve(&mut self, frame: usize) {
        let server = &mut self.table.server;
        while let Some(event) = server.poll_event() {
            match event {
                ServerEvent::PlayerJoined { player, .. } => fair::admit(server.world_mut(), player),
                ServerEvent::Message { message, .. } => {
                    let _ = server.send(Recipients::All, Delivery::Reliable, &message);
                }
                ServerEvent::Request { request, message, .. } => {
                    let answers = [Answer::Change(message), Answer::Refuse("no".into())];
                    server.answer(request, answers[frame / 8 % 2].clone());
                }
                _ => {}
            }
        }
        server.set_paused((20..23).contains(&frame));
        match frame {
            12 => drop(server.add_bot("bot")),
            14 => server.look_through(SUSPECT, Some(EntityId::new(1, 0))),
            36 if self.resets => {
                server.reset("second");
                fair::build(server.world_mut(), 3);
                let players: Vec<_> = server.roster().iter().map(|(player, _)| player).collect();
                players.into_iter().for_each(|player| fair::admit(server.world_mut(), player));
            }
            _ => {}
        }
        while let Some(mut step) = server.next_tick() {
            fair::play(&mut step);
        }
    }

    fn play(&mut self, frame: usize) {
        for client in &mut self.table.clients {
            while let Some(event) = client.poll_event() {
                self.answers += usize::from(matches!(event, ClientEvent::Answered { .. }));
            }
            for player in client.players().to_vec() {
                client.set_input(player, &Controls::at(client.tick()));
            }
            while let Some(mut step) = client.next_tick() {
                fair::play(&mut step);
            }
            for (id, mut thing) in client.entities() {
                assert!(thing.body_mut().position.is_finite(), "{id} is drawn as {thing:?}");
            }
            let _ = (client.changes().count(), client.render_tick(), client.stats());
        }
        let client = &mut self.table.clients[0];
        let (said, target) = (Say::Several(vec![Say::Chat("hi".into())]), client.eye());
        match frame % 8 {
            1 => drop(client.request(target, &said)),
            3 => drop(client.notify(target, Say::Numbered(1, vec![2; 9]))),
            5 => drop(client.send(Delivery::Unreliable, &said)),
            7 => client.set_rates(Rates::BROADBAND),
            _ => {}
        }
    }
}
