//! Adding to a day's note.

use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;
use jiff::{Span, ZonedDateTime};
use salver_core::tool::Plan;
use salver_core::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Map;

use super::Writer;
use super::write::{append, with_added};
use crate::obsidian::config::Config;
use crate::obsidian::files::{Change, Draft};
use crate::obsidian::note::sections::{Mode, Section};
use crate::obsidian::{Visit, daily, templates};

/// Adds text to a day's note, in the folder and under the name that the vault's daily-note settings give. A missing
/// note is first made from the vault's template. No need to read or list anything first. The owner can undo it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct AppendToDailyNote {
    /// The Markdown to add, such as "- Called Ann".
    #[schemars(length(min = 1))]
    content: String,
    /// Such as 2026-10-27, yesterday or tomorrow. Today by default.
    date: Option<String>,
    /// Adds at the end of this section, such as "Log", which is created if missing. By default, at the note's end.
    heading: Option<String>,
}

impl Writer for AppendToDailyNote {
    const NAME: &str = "Obsidian_appendToDailyNote";
    const TITLE: &str = "Add to a daily note";

    fn draft(self, vault @ Visit { view, .. }: &Visit, mut draft: Draft) -> Result<Plan<Change>> {
        if self.content.trim().is_empty() {
            return Err(Error::invalid("The content is empty."));
        }
        let now = vault.clock.now().to_zoned_datetime(TimeZone::system());
        let (day, settings) = (day(self.date.as_deref(), &now)?, Config::of(view).daily_notes()?);
        let path = daily::path(view, &settings, &day)?;
        let heading = self.heading.as_deref().map(str::trim).filter(|heading| !heading.is_empty());
        let add = |note: &str| match heading {
            // An error lists the note's headings.
            Some(heading) => under(note, heading, &self.content).inspect_err(|_| vault.quote(&path, note)),
            None => Ok(with_added(note, &self.content)),
        };
        let (old, mut answer) = (view.text(&path)?, Map::new());
        match (&old, &settings.template, heading) {
            (None, Some(name), _) => {
                let template = templates::fill(vault, name, &path, &day, &settings.formats).map_err(|cause| {
                    let message = format!("Obsidian's settings name a template for daily notes. {}", cause.message);
                    Error { message, ..cause }
                })?;
                answer = templates::create(&mut draft, &path, template, add)?;
            }
            (_, _, None) => append(&mut draft, &path, &self.content)?,
            (_, _, Some(_)) => {
                let new = add(old.as_deref().unwrap_or_default())?;
                draft.write(&path, old.as_deref().map(str::as_bytes), new.as_bytes())?;
            }
        }
        answer.insert("created".into(), old.is_none().into());
        Ok(draft.finish(Self::TITLE, &path, answer))
    }
}

/// The day, at the present time of day.
fn day(typed: Option<&str>, now: &ZonedDateTime) -> Result<ZonedDateTime> {
    let typed = typed.unwrap_or_default().trim();
    let day = match typed.to_lowercase().as_str() {
        "" | "today" => Ok(now.clone()),
        "yesterday" => now.checked_add(Span::new().days(-1)),
        "tomorrow" => now.checked_add(Span::new().days(1)),
        _ => Pieces::parse(typed).and_then(|pieces| now.with().date(pieces.date()).build()),
    };
    day.map_err(|_| Error::invalid(format!("\"{typed}\" is not a date. Give one such as 2026-10-27, or yesterday.")))
}

fn under(note: &str, heading: &str, content: &str) -> Result<String> {
    // `## Log` is still the note's Log where its template has `### Log`.
    let name = heading.trim_start_matches('#').strip_prefix(' ').unwrap_or(heading).trim();
    let missing = |error: &Error| error.code == Code::NotFound;
    let found =
        Section::find(note, heading).or_else(|it| if missing(&it) { Section::find(note, name) } else { Err(it) });
    match found {
        Err(error) if missing(&error) && !heading.contains(" > ") && !heading.contains('\n') => {
            let gap = if note.trim().is_empty() || note.replace('\r', "").ends_with("\n\n") { "" } else { "\n" };
            let (gap, marks) = (if note.ends_with('\n') { gap.into() } else { gap.repeat(2) }, name == heading);
            Ok(with_added(note, &format!("{gap}{}{heading}\n{content}", if marks { "## " } else { "" })))
        }
        found => found?.edit(note, Mode::Append, content),
    }
}
