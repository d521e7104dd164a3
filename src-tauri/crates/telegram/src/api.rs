//! Pairing and unpairing. The bot itself is saved and removed as any connection is.

use salver_api::{Routes, endpoints};
use salver_core::Result;
use salver_core::clock::Millis;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::health::Part;
use crate::{Telegram, store};

#[derive(Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "PairedPerson")]
pub struct Person {
    /// Telegram's number for them. Only this is checked, since anyone can take any name.
    pub id: i64,
    /// As it was when they paired.
    pub name: String,
    pub username: Option<String>,
    pub paired_at: Millis,
    /// Why their cards cannot be sent.
    pub problem: Option<String>,
}

impl Person {
    /// For the record of who decided.
    pub fn signature(&self) -> String {
        let username = self.username.as_ref().map(|username| format!("@{username}, ")).unwrap_or_default();
        format!("{} (Telegram {username}id {})", self.name, self.id)
    }
}

#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "PhonePairing")]
pub struct Pairing {
    pub code: String,
    /// The bot's user name, without the @.
    pub bot: String,
    /// Opens the chat with the bot, where Start sends the code.
    pub link: String,
    pub expires_at: Millis,
}

#[derive(Serialize, Deserialize, TS)]
#[ts(rename = "WhichPerson")]
pub struct Who {
    /// An id, a user name or a name.
    pub who: String,
}

endpoints! {
    ListPairedPeople = GET "/telegram/people" -> Vec<Person>;
    /// Any earlier code becomes void.
    BeginPairing = POST "/telegram/pairing" -> Pairing;
    Unpair = DELETE "/telegram/people" body(Who) -> Person;
}

pub(crate) fn routes(telegram: Telegram) -> Routes {
    Routes::with(telegram)
        .serve(async |telegram, ListPairedPeople {}| telegram.people().await)
        .serve_signed(async |telegram, owner, BeginPairing {}| telegram.invite(owner.signature()).await)
        .serve_signed(async |telegram, owner, Unpair { body }| telegram.unpair(&body.who, owner.signature()).await)
        .finish()
}

impl Telegram {
    pub(crate) async fn people(&self) -> Result<Vec<Person>> {
        let (people, mut problems) = (store::people(&self.services.db, None).await?, self.health().problems);
        let with_problem = |person: Person| Person { problem: problems.remove(&Part::Person(person.id)), ..person };
        Ok(people.into_iter().map(with_problem).collect())
    }
}
