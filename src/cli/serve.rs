//! `gridrace serve`.

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};

use super::terminal::print;
use crate::common::{Error, Result};
use crate::kinds::all_kinds;
use crate::serve::Server;

const USUAL_PORT: u16 = 7070;

#[derive(clap::Args)]
pub struct Arguments {
    /// Runs, or folders that hold some [default: runs if there is one, and else this folder]
    #[arg(value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// The port on 127.0.0.1, or 0 for any free one [default: 7070 if that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
}

pub fn run(Arguments { folders, port }: &Arguments) -> Result<()> {
    let usual = [PathBuf::from(if Path::new("runs").is_dir() { "runs" } else { "." })];
    let server = Server::new(if folders.is_empty() { &usual } else { folders }, all_kinds())?;
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    let listener = port.map_or_else(|| bind(USUAL_PORT).or_else(|_| bind(0)), bind);
    let (address, listener) =
        listener.and_then(|listener| Ok((listener.local_addr()?, listener))).map_err(|cause| {
            Error::Failed(format!(
                "cannot listen on port {}: {cause}; give another --port",
                port.unwrap_or(0)
            ))
        })?;
    let port = address.port();
    print(&format!(
        "http://{address}/?token={}\nOpen that address, and keep it to yourself. Ctrl-C stops the server.\n\
         From another machine, first type there: ssh -N -L {port}:{address} THIS_MACHINE",
        server.token()
    ))?;
    server.serve(listener)
}
