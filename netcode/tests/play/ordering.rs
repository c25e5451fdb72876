//! Messages beside snapshots, and a server's last tick.

use crate::scenario::*;

/// Runs until `count` messages have come, and checks that each finds what it names.
fn await_named(game: &mut Scenario, count: usize) -> Duration {
    let mut checked = 0;
    game.seats[0].events.clear();
    game.run_until(|game| {
        let seat = &game.seats[0];
        for message in &seat.messages()[checked..] {
            let Say::About(id) = *message else { continue };
            assert!(seat.client.world().unwrap().get(id).is_some() && seat.sees(id), "{id}");
        }
        checked = seat.messages().len();
        checked == count
    })
}

fn tell(game: &mut Scenario, message: Say) {
    game.server.send(Recipients::All, Delivery::Reliable, &message).unwrap();
}

#[test]
fn a_message_finds_the_entity_that_it_names_held_and_drawn() {
    for (rates, crowd, at_once) in
        [(Rates::UNLIMITED, 0, 1), (Rates::MODEM, 0, 1), (Rates::MODEM, 300, 60)]
    {
        let mut game = Scenario::new(1);
        game.crowd(crowd);
        game.join(Link::round_trip_ms(100).loss(0.1), client_config(|config| config.rates = rates));
        for round in 0..10 {
            for number in 0..at_once {
                let id = game.spawn(Thing::at(round as f32 * 7.7, number as f32 * 3.3));
                tell(&mut game, Say::About(id));
            }
            await_named(&mut game, at_once);
        }
    }
}

#[test]
fn a_message_finds_the_predicted_entity_that_it_names() {
    let mut game = Scenario::new(2).joined(Link::round_trip_ms(100));
    game.seats[0].frame = millis(33);
    for _ in 0..10 {
        game.give_body(game.seats[0].player());
        let body = game.body_id(0);
        tell(&mut game, Say::About(body));
        assert!(await_named(&mut game, 1) < millis(200));
    }
}

struct HidesVehicles;

impl Interest<Yard> for HidesVehicles {
    fn priority(&mut self, _: &World<Yard>, _: &Viewer, _: EntityId, thing: &Thing) -> Option<f32> {
        (!matches!(thing, Thing::Vehicle(_))).then_some(1.0)
    }
}

#[test]
fn a_message_or_a_camera_finds_an_entity_that_has_only_just_become_relevant() {
    let mut game = Scenario::new(5);
    let [camera, other] = [(); 2].map(|()| game.spawn(Thing::Vehicle(Body::default())));
    game.server.set_interest(HidesVehicles);
    game.join(Link::round_trip_ms(100), ClientConfig::default());
    game.server.look_through(game.connection(0), Some(camera));
    game.watch(SECOND, |game| assert!(game.seats[0].sees(game.seats[0].client.eye().unwrap())));
    assert_eq!(game.seats[0].client.eye(), Some(camera));

    game.server.set_interest(Nearby::new(10.0, |it: &Thing| Some(it.position().extend(0.0))));
    tell(&mut game, Say::About(other));
    await_named(&mut game, 1);
}

#[test]
fn a_message_waits_for_nothing_that_is_hidden_gone_or_in_a_world_that_has_ended() {
    let mut game = Scenario::new(3);
    let gone = game.crowd(300)[0];
    game.server.set_interest(HidesVehicles);
    game.join(Link::round_trip_ms(100), client_config(|config| config.rates = Rates::MODEM));
    let hidden = game.spawn(Thing::Vehicle(Body::default()));
    game.server.world_mut().despawn(gone);
    [hidden, gone].into_iter().for_each(|id| tell(&mut game, Say::About(id)));
    assert!(game.run_until(|game| game.seats[0].messages().len() == 2) < millis(300));

    let doomed = game.spawn(Thing::at(0.0, 0.0));
    tell(&mut game, Say::About(doomed));
    game.server.reset("next");
    assert!(game.run_until(|game| game.seats[0].client.level() == "next") < millis(300));
}

#[test]
fn the_last_tick_before_a_stop_is_drawn_whole_before_the_disconnect() {
    let links = [Link::default(), Link::round_trip_ms(100), bad_link()];
    for (link, rates) in
        links.into_iter().flat_map(|link| [(link, Rates::UNLIMITED), (link, Rates::MODEM)])
    {
        let mut game = Scenario::new(4);
        let crowd = game.crowd(400);
        game.join(link, client_config(|config| config.rates = rates));
        game.seats[0].controls = Controls::walking(1.0, 0.0);
        game.run_for(SECOND);
        game.rule = Box::new(move |step| {
            crowd.iter().for_each(|id| step.get_mut(*id).unwrap().body_mut().shots = 9);
            step.globals_mut().score = 7;
            step.emit(Noise::Bell { tick: Tick(1) });
        });
        game.run_until(|game| game.server.world().globals().score == 7);
        let last: Vec<_> = game.server.world().iter().map(|(id, it)| (id, it.clone())).collect();
        game.server.stop();
        game.run_until(|game| !game.seats[0].disconnects().is_empty());
        for (drawn, last) in game.seats[0].client.entities().zip(&last[..400]) {
            assert_eq!(&drawn, last, "{link:?} {rates:?}");
        }
        game.run_for(5 * SECOND);

        let seat = &game.seats[0];
        assert_eq!(seat.client.globals(), Some(&Round { score: 7 }));
        assert_eq!(seat.client.entities().collect::<Vec<_>>(), last);
        assert_eq!(seat.noises(), [Noise::Bell { tick: Tick(1) }]);
        assert!(matches!(seat.events.last(), Some(ClientEvent::Disconnected { .. })));
    }
}

#[test]
fn messages_that_wait_behind_a_full_queue_arrive_before_a_stop() {
    let mut game = Scenario::new(6).joined(Link::round_trip_ms(40));
    let blobs: Vec<_> = (0..14).map(|byte| Say::Blob(vec![byte; 50_000])).collect();
    blobs.iter().for_each(|blob| tell(&mut game, blob.clone()));
    let to_one = Recipients::Connection(game.connection(0));
    let refusal = game.server.send(to_one, Delivery::Reliable, &Say::Number(1));
    assert_eq!(refusal, Err(CallError::QueueFull));
    game.server.stop();
    game.run_until(|game| !game.seats[0].disconnects().is_empty());
    assert!(game.seats[0].messages() == blobs);
}
