//! access.toml: where a run's coordinator listens, and the run's key. That of a finished run has neither.
//!
//! No error here quotes the file, since any part of it may be the key.

use std::net::{IpAddr, SocketAddr};
use std::path::Path;

use toml::{Table, Value};

use super::noise::Key;
use crate::common::config::Input;
use crate::common::{Error, Result, host_name};
use crate::runner::store::RunDirectory;

pub const ACCESS_FILE: &str = "access.toml";
const FORMAT: i64 = 1;
const MOST_ADDRESSES: usize = 64;
const HEADER: &str = "# Whoever has this file can join the run, and can run programs on every job that joins. Keep it private.\n";
const FINISHED: &str = "format = 1\nfinished = true\n";

#[derive(Clone)]
pub struct Access {
    /// Each is `HOST:PORT`.
    pub addresses: Vec<String>,
    pub key: Key,
}

impl Access {
    /// `None` if the run is finished. `cure` says what to do if the file is damaged.
    pub fn read(path: &Path, cure: &str) -> Result<Option<Self>> {
        Self::parse(&Input::read_up_to(path, 1 << 20)?, cure)
    }

    pub(super) fn parse(file: &Input, cure: &str) -> Result<Option<Self>> {
        let (path, text) = (file.path.display(), file.text()?);
        let fault =
            |place: String, cause: &str| Error::Input(format!("{path}{place}: {cause}; {cure}"));
        let table: Table = text.parse().map_err(|cause: toml::de::Error| {
            let before = text.bytes().take(cause.span().map_or(0, |span| span.start));
            fault(
                format!(":{}", 1 + before.filter(|&byte| byte == b'\n').count()),
                "this is not TOML",
            )
        })?;
        let entry = |name: &str| {
            table.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
        };
        if let Some(format) =
            entry("format").and_then(Value::as_integer).filter(|&format| format > FORMAT)
        {
            return Err(Error::Input(format!(
                "{path} has format {format}; install a newer gridrace to read it"
            )));
        }
        if entry("finished").and_then(Value::as_bool) == Some(true) {
            return Ok(None);
        }
        let key = entry("key").and_then(Value::as_str).and_then(|key| Key::from_hex(key.trim()));
        let key = key.ok_or_else(|| fault(String::new(), "`key` must be 64 hexadecimal digits"))?;
        let address = |value: &Value| {
            value.as_str().map(str::trim).filter(|text| port_of(text).is_some()).map(String::from)
        };
        let addresses = entry("addresses")
            .and_then(Value::as_array)
            .filter(|list| (1..=MOST_ADDRESSES).contains(&list.len()));
        let addresses = addresses.and_then(|list| list.iter().map(address).collect());
        let addresses = addresses.ok_or_else(|| {
            fault(
                String::new(),
                &format!(
                    "`addresses` must be a list of 1 to {MOST_ADDRESSES} texts like \"HOST:PORT\""
                ),
            )
        })?;
        Ok(Some(Self { addresses, key }))
    }

    pub fn write(&self, directory: &RunDirectory) -> Result<()> {
        let (addresses, key) = (Value::from(self.addresses.clone()), self.key.to_hex());
        let text = format!("{HEADER}format = {FORMAT}\naddresses = {addresses}\nkey = \"{key}\"\n");
        directory.write_private(ACCESS_FILE, text.as_bytes())
    }

    /// Leaves only the word that the run is finished, for jobs that come late.
    pub fn revoke(directory: &RunDirectory) -> Result<()> {
        directory.write(ACCESS_FILE, FINISHED.as_bytes())
    }

    /// Whether the file at `path` is an access file that has not been revoked.
    pub fn holds_a_key(path: &Path) -> bool {
        Self::read(path, "").is_ok()
            && std::fs::read(path).is_ok_and(|file| file != FINISHED.as_bytes())
    }

    /// With a new key, and no address yet.
    pub fn new() -> Result<Self> {
        Ok(Self { addresses: Vec::new(), key: Key::random()? })
    }

    pub fn port(&self) -> Option<u16> {
        port_of(self.addresses.first()?)
    }

    /// Sets the addresses at which others can reach a socket of this machine.
    pub fn point_to(&mut self, socket: SocketAddr) {
        let at = |ip: IpAddr| SocketAddr::new(ip, socket.port()).to_string();
        self.addresses = if socket.ip().is_unspecified() {
            let interfaces = if_addrs::get_if_addrs().unwrap_or_default().into_iter();
            let ips = interfaces
                .map(|interface| interface.ip())
                .filter(|ip| ip.is_ipv4() && !ip.is_loopback());
            let named = format!("{}:{}", host_name(), socket.port());
            // The last is for a machine with no network, whose name leads nowhere.
            [named]
                .into_iter()
                .chain(ips.take(MOST_ADDRESSES - 2).map(at))
                .chain([at([127, 0, 0, 1].into())])
                .collect()
        } else {
            vec![at(socket.ip())]
        };
    }
}

/// `None` if it is not `HOST:PORT`.
pub fn port_of(address: &str) -> Option<u16> {
    let (host, port) = address.rsplit_once(':')?;
    port.parse().ok().filter(|_| !host.is_empty() && host.len() < 256)
}
