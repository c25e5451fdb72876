//! Joining with a signed ticket.

use crate::scenario::*;
use fragwire::services::tickets::{MAX_TICKET_DATA_BYTES, Ticket, TicketChecker, TicketIssuer};

const NOW: u64 = 1_800_000_000;

#[test]
fn only_the_holder_of_a_good_ticket_gets_in_and_the_others_are_told_why() {
    let mut game = Scenario::with(Network::new(1), server_config(|config| config.vet_joins = true));
    let [backend, forger] = [(); 2].map(|()| TicketIssuer::generate(&mut game.net.rng()));
    let keys = [(); 6].map(|()| SecretKey::generate(&mut game.net.rng()));
    let (server, account) = (game.server.key(), [7; MAX_TICKET_DATA_BYTES]);
    let ticket = |seat: usize, server, expires| {
        Ticket::new(keys[seat].public(), server, expires, &account).unwrap()
    };
    let good = backend.sign(&ticket(0, server, NOW + 60));
    let joins = [
        (good.clone(), None),
        (good, Some(DisconnectReason::TicketForAnotherPlayer)),
        (Vec::new(), Some(DisconnectReason::TicketMissing)),
        (backend.sign(&ticket(3, server, NOW)), Some(DisconnectReason::TicketExpired)),
        (forger.sign(&ticket(4, server, NOW + 60)), Some(DisconnectReason::TicketInvalid)),
        (
            backend.sign(&ticket(5, PublicKey([9; 32]), NOW + 60)),
            Some(DisconnectReason::TicketForAnotherServer),
        ),
    ];
    for ((signed, _), key) in joins.iter().zip(&keys) {
        // The longest names beside the largest ticket are the most that a join has to carry.
        let config = client_config(|config| {
            (config.ticket, config.names) = (signed.clone(), vec!["n".repeat(MAX_NAME_BYTES); 16]);
        });
        game.dial(bad_link(), config, key.clone());
    }

    let (checker, mut accounts) = (TicketChecker::new(server, [backend.public()]), Vec::new());
    game.watch(5 * SECOND, |game| {
        for event in std::mem::take(&mut game.events) {
            let ServerEvent::JoinRequest(join) = event else { continue };
            match checker.check(&join.ticket, join.key, NOW) {
                Ok(ticket) => {
                    accounts.push(ticket.data().to_vec());
                    game.server.accept(join.connection);
                }
                Err(error) => game.server.refuse(join.connection, error.into()),
            }
        }
    });
    assert_eq!(accounts, [account]);
    assert!(game.seats[0].client.eye().is_some());
    for (seat, (_, refusal)) in game.seats.iter().zip(joins) {
        assert_eq!(seat.disconnects(), Vec::from_iter(refusal));
    }
}
