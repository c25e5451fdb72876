//! What a ticket says, and its bytes.

use crate::base::PublicKey;

/// The most game data that a ticket holds, so that it fits in a join beside names and a code.
pub const MAX_TICKET_DATA_BYTES: usize = 256;
/// Starts every ticket, and keeps its signature from meaning anything else. The digit is the
/// format's version.
const MAGIC: &[u8; 8] = b"FWTICKT1";

/// The game data is over [`MAX_TICKET_DATA_BYTES`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a ticket holds at most {MAX_TICKET_DATA_BYTES} bytes of game data")]
#[non_exhaustive]
pub struct TicketDataTooLarge;

/// A backend's word that one player may join one server until some time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ticket {
    player: PublicKey,
    server: PublicKey,
    expires: u64,
    data: Vec<u8>,
}

impl Ticket {
    /// A ticket that holds until just before `expires`, in seconds since 1970.
    pub fn new(
        player: PublicKey,
        server: PublicKey,
        expires: u64,
        data: &[u8],
    ) -> Result<Self, TicketDataTooLarge> {
        if data.len() > MAX_TICKET_DATA_BYTES {
            return Err(TicketDataTooLarge);
        }
        Ok(Self { player, server, expires, data: data.to_vec() })
    }

    /// Who may use it.
    pub fn player(&self) -> PublicKey {
        self.player
    }

    /// Where it may be used.
    pub fn server(&self) -> PublicKey {
        self.server
    }

    /// The first second since 1970 at which it no longer holds.
    pub fn expires(&self) -> u64 {
        self.expires
    }

    /// What the backend tells the game, such as an account and a team. The player can read it.
    pub fn data(&self) -> &[u8] {
        &self.data
    }

    pub(super) fn body(&self) -> Vec<u8> {
        [&MAGIC[..], &self.player.0, &self.server.0, &self.expires.to_be_bytes(), &self.data]
            .concat()
    }

    pub(super) fn from_body(body: &[u8]) -> Option<Self> {
        let (&player, rest) = body.strip_prefix(MAGIC)?.split_first_chunk()?;
        let (&server, rest) = rest.split_first_chunk()?;
        let (&expires, data) = rest.split_first_chunk()?;
        Self::new(PublicKey(player), PublicKey(server), u64::from_be_bytes(expires), data).ok()
    }
}
