//! Listing folders and messages, and the server's own search.

use jiff::Timestamp;
use salver_core::clock::{DAY, Millis};
use salver_core::tool::{Call, Listing, Moment, Output, Query, Traits};
use salver_core::{Code, Error, Result, files};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::locate::view;
use super::sift::Texts;
use crate::imap::{Command, Fetched, Folder, Marks, Role, Salvage, Wanted};
use crate::message::{Parsed, START, email_id};
use crate::records::{Place, Record};
use crate::terms;
use crate::view::share_room;
use crate::{Mail, READS_MAIL, given};

const PAGE_SIZE: usize = 20;
/// More than this are taken in the order of their UIDs, which is nearly that of arrival, without asking for each date.
const MOST_SORTED: usize = 2000;

/// Lists the folders of a mail account, each with its role (inbox, sent, drafts, archive, junk, trash) and how many
/// messages it holds and how many are unread, twenty to a page. It also names every account. Changes nothing. Use it
/// for "how much unread mail do I have", or to learn a folder's name before a move or a search.
#[derive(Deserialize, JsonSchema)]
pub struct ListFolders {
    /// An account's name or address, such as work. Without it, only the first account is read. The answer names the
    /// others.
    account: Option<String>,
    /// The page to read, from 1 (the default).
    page: Option<i64>,
}

impl Query<Mail> for ListFolders {
    const NAME: &str = "Email_listFolders";
    const TITLE: &str = "List mail folders";

    async fn run(self, mail: &Mail, _: &Call) -> Result<Output> {
        let settings = mail.settings()?;
        let account = settings.account(self.account.as_deref())?;
        let mut imap = mail.imap(account).await?;
        let Listing { items: folders, page, size, total } = Listing::of(imap.folders().await?.0, self.page, PAGE_SIZE);
        let mut items = Vec::new();
        for folder in folders {
            let [messages, unread] = imap.counts(&folder).await?;
            items.push(json!({"folder": folder.name(), "role": folder.role, "messages": messages, "unread": unread}));
        }
        let accounts: Vec<_> =
            settings.accounts.iter().map(|it| json!({"account": it.name, "address": it.address})).collect();
        let answer = json!({"account": account.name, "items": items, "page": page, "size": size, "total": total, "accounts": accounts});
        Ok(Output::json(&answer)?.empty_if(items.is_empty()))
    }
}

/// Lists the newest messages in one folder, live from the mail server, with sender, subject, first words and whether
/// each is read (seen), flagged or a newsletter (automatic), twenty to a page, as {items, page, size, total}. Changes
/// nothing. Use it for "what is in my inbox" and for unread mail. To read one, use Email_getMessage.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListMessages {
    /// A folder's name or role, such as Receipts or sent. The default is the inbox.
    folder: Option<String>,
    /// True for unread messages only.
    unread_only: Option<bool>,
    /// True for flagged (starred) messages only.
    flagged_only: Option<bool>,
    /// An account's name or address, such as work. Without it, only the first account is read. The answer names the
    /// others.
    account: Option<String>,
    /// The page to read, from 1 (the default).
    page: Option<i64>,
}

impl Query<Mail> for ListMessages {
    const NAME: &str = "Email_listMessages";
    const TITLE: &str = "List messages";
    const TRAITS: Traits = READS_MAIL;

    async fn run(self, mail: &Mail, _: &Call) -> Result<Output> {
        let filters = [("UNSEEN", self.unread_only), ("FLAGGED", self.flagged_only)].into_iter();
        let criteria = filters
            .filter(|(_, on)| *on == Some(true))
            .fold(Command::new("UNDELETED"), |all, (word, _)| all.words(word));
        let Self { account, folder, page, .. } = self;
        Search { account, folder, page, criteria, texts: Texts::default(), since: None, before: None }.run(mail).await
    }
}

/// Searches one folder of one account, live on the mail server. All the given conditions must hold. Newest first,
/// twenty to a page, as {items, page, size, total}. Changes nothing. Use it for one account or folder, and for folders
/// that the local copy lacks, such as Junk or Trash. For all others, EmailStore_searchMessages is faster and covers
/// every account.
#[derive(Deserialize, JsonSchema)]
pub struct SearchMessages {
    /// Words that must all occur in the headers or the text, such as: invoice "late fee". There are no operators.
    query: Option<String>,
    /// Part of the sender's address or name, such as ann@example.com.
    from: Option<String>,
    /// Part of an address or name in To or Cc.
    to: Option<String>,
    /// Part of the subject.
    subject: Option<String>,
    /// Only mail that arrived at or after this: ISO 8601 such as 2026-10-27 (local midnight), or epoch seconds or
    /// milliseconds.
    since: Option<Moment>,
    /// Only mail that arrived before this, in the same form.
    before: Option<Moment>,
    /// A folder's name or role, such as Receipts or archive. The default is the inbox.
    folder: Option<String>,
    /// An account's name or address, such as work. Without it, only the first account is read. The answer names the
    /// others.
    account: Option<String>,
    /// The page to read, from 1 (the default).
    page: Option<i64>,
}

impl Query<Mail> for SearchMessages {
    const NAME: &str = "Email_searchMessages";
    const TITLE: &str = "Search on the mail server";
    const TRAITS: Traits = READS_MAIL;

    async fn run(self, mail: &Mail, _: &Call) -> Result<Output> {
        let words = given(&self.query).map_or_else(Vec::new, |query| {
            Some(terms::of_query(query)).filter(|words| !words.is_empty()).unwrap_or(vec![query])
        });
        let [from, subject, to] = [&self.from, &self.subject, &self.to].map(|text| given(text).map(str::to_owned));
        let texts = Texts { words: words.into_iter().map(str::to_owned).collect(), from, subject, to };
        let criteria = Command::new("UNDELETED");
        let [since, before] = [&self.since, &self.before].map(|moment| moment.as_ref().map(Moment::millis).transpose());
        let Self { account, folder, page, .. } = self;
        Search { account, folder, page, criteria, texts, since: since?, before: before? }.run(mail).await
    }
}

struct Search {
    account: Option<String>,
    folder: Option<String>,
    page: Option<i64>,
    criteria: Command,
    texts: Texts,
    since: Option<Millis>,
    before: Option<Millis>,
}

impl Search {
    async fn run(self, mail: &Mail) -> Result<Output> {
        let Self { mut criteria, since, before, .. } = self;
        let span = since.unwrap_or(Millis::MIN)..before.unwrap_or(Millis::MAX);
        if span.is_empty() {
            return Err(Error::invalid("before must be later than since. For one day, give the next."));
        }
        // A server compares whole days in a zone of its own, so it is asked for more, and the edges are cut here.
        for (word, at) in [("SINCE", since.map(|at| at - DAY)), ("BEFORE", before.map(|at| at + 2 * DAY))] {
            if let Some(day) = at.filter(|at| *at > 0).and_then(|at| Timestamp::from_millisecond(at).ok()) {
                criteria = criteria.words(format!("{word} {}", day.strftime("%d-%b-%Y")));
            }
        }
        let settings = mail.settings()?;
        let account = settings.account(self.account.as_deref())?.clone();
        let mut imap = mail.imap(&account).await?;
        let folder = match given(&self.folder) {
            Some(name) => imap.folders().await?.find(name)?.clone(),
            None => Folder::inbox(),
        };
        if imap.is_gmail() && given(&self.folder).is_some_and(|name| folder.stands_in_for_archive(name)) {
            criteria = criteria.words("X-GM-RAW").text("-in:inbox -in:sent -in:drafts");
        }
        let Marks { validity, count, .. } = imap.examine(&folder.raw).await?;
        let mut salvage = Salvage { mail, account: &account, folder: &folder.raw, validity, unreadable: Vec::new() };
        let (mut uids, unsearched) = self.texts.find(&mut imap, &mut salvage, criteria, count).await?;
        if uids.len() <= MOST_SORTED || since.or(before).is_some() {
            let mut outlines = salvage.fetch(&mut imap, &uids, Wanted::Outline).await?;
            outlines.sort_by_key(|outline| (outline.received_at, outline.uid));
            uids = outlines.into_iter().filter(|it| span.contains(&it.received_at)).map(|it| it.uid).collect();
        }
        uids.reverse();
        let Listing { items: uids, page, size, total } = Listing::of(uids, self.page, PAGE_SIZE);
        let mut messages = salvage.fetch(&mut imap, &uids, Wanted::Start(START)).await?;
        drop(imap);
        let warning = salvage.shortfall();
        if messages.is_empty()
            && let Some(shortfall) = &warning
        {
            return Err(Error::new(Code::Unavailable, shortfall));
        }
        messages.sort_by_key(|message| uids.iter().position(|uid| *uid == message.uid));

        let others: Vec<_> =
            settings.accounts.iter().map(|it| &it.name).filter(|name| **name != account.name).collect();
        let searched = json!({"account": account.name, "folder": folder.name(), "otherAccounts": others});
        let listed = move |message: Fetched| {
            let (parsed, id) = (Parsed::of(&message.bytes), email_id(&account.key(), &message.bytes));
            let head = parsed.head();
            let view = view(&id, &account.name, folder.name(), &message, &head).listed(parsed.preview()?);
            // Starred is not where a message is: a move out of it would only take the star.
            let is_place = !folder.is_view() || folder.role == Some(Role::All);
            let place = is_place.then(|| Place { folder: folder.raw.clone(), validity, uid: message.uid });
            Ok((
                view,
                Record {
                    id,
                    account: account.key(),
                    message_id: head.message_id,
                    size: message.size,
                    place,
                    stored: None,
                },
            ))
        };
        let (mut items, records): (Vec<_>, Vec<_>) =
            files::blocking(move || messages.into_iter().map(listed).collect()).await?;
        mail.remember(records).await?;
        mail.add_threads(&mut items).await;
        share_room(&mut items);
        let mut answer = json!({"items": items, "page": page, "size": size, "total": total, "searched": searched});
        if let Some(warning) = warning.or(unsearched) {
            answer["warning"] = warning.into();
        }
        Ok(Output::json(&answer)?.empty_if(items.is_empty()))
    }
}
