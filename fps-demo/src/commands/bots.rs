//! `bots`: clients without a window that move and fight.

use super::client_flags::ClientFlags;
use super::run::{Outcome, Run, print};
use crate::game::bots::Brain;
use crate::game::{MAX_PLAYERS, Team};
use crate::hosting::{ClientReport, ClientSettings, Link, Phase};
use fragwire::io::{now, os_rng};
use std::time::Duration;

/// One thread visits this many bots in turn, so that a full server needs no thread for each.
const BOTS_PER_THREAD: usize = 16;
const MIN_ROUND: Duration = Duration::from_millis(2);
/// A round takes this long for each bot, which bounds the visits that find nothing to do.
const ROUND_PER_BOT: Duration = Duration::from_micros(100);

#[derive(clap::Args)]
pub struct BotsArgs {
    /// How many clients, each with its own socket, key and prediction
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=2 * MAX_PLAYERS as i64))]
    count: u16,
    #[command(flatten)]
    client: ClientFlags,
}

pub fn run(args: &BotsArgs, run: &Run) -> Outcome {
    let shared = ClientSettings { team: Team::Free, ..args.client.settings(&run.data_dir) };
    let bot = |number| {
        let name = match &shared.name {
            Some(name) if args.count == 1 => name.clone(),
            name => numbered(name.as_deref().unwrap_or("bot"), number),
        };
        let key_label = format!("bot{number}");
        Link::new(ClientSettings { name: Some(name), key_label, ..shared.clone() })
    };
    let mut links = (1..=args.count).map(bot).collect::<Result<Vec<_>, _>>()?;
    // Saving hundreds of new keys can take seconds, which are not play.
    let run = &run.restarted();
    std::thread::scope(|scope| {
        for share in links.chunks_mut(BOTS_PER_THREAD) {
            scope.spawn(|| play(share, run));
        }
    });
    let clients: Vec<ClientReport> = links.iter().map(Link::report).collect();
    run.report(&serde_json::json!({ "clients": clients }))?;
    let joined = clients.iter().filter(|client| client.joined).count();
    print(format_args!("{joined} of {} bots joined", clients.len()));
    let mut failed = clients.iter().filter_map(|bot| Some((&bot.name, bot.disconnect.as_ref()?)));
    match (failed.next(), failed.count()) {
        (None, _) => Ok(()),
        (Some((name, cause)), 0) => Err(format!("{name}: {cause}").into()),
        (Some((name, cause)), others) => {
            Err(format!("{name}: {cause} ({others} more failed)").into())
        }
    }
}

/// A long name is cut so that the number survives the server's limit on names.
fn numbered(name: &str, number: u16) -> String {
    let number = number.to_string();
    fragwire::printable(name, fragwire::MAX_NAME_BYTES - number.len()) + &number
}

fn play(links: &mut [Link], run: &Run) {
    let mut brains: Vec<_> = links.iter().map(|_| Brain::new(os_rng())).collect();
    let round = MIN_ROUND.max(ROUND_PER_BOT * links.len() as u32);
    let is_live = |link: &Link| !matches!(link.phase(), Phase::Ended(_));
    while !run.should_stop() && links.iter().any(is_live) {
        let end = now() + round;
        for (link, brain) in links.iter_mut().zip(&mut brains) {
            let (seat, client) = link.parts();
            brain.drive(seat, client);
            link.update();
        }
        std::thread::sleep(end.since(now()));
    }
    Link::leave_all(links);
}
