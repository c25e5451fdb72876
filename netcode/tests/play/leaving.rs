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
