//! The limit on remote consoles.

use crate::scenario::*;

fn open_console(game: &mut Scenario, address: [u8; 4]) -> usize {
    let key = SecretKey::generate(&mut game.net.rng());
    let seat = game.dial(Link::default(), client_config(|config| config.console = true), key);
    game.net.rebind(game.seats[seat].socket, (address, 6000 + seat as u16).into());
    game.run_for(millis(100));
    seat
}

#[test]
fn a_stranger_who_opens_console_after_console_pushes_out_only_its_own() {
    let config = server_config(|config| (config.allow_consoles, config.max_players) = (true, 1));
    let mut game = Scenario::with(Network::new(1), config).joined(Link::default());
    let administrator = open_console(&mut game, [10, 7, 7, 7]);
    for _ in 0..20 {
        open_console(&mut game, [10, 6, 6, 6]);
    }
    assert!(game.seats[administrator].client.is_connected());
    assert_eq!(game.seats.iter().filter(|seat| seat.client.is_connected()).count(), 1 + 8);
    assert_eq!(game.server.seats_taken(), 1);
}
