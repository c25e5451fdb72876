//! The metrics that any server has.

use super::Exposition;
use crate::server::Server;
use crate::sync::Game;

impl Exposition {
    /// Adds what any server knows of itself: players, ticks, inputs, loss and rejections. The
    /// names start with `fragwire_`.
    pub fn server<G: Game>(&mut self, server: &Server<G>) {
        let links: Vec<_> =
            server.connections().filter_map(|id| Some(server.connection_stats(id)?.link)).collect();
        let mean = |value: fn(&crate::session::SessionStats) -> f64| {
            links.iter().map(value).fold(0.0, |sum, value| sum + value) / links.len().max(1) as f64
        };
        let bots = server.roster().iter().filter(|(_, player)| player.is_bot).count();
        for (name, help, value) in [
            ("players", "Players, bots and held seats included.", server.roster().len() as f64),
            ("bots", "Players that the server runs.", bots as f64),
            ("connections", "Clients that are in.", links.len() as f64),
            ("max_players", "Seats for clients.", server.config().max_players as f64),
            (
                "round_trip_seconds",
                "Mean over clients.",
                mean(|link| link.round_trip.as_secs_f64()),
            ),
            (
                "sent_loss_ratio",
                "Packets lost on the way to clients.",
                mean(|link| link.sent.loss.into()),
            ),
            (
                "received_loss_ratio",
                "Packets lost on the way from clients.",
                mean(|link| link.received.loss.into()),
            ),
        ] {
            self.gauge(&format!("fragwire_{name}"), help, value);
        }
        let totals = server.stats();
        for (name, help, count) in [
            ("ticks", "Ticks stepped.", totals.ticks),
            (
                "overloaded_ticks",
                "Ticks given up, or not sent, for want of time.",
                totals.overloaded_ticks,
            ),
            ("inputs_applied", "Inputs that came in time.", totals.inputs_applied),
            ("inputs_missed", "Ticks that a player had no input for.", totals.inputs_missed),
            (
                "joins_refused",
                "Joins that a filter, ticket or limit stopped.",
                totals.joins_refused,
            ),
            ("values_clamped", "Values outside their field's range.", totals.values_clamped),
        ] {
            self.counter(&format!("fragwire_{name}_total"), help, count);
        }
        let rejections = totals.rejections.iter().map(|(cause, count)| (cause.name(), count));
        self.counters(
            "fragwire_datagrams_rejected_total",
            "Datagrams ignored.",
            "cause",
            rejections,
        );
    }
}
