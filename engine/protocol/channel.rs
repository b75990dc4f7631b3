//! Sends and receives messages on a socket. Each is a 64-bit length, and then MessagePack.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;

use serde::Serialize;
use serde::de::DeserializeOwned;

const HEADER: usize = size_of::<u64>();

pub fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let mut frame = vec![0; HEADER];
    rmp_serde::encode::write(&mut frame, message).map_err(io::Error::other)?;
    let length = (frame.len() - HEADER) as u64;
    frame[..HEADER].copy_from_slice(&length.to_le_bytes());
    socket.write_all(&frame)
}

/// The bytes received so far, so that a read timeout does not lose half of a message.
#[derive(Default)]
pub struct Inbox(Vec<u8>);

impl Inbox {
    /// The next message, or `None` if the socket times out first. A closed socket is an error.
    pub fn receive<T: DeserializeOwned>(
        &mut self,
        mut socket: &UnixStream,
    ) -> io::Result<Option<T>> {
        let mut chunk = [0; 1 << 14];
        loop {
            if let Some((header, rest)) = self.0.split_first_chunk::<HEADER>()
                && let Some(body) = rest.get(..u64::from_le_bytes(*header) as usize)
            {
                let (message, used) = (rmp_serde::from_slice(body), HEADER + body.len());
                self.0.drain(..used);
                return message.map(Some).map_err(io::Error::other);
            }
            match socket.read(&mut chunk) {
                Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
                Ok(count) => self.0.extend(&chunk[..count]),
                Err(error) => {
                    use io::ErrorKind::{Interrupted, WouldBlock};
                    let has_no_data_yet = matches!(error.kind(), WouldBlock | Interrupted);
                    return if has_no_data_yet { Ok(None) } else { Err(error) };
                }
            }
        }
    }
}
