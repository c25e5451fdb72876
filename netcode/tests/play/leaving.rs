//! What is delivered and freed when a client leaves or is sent away.

use crate::scenario::*;

#[test]
fn calls_that_wait_for_the_rate_are_delivered_when_their_sender_leaves() {
    let config = server_config(|config| config.calls_per_second = 2);
    let mut game = Scenario::with(Network::new(1), config).joined(Link::round_trip_ms(50));
    let numbers: Vec<_> = (0..30).map(Say::Number).collect();
    for number in &numbers {
        game.seats[0].client.send(Delivery::Reliable, number).unwrap();
    }
    game.run_for(SECOND);
    assert!(game.messages().len() < 10);
    game.seats[0].client.disconnect();
    game.run_for(SECOND);
    assert_eq!(game.messages(), numbers);
}

#[test]
fn a_leaver_is_taken_out_of_its_group() {
    let mut game = Scenario::new(2).joined(Link::default());
    let player = game.seats[0].player();
    game.server.world_mut().set_player_group(player, Some(1));
    game.seats[0].client.disconnect();
    game.run_for(SECOND);
    assert_eq!(game.server.world().player_group(player), None);
}

fn noise(game: &mut Scenario, bytes: usize) -> Say {
    let mut blob = vec![0; bytes];
    game.net.rng().fill(&mut blob);
    Say::Blob(blob)
}

/// Links, rates and sizes of a last message.
fn partings() -> impl Iterator<Item = (Scenario, Say)> {
    let link = Link::round_trip_ms(100);
    let kinds = [
        (link, Rates::UNLIMITED, 50),
        (link.jitter_ms(1), Rates::UNLIMITED, 50),
        (link.loss(0.1), Rates::UNLIMITED, 50),
        (link, Rates::MOBILE, 5000),
        (bad_link(), Rates::MOBILE, 59_000),
    ];
    (0..20).zip(kinds.into_iter().cycle()).map(|(seed, (link, rates, bytes))| {
        let mut game = Scenario::new(seed);
        game.join(link, client_config(|config| config.rates = rates));
        let message = noise(&mut game, bytes);
        (game, message)
    })
}

#[test]
fn a_message_sent_just_before_a_kick_or_a_stop_comes_before_the_reason() {
    for (number, (mut game, message)) in partings().enumerate() {
        game.server.send(Recipients::All, Delivery::Reliable, &message).unwrap();
        let reason = if number % 2 == 0 {
            game.server.stop();
            game.run_until(|game| game.server.is_stopped());
            // The program exits.
            game.server_frozen_until = game.net.now() + 60 * SECOND;
            DisconnectReason::ServerStopped
        } else {
            let reason = DisconnectReason::Kicked("match over".into());
            game.server.disconnect(game.connection(0), reason.clone());
            reason
        };
        game.run_until(|game| !game.seats[0].disconnects().is_empty());
        assert_eq!(game.seats[0].disconnects(), [reason]);
        assert!(game.seats[0].messages() == [message]);
    }
}

#[test]
fn a_message_sent_just_before_leaving_reaches_the_server() {
    for (mut game, message) in partings() {
        game.seats[0].client.send(Delivery::Reliable, &message).unwrap();
        game.seats[0].client.disconnect();
        game.run_until(|game| game.seats[0].client.is_closed());
        game.freeze(0, 60 * SECOND);
        game.run_for(millis(100));
        assert!(game.messages() == [message]);
        assert_eq!(game.server.seats_taken(), 0);
    }
}

#[test]
fn a_game_that_has_not_polled_gets_every_message_before_the_end() {
    let mut game = Scenario::new(1).joined(Link::round_trip_ms(20));
    let numbers: Vec<_> = (0..5000).map(Say::Number).collect();
    for number in &numbers {
        game.server.send(Recipients::All, Delivery::Reliable, number).unwrap();
    }
    game.seats[0].plays = false;
    game.server.stop();
    game.run_until(|game| game.server.is_stopped());
    game.seats[0].play();
    assert!(game.seats[0].messages() == numbers);
}
