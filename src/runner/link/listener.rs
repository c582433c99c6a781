//! The coordinator's sockets. One thread serves them all, and never waits for any one.
//!
//! A connection is a stranger until a frame of it opens. Strangers get a fixed share of everything: a few
//! hundred places, of which the oldest is given up first, a few seconds each, and one frame of memory.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, ErrorKind, Read, Write};
use std::net::IpAddr;
use std::time::Duration;

use mio::net::{TcpListener, TcpStream};
use mio::{Events, Interest, Poll, Token};

use super::noise::{Greeting, Key, Opener, Sealer, respond};
use crate::common::Process;

const MOST_STRANGERS: usize = 256;
const MOST_JOBS: u64 = 16_384;
/// So that a flood of connections takes turns with the jobs.
const ACCEPTED_AT_ONCE: usize = 64;
const STRANGERS_HEARTBEATS: u32 = 5;
const SILENT_HEARTBEATS: u32 = 10;
const LISTENING: Token = Token(0);

pub enum Heard {
    Message(Vec<u8>),
    /// With the cause.
    Closed(String),
}

pub struct Listener {
    socket: TcpListener,
    key: Key,
    poll: Poll,
    events: Events,
    peers: HashMap<Token, Peer>,
    /// They may have half of the open files. The rest are for strangers, logs and engines.
    pub most_jobs: usize,
    /// Tokens only rise, so the first is the oldest.
    strangers: BTreeSet<Token>,
    last_token: usize,
    may_accept: bool,
    unflushed: Vec<Token>,
    buffer: Vec<u8>,
    /// From those that have proved the key.
    pub heard: Vec<(Token, Heard)>,
}

struct Peer {
    stream: TcpStream,
    ip: IpAddr,
    greeting: Vec<u8>,
    session: Option<(Sealer, Opener)>,
    outbox: Vec<u8>,
    written: usize,
    /// Since it was last heard. A stranger's bytes do not count.
    heartbeats: u32,
}

impl Listener {
    pub fn new(socket: std::net::TcpListener, key: Key) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        // Many jobs connect at once when a coordinator is replaced.
        rustix::net::listen(&socket, 4096)?;
        let (mut socket, poll) = (TcpListener::from_std(socket), Poll::new()?);
        poll.registry().register(&mut socket, LISTENING, Interest::READABLE)?;
        let (peers, strangers, last_token, unflushed, heard) = Default::default();
        Ok(Self {
            socket,
            key,
            poll,
            events: Events::with_capacity(1024),
            peers,
            most_jobs: MOST_JOBS.min(Process::allow_open_files() / 2) as usize,
            strangers,
            last_token,
            may_accept: true,
            unflushed,
            buffer: vec![0; 1 << 16],
            heard,
        })
    }

    pub fn ip_of(&self, token: Token) -> Option<IpAddr> {
        self.peers.get(&token).map(|peer| peer.ip)
    }

    /// Queues a message until the next flush.
    pub fn send(&mut self, token: Token, message: &[u8]) {
        if let Some(Peer { session: Some((sealer, _)), outbox, .. }) = self.peers.get_mut(&token) {
            self.unflushed.extend(outbox.is_empty().then_some(token));
            sealer.seal(message, outbox);
        }
    }

    pub fn flush(&mut self) {
        for token in std::mem::take(&mut self.unflushed) {
            // If it fails, reading finds that out, after any last words.
            let _ = self.peers.get_mut(&token).map(Peer::write);
        }
    }

    /// Waits until something happens, or `patience` ends, and adds to [`heard`](Self::heard).
    pub fn poll(&mut self, patience: Duration) -> io::Result<()> {
        self.flush();
        match self
            .poll
            .poll(&mut self.events, Some(if self.may_accept { Duration::ZERO } else { patience }))
        {
            Err(cause) if cause.kind() != ErrorKind::Interrupted => return Err(cause),
            _ => {}
        }
        let ready = self
            .events
            .iter()
            .map(|event| (event.token(), event.is_read_closed() || event.is_error()));
        for (token, is_ending) in ready.collect::<Vec<_>>() {
            self.may_accept |= token == LISTENING;
            self.serve(token, is_ending);
        }
        for _ in 0..ACCEPTED_AT_ONCE {
            self.may_accept = self.may_accept && self.accept().is_ok();
        }
        Ok(())
    }

    /// Call this once a heartbeat. Silence is counted in these calls, so a coordinator that was suspended loses nobody.
    pub fn close_the_silent(&mut self) {
        let silent = self.peers.iter_mut().filter_map(|(&token, peer)| {
            peer.heartbeats += 1;
            let most = if self.strangers.contains(&token) {
                STRANGERS_HEARTBEATS
            } else {
                SILENT_HEARTBEATS
            };
            (peer.heartbeats > most).then_some(token)
        });
        for token in silent.collect::<Vec<_>>() {
            self.close(token, &format!("it was silent for {SILENT_HEARTBEATS} seconds"));
        }
        // An `accept` that failed for lack of files is not announced again.
        self.may_accept = true;
    }

    pub fn close(&mut self, token: Token, cause: &str) {
        if self.peers.remove(&token).is_some() && !self.strangers.remove(&token) {
            self.heard.push((token, Heard::Closed(cause.into())));
        }
    }

    fn accept(&mut self) -> io::Result<()> {
        let (mut stream, address) = self.socket.accept()?;
        // A job too many still gets far enough to be told so.
        if self.strangers.len() >= MOST_STRANGERS || self.peers.len() >= self.most_jobs * 5 / 4 {
            let Some(&oldest) = self.strangers.first() else { return Ok(()) };
            self.close(oldest, "");
        }
        self.last_token += 1;
        let token = Token(self.last_token);
        let _ = stream.set_nodelay(true);
        self.poll.registry().register(
            &mut stream,
            token,
            Interest::READABLE | Interest::WRITABLE,
        )?;
        let (greeting, session, outbox, written, heartbeats) = Default::default();
        self.peers.insert(
            token,
            Peer { stream, ip: address.ip(), greeting, session, outbox, written, heartbeats },
        );
        self.strangers.insert(token);
        Ok(())
    }

    fn serve(&mut self, token: Token, is_ending: bool) {
        let Some(peer) = self.peers.get_mut(&token) else { return };
        let known = self.heard.len();
        let mut each = |message| self.heard.push((token, Heard::Message(message)));
        let read = peer.read(&self.key, &mut self.buffer, is_ending, &mut each);
        let served = peer.write().and(read);
        if self.heard.len() > known {
            self.strangers.remove(&token);
        }
        if let Err(cause) = served {
            let is_garbled = cause.kind() == ErrorKind::InvalidData;
            self.close(
                token,
                &if is_garbled { cause.to_string() } else { "its connection ended".into() },
            );
        }
    }
}

impl Peer {
    fn read(
        &mut self,
        key: &Key,
        buffer: &mut [u8],
        is_ending: bool,
        each: &mut dyn FnMut(Vec<u8>),
    ) -> io::Result<()> {
        loop {
            let count = match self.stream.read(buffer) {
                Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => return Ok(()),
                Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
                read => read?,
            };
            if let Some((_, opener)) = &mut self.session {
                opener.open(&buffer[..count], &mut *each)?;
                self.heartbeats = if opener.has_opened() { 0 } else { self.heartbeats };
            } else {
                self.greeting.extend(&buffer[..count]);
                self.answer_greeting(key)?;
            }
            // A short read has emptied the socket.
            if count < buffer.len() && !is_ending {
                return Ok(());
            }
        }
    }

    fn answer_greeting(&mut self, key: &Key) -> io::Result<()> {
        if self.greeting.len() < size_of::<Greeting>() {
            return Ok(());
        }
        let greeting = self.greeting[..].try_into().map_err(|_| ErrorKind::InvalidData)?;
        // An answer that does not open tells a job that its key is wrong.
        self.outbox = vec![0; size_of::<Greeting>()];
        let (answer, sealer, opener) =
            respond(key, greeting).map_err(|_| ErrorKind::InvalidData)?;
        (self.outbox, self.session) = (answer.into(), Some((sealer, opener)));
        Ok(())
    }

    fn write(&mut self) -> io::Result<()> {
        while self.written < self.outbox.len() {
            match self.stream.write(&self.outbox[self.written..]) {
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => return Ok(()),
                Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                written => self.written += written?,
            }
        }
        (self.outbox, self.written) = Default::default();
        Ok(())
    }
}
