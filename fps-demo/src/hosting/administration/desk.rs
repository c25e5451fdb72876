//! Takes commands from all three places, and runs them one at a time.

use super::Running;
use crate::hosting::AUDIT;
use crate::hosting::clerk::News;
use crate::hosting::console::Order;
use fragwire::Time;
use fragwire::io::now;
use fragwire::services::admin::{Answer, Caller, Commands, Request};
use std::sync::mpsc::{Receiver, Sender};
use std::time::Duration;

/// How long a command's errand holds up the commands behind it.
const DISK_PATIENCE: Duration = Duration::from_secs(5);

enum Asker {
    Console(Sender<Answer>),
    Client(Request),
}

impl Asker {
    fn tell(self, server: &mut Running, answer: Answer) {
        match self {
            Self::Console(console) => drop(console.send(answer)),
            Self::Client(request) => server.admin.answer(&mut server.host, &request, &answer),
        }
    }
}

pub struct Desk {
    commands: Commands<Running>,
    console: Receiver<Order>,
    /// Who waits for the clerk, and until when.
    waiting: Option<(Asker, Time)>,
}

impl Desk {
    pub fn new(console: Receiver<Order>) -> Self {
        Self { commands: super::commands(), console, waiting: None }
    }

    pub fn attend(&mut self, server: &mut Running) {
        self.hear_clerk(server);
        server.admin.update(&mut server.host);
        while self.waiting.is_none()
            && let Some((caller, line, asker)) = self.next_command(server)
        {
            let was_busy = server.clerk.is_busy();
            let answer = self.commands.run(server, &caller, &line);
            if server.clerk.is_busy() && !was_busy {
                self.waiting = Some((asker, now() + DISK_PATIENCE));
            } else {
                asker.tell(server, answer);
            }
        }
    }

    fn next_command(&self, server: &mut Running) -> Option<(Caller, String, Asker)> {
        if let Ok((line, answer)) = self.console.try_recv() {
            return Some((Caller::Console, line, Asker::Console(answer)));
        }
        let request = server.admin.poll_request()?;
        Some((request.caller, request.line.clone(), Asker::Client(request)))
    }

    fn hear_clerk(&mut self, server: &mut Running) {
        while let Some(news) = server.clerk.poll() {
            match news {
                News::Filters(filters) => server.door.set_filters(&mut server.host, filters),
                News::Done(sequel) => match (sequel(server), self.waiting.take()) {
                    (answer, Some((asker, _))) => asker.tell(server, answer),
                    (Ok(answer), None) => tracing::info!(target: AUDIT, "done late: {answer}"),
                    (Err(problem), None) => tracing::warn!(target: AUDIT, "failed late: {problem}"),
                },
            }
        }
        if let Some((asker, _)) = self.waiting.take_if(|(_, deadline)| now() >= *deadline) {
            let problem =
                "the disk, or a lock on the file, holds this up; the log will say how it ends";
            asker.tell(server, Err(problem.into()));
        }
    }
}
