//! The sealed channel between a hub and a server or player: Noise IX, one round trip.
//!
//! The hub is authenticated by the second message, and the caller by its first sealed one.

use super::fields::Value;
use super::messages::{Nonce, SEALED, VERSION};
use crate::base::{MAX_DATAGRAM_BYTES, PublicKey, ReplayWindow, Rng};
use crate::session::{SecretKey, noise_builder};
use snow::{Builder, HandshakeState, StatelessTransportState};

/// Keeps a key's use here apart from its use in game sessions.
const PROLOGUE: &[u8] = b"fragwire hub 1";
/// Kind, version, channel and counter.
const HEADER_BYTES: usize = 14;
const TAG_BYTES: usize = 16;

/// One end of a channel.
pub struct Channel {
    number: u32,
    peer: PublicKey,
    noise: StatelessTransportState,
    sent: u64,
    /// Short, since a hub holds one for each listing.
    window: ReplayWindow<{ 64 / 32 }>,
}

/// An authentic message, seen for the first time.
pub struct Opened<T> {
    /// The sender's counter.
    pub counter: u64,
    /// The counter of the message that this one answers, or 0.
    pub answers: u64,
    /// `None` if this release does not understand it.
    pub message: Option<T>,
}

/// A caller's half of the handshake. It is rebuilt from its seed for each answer, so that a forged
/// answer does not use it up.
pub(super) struct Greeting {
    seed: [u8; 32],
    pub(super) nonce: Nonce,
    pub(super) noise: [u8; 64],
}

impl Greeting {
    pub(super) fn new(key: &SecretKey, rng: &mut Rng) -> Self {
        let seed = rng.bytes();
        Self { seed, nonce: rng.bytes(), noise: Self::start(key, seed).1 }
    }

    fn start(key: &SecretKey, seed: [u8; 32]) -> (HandshakeState, [u8; 64]) {
        let mut state = handshake(key, &mut Rng::from_seed(seed), true);
        // snow wants room for tags even where it writes none.
        let mut message = [0; 64 + 2 * TAG_BYTES];
        state.write_message(&[], &mut message).expect("the first message fits");
        (state, std::array::from_fn(|index| message[index]))
    }

    pub(super) fn finish(&self, key: &SecretKey, welcome: &[u8; 100]) -> Option<Channel> {
        let (mut state, _) = Self::start(key, self.seed);
        let mut payload = [0; 100];
        state.read_message(welcome, &mut payload).ok()?;
        Channel::new(u32::from_be_bytes(*payload.first_chunk()?), state)
    }
}

fn handshake(key: &SecretKey, rng: &mut Rng, calls: bool) -> HandshakeState {
    let secret = zeroize::Zeroizing::new(key.to_bytes());
    let builder = noise_builder("IX", rng).prologue(PROLOGUE);
    let builder = builder.and_then(|builder| builder.local_private_key(&*secret));
    let build = if calls { Builder::build_initiator } else { Builder::build_responder };
    builder.and_then(build).expect("IX needs only a local key")
}

impl Channel {
    /// The hub's half of the handshake: the channel, and the Noise message to send back.
    pub fn accept(
        key: &SecretKey,
        hello: &[u8; 64],
        number: u32,
        rng: &mut Rng,
    ) -> Option<(Self, [u8; 100])> {
        let mut state = handshake(key, rng, false);
        state.read_message(hello, &mut []).ok()?;
        let mut welcome = [0; 100];
        state.write_message(&number.to_be_bytes(), &mut welcome).ok()?;
        Some((Self::new(number, state)?, welcome))
    }

    fn new(number: u32, state: HandshakeState) -> Option<Self> {
        let peer = PublicKey::take(state.get_remote_static()?)?;
        let noise = state.into_stateless_transport_mode().ok()?;
        Some(Self { number, peer, noise, sent: 0, window: ReplayWindow::default() })
    }

    /// The channel that a sealed datagram claims to be on.
    pub fn number_of(datagram: &[u8]) -> Option<u32> {
        let [SEALED, VERSION, rest @ ..] = datagram else { return None };
        let whole = datagram.len() >= HEADER_BYTES + TAG_BYTES;
        rest.first_chunk().filter(|_| whole).copied().map(u32::from_be_bytes)
    }

    /// The key at the other end.
    pub fn peer(&self) -> PublicKey {
        self.peer
    }

    /// The counter of the message that was sealed last. The first has 1.
    pub fn sent(&self) -> u64 {
        self.sent
    }

    /// The datagram for `message`.
    pub fn seal(&mut self, answers: u64, message: &impl Value) -> Vec<u8> {
        let mut plain = answers.to_be_bytes().to_vec();
        message.put(&mut plain);
        self.sent += 1;
        let mut datagram = vec![SEALED, VERSION];
        datagram.extend(self.number.to_be_bytes());
        datagram.extend(self.sent.to_be_bytes());
        datagram.resize(HEADER_BYTES + plain.len() + TAG_BYTES, 0);
        let sealed = &mut datagram[HEADER_BYTES..];
        self.noise.write_message(self.sent, &plain, sealed).expect("the buffer has that size");
        datagram
    }

    /// The message in `datagram`, unless that is forged, damaged or a copy.
    pub fn open<T: Value>(&mut self, datagram: &[u8]) -> Option<Opened<T>> {
        if Self::number_of(datagram)? != self.number {
            return None;
        }
        let (header, sealed) = datagram.split_at(HEADER_BYTES);
        let counter = u64::from_be_bytes(*header.last_chunk()?);
        let mut plain = [0; MAX_DATAGRAM_BYTES];
        let length = self.noise.read_message(counter, sealed, &mut plain).ok()?;
        // Counter 0 is never sent: as `answers`, it means none.
        if counter == 0 || !self.window.admit(counter) {
            return None;
        }
        let (&answers, message) = plain[..length].split_first_chunk()?;
        Some(Opened { counter, answers: u64::from_be_bytes(answers), message: T::take(message) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sealed_message_opens_once_in_any_order_and_never_when_changed() {
        let mut rng = Rng::seeded(1);
        let [server, hub] = [(); 2].map(|()| SecretKey::generate(&mut rng));
        let greeting = Greeting::new(&server, &mut rng);
        let (mut at_hub, welcome) = Channel::accept(&hub, &greeting.noise, 7, &mut rng).unwrap();
        assert!(greeting.finish(&server, &[1; 100]).is_none());
        let mut at_server = greeting.finish(&server, &welcome).unwrap();
        assert_eq!((at_hub.peer(), at_server.peer()), (server.public(), hub.public()));

        let [first, second] = [1u8, 2].map(|number| at_server.seal(0, &number));
        let mut open = |datagram: &[u8]| at_hub.open::<u8>(datagram).and_then(|o| o.message);
        for index in 0..first.len() {
            let mut changed = first.clone();
            changed[index] ^= 4;
            assert_eq!(open(&changed), None, "byte {index}");
        }
        let opened = [&second, &first, &second, &first].map(|datagram| open(datagram));
        assert_eq!(opened, [Some(2), Some(1), None, None]);
    }

    #[test]
    fn claiming_a_key_without_holding_it_gives_no_channel() {
        let mut rng = Rng::seeded(1);
        let [owner, other, hub] = [(); 3].map(|()| SecretKey::generate(&mut rng));
        let greeting = Greeting::new(&other, &mut rng);
        let mut claim = greeting.noise;
        claim[32..].copy_from_slice(&owner.public().0);
        let (_, welcome) = Channel::accept(&hub, &claim, 7, &mut rng).unwrap();
        assert!(greeting.finish(&other, &welcome).is_none());
    }
}
