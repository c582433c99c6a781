//! HTTP by hyper, with the limits of a server on a shared machine.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use http_body_util::Full;
use hyper::body::{Bytes, Incoming};
use hyper::http::request::Parts;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode, header};
use hyper_util::rt::{TokioIo, TokioTimer};
use maud::{PreEscaped, html};
use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;

use crate::common::printable;
use crate::reports::pages::document;

const MOST_CONNECTIONS: usize = 256;
const MOST_ANSWERS_AT_ONCE: usize = 16;
/// Of a request's address and headers. No body is read.
const MOST_BYTES: usize = 32 << 10;
const TIME_TO_ASK: Duration = Duration::from_secs(10);
const NOTHING_RUNS: &str =
    "default-src 'none'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'";

pub struct Reply {
    status: StatusCode,
    kind: &'static str,
    policy: String,
    body: Vec<u8>,
}

/// It may take seconds.
pub type Answer = &'static (dyn Fn(&Parts) -> Reply + Sync);

pub fn serve(listener: std::net::TcpListener, answer: Answer) -> io::Result<()> {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().max_blocking_threads(MOST_ANSWERS_AT_ONCE).build()?.block_on(async {
        listener.set_nonblocking(true)?;
        let (listener, places) = (
            tokio::net::TcpListener::from_std(listener)?,
            Arc::new(Semaphore::new(MOST_CONNECTIONS)),
        );
        let respond = move |request: Request<Incoming>| async move {
            let reply = tokio::task::spawn_blocking(move || answer(&request.into_parts().0)).await;
            let reply = reply.unwrap_or_else(|cause| {
                Reply::text(StatusCode::INTERNAL_SERVER_ERROR, cause.to_string())
            });
            Ok::<_, Infallible>(reply.into_response())
        };
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(TIME_TO_ASK).max_header_size(MOST_BYTES);
        while let Ok(place) = places.clone().acquire_owned().await {
            let Ok((stream, _)) = listener.accept().await else {
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            let connection = http.serve_connection(TokioIo::new(stream), service_fn(respond));
            tokio::spawn(async move { (connection.await, place).0 });
        }
        Ok(())
    })
}

impl Reply {
    fn new(kind: &'static str, body: impl Into<Vec<u8>>) -> Self {
        Self { status: StatusCode::OK, kind, policy: NOTHING_RUNS.into(), body: body.into() }
    }

    pub fn text(status: StatusCode, text: impl AsRef<str>) -> Self {
        Self {
            status,
            ..Self::new("text/plain; charset=utf-8", printable(text.as_ref()).to_string())
        }
    }

    pub fn json(fields: &serde_json::Value) -> Self {
        Self::new("application/json", fields.to_string())
    }

    /// A browser saves it, and does not show it.
    pub fn file(bytes: Vec<u8>) -> Self {
        Self::new("application/octet-stream", bytes)
    }

    /// No other script can run on it, and it loads nothing from elsewhere.
    pub fn page(style: &str, script: &str) -> Self {
        let body = html! { noscript { "This page needs JavaScript." } script type="module" { (PreEscaped(script)) } };
        let page = document("gridrace", html! { style { (PreEscaped(style)) } }, body);
        let hash = BASE64_STANDARD.encode(Sha256::digest(script));
        let policy = format!(
            "{NOTHING_RUNS}; script-src 'sha256-{hash}'; style-src 'unsafe-inline'; connect-src 'self'; img-src data:"
        );
        Self { policy, ..Self::new("text/html; charset=utf-8", page.0) }
    }

    fn into_response(self) -> Response<Full<Bytes>> {
        let response = Response::builder()
            .status(self.status)
            .header(header::CONTENT_TYPE, self.kind)
            .header(header::CONTENT_SECURITY_POLICY, self.policy)
            .header(header::CACHE_CONTROL, "no-store")
            .header(header::REFERRER_POLICY, "no-referrer")
            .header(header::X_CONTENT_TYPE_OPTIONS, "nosniff");
        response.body(self.body.into()).expect("no header has a user's text")
    }
}
