use fragwire::services::admin::Answer;
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};

const STOPPED: &str = "the server has stopped";

/// A command line, and where its answer goes.
pub(super) type Order = (String, Sender<Answer>);

/// Gives commands as the server's owner.
#[derive(Clone)]
pub struct Console(Sender<Order>);

impl Console {
    pub(super) fn new() -> (Self, Receiver<Order>) {
        let (orders, received) = mpsc::channel();
        (Self(orders), received)
    }

    pub fn send(&self, line: &str) -> PendingAnswer {
        let (answer, answered) = mpsc::channel();
        let _ = self.0.send((line.to_owned(), answer));
        PendingAnswer(answered)
    }
}

pub struct PendingAnswer(Receiver<Answer>);

impl PendingAnswer {
    pub fn poll(&self) -> Option<Answer> {
        match self.0.try_recv() {
            Err(TryRecvError::Disconnected) => Some(Err(STOPPED.into())),
            answer => answer.ok(),
        }
    }

    pub fn wait(self) -> Answer {
        self.0.recv().unwrap_or_else(|_| Err(STOPPED.into()))
    }
}
