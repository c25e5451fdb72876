//! Messages, kept apart by who reads them.

use super::frame::{Frame, FrameWriter, Malformed};
use super::reliable::Reliable;
use super::{MAX_MESSAGE_BYTES, MAX_UNRELIABLE_BYTES, SendError, SessionConfig};
use crate::base::Time;
use std::collections::VecDeque;
use std::time::Duration;

/// Who a message is for. All lanes share one reliable stream, and each has its own inbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    /// The server and the client themselves.
    Game,
    /// The download service.
    Downloads,
    /// Administration.
    Admin,
    /// Links between clients.
    Peers,
}

const LANES: usize = 4;
/// The server's acceptance travels in the stream, so that no later message can overtake it.
const WELCOME: u8 = LANES as u8;
/// A lane's number and a 24-bit length.
const MESSAGE_HEADER_BYTES: usize = 4;
/// What holding a message costs beyond its bytes, so that empty ones are bounded too.
const MESSAGE_OVERHEAD: usize = 32;
/// An unreliable message that would wait behind more than this is no longer news.
const UNRELIABLE_QUEUE_BYTES: usize = 32 * 1024;

#[derive(Default)]
struct Queue {
    messages: VecDeque<Vec<u8>>,
    bytes: usize,
}

impl Queue {
    fn push(&mut self, message: Vec<u8>) {
        self.bytes += message.len() + MESSAGE_OVERHEAD;
        self.messages.push_back(message);
    }

    fn pop(&mut self) -> Option<Vec<u8>> {
        let message = self.messages.pop_front()?;
        self.bytes -= message.len() + MESSAGE_OVERHEAD;
        Some(message)
    }
}

#[derive(Default)]
struct Inbox {
    queue: Queue,
    /// A full lane with a reader makes the sender wait. One without drops what comes.
    has_reader: bool,
}

pub(super) struct Lanes {
    pub reliable: Reliable,
    /// Received bytes of the stream that do not yet make a whole message.
    partial: Vec<u8>,
    unreliable: Queue,
    inboxes: [Inbox; LANES],
    send_limit: usize,
    receive_limit: usize,
    pub welcome: Option<Vec<u8>>,
    pub dropped: u64,
}

impl Lanes {
    pub fn new(config: &SessionConfig) -> Self {
        Self {
            reliable: Reliable::default(),
            partial: Vec::new(),
            unreliable: Queue::default(),
            inboxes: Default::default(),
            send_limit: config.send_queue_bytes,
            receive_limit: config.receive_queue_bytes.max(1),
            welcome: None,
            dropped: 0,
        }
    }

    pub fn send(&mut self, lane: Lane, message: &[u8]) -> Result<(), SendError> {
        check_size(message, MAX_MESSAGE_BYTES)?;
        if !self.has_room(message.len()) {
            return Err(SendError::QueueFull);
        }
        self.queue(lane as u8, message);
        Ok(())
    }

    pub fn has_room(&self, bytes: usize) -> bool {
        let waiting = self.reliable.unsent_bytes();
        waiting == 0 || waiting + MESSAGE_HEADER_BYTES + bytes <= self.send_limit
    }

    pub fn lift_send_limit(&mut self) {
        self.send_limit = usize::MAX;
    }

    pub fn send_welcome(&mut self, welcome: &[u8]) -> Result<(), SendError> {
        check_size(welcome, MAX_MESSAGE_BYTES)?;
        self.queue(WELCOME, welcome);
        Ok(())
    }

    fn queue(&mut self, lane: u8, message: &[u8]) {
        self.reliable.queue(&((message.len() as u32) << 8 | u32::from(lane)).to_le_bytes());
        self.reliable.queue(message);
    }

    pub fn send_unreliable(&mut self, lane: Lane, message: &[u8]) -> Result<(), SendError> {
        check_size(message, MAX_UNRELIABLE_BYTES)?;
        if self.unreliable.bytes + message.len() > UNRELIABLE_QUEUE_BYTES {
            return Err(SendError::QueueFull);
        }
        self.unreliable.push([&[lane as u8], message].concat());
        Ok(())
    }

    pub fn has_spare_unreliable_room(&self) -> bool {
        self.unreliable.bytes < UNRELIABLE_QUEUE_BYTES / 2
    }

    pub fn receive(&mut self, lane: Lane) -> Option<Vec<u8>> {
        let inbox = &mut self.inboxes[lane as usize];
        inbox.has_reader = true;
        inbox.queue.pop()
    }

    /// When there is next something to send, acknowledgements aside.
    pub fn data_at(&self) -> Option<Time> {
        if self.unreliable.messages.is_empty() { self.reliable.data_at() } else { Some(Time::ZERO) }
    }

    pub fn write_reliable(&mut self, now: Time, resend: Duration, writer: &mut FrameWriter<'_>) {
        self.reliable.write_data(now, resend, writer);
    }

    pub fn write_unreliable(&mut self, writer: &mut FrameWriter<'_>) {
        while self.unreliable.messages.front().is_some_and(|m| writer.write(Frame::Unreliable(m))) {
            self.unreliable.pop();
        }
    }

    /// An error leaves the stream unusable.
    pub fn take_reliable(&mut self, now: Time, frame: &[u8]) -> Result<(), Malformed> {
        let limit = self.receive_limit;
        let has_room = !self.inboxes.iter().any(|i| i.has_reader && i.queue.bytes >= limit);
        self.reliable.receive(now, frame, has_room, &mut self.partial)?;
        let mut rest = &self.partial[..];
        while let Some((&header, body)) = rest.split_first_chunk() {
            let (lane, length) = (header[0], (u32::from_le_bytes(header) >> 8) as usize);
            if lane > WELCOME || length > MAX_MESSAGE_BYTES {
                return Err(Malformed);
            }
            let Some((message, after)) = body.split_at_checked(length) else { break };
            match self.inboxes.get_mut(usize::from(lane)) {
                None => self.welcome = Some(message.to_vec()),
                Some(inbox) if !inbox.has_reader && inbox.queue.bytes >= limit => self.dropped += 1,
                Some(inbox) => inbox.queue.push(message.to_vec()),
            }
            rest = after;
        }
        self.partial.drain(..self.partial.len() - rest.len());
        Ok(())
    }

    pub fn take_unreliable(&mut self, frame: &[u8]) -> Result<(), Malformed> {
        let (&lane, message) = frame.split_first().ok_or(Malformed)?;
        let inbox = self.inboxes.get_mut(usize::from(lane)).ok_or(Malformed)?;
        // A full inbox stops the reliable stream of every lane, so these never get to fill one.
        if inbox.queue.bytes < self.receive_limit - self.receive_limit / 4 {
            inbox.queue.push(message.to_vec());
        } else {
            self.dropped += 1;
        }
        Ok(())
    }

    /// Frees all but what can still be read.
    pub fn stop(&mut self) {
        let resends = self.reliable.resends;
        self.reliable = Reliable::default();
        self.reliable.resends = resends;
        self.partial = Vec::new();
        self.unreliable = Queue::default();
    }

    pub fn forget_unread(&mut self) {
        self.inboxes = Default::default();
    }
}

fn check_size(message: &[u8], limit: usize) -> Result<(), SendError> {
    if message.len() > limit {
        return Err(SendError::TooLarge { bytes: message.len(), limit });
    }
    Ok(())
}
