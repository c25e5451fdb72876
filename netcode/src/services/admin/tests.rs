//! Commands from listed keys and from remote consoles.

use super::messages::{LANE, ToClient, ToServer};
use super::*;
use crate::base::Rng;
use crate::services::downloads::{Content, DownloadServer, Downloader, MemoryStore};
use crate::services::peers::tests::Lobby;
use crate::session::tests::{Rig, STEP, address, ms};
use crate::sim::{Link, Network};
use crate::{Client, ClientConfig, SecretKey, Server, ServerConfig};

/// What the commands act on: who has run `say`, with which text.
type Said = Vec<(Caller, String)>;

fn commands() -> Commands<Said> {
    let mut commands = Commands::<Said>::new();
    commands.add("say", "TEXT", "Speaks", |said, call| {
        said.push((call.caller, call.rest(0).into()));
        Ok("said\n\x1b[2J".into())
    });
    commands.add("kick", "PLAYER [REASON]", "Removes a player", |_, call| {
        Ok(format!("{}|{}", call.word(0).ok_or("name a player")?, call.rest(1)))
    });
    commands.add("dump", "", "Prints a lot", |_, _| Ok("é".repeat(100_000)));
    commands
}

struct Scene {
    rig: Rig,
    admin: AdminServer,
    said: Said,
}

impl Scene {
    fn new(password: Option<&str>) -> Self {
        let mut admin = AdminServer::new(Rng::seeded(1));
        admin.set_password(password);
        Self { rig: Rig::joined(1, Link::round_trip_ms(50).loss(0.1)), admin, said: Vec::new() }
    }

    /// Gives a command from the newest connection.
    fn ask(&mut self, client: &mut AdminClient, line: &str) -> Result<String, AdminError> {
        client.send(line);
        let mut answer = None;
        self.rig.run_until(ms(5000), |rig| {
            let now = rig.net.now();
            self.admin.serve(now, &mut rig.server.inner);
            while let Some(request) = self.admin.poll_request() {
                let answer = commands().run(&mut self.said, &request.caller, &request.line);
                self.admin.reply(&mut rig.server.inner, &request, &answer);
            }
            client.drive(now, &mut rig.clients.last_mut().unwrap().inner);
            answer = client.poll_answer();
            answer.is_some()
        });
        answer.unwrap()
    }

    fn rcon(&mut self, password: &str) -> Result<String, AdminError> {
        self.rig.join(Link::default());
        self.ask(&mut AdminClient::with_password(password, Rng::seeded(2)), "kick Ada")
    }
}

#[test]
fn lines_are_split_into_words_and_mistakes_are_explained() {
    let run = |line: &str| commands().run(&mut Vec::new(), &Caller::Console, line);
    assert_eq!(run("  KICK \"Ada L\"\tfor  \"camping\"\r\n").unwrap(), "Ada L|for  \"camping\"");
    assert_eq!(run("kick \"Ada").unwrap(), "\"Ada|");
    assert_eq!(run("kick").unwrap_err(), "name a player");
    assert_eq!(run("kik\x1b x").unwrap_err(), "there is no command `kik?`: `help` lists them");
    assert!(run("help").unwrap().contains("\nkick PLAYER [REASON]  Removes a player\n"));
    assert!(run(&"x".repeat(MAX_LINE_BYTES + 1)).unwrap_err().contains("at most"));
}

#[test]
fn the_right_password_runs_commands_until_it_is_changed() {
    let mut scene = Scene::new(Some("hunter2"));
    let client = &mut AdminClient::with_password("hunter2", Rng::seeded(2));
    assert_eq!(scene.ask(client, "say hello  all").unwrap(), "said\n?[2J");
    assert_eq!(scene.ask(client, "kick"), Err(AdminError::Failed("name a player".into())));
    assert_eq!(scene.ask(client, &"x".repeat(2000)), Err(AdminError::TooLong));
    assert!(scene.ask(client, "dump").unwrap().ends_with("é\n(cut short)"));
    scene.admin.set_password(Some("hunter3"));
    assert_eq!(scene.ask(client, "say again"), Err(AdminError::NotAllowed));
    let (key, address) = (scene.rig.near().key(), scene.rig.near().route().peer);
    assert_eq!(scene.said, [(Caller::Remote { key, address }, "hello  all".into())]);
}

#[test]
fn a_player_gives_commands_only_while_its_key_is_listed() {
    let mut scene = Scene::new(Some("hunter2"));
    let client = &mut AdminClient::new(Rng::seeded(2));
    assert_eq!(scene.ask(client, "say one"), Err(AdminError::NotAllowed));
    scene.admin.set_administrators([scene.rig.near().key()]);
    assert!(scene.ask(client, "say two").is_ok());
    scene.admin.set_administrators([]);
    assert_eq!(scene.ask(client, "say three"), Err(AdminError::NotAllowed));
    assert!(matches!(scene.said[..], [(Caller::Administrator { .. }, _)]));
}

#[test]
fn wrong_guesses_are_slowed_across_connections_and_right_ones_are_not() {
    let mut scene = Scene::new(Some("hunter2"));
    (0..8).for_each(|_| assert!(scene.rcon("hunter2").is_ok()));
    (0..5).for_each(|_| assert_eq!(scene.rcon("guess"), Err(AdminError::WrongPassword)));
    assert_eq!(scene.rcon("hunter2"), Err(AdminError::TooManyGuesses));
    scene.rig.run(ms(10_000));
    assert!(scene.rcon("hunter2").is_ok());
}

#[test]
fn an_empty_password_turns_rcon_off() {
    assert_eq!(Scene::new(Some("")).rcon(""), Err(AdminError::NoPassword));
}

#[test]
fn an_impostor_sees_no_password_or_command_and_cannot_pass_the_proof_on() {
    let mut real = Scene::new(Some("hunter2"));
    let mut fake = Rig::joined(2, Link::default());
    let mut client = AdminClient::with_password("hunter2", Rng::seeded(2));
    client.send("say secret");
    let mut was_refused = false;
    fake.run_until(ms(5000), |fake| {
        client.drive(fake.net.now(), &mut fake.clients[0].inner);
        while let Some(message) = fake.near().receive(LANE) {
            assert!(!message.windows(7).any(|bytes| bytes == b"hunter2"));
            assert!(!matches!(postcard::from_bytes(&message), Ok(ToServer::Run { .. })));
            real.rig.far().send(LANE, &message).unwrap();
        }
        real.rig.step();
        real.admin.serve(real.rig.net.now(), &mut real.rig.server.inner);
        while let Some(message) = real.rig.far().receive(LANE) {
            let mut message = postcard::from_bytes(&message).unwrap();
            if let ToClient::WrongPassword = message {
                (message, was_refused) = (ToClient::Confirmed([0; 32]), true);
            }
            fake.near().send_value(LANE, &message).unwrap();
        }
        client.poll_answer().is_some_and(|answer| answer == Err(AdminError::Impostor))
    });
    assert!(was_refused);
}

#[test]
fn every_line_gets_a_result_when_the_server_is_deaf_or_goes_away() {
    let mut rig = Rig::joined(1, Link::default());
    let mut client = AdminClient::new(Rng::seeded(2));
    (0..3).for_each(|_| client.send("say hello"));
    rig.run_until(ms(31_000), |rig| {
        client.drive(rig.net.now(), &mut rig.clients[0].inner);
        client.poll_answer() == Some(Err(AdminError::NoAnswer))
    });
    rig.clients[0].inner.close(rig.net.now());
    client.drive(rig.net.now(), &mut rig.clients[0].inner);
    let answers = Vec::from_iter(std::iter::from_fn(|| client.poll_answer()));
    assert_eq!(answers, [Err(AdminError::Disconnected), Err(AdminError::Disconnected)]);
}

#[test]
fn a_console_works_on_a_full_private_server_but_takes_no_seat_and_gets_no_files() {
    let mut net = Network::new(1);
    let join_code = Some("swordfish".to_owned());
    let player = ClientConfig { join_code: join_code.clone(), ..ClientConfig::default() };
    let console = ClientConfig { console: true, ..ClientConfig::default() };
    let config =
        ServerConfig { max_players: 1, allow_consoles: true, join_code, ..ServerConfig::default() };
    let socket = net.bind(address("10.0.0.1:27800"));
    let mut server =
        Server::<Lobby>::new(config, SecretKey::generate(&mut net.rng()), net.rng()).unwrap();
    let (mut admin, mut offers, map) =
        (AdminServer::new(net.rng()), DownloadServer::new(), Content::new(b"map").unwrap());
    admin.set_password(Some("hunter2"));
    offers.offer("map", map.clone()).unwrap();
    let mut status = Commands::<Server<Lobby>>::new();
    status.add("status", "", "Counts seats", |server, _| Ok(server.seats_taken().to_string()));

    for (config, place, downloaded) in [(player, "10.0.0.2:1", 3), (console, "10.0.0.3:1", 0)] {
        let client_socket = net.bind(address(place));
        let mut client =
            Client::<Lobby>::new(config, SecretKey::generate(&mut net.rng()), net.rng()).unwrap();
        client.connect(net.address(socket));
        let mut rcon = AdminClient::with_password("hunter2", net.rng());
        let mut downloader = Downloader::new(MemoryStore::default());
        rcon.send("status");
        downloader.fetch(map.hash());
        for _ in 0..50 {
            net.advance(STEP);
            rcon.update(&mut client);
            downloader.update(&mut client);
            net.exchange(client_socket, &mut client);
            admin.update(&mut server);
            offers.update(&mut server);
            while let Some(request) = admin.poll_request() {
                let answer = status.run(&mut server, &request.caller, &request.line);
                admin.answer(&mut server, &request, &answer);
            }
            net.exchange(socket, &mut server);
        }
        assert_eq!(rcon.poll_answer(), Some(Ok("1".into())));
        assert_eq!(downloader.downloaded_bytes(), downloaded);
    }
}
