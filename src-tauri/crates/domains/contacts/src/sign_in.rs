//! Signing a request: with Basic, until the server asks for Digest (RFC 7616), as Baïkal does.

use std::sync::Arc;

use http_auth::{ChallengeParser, ChallengeRef};
use md5::{Digest, Md5};
use parking_lot::Mutex;
use reqwest::header::{AUTHORIZATION, HeaderMap, WWW_AUTHENTICATE};
use reqwest::{Method, RequestBuilder, Url};
use salver_core::ids;
use salver_core::secrets::Secret;

#[derive(Clone)]
pub struct SignIn {
    username: String,
    password: Secret,
    challenge: Arc<Mutex<Option<Challenge>>>,
}

impl SignIn {
    pub fn new(username: String, password: Secret) -> Self {
        Self { username, password, challenge: Arc::default() }
    }

    pub fn sign(&self, request: RequestBuilder, method: &Method, url: &Url) -> RequestBuilder {
        let mut challenge = self.challenge.lock();
        let Some(challenge) = challenge.as_mut() else {
            return request.basic_auth(&self.username, Some(self.password.expose()));
        };
        let target = url.query().map_or_else(|| url.path().to_owned(), |query| format!("{}?{query}", url.path()));
        let own_nonce = uuid::Uuid::new_v4().simple().to_string();
        let answer = challenge.answer((&self.username, self.password.expose()), method.as_str(), &target, &own_nonce);
        request.header(AUTHORIZATION, answer)
    }

    /// Takes in a refusal, and says whether the request would now be signed differently.
    pub fn learn(&self, headers: &HeaderMap) -> bool {
        let values = headers.get_all(WWW_AUTHENTICATE).into_iter();
        let new = values.filter_map(|value| str::from_utf8(value.as_bytes()).ok()).find_map(Challenge::first_in);
        let is_digest = new.is_some();
        let was_digest = std::mem::replace(&mut *self.challenge.lock(), new).is_some();
        is_digest || was_digest
    }
}

struct Challenge {
    realm: String,
    nonce: String,
    opaque: Option<String>,
    /// As the server spells it.
    algorithm: String,
    hash: fn(String) -> String,
    /// Servers from before `qop` count no requests.
    has_qop: bool,
    uses: u32,
}

impl Challenge {
    /// The first that can be answered.
    fn first_in(header: &str) -> Option<Self> {
        let challenges = ChallengeParser::new(header).map_while(Result::ok);
        challenges.filter(|it| it.scheme.eq_ignore_ascii_case("Digest")).find_map(|it| Self::of(&it))
    }

    fn of(challenge: &ChallengeRef) -> Option<Self> {
        let value = |wanted: &str| {
            let found = challenge.params.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted));
            found.map(|(_, value)| value.to_unescaped())
        };
        let algorithm = value("algorithm").unwrap_or_else(|| "MD5".into());
        let hash: fn(String) -> String = match algorithm.to_uppercase().trim_end_matches("-SESS") {
            "MD5" => |text| Md5::digest(text).iter().map(|byte| format!("{byte:02x}")).collect(),
            "SHA-256" => ids::digest,
            _ => return None,
        };
        let qop = value("qop");
        if qop.as_ref().is_some_and(|kinds| !kinds.split(',').any(|kind| kind.trim() == "auth")) {
            return None;
        }
        let (realm, nonce, opaque) = (value("realm")?, value("nonce")?, value("opaque"));
        Some(Self { realm, nonce, opaque, algorithm, hash, has_qop: qop.is_some(), uses: 0 })
    }

    fn answer(&mut self, (username, password): (&str, &str), method: &str, target: &str, own_nonce: &str) -> String {
        self.uses += 1;
        let Self { realm, nonce, opaque, algorithm, hash, has_qop, uses } = &*self;
        let mut key = hash(format!("{username}:{realm}:{password}"));
        if algorithm.to_uppercase().ends_with("-SESS") {
            key = hash(format!("{key}:{nonce}:{own_nonce}"));
        }
        let counted = if *has_qop { format!("{uses:08x}:{own_nonce}:auth:") } else { String::new() };
        let response = hash(format!("{key}:{nonce}:{counted}{}", hash(format!("{method}:{target}"))));
        let quoted = |name: &str, text: &str| format!("{name}=\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
        let mut fields = vec![
            quoted("username", username),
            quoted("realm", realm),
            quoted("nonce", nonce),
            quoted("uri", target),
            format!("algorithm={algorithm}"),
            quoted("response", &response),
        ];
        fields.extend(has_qop.then(|| format!("qop=auth, nc={uses:08x}, {}", quoted("cnonce", own_nonce))));
        fields.extend(opaque.as_deref().map(|opaque| quoted("opaque", opaque)));
        format!("Digest {}", fields.join(", "))
    }
}

#[test]
fn the_examples_of_rfc_7616_are_answered() {
    let cases = [
        ("MD5", "8ca523f5e9506fed4657c9700eebdbec"),
        ("SHA-256", "753927fa0e85d155564e2e272a28d1802ca10daf4496794697cf8db5856cb6c1"),
    ];
    for (algorithm, response) in cases {
        let header = format!(
            "Negotiate, Digest realm=\"http-auth@example.org\", qop=\"auth, auth-int\", algorithm={algorithm}, \
             nonce=\"7ypf/xlj9XXwfDPEoM4URrv/xwf94BcCAzFZH4GiTo0v\""
        );
        let own_nonce = "f2/wE4q74E6zIJEtWaHKaf5wv/H5QzzpXusqGemxURZJ";
        let mut challenge = Challenge::first_in(&header).unwrap();
        let answer = challenge.answer(("Mufasa", "Circle of Life"), "GET", "/dir/index.html", own_nonce);
        assert!(answer.contains(&format!("response=\"{response}\"")), "{answer}");
    }
}
