//! A server that can be found.

use crate::base::{Node, Outbox, PlayerId, Rng, Route, SLOTS, Time};
use crate::calls::PlayerInfo;
use crate::discovery::internals::Advertiser;
use crate::discovery::{
    GameKeys, HostConfig, HubAddress, ListingId, PlayerStatus, PrivateCode, QueriedPlayer,
    RegistrationStatus, ServerInfo,
};
use crate::server::{Server, ServerConfig};
use crate::session::SecretKey;
use crate::sync::{ConfigError, Game};
use std::collections::BTreeMap;
use std::fmt;
use std::net::SocketAddr;
use std::ops::{Deref, DerefMut};
use std::time::Duration;

/// How often the description is compared with the server.
const REFRESH_INTERVAL: Duration = Duration::from_millis(100);

/// What queries report about a player beyond the roster.
struct Standing {
    score: i32,
    since: Time,
}

/// A [`Server`] that hubs list, that answers queries, and that is reached through NATs.
///
/// The game, its version, the level and the numbers of players come from the server. The rest of
/// the description is set here. Text is cut to the limits of [`ServerInfo`].
pub struct Host<G: Game> {
    server: Server<G>,
    advertiser: Advertiser,
    /// The level that the description was last made from, or `None` once the game names maps.
    level: Option<String>,
    locked: bool,
    full: bool,
    standings: BTreeMap<PlayerId, Standing>,
    next_refresh: Time,
    /// What the server has sent, before the relay's header is put on.
    queued: Outbox,
}

impl<G: Game> Host<G> {
    /// A server that starts to register at its first update.
    ///
    /// `key` also controls its listings, so each server needs its own.
    pub fn new(
        server: ServerConfig,
        config: HostConfig,
        key: SecretKey,
        mut rng: Rng,
    ) -> Result<Self, ConfigError> {
        let slot = config.port.checked_sub(G::BASE_PORT).and_then(|slot| u8::try_from(slot).ok());
        let slot = slot.filter(|&slot| slot < SLOTS);
        let version = server.version.clone().unwrap_or_else(|| G::VERSION.to_owned());
        let mut host = Self {
            server: Server::new(server, key.clone(), rng.fork())?,
            advertiser: Advertiser::new(config, slot, key, rng),
            level: Some(String::new()),
            locked: false,
            full: false,
            standings: BTreeMap::new(),
            next_refresh: Time::ZERO,
            queued: Outbox::default(),
        };
        host.describe(|info| (info.game, info.version) = (G::NAME.to_owned(), version));
        host.refresh(Time::ZERO);
        Ok(host)
    }

    /// What lists and queries show.
    pub fn info(&self) -> &ServerInfo {
        &self.advertiser.details().info
    }

    /// Renames the server.
    pub fn set_name(&mut self, name: &str) {
        self.describe(|info| name.clone_into(&mut info.name));
    }

    /// Names the map. Until this is first called, the server's [level](Server::level) is shown.
    pub fn set_map(&mut self, map: &str) {
        self.level = None;
        self.describe(|info| map.clone_into(&mut info.map));
    }

    /// Names the rules being played.
    pub fn set_mode(&mut self, mode: &str) {
        self.describe(|info| mode.clone_into(&mut info.mode));
    }

    /// Sets the label that lists can be filtered by.
    pub fn set_tag(&mut self, tag: &str) {
        self.describe(|info| tag.clone_into(&mut info.tag));
    }

    /// Sets [`ServerInfo::page`], which hubs link to.
    pub fn set_page(&mut self, page: &str) {
        self.describe(|info| page.clone_into(&mut info.page));
    }

    /// Sets the game's own part of the description.
    pub fn set_keys(&mut self, keys: GameKeys) {
        self.describe(|info| info.keys = keys);
    }

    /// Shows the server as locked even with no join code, as when it wants tickets.
    pub fn set_locked(&mut self, locked: bool) {
        self.locked = locked;
    }

    /// Shows the server as full even with free seats, as when the game turns newcomers away.
    #[cfg_attr(not(feature = "runtime"), expect(dead_code))]
    pub(crate) fn set_full(&mut self, full: bool) {
        self.full = full;
    }

    /// Sets the score that queries report for a player. It is cheap enough to call every tick.
    pub fn set_score(&mut self, player: PlayerId, score: i32) {
        let since = self.server.now();
        self.standings.entry(player).or_insert(Standing { score, since }).score = score;
    }

    /// Changes [`HostConfig::advertise`], as when a router has granted a port mapping.
    pub fn set_advertised(&mut self, address: Option<SocketAddr>) {
        self.advertiser.set_advertised(address);
    }

    /// Registers with one more hub, such as one whose name has only now been resolved.
    pub fn add_hub(&mut self, hub: HubAddress) {
        self.advertiser.add_hub(hub);
    }

    /// Stops calling a hub, as one whose name has moved to another address.
    #[cfg_attr(not(feature = "runtime"), expect(dead_code))]
    pub(crate) fn forget_hub(&mut self, hub: &HubAddress) {
        self.advertiser.forget_hub(hub);
    }

    /// How the server stands with one hub, if it uses that.
    #[cfg_attr(not(feature = "runtime"), expect(dead_code))]
    pub(crate) fn registration_with(&self, hub: &HubAddress) -> Option<&RegistrationStatus> {
        self.advertiser.status_with(hub)
    }

    /// Each hub, and how the server stands with it.
    pub fn registrations(&self) -> impl Iterator<Item = (&HubAddress, &RegistrationStatus)> {
        self.advertiser.registrations()
    }

    /// Whether at least one hub lists the server.
    pub fn is_registered(&self) -> bool {
        self.registrations()
            .any(|(_, status)| matches!(status, RegistrationStatus::Registered { .. }))
    }

    /// What players join a public server by, on any of its hubs.
    pub fn listing_id(&self) -> ListingId {
        self.advertiser.id()
    }

    /// What players join by, if the game is private.
    pub fn private_code(&self) -> Option<PrivateCode> {
        self.advertiser.details().code
    }

    /// Stops the server and takes it off its hubs' lists. Drive it until
    /// [`is_stopped`](Self::is_stopped), so that the news gets through loss.
    pub fn stop(&mut self) {
        self.server.stop();
        self.advertiser.withdraw();
    }

    /// Whether the server has stopped, and each hub has confirmed that or had a second to.
    pub fn is_stopped(&self) -> bool {
        self.server.is_stopped() && self.advertiser.next_wake().is_none()
    }

    fn describe(&mut self, change: impl FnOnce(&mut ServerInfo)) {
        let mut info = self.info().clone();
        change(&mut info);
        self.advertiser.set_info(info);
    }

    /// Allocates only when something has changed.
    fn refresh(&mut self, now: Time) {
        let (roster, config) = (self.server.roster(), self.server.config());
        self.standings.retain(|&player, _| roster.get(player).is_some());
        for (player, _) in roster.iter() {
            self.standings.entry(player).or_insert(Standing { score: 0, since: now });
        }
        let bots = roster.iter().filter(|(_, player)| player.is_bot).count();
        // Every release of a hub or a browser tells a full server by these two counts alone.
        let taken = self.server.seats_taken();
        let open = if self.full { 0 } else { self.server.public_seats() };
        let counts = [taken, open.max(taken.min(config.max_players)), bots];
        let counts = counts.map(|count| count.try_into().unwrap_or(u16::MAX));
        let locked = self.locked || config.join_code.is_some();
        let info = self.info();
        if ([info.players, info.max_players, info.bots], info.locked) != (counts, locked) {
            self.describe(|info| {
                ([info.players, info.max_players, info.bots], info.locked) = (counts, locked);
            });
        }
        if self.level.as_ref().is_some_and(|level| level != self.server.level_name()) {
            let level = self.level.insert(self.server.level_name().to_owned()).clone();
            self.describe(|info| info.map = level);
        }
    }
}

fn players<G: Game>(
    server: &Server<G>,
    standings: &BTreeMap<PlayerId, Standing>,
) -> Vec<QueriedPlayer> {
    let queried = |(player, info): (PlayerId, &PlayerInfo)| {
        let standing = standings.get(&player);
        let stats =
            server.connection_of(player).and_then(|connection| server.connection_stats(connection));
        let status = PlayerStatus {
            name: info.name.clone(),
            score: standing.map_or(0, |standing| standing.score),
            ping_ms: stats.map(|s| s.link.round_trip.as_millis().try_into().unwrap_or(u16::MAX)),
            seconds: standing.map_or(0, |s| server.now().since(s.since).as_secs() as u32),
        };
        QueriedPlayer { status, is_bot: info.is_bot }
    };
    server.roster().iter().map(queried).collect()
}

impl<G: Game> Deref for Host<G> {
    type Target = Server<G>;

    fn deref(&self) -> &Server<G> {
        &self.server
    }
}

impl<G: Game> DerefMut for Host<G> {
    fn deref_mut(&mut self) -> &mut Server<G> {
        &mut self.server
    }
}

impl<G: Game> Node for Host<G> {
    fn receive(&mut self, now: Time, from: Route, datagram: &[u8], out: &mut Outbox) {
        let players = || players(&self.server, &self.standings);
        if let Some((from, datagram)) = self.advertiser.filter(now, from, datagram, players, out) {
            self.server.receive(now, from, datagram, &mut self.queued);
            self.advertiser.relays.flush(&mut self.queued, out);
        }
    }

    fn update(&mut self, now: Time, out: &mut Outbox) {
        self.server.update(now, &mut self.queued);
        self.advertiser.relays.flush(&mut self.queued, out);
        if self.server.is_stopped() {
            // Code that is handed only the server may have stopped it.
            self.advertiser.withdraw();
        } else if now >= self.next_refresh {
            self.next_refresh = now + REFRESH_INTERVAL;
            self.refresh(now);
        }
        self.advertiser.update(now, out);
    }

    fn next_wake(&self) -> Option<Time> {
        [self.server.next_wake(), self.advertiser.next_wake()].into_iter().flatten().min()
    }
}

impl<G: Game> fmt::Debug for Host<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Host")
            .field("server", &self.server)
            .field("info", &self.info())
            .finish_non_exhaustive()
    }
}
