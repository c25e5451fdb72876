//! Forges a session's packets, for fuzzers that must get behind the encryption. No part of the API.

use super::TrafficStats;
use super::envelope::{MAX_PLAINTEXT_BYTES, Sealer};
use super::frame::{Frame, FrameWriter};

/// What is offered for changing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// A snapshot or inputs.
    Payload,
    /// One of laminar's frames.
    Reliable,
    /// A lane's number, then a message.
    Unreliable,
    /// A chunk of a transfer, or its acknowledgement.
    Bulk,
    /// A reason for leaving.
    Close,
    /// All of a packet's frames, after each has been offered.
    Frames,
}

/// `datagram`, which `sealer` made under its present keys, changed and sealed under a new number.
pub(super) fn forge(
    sealer: &mut Sealer,
    datagram: &[u8],
    change: &mut dyn FnMut(Part, &mut Vec<u8>),
) -> Option<Vec<u8>> {
    let (mut bytes, stats) = (Vec::new(), &mut TrafficStats::default());
    let (framed, mut plaintext) = sealer.unseal(datagram)?;
    if !framed {
        plaintext.insert(0, 0);
    }
    let mut rest = &plaintext[..];
    while let Some(frame) = Frame::read(&mut rest, stats) {
        let mut changed = |part, old: &[u8]| {
            let mut body = old.to_vec();
            change(part, &mut body);
            body
        };
        let mut writer = FrameWriter { bytes: &mut bytes, limit: MAX_PLAINTEXT_BYTES, stats };
        match frame {
            Frame::Payload(old) => writer.write(Frame::Payload(&changed(Part::Payload, old))),
            Frame::Background(old) => {
                writer.write(Frame::Background(&changed(Part::Reliable, old)))
            }
            Frame::Reliable(old) => writer.write(Frame::Reliable(&changed(Part::Reliable, old))),
            Frame::Unreliable(old) => {
                writer.write(Frame::Unreliable(&changed(Part::Unreliable, old)))
            }
            Frame::Bulk(old) => writer.write(Frame::Bulk(&changed(Part::Bulk, old))),
            Frame::BulkAck(old) => writer.write(Frame::BulkAck(&changed(Part::Bulk, old))),
            Frame::Close(old) => writer.write(Frame::Close(&changed(Part::Close, old))),
            other => writer.write(other),
        };
    }
    change(Part::Frames, &mut bytes);
    bytes.truncate(MAX_PLAINTEXT_BYTES);
    let session = super::envelope::session_id(datagram)?;
    let mut forged = Vec::new();
    sealer.seal(session, true, &bytes, &mut forged);
    Some(forged)
}
