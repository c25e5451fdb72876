//! Messages, notifications and requests.

use crate::scenario::*;

fn outcomes(seat: &Seat) -> Vec<(RequestId, Outcome<Say>)> {
    seat.pick(|event| match event {
        ClientEvent::Answered { request, outcome, .. } => Some((*request, outcome.clone())),
        _ => None,
    })
}

fn take_requests(game: &mut Scenario) -> Vec<(Request, Caller)> {
    let requests = game.events.drain(..).filter_map(|event| match event {
        ServerEvent::Request { request, from, .. } => Some((request, from)),
        _ => None,
    });
    requests.collect()
}

#[test]
fn the_server_confirms_changes_or_refuses_and_knows_who_owns_the_target() {
    let mut game = Scenario::new(1).joined(bad_link()).joined(bad_link());
    let targets = [Some(game.body_id(0)), Some(game.body_id(1)), None];
    let ids = targets.map(|target| game.seats[0].client.request(target, &Say::Number(5)).unwrap());
    game.run_for(SECOND);

    let answers =
        [Answer::Confirm, Answer::Refuse("not yours".into()), Answer::Change(Say::Number(3))];
    for (((request, from), answer), owns) in
        take_requests(&mut game).into_iter().zip(answers).zip([true, false, false])
    {
        assert_eq!((from.player, from.owns_target), (Some(game.seats[0].player()), owns));
        game.server.answer(request, answer);
    }
    game.run_for(15 * SECOND);
    let expected = [
        Outcome::Confirmed,
        Outcome::Refused("not yours".into()),
        Outcome::Changed(Say::Number(3)),
    ];
    assert_eq!(outcomes(&game.seats[0]), ids.into_iter().zip(expected).collect::<Vec<_>>());
}

#[test]
fn a_request_ends_once_on_cancel_timeout_or_disconnect() {
    let mut game = Scenario::new(2).joined(Link::round_trip_ms(50));
    let ask = |game: &mut Scenario| game.seats[0].client.request(None, &Say::Number(1)).unwrap();
    let (cancelled, ignored) = (ask(&mut game), ask(&mut game));
    game.seats[0].client.cancel(cancelled);
    game.seats[0].client.cancel(cancelled);
    game.run_for(11 * SECOND);
    for (request, _) in take_requests(&mut game) {
        game.server.answer(request, Answer::Confirm);
    }
    let cut_off = ask(&mut game);
    game.run_for(SECOND);
    game.server.stop();
    game.run_for(11 * SECOND);

    let expected = [
        (cancelled, Outcome::Cancelled),
        (ignored, Outcome::TimedOut),
        (cut_off, Outcome::Disconnected),
    ];
    assert_eq!(outcomes(&game.seats[0]), expected);
    assert_eq!(game.seats[0].client.request(None, &Say::Number(1)), Err(CallError::NotConnected));
    assert_eq!(game.seats[0].disconnects(), [DisconnectReason::ServerStopped]);
    assert!(game.server.is_stopped() && game.seats[0].client.is_closed());
}

#[test]
fn a_notification_runs_locally_at_once_and_reaches_the_server() {
    let mut game = Scenario::new(3).joined(bad_link());
    let body = game.body_id(0);
    game.seats[0].client.notify(Some(body), Say::About(body)).unwrap();
    let event = game.seats[0].client.poll_event();
    assert!(
        matches!(event, Some(ClientEvent::Notified { message: Say::About(id), .. }) if id == body)
    );
    game.run_for(SECOND);
    assert_eq!(game.messages(), [Say::About(body)]);
}

#[test]
fn messages_reach_one_client_a_group_or_all() {
    let mut game =
        Scenario::new(4).joined(Link::default()).joined(Link::default()).joined(Link::default());
    for seat in [0, 2] {
        game.server.world_mut().set_player_group(game.seats[seat].player(), Some(7));
    }
    let audiences = [
        Recipients::All,
        Recipients::Group(7),
        Recipients::Player(game.seats[1].player()),
        Recipients::Connection(game.connection(2)),
        Recipients::AllBut(game.connection(0)),
    ];
    for delivery in [Delivery::Reliable, Delivery::Unreliable] {
        for (number, to) in audiences.into_iter().enumerate() {
            game.server.send(to, delivery, &Say::Number(number as u32)).unwrap();
        }
        game.run_for(millis(100));
        for (seat, numbers) in game.seats.iter_mut().zip([&[0, 1][..], &[0, 2, 4], &[0, 1, 3, 4]]) {
            assert_eq!(
                seat.messages(),
                numbers.iter().map(|n| Say::Number(*n)).collect::<Vec<_>>()
            );
            seat.events.clear();
        }
    }
}

#[test]
fn a_message_over_the_limit_is_an_error_and_the_others_arrive_in_order() {
    let mut game = Scenario::new(5).joined(bad_link());
    // The variant and the length take four bytes.
    let sized = |bytes: usize| Say::Blob(vec![7; bytes - 4]);
    let messages = [
        sized(MAX_CALL_BYTES - 1),
        sized(MAX_CALL_BYTES),
        sized(MAX_CALL_BYTES + 1),
        Say::Number(1),
    ];
    let expected = [Ok(()), Ok(()), Err(CallError::TooLarge), Ok(())];
    let to = Recipients::Connection(game.connection(0));
    for (message, expected) in messages.iter().zip(expected) {
        assert_eq!(game.seats[0].client.send(Delivery::Reliable, message), expected);
        assert_eq!(game.server.send(to, Delivery::Reliable, message), expected);
    }
    assert_eq!(
        game.server.send(Recipients::All, Delivery::Unreliable, &sized(2000)),
        Err(CallError::TooLarge)
    );
    game.run_for(10 * SECOND);
    let arrived = [messages[0].clone(), messages[1].clone(), messages[3].clone()];
    assert!(game.messages() == arrived && game.seats[0].messages() == arrived);
}

#[test]
fn a_thousand_calls_arrive_in_order_at_the_stated_rate_while_snapshots_flow() {
    let mut game = Scenario::new(6).joined(Link::round_trip_ms(300).loss(0.1));
    let numbers: Vec<_> = (0..1000).map(Say::Number).collect();
    numbers
        .iter()
        .for_each(|number| game.seats[0].client.send(Delivery::Reliable, number).unwrap());
    let snapshots = game.seats[0].client.stats().snapshots;
    game.run_for(2 * SECOND);
    assert!(game.messages().len() <= 601);
    game.run_for(4 * SECOND);
    assert_eq!(game.messages(), numbers);
    assert!(game.seats[0].client.stats().snapshots - snapshots > 6 * 64 * 8 / 10);
}

#[test]
fn a_full_queue_is_an_error_and_a_client_that_cannot_keep_up_with_broadcasts_is_told() {
    let mut game = Scenario::new(7).joined(Link::round_trip_ms(300));
    let (blob, to) = (Say::Blob(vec![0; 10_000]), Recipients::Connection(game.connection(0)));
    let error = (0..100).find_map(|_| game.server.send(to, Delivery::Reliable, &blob).err());
    assert_eq!(error, Some(CallError::QueueFull));
    (0..30).for_each(|_| game.server.send(Recipients::All, Delivery::Reliable, &blob).unwrap());
    game.run_for(SECOND);
    assert_eq!(game.seats[0].disconnects(), [DisconnectReason::Overloaded]);
}

#[test]
fn snapshots_flow_while_a_request_is_pending_and_keys_rotate() {
    let config = server_config(|config| config.session.key_rotation = millis(300));
    let mut game = Scenario::with(Network::new(8), config);
    let config = client_config(|config| config.session.key_rotation = millis(300));
    game.join(Link::round_trip_ms(100), config);
    game.seats[0].circle();
    let asked = game.seats[0].client.request(None, &Say::Number(1)).unwrap();
    let before = game.seats[0].client.stats();
    game.run_for(5 * SECOND);
    assert_eq!(outcomes(&game.seats[0]), []);
    let (request, _) = take_requests(&mut game).pop().unwrap();
    game.server.answer(request, Answer::Confirm);
    game.run_for(SECOND);

    assert_eq!(outcomes(&game.seats[0]), [(asked, Outcome::Confirmed)]);
    let (client, server) = (game.seats[0].client.stats(), game.server_stats(0));
    assert!(client.link.key_rotations > 10 && server.link.key_rotations > 10);
    assert_eq!((client.snapshots - before.snapshots, client.decode_failures), (6 * 64, 0));
    assert_eq!(game.seats[0].client.dialer_mut().rejections().total(), 0);
    assert_eq!((game.server.stats().rejections.total(), server.inputs_missed), (0, 0));
}

#[test]
fn a_games_own_lanes_keep_their_messages_apart_and_in_order() {
    const VOICE: fragwire::Lane = fragwire::Lane::new(0);
    const PLUG_IN: fragwire::Lane = fragwire::Lane::new(15);
    let mut game = Scenario::new(1).joined(bad_link());
    let connection = game.server.connection_of(game.seats[0].player()).unwrap();
    for number in 0..20 {
        let lane = [VOICE, PLUG_IN][usize::from(number % 2)];
        game.seats[0].client.send_on(lane, Delivery::Reliable, &[number]).unwrap();
    }
    game.server.send_on(PLUG_IN, connection, Delivery::Reliable, b"back").unwrap();
    game.run_for(3 * SECOND);

    for (lane, first) in [(PLUG_IN, 1), (VOICE, 0)] {
        let heard = std::iter::from_fn(|| game.server.receive_on(lane, connection));
        assert!(heard.flatten().eq((first..20).step_by(2)));
    }
    assert_eq!(game.seats[0].client.receive_on(VOICE), None);
    assert_eq!(game.seats[0].client.receive_on(PLUG_IN).unwrap(), b"back");
}

#[test]
fn a_megabyte_in_the_background_holds_up_no_message_whether_it_is_read_or_not() {
    const TERRAIN: fragwire::Lane = fragwire::Lane::background(0);
    let mut game = Scenario::new(1).joined(Link::round_trip_ms(100));
    let (connection, mut sent, mut arrived) = (game.connection(0), 0, Vec::new());
    game.seats[0].client.receive_on(TERRAIN);
    for number in 0..150 {
        let piece = |sent: u8| [sent; 50_000];
        while sent < 20
            && game.server.send_on(TERRAIN, connection, Delivery::Reliable, &piece(sent)).is_ok()
        {
            sent += 1;
        }
        game.server.send(Recipients::All, Delivery::Reliable, &Say::Number(number)).unwrap();
        let took =
            game.run_until(|game| game.seats[0].messages().last() == Some(&Say::Number(number)));
        assert!(took < millis(120), "message {number} took {took:?}");
        // Until then its inbox fills, and its stream stands.
        if number >= 50 {
            arrived.extend(std::iter::from_fn(|| game.seats[0].client.receive_on(TERRAIN)));
        }
    }
    assert!(arrived.into_iter().eq((0..20).map(|sent| [sent; 50_000])));
}
