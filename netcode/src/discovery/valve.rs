//! Valve's server queries (A2S_INFO, A2S_PLAYER and A2S_RULES), which existing monitors speak.

use super::ServerInfo;
use super::info::QueriedPlayer;
use super::messages::Cookie;
use crate::base::{MAX_DATAGRAM_BYTES, Outbox, Route};

const WHOLE: [u8; 4] = [0xFF; 4];
const SPLIT: [u8; 4] = [0xFE, 0xFF, 0xFF, 0xFF];
const SPLIT_HEADER_BYTES: usize = 12;
const INFO_REQUEST: &[u8] = b"Source Engine Query\0";
/// The version of the Source engine's layout.
const PROTOCOL: u8 = 17;
/// A placeholder. With a low id `qstat` takes a split answer for the older engine's, and loses it.
const STEAM_APP: u16 = u16::MAX;
/// Says that the game's port and keywords follow the fixed fields.
const HAS_PORT_AND_KEYWORDS: u8 = 0x80 | 0x20;

pub(super) type Challenge = [u8; 4];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Question {
    Info,
    Players,
    Rules,
    /// The old way to ask for a challenge alone.
    Challenge,
}

pub(super) struct Server<'a> {
    pub(super) info: &'a ServerInfo,
    pub(super) port: u16,
    pub(super) dedicated: bool,
}

pub(super) fn question(datagram: &[u8]) -> Option<(Question, Option<Challenge>)> {
    let (question, rest) = match datagram.strip_prefix(&WHOLE)?.split_first()? {
        (b'T', rest) => (Question::Info, rest.strip_prefix(INFO_REQUEST)?),
        (b'U', rest) => (Question::Players, rest),
        (b'V', rest) => (Question::Rules, rest),
        (b'W', _) => (Question::Challenge, &[][..]),
        _ => return None,
    };
    Some((question, rest.first_chunk().copied()))
}

/// Never 0 or -1, which clients send to mean that they have no challenge.
pub(super) fn challenge(cookie: Cookie) -> Challenge {
    [cookie[0] | 1, cookie[1], cookie[2], cookie[3] & 0x7F]
}

pub(super) fn challenge_answer(challenge: Challenge) -> Vec<u8> {
    [&WHOLE[..], b"A", &challenge].concat()
}

fn put_text(text: &str, out: &mut Vec<u8>) {
    out.extend(text.as_bytes());
    out.push(0);
}

fn count(number: usize) -> u8 {
    number.try_into().unwrap_or(u8::MAX)
}

/// Players, seats and bots. Valve counts bots among the players, so each brings a seat along, and
/// a free seat still shows where the counts are cut to a byte.
fn seat_counts(info: &ServerInfo) -> [u8; 3] {
    let [players, seats, bots] = [info.players, info.max_players, info.bots].map(usize::from);
    let shown = count(players + bots).min(u8::MAX - u8::from(players < seats));
    [shown, count(seats.max(players) + bots), count(bots).min(shown)]
}

pub(super) fn answer(
    question: Question,
    server: &Server<'_>,
    players: impl FnOnce() -> Vec<QueriedPlayer>,
) -> Vec<u8> {
    let info = server.info;
    let mut out = WHOLE.to_vec();
    match question {
        Question::Info | Question::Challenge => {
            out.extend([b'I', PROTOCOL]);
            let description = if info.mode.is_empty() { &info.game } else { &info.mode };
            for text in [&info.name, &info.map, &info.game, description] {
                put_text(text, &mut out);
            }
            let system = match std::env::consts::OS {
                "windows" => b'w',
                "macos" => b'm',
                _ => b'l',
            };
            out.extend(STEAM_APP.to_le_bytes());
            out.extend(seat_counts(info));
            out.extend([if server.dedicated { b'd' } else { b'l' }, system]);
            let anti_cheat = 0;
            out.extend([info.locked.into(), anti_cheat]);
            put_text(&info.version, &mut out);
            out.push(HAS_PORT_AND_KEYWORDS);
            out.extend(server.port.to_le_bytes());
            put_text(&info.tag, &mut out);
        }
        Question::Players => {
            let players = players();
            out.extend([b'D', count(players.len())]);
            for (index, QueriedPlayer { status, is_bot }) in (0..u8::MAX).zip(players) {
                let player = status.bounded();
                out.push(index);
                put_text(&player.name, &mut out);
                out.extend(player.score.to_le_bytes());
                // Monitors know a bot by this duration.
                out.extend(if is_bot { -1.0 } else { player.seconds as f32 }.to_le_bytes());
            }
        }
        Question::Rules => {
            out.extend([b'E', count(info.keys.iter().len()), 0]);
            for (name, value) in info.keys.iter() {
                put_text(name, &mut out);
                put_text(value, &mut out);
            }
        }
    }
    out
}

/// Sends an answer whole, or in the Source engine's numbered pieces.
pub(super) fn send(to: Route, answer: &[u8], id: u32, out: &mut Outbox) {
    if answer.len() <= MAX_DATAGRAM_BYTES {
        return out.push(to, answer);
    }
    let size = MAX_DATAGRAM_BYTES - SPLIT_HEADER_BYTES;
    // The id's top bit would mean that the pieces are compressed, and `python-a2s` reads bit 15 so.
    let id = (id & !(1 << 31 | 1 << 15)).to_le_bytes();
    for (index, piece) in answer.chunks(size).enumerate() {
        let place = [answer.len().div_ceil(size), index].map(count);
        out.push(to, &[&SPLIT[..], &id, &place, &(size as u16).to_le_bytes(), piece].concat());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bot_has_a_duration_of_minus_one_and_no_split_answer_passes_for_compressed() {
        let server = Server { info: &ServerInfo::default(), port: 1, dedicated: true };
        let player = |is_bot| QueriedPlayer { status: Default::default(), is_bot };
        let players = answer(Question::Players, &server, || [false, true].map(player).into());
        let durations = [&players[12..16], &players[22..]];
        assert_eq!(durations, [0f32.to_le_bytes(), (-1f32).to_le_bytes()]);

        let mut out = Outbox::default();
        send(std::net::SocketAddr::from(([10, 0, 0, 1], 1)).into(), &[0; 2000], u32::MAX, &mut out);
        let ids = Vec::from_iter(out.iter().map(|(_, piece)| &piece[4..8]));
        assert_eq!(ids, [[0xFF, 0x7F, 0xFF, 0x7F]; 2]);
    }

    #[test]
    fn a_server_looks_full_only_if_it_is_whatever_its_bots_and_its_size() {
        let counts = |players, max_players, bots| {
            seat_counts(&ServerInfo { players, max_players, bots, ..ServerInfo::default() })
        };
        assert_eq!([counts(1, 3, 4), counts(3, 3, 4)], [[5, 7, 4], [7, 7, 4]]);
        assert_eq!([counts(300, 400, 0), counts(400, 400, 0)], [[254, 255, 0], [255, 255, 0]]);
        assert_eq!([counts(0, 1, 300), counts(5, 3, 0)], [[254, 255, 254], [5, 5, 0]]);
    }
}
