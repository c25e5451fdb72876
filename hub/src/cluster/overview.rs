//! What a cluster shows of all its servers at once: how to join, their states and their metrics.

use super::Supervisor;
use super::process::ServerProcess;
use crate::web::lock;
use fragwire::io::local_addresses;
use fragwire::runtime::columns;
use fragwire::services::metrics::Exposition;
use std::net::SocketAddr;

impl Supervisor {
    /// The lines for scripts, and then those for people.
    pub(super) fn invitation(&self, metrics: SocketAddr, join_command: Option<&str>) -> String {
        let (hub, statuses) =
            (self.hub.local_addr(), self.servers.iter().filter_map(ServerProcess::status));
        let mut lines = vec![format!("hub on {hub}")];
        lines.extend(statuses.clone().map(|status| format!("listening on {}", status.bound)));
        lines.push(format!("metrics on {metrics}\n"));
        let command = join_command.map(|command| format!("{command} ")).unwrap_or_default();
        let rows = self.servers.iter().zip(statuses).map(|(server, status)| {
            let guard = match (&status.short_code, status.has_join_code) {
                (Some(code), true) => format!(" (private, code {code}; a join code guards it)"),
                (Some(code), false) => format!(" (private, code {code}; no join code guards it)"),
                (None, true) => " (needs its join code)".to_owned(),
                (None, false) => String::new(),
            };
            let link =
                status.link.as_ref().map(|link| format!("  or open {link}")).unwrap_or_default();
            [
                format!("{command}{}{link}", for_others(status.bound)),
                format!("{}{guard}", server.name()),
            ]
        });
        lines.push(format!("To join:\n{}\n", columns(rows.collect())));
        lines
            .push(format!("The list is at http://{}/. Type `help` for commands.", for_others(hub)));
        lines.join("\n")
    }

    pub(super) fn table(&self) -> String {
        let heading =
            ["#", "STATE", "ADDRESS", "PLAYERS", "MAP", "MODE", "RESTARTS", "PID", "NAME"];
        let rows = (1..).zip(&self.servers).map(|(number, server): (usize, _)| {
            let [address, players, map, mode] =
                server.status().map_or(["-"; 4].map(String::from), |it| {
                    let bots =
                        if it.bots > 0 { format!(" +{} bots", it.bots) } else { String::new() };
                    let players = format!("{}/{}{bots}", it.players, it.max_players);
                    [for_others(it.bound).to_string(), players, it.map.clone(), it.mode.clone()]
                });
            let process = server.process_id().map_or("-".into(), |id| id.to_string());
            let (state, restarts) = (server.state().into(), server.restarts().to_string());
            [
                number.to_string(),
                state,
                address,
                players,
                map,
                mode,
                restarts,
                process,
                server.name().into(),
            ]
        });
        columns([heading.map(String::from)].into_iter().chain(rows).collect())
    }

    pub(super) fn renew_metrics(&self) {
        let pages = Vec::from_iter(self.servers.iter().map(|server| {
            let (mut own, status) = (Exposition::default(), server.status());
            own.gauge(
                "fragwire_up",
                "1 while the server's loop runs.",
                u8::from(status.is_some()).into(),
            );
            own.counter("fragwire_restarts_total", "Starts after the first.", server.restarts());
            (server.name(), own.finish() + status.map_or("", |status| &status.metrics))
        }));
        let mut page = Exposition::default();
        page.merge("server", pages.iter().map(|(name, page)| (*name, &page[..])));
        self.hub.site.write_metrics(&mut page);
        *lock(&self.metrics) = page.finish();
    }
}

fn for_others(bound: SocketAddr) -> SocketAddr {
    local_addresses(bound).first().copied().unwrap_or(bound)
}
