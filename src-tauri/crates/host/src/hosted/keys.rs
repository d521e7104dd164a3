//! The passwords and keys in a server's settings: finding them, and putting references in their place.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::Url;
use salver_core::home::Home;
use salver_core::secrets::{Destination, SecretRef, Supplied, Typed, is_credential, keys_in, keys_in_address};
use salver_core::settings::Values;
use salver_core::{Error, Result};

use super::record::Record;
use super::spec::{Spec, plain_name};

/// Where the settings send the keys of the servers that have an address. A program's keys go to no known server.
pub async fn secret_destinations(settings: &Values, home: &Home) -> Vec<Destination> {
    let mut all = Vec::new();
    for (id, table) in super::sections(settings).unwrap_or_default() {
        let Ok(mut spec) = Spec::read(&id, &table) else { continue };
        let addresses = match (spec.endpoint().base(), &spec.openapi) {
            (Ok(base), _) => vec![base],
            (Err(_), Some(document)) => addresses_in_document(document, &spec, Record::load(home, &id, "").await),
            (Err(_), None) => Vec::new(),
        };
        for secret in spec.supplies().filter_map(|(_, value)| value.reference().cloned()) {
            all.extend(addresses.iter().map(|address| (secret.clone(), address.to_string())));
        }
    }
    all
}

/// An API with no `base_url` sends its keys to the server that its OpenAPI document names, and to the document's own
/// address if that asks for them. The list is empty until the document has been read.
fn addresses_in_document(document: &str, spec: &Spec, record: Record) -> Vec<Url> {
    if record.settings != spec.version() {
        return Vec::new();
    }
    let mut in_use = record.accepted.iter().filter(|(name, it)| record.offer.tools.get(*name) == Some(*it));
    let Some(server) = in_use.find_map(|(_, operation)| operation["server"].as_str()) else {
        return Vec::new();
    };
    let addresses = [server, document.trim()].into_iter().filter_map(|address| Url::parse(address).ok());
    addresses.filter(|address| address.scheme().starts_with("http")).collect()
}

impl Spec {
    /// Every value that may be a secret, with its name: the variables, headers, parameters, address and arguments.
    pub fn supplies(&mut self) -> impl Iterator<Item = (&str, &mut Supplied)> {
        let named = [&mut self.env, &mut self.headers, &mut self.query].into_iter().flatten().flatten();
        let url = self.url.iter_mut().map(|url| ("url", url));
        let arguments = self.args.iter_mut().flatten().map(|argument| ("argument", argument));
        named.map(|(name, value)| (name.as_str(), value)).chain(url).chain(arguments)
    }

    /// The secrets that a save has stored for the server `id`.
    pub(super) fn own_secrets(mut self, id: &str) -> Vec<String> {
        let names = self.supplies().filter_map(|(_, value)| value.stored_name());
        names.filter(|name| name.starts_with(&format!("{id}-"))).collect()
    }

    /// Marks as secret the values that look like keys. This is for an entry from an app's config, which has no way to
    /// say what is secret.
    pub fn mark_keys(&mut self) {
        for (name, supplied) in [&mut self.env, &mut self.headers, &mut self.query].into_iter().flatten().flatten() {
            if let Supplied::Plain(value) = supplied
                && is_credential(name, value)
                && !value.is_empty()
            {
                *supplied = Supplied::Typed { value: std::mem::take(value), prefix: None };
            }
        }
        self.mark_keys_in_url();
        self.mark_keys_in_arguments();
    }

    /// Makes the address secret from its first key to its end, so that the host and the start of the path stay
    /// readable.
    pub fn mark_keys_in_url(&mut self) {
        self.move_user_part_to_header();
        if let Some(Supplied::Plain(url)) = &self.url
            && let Some(first) = keys_in_address(url.trim()).first()
        {
            let (prefix, value) = url.trim().split_at(first.start);
            self.url = Some(Supplied::Typed { value: value.to_owned(), prefix: Some(prefix.to_owned()) });
        }
    }

    /// An HTTP client sends `user:password@` as Basic authentication, so that header means the same. If there is such a
    /// header already, the address stays as it is, and [`Self::check`] refuses it.
    fn move_user_part_to_header(&mut self) {
        let Some(mut url) = self.plain_url() else { return };
        let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
        let has_header = self.headers.iter().flatten().any(|(name, _)| name.eq_ignore_ascii_case("authorization"));
        if pair != ":" && !has_header && url.set_username("").and(url.set_password(None)).is_ok() {
            let value = BASE64_STANDARD.encode(percent_encoding::percent_decode_str(&pair).collect::<Vec<_>>());
            let header = Supplied::Typed { value, prefix: Some("Basic ".into()) };
            self.headers.get_or_insert_default().insert("Authorization".into(), header);
            self.url = Some(Supplied::Plain(url.into()));
        }
    }

    fn plain_url(&self) -> Option<Url> {
        if let Some(Supplied::Plain(url)) = &self.url { Url::parse(url).ok() } else { None }
    }

    /// Of `--key=VALUE` the name stays readable. Any other argument with a key in it is secret as a whole.
    pub fn mark_keys_in_arguments(&mut self) {
        let mut previous = String::new();
        for argument in self.args.iter_mut().flatten() {
            let text = argument.shown();
            if let (Supplied::Plain(_), keys @ [_, ..]) = (&*argument, keys_in(&previous, &text).as_slice()) {
                let prefix = text.strip_suffix(keys[0]).filter(|prefix| keys.len() == 1 && !prefix.is_empty());
                let value = if prefix.is_some() { keys[0] } else { &text };
                *argument = Supplied::Typed { value: value.to_owned(), prefix: prefix.map(str::to_owned) };
            }
            previous = text;
        }
    }

    /// Hands what was typed over to a save.
    pub(super) fn store_keys(&mut self, id: &str, typed: &mut Typed) {
        typed.reserve_names(self.supplies().filter_map(|(_, value)| value.stored_name()));
        let address = self.endpoint().base().ok();
        let servers: Vec<_> = address.iter().map(Url::as_str).collect();
        for (name, supplied) in self.supplies() {
            if let Supplied::Typed { value, prefix } = supplied.clone() {
                let name = typed.add(&format!("{id}-{}", plain_name(name)), value.into(), &servers);
                *supplied = Supplied::Secret { reference: SecretRef::Stored(name), prefix };
            }
        }
    }

    /// A key that was not typed again must not follow the server to another address.
    pub(super) fn refuse_carried_keys(&self, old: &Self) -> Result<()> {
        let origin = |spec: &Self| spec.endpoint().base().ok().map(|url| url.origin());
        if origin(old).zip(origin(self)).is_none_or(|(old, new)| old == new) {
            return Ok(());
        }
        let secrets = |spec: &Self| {
            let named = |(name, value): (&str, &mut Supplied)| Some((name.to_owned(), value.reference()?.clone()));
            spec.clone().supplies().filter_map(named).collect::<Vec<_>>()
        };
        let before = secrets(old);
        match secrets(self).into_iter().find(|(_, secret)| before.iter().any(|(_, old)| old == secret)) {
            Some((name, _)) => Err(Error::invalid(format!(
                "Type {name} again. A stored key goes only to the address that it was given for."
            ))),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn at(url: serde_json::Value) -> Spec {
        serde_json::from_value(json!({"url": url})).unwrap()
    }

    #[test]
    fn each_key_in_an_address_becomes_a_secret() {
        let mut spec = at(json!("https://me:p%40ss@example.test/s/0123456789abcdef/mcp?team=a&apiKey=k%2B1"));
        let mut typed = Typed::default();
        spec.mark_keys();
        spec.store_keys("web", &mut typed);
        let stored = |name: &str| typed.get(&SecretRef::Stored(name.into())).unwrap().expose().to_owned();
        assert_eq!(stored("web-url"), "0123456789abcdef/mcp?team=a&apiKey=k%2B1");
        assert_eq!(stored("web-Authorization"), BASE64_STANDARD.encode("me:p@ss"));
        assert_eq!(spec.launch_line(), "https://example.test/s/[secret]");
    }

    #[test]
    fn a_moved_address_hides_all_its_keys_and_stays_the_same() {
        let cases = [
            ("?api_key=", "abc123secret&sig=Rr81kQ92mB7vT3cc&tool=a&tool=b&flag"),
            ("?config=", "eyJhcGlLZXkiOiJ4eHh4eHh4eCJ9&api_key=smith1234"),
        ];
        for (start, rest) in cases {
            let prefix = format!("https://example.test/mcp{start}");
            let mut spec = at(json!(format!("{prefix}{rest}")));
            spec.mark_keys();
            assert!(spec.url == Some(Supplied::Typed { value: rest.into(), prefix: Some(prefix) }), "{start}");
            assert!(spec.query.is_none());
        }
    }

    #[test]
    fn a_secret_cannot_be_a_part_of_the_host() {
        for (prefix, is_usable) in [("https://example.test/", true), ("https://example.test", false), ("", false)] {
            assert_eq!(at(json!({"secret": "key", "prefix": prefix})).check().is_ok(), is_usable, "{prefix}");
        }
    }
}
