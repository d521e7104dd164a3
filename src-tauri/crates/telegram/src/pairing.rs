//! Pairing a person by a one-time code, and unpairing them. The journal records both.

use rusqlite::Connection;
use salver_core::clock::{MINUTE, Millis};
use salver_core::events::Event;
use salver_core::journal::OwnerChange;
use salver_core::text::{caseless, clip, one_line};
use salver_core::tool::{Output, Plan, Preview};
use salver_core::{Error, Result, ids};
use serde_json::json;

use crate::api::{Pairing, Person};
use crate::bot::{Message, User};
use crate::health::Part;
use crate::relay::Relay;
use crate::{ID, Telegram, store};

const LIFETIME: Millis = 10 * MINUTE;
/// After this many hints the bot is silent to strangers until the next code, so that they cannot keep it busy.
const MOST_HINTS: u32 = 10;
const WELCOME: &str = "You are paired. Requests that wait in Salver will come here, with Approve and Deny. They come, \
                       and your taps count, only while Salver's computer is awake.";
const ALREADY_PAIRED: &str = "You are paired. This bot takes no orders: use the buttons under a request.";
const WRONG_CODE: &str = "To pair, send the code that Salver shows. A code works once, for ten minutes.";
const SEEN_BY_OTHERS: &str = "Others can read this chat, so that code is now void. Send a new one in a private chat.";

/// The latest code that the owner asked for.
pub struct Invitation {
    /// `None` once it has been used.
    code: Option<String>,
    bot_id: i64,
    made_at: Millis,
    /// The owner, as the journal names them.
    by: String,
    hints_left: u32,
}

impl Invitation {
    /// Uses the code up, if it is still good and `words` hold it, however it was typed.
    fn accept(&mut self, bot_id: i64, words: &str, now: Millis) -> Option<String> {
        let as_meant = |c: char| match c.to_ascii_uppercase() {
            'O' => '0',
            'I' | 'L' => '1',
            other => other,
        };
        let typed: String = words.chars().filter(char::is_ascii_alphanumeric).map(as_meant).collect();
        let is_good = bot_id == self.bot_id && (0..LIFETIME).contains(&(now - self.made_at));
        self.code.take_if(|code| is_good && typed.contains(code.as_str())).map(|_| self.by.clone())
    }

    fn take_hint(&mut self) -> bool {
        let has_one = self.hints_left > 0;
        self.hints_left -= u32::from(has_one);
        has_one
    }
}

impl Telegram {
    /// Makes a code of 60 random bits, which takes the place of any earlier one.
    pub async fn invite(&self, by: String) -> Result<Pairing> {
        self.services.settings.after_hand_edit().await?;
        let bot = self.required_bot().await?;
        let username = bot.username().await?;
        let (code, made_at) = (ids::new_id("").trim_start_matches('_').to_uppercase(), self.services.clock.millis());
        let shown = [&code[..4], &code[4..8], &code[8..]].join("-");
        *self.state.invitation.lock() =
            Some(Invitation { code: Some(code), bot_id: bot.id, made_at, by, hints_left: MOST_HINTS });
        let link = format!("https://t.me/{username}?start={shown}");
        Ok(Pairing { code: shown, bot: username, link, expires_at: made_at + LIFETIME })
    }

    /// `who` is an id, a user name or a name.
    pub async fn unpair(&self, who: &str, by: String) -> Result<Person> {
        let wanted = caseless(who.trim().trim_start_matches('@'));
        let mut people = store::people(&self.services.db, None).await?;
        if people.iter().any(|person| person.id.to_string() == wanted) {
            people.retain(|person| person.id.to_string() == wanted);
        } else {
            people.retain(|person| [&person.name].into_iter().chain(&person.username).any(|it| caseless(it) == wanted));
        }
        let advice = "`salver telegram people` lists them with their ids.";
        match people.as_slice() {
            [person] => self.remove_people(people.clone(), by).await.map(|()| person.clone()),
            [] => Err(Error::not_found(format!("Nobody who is paired is called {who}. {advice}"))),
            _ => Err(Error::invalid(format!("Several people are called {who}, so give the id. {advice}"))),
        }
    }

    /// This needs no network: their taps stop counting at once, and their messages are edited when that is possible.
    pub async fn remove_people(&self, people: Vec<Person>, by: String) -> Result<()> {
        let (now, ids) = (self.services.clock.millis(), Vec::from_iter(people.iter().map(|person| person.id)));
        let remove = move |db: &rusqlite::Transaction| {
            let remove_one = |person: &Person| {
                store::remove_person(db, person.id)?;
                record(db, ("unpair_phone", "Unpair a phone"), person, &by, now)
            };
            people.iter().map(remove_one).collect::<Result<Vec<_>>>()
        };
        let events = self.services.db.write(remove).await?;
        ids.into_iter().for_each(|id| self.report(Part::Person(id), None));
        self.people_changed(events);
        Ok(())
    }

    fn people_changed(&self, events: Vec<Event>) {
        events.into_iter().for_each(|event| self.services.events.emit(event));
        self.announce();
        self.state.outdated.notify_one();
    }
}

impl Relay<'_> {
    /// Only a code is ever acted on. No message is stored, or shown to a model.
    pub async fn handle_message(&self, Message { chat, from, text, .. }: Message) -> Result<()> {
        let Some((user, words)) = from.zip(text) else { return Ok(()) };
        let (telegram, is_private) = (self.telegram, chat.id == user.id);
        let now = telegram.services.clock.millis();
        let invited_by = telegram.state.invitation.lock().as_mut().and_then(|it| it.accept(self.bot.id, &words, now));
        let reply = match invited_by {
            Some(by) if is_private => return self.pair(user, by, now).await,
            Some(_) => SEEN_BY_OTHERS,
            None if !is_private => return Ok(()),
            None if store::person(&telegram.services.db, self.bot.id, user.id).await?.is_some() => {
                // Unblocking the bot sends /start, and their messages may have fallen behind meanwhile.
                telegram.state.outdated.notify_one();
                ALREADY_PAIRED
            }
            None if telegram.state.invitation.lock().as_mut().is_some_and(Invitation::take_hint) => WRONG_CODE,
            None => return Ok(()),
        };
        Ok(self.bot.send(chat.id, reply, &[]).await.map(drop)?)
    }

    /// A pairing is with one bot, and ends when the settings name another.
    pub async fn unpair_from_other_bots(&self) -> Result<()> {
        let people = store::people_of_other_bots(&self.telegram.services.db, self.bot.id).await?;
        if people.is_empty() {
            return Ok(());
        }
        self.telegram.remove_people(people, "the owner, by changing to another bot".into()).await
    }

    async fn pair(&self, User { id, first_name, last_name, username }: User, by: String, now: Millis) -> Result<()> {
        let name = one_line(&clip(format!("{first_name} {}", last_name.unwrap_or_default()).trim(), 64));
        let person = Person { id, name, username, paired_at: now, problem: None };
        let body =
            format!("{} can now approve requests. To stop that, unpair them under Connections.", person.signature());
        let bot_id = self.bot.id;
        let add = move |db: &rusqlite::Transaction| {
            store::add_person(db, bot_id, &person)?;
            record(db, ("pair_phone", "Pair a phone"), &person, &by, now)
        };
        let recorded = self.telegram.services.db.write(add).await?;
        // The welcome goes first, so that the cards which are waiting come under it.
        let welcomed = self.bot.send(id, WELCOME, &[]).await;
        self.telegram.people_changed(vec![recorded, Event::Notification { title: "A phone was paired".into(), body }]);
        Ok(welcomed.map(drop)?)
    }
}

fn record(
    db: &Connection,
    (name, title): (&'static str, &str),
    person: &Person,
    by: &str,
    now: Millis,
) -> Result<Event> {
    let arguments = json!({"name": person.name, "username": person.username, "telegramId": person.id});
    let plan = Plan::new(arguments.clone(), Preview::new(title, person.signature()));
    OwnerChange { server: ID, name, arguments, plan, output: Output::default(), by: by.to_owned() }.record(db, now)
}

#[test]
fn a_code_works_once_in_time_however_it_is_typed() {
    let fresh =
        || Invitation { code: Some("7K2M0X1QTB3C".into()), bot_id: 1, made_at: 0, by: "me".into(), hints_left: 0 };
    for typed in ["7K2M-0X1Q-TB3C", "/start 7K2M-0X1Q-TB3C", " 7k2m oxlq tb3c.\n", "/pair@shop_bot 7K2M–0X1Q–TB3C"]
    {
        let mut invitation = fresh();
        assert_eq!([0, 1].map(|now| invitation.accept(1, typed, now).is_some()), [true, false], "{typed}");
    }
    let code = "7K2M0X1QTB3C";
    for (bot_id, typed, now) in
        [(1, "", 0), (1, "/start", 0), (1, "TB3C", 0), (2, code, 0), (1, code, LIFETIME), (1, code, -1)]
    {
        assert!(fresh().accept(bot_id, typed, now).is_none(), "{bot_id} {typed} {now}");
    }
}
