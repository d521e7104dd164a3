//! A person's address, with their name.

use std::fmt;

use mail_parser::{Addr, MessageParser};
use salver_core::{Error, Result};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Mailbox {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub address: String,
}

impl Mailbox {
    /// From a message, where anything goes.
    pub(super) fn read(written: &Addr) -> Option<Self> {
        let address = written.address().unwrap_or_default().trim().to_owned();
        let name = written.name().map(str::trim).filter(|name| !name.is_empty() && *name != address);
        (name.is_some() || !address.is_empty()).then(|| Self { name: name.map(str::to_owned), address })
    }

    /// From a caller: `ann@example.com` or `Ann Lee <ann@example.com>`, or several with commas between.
    pub(crate) fn typed(text: &str) -> Result<Vec<Self>> {
        let text = text.trim();
        let header = format!("To: {}\r\n\r\n", text.strip_prefix("mailto:").unwrap_or(text));
        let message = MessageParser::default().parse_headers(&header).unwrap_or_default();
        let written = message.parts.first().and_then(|_| message.to());
        let mut all: Vec<_> = written.into_iter().flat_map(|to| to.iter()).filter_map(Self::read).collect();
        // Lee, Ann <ann@example.com>
        if let [family, person] = &mut all[..]
            && let (Some(family), "", Some(given)) = (&family.name, family.address.as_str(), &person.name)
        {
            all = vec![Self { name: Some(format!("{family}, {given}")), address: person.address.clone() }];
        }
        if all.is_empty() || text.contains(char::is_control) || !all.iter().all(|one| Self::is_address(&one.address)) {
            let message =
                format!("{text:?} is not a mail address. Write ann@example.com or Ann Lee <ann@example.com>.");
            return Err(Error::invalid(message));
        }
        Ok(all)
    }

    /// Whether it can stand in an envelope and a header just as it is.
    pub(crate) fn is_address(text: &str) -> bool {
        let is_plain = |part: &str, signs: &str| {
            part.split('.')
                .all(|word| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || signs.contains(c)))
        };
        if text.len() > 254 {
            return false;
        }
        let parts = text.split_once('@');
        parts.is_some_and(|(local, domain)| is_plain(local, "!#$%&'*+-/=?^_`{|}~") && is_plain(domain, "-_"))
    }

    pub(crate) fn key(&self) -> String {
        self.address.to_lowercase()
    }
}

impl fmt::Display for Mailbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            // Quoted, so that a name cannot pass for an address or for two people.
            Some(name) if name.contains(['@', '<', '>', ',', ';', ':', '"', '(']) => {
                write!(f, "\"{}\" <{}>", name.replace('\\', "\\\\").replace('"', "\\\""), self.address)
            }
            Some(name) => write!(f, "{name} <{}>", self.address),
            None => f.write_str(&self.address),
        }
    }
}

#[test]
fn addresses_are_taken_as_people_type_them() {
    let shown = |text| Mailbox::typed(text).map(|all| all.iter().map(Mailbox::to_string).collect::<Vec<_>>().join("|"));
    let cases = [
        (" ann@example.test ", "ann@example.test"),
        ("mailto:o'neil+crm@example.test", "o'neil+crm@example.test"),
        ("张伟 <zw@example.test>", "张伟 <zw@example.test>"),
        ("Lee, Ann <a@x.test>", "\"Lee, Ann\" <a@x.test>"),
        ("\"Lee, Ann\" <a@x.test>, b@x.test", "\"Lee, Ann\" <a@x.test>|b@x.test"),
        ("a@x.test; b@x.test", "a@x.test|b@x.test"),
    ];
    for (typed, expected) in cases {
        assert_eq!(shown(typed).unwrap(), expected);
    }
    for typed in ["", "Ann", "a@", "a@x.test\r\nBcc: b@x.test", "a@x..test", "<a@x.test> NOTIFY=a b@x>"] {
        assert!(shown(typed).is_err(), "{typed}: {:?}", shown(typed));
    }
}
