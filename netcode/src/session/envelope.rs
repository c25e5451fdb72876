//! Encryption, authentication and key rotation of a session's datagrams.

use super::{MacKey, RejectionCause};
use crate::base::{MAX_RELAYABLE_BYTES, ReplayWindow, Time, expand_counter};
use chacha20::ChaCha20;
use chacha20::cipher::{KeyIvInit, StreamCipher};
use std::time::Duration;
use zeroize::Zeroizing;

const KEY_PHASE: u8 = 0x01;
/// The plaintext is a list of frames, not a bare payload.
const FRAMED: u8 = 0x02;
const WHOLE_NUMBER: u8 = 0x04;
const TAG_BYTES: usize = 10;
/// Flags, session, packet number and tag.
pub const ENVELOPE_BYTES: usize = 1 + 2 + 2 + TAG_BYTES;
/// What fits in an envelope even when its packet number is written whole.
pub(super) const MAX_PLAINTEXT_BYTES: usize = MAX_RELAYABLE_BYTES - ENVELOPE_BYTES - 6;
/// With this many packets unconfirmed, 16 bits might soon be read wrongly.
const SHORT_NUMBER_REACH: u64 = 1 << 14;
/// How long packets under the last key are still taken.
const OLD_KEY_LIFE: Duration = Duration::from_secs(10);

/// One direction's keys between two rotations.
struct Keys {
    cipher: Zeroizing<[u8; 32]>,
    mac: MacKey,
    next_secret: Zeroizing<[u8; 32]>,
}

impl Keys {
    fn derive(secret: &[u8; 32]) -> Self {
        let root = MacKey::new(secret);
        let derive = |label: &[u8]| Zeroizing::new(root.tag::<32>(&[label]));
        Self {
            cipher: derive(b"cipher"),
            mac: MacKey::new(&*derive(b"tag")),
            next_secret: derive(b"next"),
        }
    }

    fn next(&self) -> Self {
        Self::derive(&self.next_secret)
    }

    fn apply_cipher(&self, number: u64, bytes: &mut [u8]) {
        let mut nonce = [0; 12];
        nonce[4..].copy_from_slice(&number.to_le_bytes());
        ChaCha20::new((&*self.cipher).into(), &nonce.into()).apply_keystream(bytes);
    }
}

/// The session that a datagram claims to belong to.
pub(super) fn session_id(datagram: &[u8]) -> Option<u16> {
    let long_enough = datagram.len() >= ENVELOPE_BYTES;
    long_enough.then(|| u16::from_le_bytes([datagram[1], datagram[2]]))
}

pub(super) struct Sealer {
    keys: Keys,
    rotations: u64,
    keys_since: Time,
    first_under_keys: u64,
    next_number: u64,
    /// The newest packet that the peer is known to have.
    confirmed: Option<u64>,
}

impl Sealer {
    pub fn new(now: Time, secret: &[u8; 32], first_number: u64) -> Self {
        // The upper half is headroom, so a number is never used twice.
        let next_number = first_number.min(u64::MAX / 2);
        Self {
            keys: Keys::derive(secret),
            rotations: 0,
            keys_since: now,
            first_under_keys: next_number,
            next_number,
            confirmed: None,
        }
    }

    pub fn next_number(&self) -> u64 {
        self.next_number
    }

    pub fn rotations(&self) -> u64 {
        self.rotations
    }

    pub fn confirm(&mut self, number: u64) {
        self.confirmed = self.confirmed.max(Some(number));
    }

    /// Waits until the peer has used the present keys, so that it is never two rotations behind.
    pub fn is_rotation_due(&self, now: Time, interval: Duration) -> bool {
        now.since(self.keys_since) >= interval && self.confirmed >= Some(self.first_under_keys)
    }

    pub fn rotate_if_due(&mut self, now: Time, interval: Duration) {
        if self.is_rotation_due(now, interval) {
            self.keys = self.keys.next();
            self.rotations += 1;
            self.keys_since = now;
            self.first_under_keys = self.next_number;
        }
    }

    /// Appends the datagram to `out`.
    pub fn seal(&mut self, session: u16, framed: bool, plaintext: &[u8], out: &mut Vec<u8>) {
        let number = self.next_number;
        self.next_number += 1;
        let whole = number - self.confirmed.unwrap_or(0) >= SHORT_NUMBER_REACH;
        let flag = |set: bool, bit: u8| if set { bit } else { 0 };
        let flags = flag(self.rotations % 2 == 1, KEY_PHASE)
            | flag(framed, FRAMED)
            | flag(whole, WHOLE_NUMBER);
        let (start, [low, high], long) = (out.len(), session.to_le_bytes(), number.to_le_bytes());
        out.extend_from_slice(&[flags, low, high, long[0], long[1]]);
        if whole {
            out.extend_from_slice(&long[2..]);
        }
        let text = out.len();
        out.extend_from_slice(plaintext);
        self.keys.apply_cipher(number, &mut out[text..]);
        let tag: [u8; TAG_BYTES] = self.keys.mac.tag(&[&long, &out[start..]]);
        out.extend_from_slice(&tag);
    }

    /// Undoes a recent [`seal`](Self::seal): whether the plaintext is framed, and the plaintext.
    pub fn unseal(&self, datagram: &[u8]) -> Option<(bool, Vec<u8>)> {
        let (sealed, tag) = datagram.split_last_chunk::<TAG_BYTES>()?;
        let (flags, number, ciphertext) = split(sealed, self.next_number)?;
        let mut plaintext = ciphertext.to_vec();
        self.keys.apply_cipher(number, &mut plaintext);
        let is_ours = self.keys.mac.tag(&[&number.to_le_bytes(), sealed]) == *tag;
        is_ours.then_some((flags & FRAMED != 0, plaintext))
    }
}

pub(super) struct Opened {
    pub number: u64,
    pub framed: bool,
    pub is_newest: bool,
}

pub(super) struct Opener {
    current: Keys,
    /// Boxed, as these two are seldom used.
    previous: Option<(Box<Keys>, Time)>,
    next: Box<Keys>,
    odd_phase: bool,
    window: ReplayWindow<{ 1024 / 32 }>,
}

impl Opener {
    pub fn new(secret: &[u8; 32]) -> Self {
        let current = Keys::derive(secret);
        let next = Box::new(current.next());
        Self { previous: None, current, next, odd_phase: false, window: ReplayWindow::default() }
    }

    /// Decrypts into `plaintext`. An error changes nothing.
    pub fn open(
        &mut self,
        now: Time,
        datagram: &[u8],
        plaintext: &mut Vec<u8>,
    ) -> Result<Opened, RejectionCause> {
        let (sealed, tag) =
            datagram.split_last_chunk::<TAG_BYTES>().ok_or(RejectionCause::Damaged)?;
        let expected = self.window.newest().unwrap_or(0);
        let (flags, number, ciphertext) = split(sealed, expected).ok_or(RejectionCause::Damaged)?;
        let is_newest = Some(number) > self.window.newest();
        let other_phase = (flags & KEY_PHASE != 0) != self.odd_phase;
        self.previous.take_if(|(_, until)| now > *until);
        let keys: &Keys = match (other_phase, is_newest) {
            (false, _) => &self.current,
            (true, true) => &self.next,
            (true, false) => &self.previous.as_ref().ok_or(RejectionCause::NotAuthentic)?.0,
        };
        if !keys.mac.verify(&[&number.to_le_bytes(), sealed], tag) {
            return Err(RejectionCause::NotAuthentic);
        }
        if !self.window.admit(number) {
            return Err(RejectionCause::Replayed);
        }
        plaintext.clear();
        plaintext.extend_from_slice(ciphertext);
        keys.apply_cipher(number, plaintext);
        if other_phase && is_newest {
            let after_next = Box::new(self.next.next());
            let mut retired = std::mem::replace(&mut self.next, after_next);
            std::mem::swap(&mut self.current, &mut retired);
            self.previous = Some((retired, now + OLD_KEY_LIFE));
            self.odd_phase = !self.odd_phase;
        }
        Ok(Opened { number, framed: flags & FRAMED != 0, is_newest })
    }
}

/// The flags, the packet number and the ciphertext. A short number is taken to be near `expected`.
fn split(sealed: &[u8], expected: u64) -> Option<(u8, u64, &[u8])> {
    let (&[flags, _, _], rest) = sealed.split_first_chunk()?;
    if flags & WHOLE_NUMBER != 0 {
        let (&number, rest) = rest.split_first_chunk()?;
        return Some((flags, u64::from_le_bytes(number), rest));
    }
    let (&short, rest) = rest.split_first_chunk()?;
    Some((flags, expand_counter(u16::from_le_bytes(short).into(), 16, expected), rest))
}
