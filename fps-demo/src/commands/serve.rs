use super::server_flags::ServerFlags;
use super::{Common, Outcome, Run, print};
use crate::hosting::{self, Console, ServerSettings};
use std::io::{BufRead, Read};
use std::time::Duration;

const STOP_CHECK_PERIOD: Duration = Duration::from_millis(50);
const MAX_LINE_BYTES: u64 = 4096;

pub fn run(flags: ServerFlags, common: &Common) -> Outcome {
    let (run, settings) = Run::begin_server(flags, common)?;
    let hosted = hosting::start(ServerSettings { dedicated: true, ..settings })?;
    print(hosted.info());
    let console = hosted.console();
    std::thread::spawn(move || read_console(&console));
    // The server counts `--seconds` itself, from its first tick.
    while hosted.is_running() && !run.was_signalled() {
        std::thread::sleep(STOP_CHECK_PERIOD);
    }
    let (report, outcome) = hosted.finish();
    run.report(&report)?;
    Ok(outcome?)
}

/// Runs typed commands until the input ends. The server runs on after that.
fn read_console(console: &Console) {
    // A background job that reads its terminal is suspended, ticks and all, unless it blocks this
    // signal. The read then fails until the job is in the foreground.
    #[cfg(unix)]
    let _ = nix::sys::signal::SigSet::from(nix::sys::signal::SIGTTIN).thread_block();
    let mut input = std::io::stdin().lock();
    loop {
        let mut line = Vec::new();
        match input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line) {
            Ok(0) => return,
            Ok(length) if length as u64 == MAX_LINE_BYTES && !line.ends_with(b"\n") => {
                print(format_args!("error: a command has at most {MAX_LINE_BYTES} bytes"));
                let _ = input.skip_until(b'\n');
            }
            Ok(_) if line.trim_ascii().is_empty() => {}
            Ok(_) => match console.send(&String::from_utf8_lossy(&line)).wait() {
                Ok(answer) => print(answer),
                Err(problem) => print(format_args!("error: {problem}")),
            },
            Err(_) => std::thread::sleep(Duration::from_secs(1)),
        }
    }
}
