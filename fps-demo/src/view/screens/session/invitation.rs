//! What a host tells others so that they can join.

use crate::view::screens::sentence;
use crate::view::ui::{Style, Ui, theme};
use macroquad::miniquad::window::clipboard_set;
use macroquad::prelude::Rect;

const WIDTH: f32 = 960.0;
const LABEL_WIDTH: f32 = 170.0;
const MAX_ADDRESSES: usize = 5;

/// Returns whether the host is done with it.
pub fn show(ui: &mut Ui, info: &fragwire::runtime::Invitation) -> bool {
    let addresses: Vec<_> =
        info.addresses.iter().take(MAX_ADDRESSES).map(ToString::to_string).collect();
    let reach = match info.addresses.iter().all(|address| address.ip().is_loopback()) {
        true => "\n(only from this machine)",
        false => "",
    };
    let (large, plain) = (Style::new(18.0, theme::ACCENT), Style::new(13.0, theme::TEXT));
    let no_hub = "None. Players on your network find the game in their browser.";
    let no_upnp =
        "Not asked for a port. Players outside your network need a hub, or a forwarded UDP port.";
    let facts = [
        ("Address", Some(addresses.join("\n") + reach), Style::new(15.0, theme::ACCENT)),
        ("Game code", info.short_code.clone(), large),
        ("Join code", info.join_code.clone(), large),
        ("Hub", Some(sentence(info.listing.as_deref().unwrap_or(no_hub))), plain),
        ("Router", Some(sentence(info.upnp.as_deref().unwrap_or(no_upnp))), plain),
        ("Server key", Some(info.key.to_string()), Style::new(11.5, theme::DIM)),
    ];
    let facts = facts.into_iter().filter_map(|(label, text, style)| {
        let lines =
            ui.canvas.wrap(text.as_deref()?, WIDTH - 56.0 - LABEL_WIDTH, style.size).len().min(6);
        Some((label, text?, style, lines as f32 * style.size * 1.75 + 4.0))
    });
    let facts: Vec<_> = facts.collect();

    let height: f32 = facts.iter().map(|fact| fact.3 + 9.0).sum();
    let mut rows = ui.panel("Invite players", WIDTH, height + 170.0);
    let [copy, play] = rows.footer();
    for (label, text, style, height) in &facts {
        let row = rows.take(*height);
        ui.canvas.text(label, row.x, row.y + style.size * 0.875, Style::BODY.colour(theme::DIM));
        let room = Rect { x: row.x + LABEL_WIDTH, w: row.w - LABEL_WIDTH, ..row };
        ui.canvas.paragraph(text, room, *style);
    }
    let done = ui.button(play, "Play");
    if ui.button(copy, "Copy to the clipboard") {
        let shared = facts.iter().filter(|fact| !matches!(fact.0, "Hub" | "Router"));
        let lines = shared.map(|(label, text, ..)| format!("{label}: {}", text.replace('\n', " ")));
        clipboard_set(&lines.collect::<Vec<_>>().join("\n"));
    }
    done
}
