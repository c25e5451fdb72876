//! `rcon`: one admin command from afar.

use super::run::{Outcome, Run, print};
use crate::game::Arena;
use fragwire::runtime::{ConnectionSettings, rcon};
use fragwire::services::admin::command_line;
use fragwire::{PublicKey, printable};

#[derive(clap::Args)]
pub struct RconArgs {
    /// A host name or an IP address, with an optional port
    #[arg(value_name = "ADDR")]
    target: String,
    /// The server's rcon password. It is proven, never sent
    #[arg(long, value_name = "P", allow_hyphen_values = true)]
    #[arg(env = "FRAGWIRE_RCON_PASSWORD", hide_env_values = true)]
    password: String,
    /// The key that the server must prove
    #[arg(long, value_name = "HEX")]
    server_key: Option<PublicKey>,
    /// The server's game version, if its settings give it another than this build's
    #[arg(long, value_name = "S")]
    game_version: Option<String>,
    /// The command and its arguments; `help` lists them
    #[arg(value_name = "COMMAND", required = true, allow_negative_numbers = true)]
    words: Vec<String>,
}

pub fn run(args: RconArgs, run: &Run) -> Outcome {
    let mut settings = ConnectionSettings::new(&run.data_dir, args.target);
    (settings.client.server_key, settings.client.version) = (args.server_key, args.game_version);
    let line = command_line(&args.words);
    let answer = rcon::<Arena>(settings, &args.password, &line, || run.should_stop());
    let error = answer.as_ref().err().map(ToString::to_string);
    run.report(&serde_json::json!({ "answer": answer.as_ref().ok(), "error": error }))?;
    answer?.lines().for_each(|line| print(printable(line, line.len())));
    Ok(())
}
