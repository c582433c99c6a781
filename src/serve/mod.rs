//! `gridrace serve`: a web page for a folder of runs. It only reads them, and keeps no state of any game.
//!
//! | File | Its part |
//! |---|---|
//! | `http`, `guard` | The socket and its limits; who may ask |
//! | `shelf`, `memos` | The runs, and what has been read of them |
//! | `runs`, `games`, `play` | The answers, as JSON |
//! | `page/` | What the browser runs |

mod games;
mod guard;
mod http;
mod memos;
mod play;
mod query;
mod runs;
mod shelf;

use std::net::TcpListener;
use std::path::PathBuf;

use guard::Guard;
use http::Reply;
use hyper::StatusCode;
use hyper::http::request::Parts;
use query::Query;
use shelf::Shelf;

use crate::common::{Error, Result};
use crate::reports::Kinds;

const SCRIPT: &str = concat!(
    include_str!("page/common.js"),
    include_str!("page/runs.js"),
    include_str!("page/board.js"),
    include_str!("page/games.js"),
    include_str!("page/play.js"),
    include_str!("page/main.js")
);

pub struct Server {
    guard: Guard,
    shelf: Shelf,
}

impl Server {
    /// From then on, this process reads no file outside the folders.
    pub fn new(folders: &[PathBuf], kinds: Kinds) -> Result<Self> {
        Ok(Self { guard: Guard::new()?, shelf: Shelf::new(folders, kinds)? })
    }

    pub fn token(&self) -> &str {
        &self.guard.token
    }

    /// Until the process is ended.
    pub fn serve(self, listener: TcpListener) -> Result<()> {
        let served =
            http::serve(listener, Box::leak(Box::new(move |request: &Parts| self.answer(request))));
        served.map_err(|cause| Error::Failed(format!("cannot serve: {cause}")))
    }

    fn answer(&self, request: &Parts) -> Reply {
        if let Some(refusal) = self.guard.refusal(request) {
            return refusal;
        }
        let query = serde_urlencoded::from_str(request.uri.query().unwrap_or_default());
        let query =
            query.map_err(|cause| Error::Input(format!("this address cannot be read: {cause}")));
        match query.and_then(|query| self.route(request.uri.path(), &query)) {
            Ok(reply) => reply,
            Err(Error::Input(cause)) => Reply::text(StatusCode::NOT_FOUND, cause),
            Err(failure) => Reply::text(StatusCode::INTERNAL_SERVER_ERROR, failure.to_string()),
        }
    }

    /// An answer that is still being worked out is `None`, and the page asks again.
    fn route(&self, path: &str, query: &Query) -> Result<Reply> {
        let shelf = &self.shelf;
        let fields = match path {
            "/" => {
                return Ok(Reply::page(include_str!("page/page.css"), SCRIPT));
            }
            "/file" => return runs::file(shelf, query),
            "/runs" => Some(runs::list(shelf)?),
            "/run" => Some(runs::one(shelf, query)?),
            "/report" => runs::report(shelf, query)?,
            "/games" => games::list(shelf, query)?,
            "/game" => games::one(shelf, query)?,
            "/agents" => play::agents(shelf, query)?,
            "/position" => play::position(shelf, query)?,
            "/move" => play::reply(shelf, query)?,
            "/analysis" => play::analysis(shelf, query)?,
            _ => return Err(Error::Input("there is no such page".into())),
        };
        Ok(fields.map_or_else(
            || Reply::text(StatusCode::ACCEPTED, "working"),
            |fields| Reply::json(&fields),
        ))
    }
}
