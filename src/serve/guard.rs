//! Who may ask. Other users of a login node can reach its loopback, and so can any page in the user's browser.
//!
//! The token is in each address and never in a cookie, which a browser would also send to the other ports of this host.

use hyper::header::{HOST, ORIGIN};
use hyper::http::request::Parts;
use hyper::http::uri::Authority;
use hyper::{Method, StatusCode};
use subtle::ConstantTimeEq;

use super::http::Reply;
use crate::common::{Error, Result};

/// With any port, since a tunnel may have another. Any other name may be an attacker's, pointed at this machine.
const OWN_HOSTS: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

pub struct Guard {
    pub token: String,
}

impl Guard {
    pub fn new() -> Result<Self> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes)
            .map_err(|cause| Error::Failed(format!("cannot make a token: {cause}")))?;
        Ok(Self { token: hex::encode(bytes) })
    }

    pub fn refusal(&self, request: &Parts) -> Option<Reply> {
        let host =
            request.headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        let is_own = |host: Authority| {
            !host.as_str().contains('@')
                && OWN_HOSTS.iter().any(|own| own.eq_ignore_ascii_case(host.host()))
        };
        let origins = request.headers.get_all(ORIGIN);
        let mut tokens = request
            .uri
            .query()
            .unwrap_or_default()
            .split('&')
            .filter_map(|pair| pair.strip_prefix("token="));
        let cause = if !host.parse().is_ok_and(is_own) {
            "This server answers only to 127.0.0.1 and localhost. From another machine, use an ssh tunnel."
        } else if origins.iter().any(|origin| *origin != format!("http://{host}")) {
            "This server answers only its own page."
        } else if !tokens
            .next()
            .is_some_and(|token| token.as_bytes().ct_eq(self.token.as_bytes()).into())
        {
            "The token is missing or out of date. Open the address that `gridrace serve` printed when it last started."
        } else {
            return (request.method != Method::GET)
                .then(|| Reply::text(StatusCode::METHOD_NOT_ALLOWED, "This server only reads."));
        };
        Some(Reply::text(StatusCode::FORBIDDEN, cause))
    }
}
