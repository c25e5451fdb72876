//! Tickets that hold, and those that must not.

use super::*;
use crate::base::PublicKey;

const PLAYER: PublicKey = PublicKey([0x11; 32]);
const SERVER: PublicKey = PublicKey([0x22; 32]);
const EXPIRES: u64 = 1_800_000_000;

/// The test vector of docs/tickets.md, which OpenSSL signed.
const VECTOR_KEY: &str = "03a107bff3ce10be1d70dd18e74bc09967e4d6309ba50d5f1ddc8664125531b8";
const VECTOR: [&str; 7] = [
    "46575449434b5431",
    "1111111111111111111111111111111111111111111111111111111111111111",
    "2222222222222222222222222222222222222222222222222222222222222222",
    "000000006b49d200",
    "7465616d3d726564",
    "f124703be503b7c546e2b059e37268edaba7fe81d5aa31296454c42b3e600396",
    "68575b8fe7386e64796dfbf289f0cd8d5b7bd671098b3825c21da9c08285c408",
];

fn issuer() -> TicketIssuer {
    TicketIssuer::from_bytes(std::array::from_fn(|index| index as u8))
}

fn ticket() -> Ticket {
    Ticket::new(PLAYER, SERVER, EXPIRES, b"team=red").unwrap()
}

#[test]
fn the_published_vector_is_what_is_signed_and_accepted() {
    let signed = hex::decode(VECTOR.concat()).unwrap();
    assert_eq!(issuer().sign(&ticket()), signed);
    let retired = TicketIssuer::from_bytes([9; 32]).public();
    let checker = TicketChecker::new(SERVER, [retired, VECTOR_KEY.parse().unwrap()]);
    assert_eq!(checker.check(&signed, PLAYER, EXPIRES - 1), Ok(ticket()));
}

#[test]
fn a_ticket_that_is_altered_or_cut_anywhere_is_invalid() {
    let (checker, signed) =
        (TicketChecker::new(SERVER, [issuer().public()]), issuer().sign(&ticket()));
    for place in 0..signed.len() {
        let mut altered = signed.clone();
        altered[place] ^= 1;
        assert_eq!(checker.check(&altered, PLAYER, 0), Err(TicketError::Invalid));
        assert_eq!(checker.check(&signed[..place.max(1)], PLAYER, 0), Err(TicketError::Invalid));
    }
}

#[test]
fn too_much_data_and_a_key_that_anyone_could_sign_for_are_refused() {
    let data = [0; MAX_TICKET_DATA_BYTES + 1];
    assert!(Ticket::new(PLAYER, SERVER, 0, &data[1..]).is_ok());
    assert_eq!(Ticket::new(PLAYER, SERVER, 0, &data), Err(TicketDataTooLarge));
    assert_eq!("00".repeat(32).parse::<IssuerKey>(), Err(ParseIssuerKeyError));
}
