//! Keeps web pages out: other origins, and names that were rebound to this machine.

use axum::extract::{Request, State};
use axum::http::header::{HOST, ORIGIN};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use salver_core::{Code, Error};
use serde::Deserialize;

use crate::App;

const LOOPBACK_NAMES: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

pub(super) async fn same_machine_only(request: Request, next: Next) -> Response {
    match refusal(request.headers()) {
        Some(message) => (StatusCode::FORBIDDEN, axum::Json(Error::new(Code::Unauthorized, message))).into_response(),
        None => next.run(request).await,
    }
}

/// `[remote]` in the settings.
#[derive(Deserialize)]
struct Remote {
    hosts: Vec<String>,
}

/// For the routes that a tunnel may reach under a name of its own. A web page still may not.
pub(super) async fn same_machine_or_tunnel(State(app): State<App>, request: Request, next: Next) -> Response {
    let remote = app.services().settings.current().section::<Remote>("remote").ok().flatten();
    let host = request.headers().get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    let is_named = |listed: &String| listed.eq_ignore_ascii_case(name) || listed.eq_ignore_ascii_case(host);
    if remote.is_some_and(|remote| remote.hosts.iter().any(is_named)) && !request.headers().contains_key(ORIGIN) {
        return next.run(request).await;
    }
    same_machine_only(request, next).await
}

/// The port may differ from ours, as it does through an SSH tunnel. A page must come from that same port.
fn refusal(headers: &HeaderMap) -> Option<&'static str> {
    let mut hosts = headers.get_all(HOST).iter().map(|host| host.to_str().ok().and_then(loopback_port));
    let (Some(Some(port)), None) = (hosts.next(), hosts.next()) else {
        return Some("Salver answers only to the host names 127.0.0.1 and localhost.");
    };
    let is_ours = |origin: &str| origin.strip_prefix("http://").and_then(loopback_port) == Some(port);
    let foreign = headers.get_all(ORIGIN).iter().any(|origin| !origin.to_str().is_ok_and(is_ours));
    foreign.then_some("Salver does not answer requests from other web pages. Send no Origin header.")
}

fn loopback_port(authority: &str) -> Option<u16> {
    let authority = authority.to_ascii_lowercase();
    match LOOPBACK_NAMES.iter().find_map(|name| authority.strip_prefix(name))? {
        "" => Some(80),
        rest => rest.strip_prefix(':')?.parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_names_and_our_own_page_pass() {
        let cases = [
            ("127.0.0.1:7258", None, true),
            ("LOCALHOST:7258", Some("http://127.0.0.1:7258"), true),
            ("[::1]:9000", Some("http://localhost:9000"), true),
            ("127.0.0.1:7258", Some("http://127.0.0.1:3000"), false),
            ("127.0.0.1:7258", Some("https://127.0.0.1:7258"), false),
            ("127.0.0.1:7258", Some("null"), false),
            ("127.0.0.1:7258", Some("http://localhost.example.test:7258"), false),
            ("localhost.example.test:7258", None, false),
            ("127.0.0.1:7258@example.test", None, false),
            ("example.test", Some("http://example.test"), false),
        ];
        for (host, origin, passes) in cases {
            let mut headers = HeaderMap::new();
            headers.insert(HOST, host.parse().unwrap());
            headers.extend(origin.map(|origin| (ORIGIN, origin.parse().unwrap())));
            assert_eq!(refusal(&headers).is_none(), passes, "{host} {origin:?}");
        }
        assert!(refusal(&HeaderMap::new()).is_some());
    }
}
