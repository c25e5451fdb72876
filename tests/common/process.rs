//! Runs a program under test and collects its output.

use super::within_patience;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

type Text = Arc<Mutex<String>>;

/// A running program, whose output is collected. Dropping it kills the program.
pub struct Process {
    child: Child,
    output: Text,
    log: Text,
    readers: Vec<JoinHandle<()>>,
}

impl Process {
    pub fn start(mut command: Command) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let (output, log) = (Text::default(), Text::default());
        let readers = vec![
            collect(child.stdout.take().unwrap(), output.clone()),
            collect(child.stderr.take().unwrap(), log.clone()),
        ];
        Self { child, output, log, readers }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Standard output so far.
    pub fn output(&self) -> String {
        self.output.lock().unwrap().clone()
    }

    /// Standard error so far.
    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    /// Waits for a line of output that starts with `prefix`, and gives the rest of it.
    #[track_caller]
    pub fn printed_after(&self, prefix: &str) -> String {
        let rest = |line: &str| line.strip_prefix(prefix).map(str::to_owned);
        self.expect(prefix, || self.output().lines().find_map(rest))
    }

    /// Waits for a line of output that contains `text`.
    #[track_caller]
    pub fn printed(&self, text: &str) -> String {
        self.expect(text, || {
            self.output().lines().find(|line| line.contains(text)).map(str::to_owned)
        })
    }

    /// Waits for the log's `nth` line (from 0) that contains `text`.
    #[track_caller]
    pub fn logged_nth(&self, nth: usize, text: &str) -> String {
        self.expect(text, || {
            self.log().lines().filter(|line| line.contains(text)).nth(nth).map(str::to_owned)
        })
    }

    #[track_caller]
    pub fn logged(&self, text: &str) -> String {
        self.logged_nth(0, text)
    }

    pub fn type_line(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    pub fn close_input(&mut self) {
        self.child.stdin = None;
    }

    /// Sends a signal, named as in `TERM`.
    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        send_signal(self.id(), name);
    }

    /// Ends the program with no chance to tidy up.
    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// Waits for the program to end with `code`, and for the last of its output.
    #[track_caller]
    pub fn exits_with(&mut self, code: i32) -> &Self {
        let status = within_patience(|| self.child.try_wait().unwrap());
        let status = self.expect_now("the exit", status);
        self.readers.drain(..).for_each(|reader| reader.join().unwrap());
        assert_eq!(status.code(), Some(code), "{}{}", self.output(), self.log());
        self
    }

    #[track_caller]
    fn expect<T>(&self, what: &str, mut found: impl FnMut() -> Option<T>) -> T {
        let outcome = within_patience(|| {
            let ended = self.readers.iter().all(JoinHandle::is_finished);
            found().map(Some).or(ended.then_some(None))
        });
        self.expect_now(what, outcome.flatten())
    }

    #[track_caller]
    fn expect_now<T>(&self, what: &str, found: Option<T>) -> T {
        found.unwrap_or_else(|| panic!("no sign of {what:?} in:\n{}{}", self.output(), self.log()))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

#[cfg(unix)]
pub fn send_signal(process: u32, name: &str) {
    let script = format!("kill -s {name} {process}");
    assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
}

fn collect(stream: impl Read + Send + 'static, text: Text) -> JoinHandle<()> {
    std::thread::spawn(move || {
        for line in BufReader::new(stream).lines().map_while(Result::ok) {
            text.lock().unwrap().push_str(&(line + "\n"));
        }
    })
}
