//! The few methods of the Bot API that Salver calls.
//!
//! The token is part of every address, so only this file builds one, and every failure leaves here with it masked.

use std::path::PathBuf;
use std::time::Duration;

use reqwest::{Client, Url};
use salver_core::secrets::{Redactor, Secret};
use salver_core::{Error, Services};
use salver_remote::allow::entry_for;
use salver_remote::{Fault, FaultKind, body, tls};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::text;

const PATIENCE: Duration = Duration::from_secs(15);
const LONGEST_ANSWER_TO_A_TAP: usize = 200;

pub struct Bot {
    /// The bot's own user id, which its token starts with.
    pub id: i64,
    token: Secret,
    base: Url,
    ca_file: Option<PathBuf>,
    client: Client,
}

#[derive(Clone, Serialize)]
pub struct Button {
    pub text: &'static str,
    pub callback_data: String,
}

#[derive(Deserialize)]
pub struct User {
    pub id: i64,
    #[serde(default)]
    pub first_name: String,
    pub last_name: Option<String>,
    pub username: Option<String>,
}

#[derive(Deserialize)]
pub struct Chat {
    pub id: i64,
}

#[derive(Deserialize)]
pub struct Message {
    pub message_id: i64,
    pub chat: Chat,
    pub from: Option<User>,
    pub text: Option<String>,
}

#[derive(Deserialize)]
pub struct Tap {
    pub id: String,
    pub from: User,
    pub message: Option<Message>,
    pub data: Option<String>,
}

#[derive(Default, Deserialize)]
pub struct Update {
    pub message: Option<Message>,
    #[serde(rename = "callback_query")]
    pub tap: Option<Tap>,
}

pub struct Failure {
    pub fault: Fault,
    /// False when the call certainly did nothing.
    pub may_have_worked: bool,
    /// The person has blocked the bot, so nothing reaches their chat until they unblock it.
    pub is_blocked: bool,
    /// How long Telegram asks to be left alone.
    pub retry_after: Option<Duration>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { fault: error.into(), may_have_worked: false, is_blocked: false, retry_after: None }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.fault.into()
    }
}

#[derive(Deserialize)]
struct Reply<T> {
    result: Option<T>,
    description: Option<String>,
    #[serde(default)]
    parameters: Value,
}

/// Finds the token in what was pasted, which may be BotFather's whole message. Returns it with its bot's id.
pub fn token_in(pasted: &Secret) -> Result<(i64, Secret), Error> {
    let token = |word: &str| {
        let word = word.strip_prefix("bot").unwrap_or(word);
        let (id, key) = word.split_once(':')?;
        let is_key = key.len() > 2 && !key.contains(':');
        Some((id.parse().ok().filter(|_| is_key)?, Secret::from(word.to_owned())))
    };
    let mut words = pasted.expose().split(|c: char| !c.is_ascii_alphanumeric() && !"_-:".contains(c));
    words.find_map(token).ok_or_else(|| {
        Error::invalid("That is not a bot's token. Paste the one from @BotFather, which looks like 123456789:AAE…")
    })
}

impl Bot {
    pub async fn new(services: &Services, base: Url, token: &Secret, ca_file: Option<PathBuf>) -> Result<Self, Error> {
        let (id, token) = token_in(token)?;
        let client = tls::http_builder(services, &base, ca_file.as_deref()).await?.build().map_err(Error::internal)?;
        Ok(Self { id, token, base, ca_file, client })
    }

    pub fn is_reached_like(&self, other: &Self) -> bool {
        (self.token.expose(), &self.base, &self.ca_file) == (other.token.expose(), &other.base, &other.ca_file)
    }

    pub async fn username(&self) -> Result<String, Failure> {
        Ok(self.call::<User>("getMe", json!({}), PATIENCE).await?.username.unwrap_or_default())
    }

    pub async fn has_webhook(&self) -> Result<bool, Failure> {
        let info: Value = self.call("getWebhookInfo", json!({}), PATIENCE).await?;
        Ok(info["url"].as_str().is_some_and(|url| !url.is_empty()))
    }

    /// Confirms the updates below `offset`, and waits up to `wait` for others. Returns them, and the offset that
    /// confirms them. An update that cannot be read is passed over, so that it does not hold up the rest.
    pub async fn updates(&self, offset: Option<i64>, wait: Duration) -> Result<(Vec<Update>, Option<i64>), Failure> {
        let mut parameters = json!({"timeout": wait.as_secs(), "allowed_updates": ["message", "callback_query"]});
        if let Some(offset) = offset {
            parameters["offset"] = offset.into();
        }
        let updates: Vec<Value> = self.call("getUpdates", parameters, wait + PATIENCE).await?;
        let next = updates.iter().filter_map(|update| update["update_id"].as_i64()?.checked_add(1)).max();
        Ok((updates.into_iter().map(|update| serde_json::from_value(update).unwrap_or_default()).collect(), next))
    }

    /// Returns the message's id.
    pub async fn send(&self, chat_id: i64, words: &str, buttons: &[Button]) -> Result<i64, Failure> {
        Ok(self.call::<Message>("sendMessage", content(chat_id, words, buttons), PATIENCE).await?.message_id)
    }

    pub async fn edit(&self, chat_id: i64, message_id: i64, words: &str, buttons: &[Button]) -> Result<(), Failure> {
        let mut parameters = content(chat_id, words, buttons);
        parameters["message_id"] = message_id.into();
        self.call::<IgnoredAny>("editMessageText", parameters, PATIENCE).await.map(drop)
    }

    pub async fn remove_buttons(&self, chat_id: i64, message_id: i64) -> Result<(), Failure> {
        let parameters = json!({"chat_id": chat_id, "message_id": message_id});
        self.call::<IgnoredAny>("editMessageReplyMarkup", parameters, PATIENCE).await.map(drop)
    }

    /// An alert stays on the phone's screen until it is dismissed.
    pub async fn answer(&self, tap: &Tap, words: &str, is_alert: bool) -> Result<(), Failure> {
        let words = text::cut(words, LONGEST_ANSWER_TO_A_TAP);
        let parameters = json!({"callback_query_id": tap.id, "text": words, "show_alert": is_alert});
        self.call::<IgnoredAny>("answerCallbackQuery", parameters, PATIENCE).await.map(drop)
    }

    async fn call<T: DeserializeOwned>(&self, method: &str, parameters: Value, limit: Duration) -> Result<T, Failure> {
        let server = entry_for(&self.base);
        let address = format!("{}/bot{}/{method}", self.base.as_str().trim_end_matches('/'), self.token.expose());
        let broke = |error: reqwest::Error| {
            let error = error.without_url();
            let fault = if error.is_timeout() { Fault::silent(&server) } else { Fault::of_request(&server, &error) };
            Fault { message: self.masked(&fault.message), ..fault }
        };
        let sent = self.client.post(address).json(&parameters).timeout(limit).send().await;
        let mut response = sent.map_err(|error| Failure {
            may_have_worked: !error.is_connect(),
            fault: broke(error),
            is_blocked: false,
            retry_after: None,
        })?;
        let status = response.status().as_u16();
        let bytes = body::read(&mut response, |error| broke(error).into())
            .await
            .map_err(|error| Failure { may_have_worked: true, ..error.into() })?;
        let (words, retry_after) = match serde_json::from_slice::<Reply<T>>(&bytes) {
            Ok(Reply { result: Some(result), .. }) if status == 200 => return Ok(result),
            Ok(Reply { description, parameters, .. }) => (description, parameters["retry_after"].as_u64()),
            Err(_) => (None, None),
        };
        Err(Failure {
            fault: refusal(&server, status, words.map(|words| self.masked(&words))),
            may_have_worked: !(400..500).contains(&status),
            is_blocked: status == 403,
            retry_after: retry_after.map(Duration::from_secs),
        })
    }

    /// A proxy's error may quote the address that it was asked for.
    fn masked(&self, words: &str) -> String {
        let mut redactor = Redactor::default();
        redactor.learn(self.token.expose());
        redactor.learn(self.token.expose().rsplit(':').next().unwrap_or_default());
        redactor.text(words)
    }
}

/// No `parse_mode` is ever given, so nobody's text becomes markup. A link preview would have Telegram fetch an address
/// that a model or a customer wrote.
fn content(chat_id: i64, words: &str, buttons: &[Button]) -> Value {
    let words = text::cut(words, text::LONGEST_MESSAGE);
    let mut content = json!({"chat_id": chat_id, "text": words, "link_preview_options": {"is_disabled": true}});
    let entities = text::entities_against_links(&words);
    if !entities.is_empty() {
        content["entities"] = json!(entities);
    }
    if !buttons.is_empty() {
        content["reply_markup"] = json!({"inline_keyboard": [buttons]});
    }
    content
}

pub const HAS_WEBHOOK: &str = "Another program takes this bot's messages through a webhook, so taps do not reach \
                               Salver. Make a new bot for Salver with @BotFather.";

fn refusal(server: &str, status: u16, words: Option<String>) -> Fault {
    match (status, words) {
        (401 | 404, Some(_)) => Fault::new(
            FaultKind::WrongPassword,
            "Telegram refused the bot's token. Ask @BotFather for it with /token, and paste it again.",
        ),
        (409, Some(words)) if words.contains("webhook") => Fault::new(FaultKind::Settings, HAS_WEBHOOK),
        (409, Some(_)) => Fault::new(
            FaultKind::Settings,
            "Another program, or another Salver, is reading this bot's messages, so taps can be lost. Stop it, or make \
             a new bot with @BotFather.",
        ),
        (429, _) => Fault::new(FaultKind::Busy, "Telegram asks Salver to slow down. It will try again."),
        (500.., _) => Fault::new(FaultKind::Busy, format!("{server} is having trouble (status {status}).")),
        (_, Some(words)) => Fault::said(FaultKind::Refused, "Telegram refused.", &words),
        (_, None) => Fault::new(
            FaultKind::Settings,
            format!("{server} does not answer as a Bot API server does (status {status}). Check the address."),
        ),
    }
}

#[test]
fn a_token_is_found_as_people_paste_it() {
    let found =
        |pasted: &str| token_in(&pasted.to_owned().into()).map(|(id, token)| format!("{id} {}", token.expose()));
    let from_botfather =
        "[31.12.26 08:45:10] Use this token to access the HTTP API:\n42:AA-b_c\nKeep your token secure";
    for pasted in ["42:AA-b_c", "\u{feff} 42:AA-b_c\r\n", "bot42:AA-b_c", "\"42:AA-b_c\"", from_botfather] {
        assert_eq!(found(pasted).unwrap(), "42 42:AA-b_c", "{pasted}");
    }
    for pasted in ["", "hunter2", "@shop_bot", "x:hunter2", "42:"] {
        assert!(!found(pasted).unwrap_err().message.contains("hunter2"), "{pasted}");
    }
}
