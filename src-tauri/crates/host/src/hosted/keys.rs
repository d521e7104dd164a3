//! The passwords and keys in a server's settings: finding them, and putting references in their place.

use salver_core::secrets::{SecretRef, Supplied, Supplies, Typed, is_credential, keys_in};
use salver_core::{Error, Result};

use super::spec::{Spec, plain_name};

impl Spec {
    /// Every argument, variable, header and parameter, with its name.
    pub fn supplies(&mut self) -> impl Iterator<Item = (&str, &mut Supplied)> {
        let named = [&mut self.env, &mut self.headers, &mut self.query].into_iter().flatten().flatten();
        let arguments = self.args.iter_mut().flatten().map(|argument| ("argument", argument));
        named.map(|(name, value)| (name.as_str(), value)).chain(arguments)
    }

    /// The secrets that a save has stored for the server `id`.
    pub(super) fn own_secrets(mut self, id: &str) -> Vec<String> {
        let names = self.supplies().filter_map(|(_, value)| value.stored_name());
        names.filter(|name| name.starts_with(&format!("{id}-"))).collect()
    }

    /// Marks as secret the values that look like keys. It is for an app's entry, in which nobody could say so.
    pub fn mark_keys(&mut self) {
        if let Some(mut url) = self.url.as_deref().and_then(|url| reqwest::Url::parse(url).ok())
            && url.query_pairs().any(|(name, value)| is_credential(&name, &value))
        {
            self.query = Some(url.query_pairs().map(|(name, it)| (name.into(), Supplied::Plain(it.into()))).collect());
            url.set_query(None);
            self.url = Some(url.into());
        }
        for (name, supplied) in [&mut self.env, &mut self.headers, &mut self.query].into_iter().flatten().flatten() {
            if let Supplied::Plain(value) = supplied
                && is_credential(name, value)
                && !value.is_empty()
            {
                *supplied = Supplied::Typed { value: std::mem::take(value), prefix: None };
            }
        }
        self.mark_keys_in_arguments();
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
        typed.spare(self.supplies().filter_map(|(_, value)| value.stored_name()));
        let address = self.endpoint().base().ok();
        let servers: Vec<_> = address.iter().map(reqwest::Url::as_str).collect();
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
            let all = [spec.headers.clone(), spec.query.clone()].into_iter().flatten().flat_map(Supplies::into_iter);
            all.filter(|(_, value)| matches!(value, Supplied::Secret { .. })).collect::<Vec<_>>()
        };
        let before = secrets(old);
        match secrets(self).into_iter().find(|(_, value)| before.iter().any(|(_, old)| old == value)) {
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

    #[test]
    fn a_key_in_an_address_becomes_a_secret() {
        let mut spec = Spec { url: Some("https://example.test/mcp?team=a&apiKey=k%2B1".into()), ..Spec::default() };
        let mut typed = Typed::default();
        spec.mark_keys();
        spec.store_keys("web", &mut typed);
        assert_eq!(typed.get(&SecretRef::Stored("web-apiKey".into())).unwrap().expose(), "k+1");
        assert_eq!(spec.launch_line(), "https://example.test/mcp");
        assert_eq!(json!(spec.query), json!({"team": "a", "apiKey": {"secret": "web-apiKey"}}));
    }
}
