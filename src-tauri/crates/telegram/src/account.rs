//! The bot under Connections: its form, its row and its checks.

use std::path::PathBuf;

use async_trait::async_trait;
use salver_core::currency::NO_CURRENCY;
use salver_core::secrets::{Destination, Secret, SecretRef};
use salver_core::settings::{Edit, Values};
use salver_core::{Error, Result, suggest};
use salver_module::connection::{Account, Connection, Finding, Words};
use salver_remote::{Fault, FaultKind};
use serde::{Deserialize, Serialize};
use serde_json::json;
use ts_rs::TS;

use crate::api::Person;
use crate::bot::{Bot, HAS_WEBHOOK, token_in};
use crate::settings::{Section, base_of};
use crate::{ID, Telegram};

/// The name under which a token that is typed in the window is kept.
const SECRET: &str = "telegram-token";
const REMOVAL: &str = "Salver forgets the token, unpairs everyone and takes back the cards that are waiting. Other \
                       messages stay in Telegram until you delete the chat.";

#[derive(Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "TelegramForm", optional_fields)]
pub struct Form {
    /// Without it, the stored one stays, unless the server changes.
    #[ts(type = "string", optional)]
    #[serde(skip_serializing)]
    token: Option<Secret>,
    #[serde(skip_serializing_if = "Option::is_none")]
    base_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ca_file: Option<PathBuf>,
    /// Without it, only refunds go.
    #[serde(skip_serializing_if = "Option::is_none")]
    servers: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_amount: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    currency: Option<String>,
    #[serde(default)]
    notifications: bool,
}

#[derive(Serialize, TS)]
#[ts(rename = "TelegramDetails")]
pub struct Details {
    people: Vec<Person>,
    /// Why cards or taps do not get through just now.
    problem: Option<String>,
}

#[async_trait]
impl Connection for Telegram {
    const ID: &'static str = ID;
    type Form = Form;
    type Details = Details;

    fn words(&self) -> Words {
        Words {
            title: "Phone".into(),
            list: "Telegram bot".into(),
            noun: "Telegram bot".into(),
            when_empty: "None yet. With a Telegram bot of your own, you can approve refunds away from your desk."
                .into(),
            check: ID.into(),
            has_many: false,
            server: Some(ID.into()),
            copy: None,
        }
    }

    async fn list(&self) -> Result<Vec<Account<Form, Details>>> {
        let Some(section) = self.section()? else { return Ok(Vec::new()) };
        let (health, summary) = (self.health(), self.summary(&section));
        let Section { base_url, ca_file, servers, max_amount, currency, notifications, .. } = section;
        let max_amount = max_amount.map(|amount| amount.to_string());
        let form = Form { token: None, base_url, ca_file, servers, max_amount, currency, notifications };
        let name = health.username.as_ref().map_or_else(|| "Telegram bot".to_owned(), |name| format!("@{name}"));
        let details = Details { people: self.people().await?, problem: health.problem() };
        Ok(vec![Account { name, summary, ..Account::new(ID, form, REMOVAL) }.with_details(details)])
    }

    async fn secret_destinations(&self) -> Vec<Destination> {
        let destination = |section: Section| Some((section.token.clone(), section.base().ok()?.to_string()));
        self.section().ok().flatten().and_then(destination).into_iter().collect()
    }

    /// This never polls, which would cut the running poll short and could take its taps.
    async fn test(&self, form: Form) -> Result<Vec<Finding>> {
        let limit = self.read_limit(form.max_amount.as_deref(), form.currency.as_deref()).await?;
        let base = base_of(form.base_url.as_deref())?;
        let token = match &form.token {
            Some(typed) => typed.clone(),
            None => {
                let stored = form.stored_token(&self.services.settings.current())?;
                self.services.secrets.read_for(&stored, &[base.as_str()]).await?
            }
        };
        let bot = Bot::new(&self.services, base, &token, form.ca_file.clone()).await?;
        let outcome = match bot.username().await {
            Ok(_) if bot.has_webhook().await.unwrap_or(false) => Err(Fault::new(FaultKind::Settings, HAS_WEBHOOK)),
            Ok(username) => Ok(format!("The token is that of @{username}.")),
            Err(failure) => Err(failure.fault),
        };
        let doubts = self.unknown_servers(&form).into_iter().chain(limit.doubt().map(|doubt| warning("Limit", doubt)));
        Ok([Finding::of("Bot", outcome)].into_iter().chain(doubts).collect())
    }

    async fn check(&self, Account { form, details, .. }: Account<Form, Details>) -> Result<Vec<Finding>> {
        let mut findings = self.test(form).await?;
        if findings.iter().all(|finding| finding.fault.is_none()) {
            findings.extend(details.problem.map(|problem| warning("Messages", problem)));
        }
        let describe = |person: &Person| match &person.problem {
            Some(problem) => format!("{} gets no cards. {problem}", person.name),
            None => format!("{} is paired.", person.name),
        };
        let people = details.people.iter().map(describe).collect::<Vec<_>>().join(" ");
        findings.push(if people.is_empty() {
            warning(
                "People",
                "Nobody is paired, so no card is sent. Pair a phone, or run `salver telegram pair`.".into(),
            )
        } else if details.people.iter().any(|person| person.problem.is_some()) {
            warning("People", people)
        } else {
            Finding::of("People", Ok(people))
        });
        Ok(findings)
    }

    async fn save(&self, form: Form) -> Result<Vec<Finding>> {
        let base = base_of(form.base_url.as_deref())?;
        let limit = self.read_limit(form.max_amount.as_deref(), form.currency.as_deref()).await?;
        let (max_amount, currency) = (limit.amount, limit.settled_currency()?);
        let mut saving = self.services.secrets.begin_save().await?;
        let token = match &form.token {
            Some(typed) => {
                saving.typed.rewrites(ID);
                SecretRef::Stored(saving.typed.add(SECRET, token_in(typed)?.1, &[base.as_str()]))
            }
            None => form.stored_token(&saving.settings)?,
        };
        saving.replaces(ID, &[SECRET]);
        let keys = [
            ("token", json!(token)),
            ("base_url", json!(form.base_url.as_deref().map(str::trim))),
            ("ca_file", json!(form.ca_file)),
            ("servers", json!(form.servers)),
            ("max_amount", json!(max_amount.map(|amount| amount.to_string()))),
            ("currency", json!(currency)),
            ("notifications", json!(form.notifications.then_some(true))),
        ];
        saving.finish(ID, keys.iter().map(|(key, value)| Edit::set_json(&[ID, key], value)).collect()).await?;
        Ok(Vec::new())
    }

    /// People are unpaired first, so that a crash halfway cannot leave them to come back with the bot.
    async fn remove(&self, _: &str) -> Result<()> {
        let mut saving = self.services.secrets.begin_save().await?;
        *self.state.invitation.lock() = None;
        self.remove_people(self.people().await?, "the owner, by removing the bot".into()).await?;
        saving.replaces(ID, &[SECRET]);
        saving.finish(ID, vec![Edit::remove(&[ID])]).await
    }
}

impl Telegram {
    fn summary(&self, section: &Section) -> String {
        let title = |id: &String| {
            let listed = self.state.catalog.get().and_then(|catalog| catalog.server(id).ok());
            listed.map_or_else(|| id.clone(), |listed| listed.about.title.clone())
        };
        let cards = match section.servers.as_deref() {
            None => "Refunds".to_owned(),
            Some([]) => "No cards".to_owned(),
            Some(servers) => format!("Cards of {}", servers.iter().map(title).collect::<Vec<_>>().join(", ")),
        };
        let currency = section.only_currency().map(|code| {
            if code.eq_ignore_ascii_case(NO_CURRENCY) { "with no currency".to_owned() } else { format!("in {code}") }
        });
        let limit = section.max_amount.map(|most| format!("up to {most}")).into_iter().chain(currency);
        let limit = limit.reduce(|most, currency| format!("{most} {currency}")).map(|limit| format!("Amounts {limit}"));
        let notifications = section.notifications.then(|| "Notifications".to_owned());
        [Some(cards), limit, notifications].into_iter().flatten().collect::<Vec<_>>().join(" · ")
    }

    /// A misspelt server would silently send nothing.
    fn unknown_servers(&self, form: &Form) -> Option<Finding> {
        let known: Vec<_> = self.state.catalog.get()?.servers().iter().map(|listed| listed.about.id.clone()).collect();
        let unknown = form.servers.iter().flatten().find(|id| !known.contains(id))?;
        let hint = suggest::hint(unknown, known.iter().map(String::as_str));
        Some(warning("Cards", format!("There is no server named {unknown}.{hint}")))
    }
}

impl Form {
    /// The token that the settings have, which goes only to the server that it was given for.
    fn stored_token(&self, settings: &Values) -> Result<SecretRef> {
        let stored = settings.section::<Section>(ID)?.ok_or_else(|| Error::invalid("Paste the bot's token."))?;
        if stored.base()?.origin() != base_of(self.base_url.as_deref())?.origin() {
            return Err(Error::invalid(
                "Paste the token again. The stored one goes only to the server that it was given for.",
            ));
        }
        Ok(stored.token)
    }
}

fn warning(part: &str, message: String) -> Finding {
    Finding { part: Some(part.to_owned()), ..Finding::warning(message) }
}
