//! The tasks of many notes.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use jiff::civil::Date;
use jiff::{Span, ToSpan};
use salver_core::text::clip;
use salver_core::tool::Output;
use salver_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Reader;
use super::survey::{Survey, given};
use crate::obsidian::Visit;
use crate::obsidian::bases::{self, Duration, plain_tag};
use crate::obsidian::index::{File, text_of};
use crate::obsidian::note::tasks::{self, Task};
use crate::obsidian::note::{Structure, frontmatter, headings};
use crate::obsidian::shown::{Page, line_at};

const TASKS_PER_PAGE: usize = 200;
const LONGEST_TEXT: usize = 500;
const LONGEST_HEADING: usize = 100;
const PLUGIN_SETTINGS: &str = "plugins/obsidian-tasks-plugin/data.json";

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Wanted {
    Open,
    Done,
}

/// Lists the checkbox tasks of all notes, with the dates of the Tasks, Dataview and Kanban plugins: open ones first,
/// soonest due first. Changes nothing. Returns {today, items, total, nextPage}, up to 200 to a page. For what is due
/// this week, give status open and dueBefore "next week". For a whole note's due property, use Obsidian_queryNotes.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ListTasks {
    /// done includes cancelled. Leave it out for both.
    status: Option<Wanted>,
    /// Only tasks due before this day, overdue ones too: 2026-10-27, today, tomorrow, next week (its Monday), next
    /// month, or a time from today such as 14d.
    due_before: Option<String>,
    /// Only notes in this folder and its subfolders, such as Projects.
    folder: Option<String>,
    /// Only tasks with this tag or one below it, on their line or in their note's properties, such as work.
    tag: Option<String>,
    /// The page to read, from 1 (the default).
    page: Option<i64>,
}

/// What the Tasks plugin has been told of the vault's tasks.
struct Plugin {
    /// The type of each symbol, such as `IN_PROGRESS`.
    types: HashMap<String, String>,
    /// The text that marks a checkbox as a task. It is empty if all are.
    global_filter: String,
}

struct Found<'a> {
    file: &'a Arc<File>,
    number: usize,
    line: String,
    heading: Option<Rc<str>>,
    status: &'static str,
    due: Option<Date>,
}

impl Reader for ListTasks {
    const NAME: &str = "Obsidian_listTasks";
    const TITLE: &str = "List tasks";

    fn read(self, vault: &Visit) -> Result<Output> {
        let today = bases::Date::of(vault.clock.now()).day();
        let before = given(self.due_before).map(|typed| day(&typed, today)).transpose()?;
        let mut survey = Survey::of(vault, self.folder.as_deref())?;
        survey.leave_out_templates();
        let tag = given(self.tag).map(|tag| plain_tag(&tag));
        if let Some(tag) = tag.as_ref().filter(|tag| !survey.files.iter().any(|file| file.has_tag(tag))) {
            return Err(survey.doubting(Error::not_found(bases::no_such_tag(vault, &survey.files, tag))));
        }
        let (plugin, mut found, mut unmarked) = (Plugin::of(&survey.settings(PLUGIN_SETTINGS)), Vec::new(), 0);
        for file in survey.scope.iter().filter(|file| file.has_tasks && tag.as_ref().is_none_or(|it| file.has_tag(it)))
        {
            let text = text_of(&vault.view, &file.entry).inspect_err(|_| survey.unread.push(file.entry.path.clone()));
            let text = text.unwrap_or_default();
            let line_tag = tag.as_ref().filter(|tag| !has_tag(&text[..frontmatter::body_start(&text)], tag));
            let headings = std::cell::LazyCell::new(|| {
                headings(&text).into_iter().map(|it| (it.lines.start, Rc::<str>::from(it.text))).collect::<Vec<_>>()
            });
            // A template leaves a bare checkbox in every note that is made from it.
            for task in tasks::all(&text).into_iter().filter(|task| !task.text.is_empty()) {
                let Some(status) = plugin.status(task.symbol) else { continue };
                let due = task.dates().into_iter().find(|(name, _)| *name == "due").map(|(_, date)| date);
                // A due date that cannot be read may be any day, so its task is shown.
                let is_wanted = self.status.is_none_or(|wanted| (wanted == Wanted::Open) == (status == "open"))
                    && before.is_none_or(|before| due.is_some_and(|due| due.ok().is_none_or(|due| due < before)))
                    && line_tag.is_none_or(|tag| has_tag(task.text, tag));
                if is_wanted && due.is_none() && !task.text.contains(&plugin.global_filter) {
                    unmarked += 1;
                } else if is_wanted {
                    let above = &headings[..headings.partition_point(|(at, _)| *at < task.at)];
                    let (line, heading) = (line_at(&text, task.at).to_owned(), above.last().map(|it| it.1.clone()));
                    found.push(Found { file, number: task.line, line, heading, status, due: due.and_then(Result::ok) });
                }
            }
        }
        found.sort_by_key(|task| (task.status != "open", task.due.is_none(), task.due));
        let page = Page::of(found.iter().map(|task| Ok((task.described(), task))), self.page, TASKS_PER_PAGE)?;
        for task in &page.origins {
            vault.quote(&task.file.entry.path, &format!("{}\n{}", task.heading.as_deref().unwrap_or(""), task.line));
        }
        let answer = page.after(json!({
            "today": today.to_string(),
            "weekday": today.at.strftime("%A").to_string(),
            "dueBefore": before,
            "checkboxesWithoutGlobalFilter": (unmarked > 0).then_some(unmarked),
        }));
        survey.finish(answer)
    }
}

impl Found<'_> {
    fn described(&self) -> Value {
        let mut item = json!({"vaultSubPath": self.file.entry.path, "line": self.number, "status": self.status});
        let Some(task) = Task::on(&self.line) else { return item };
        item["text"] = clip(task.text, LONGEST_TEXT).into();
        for (name, date) in task.dates() {
            item[name] =
                date.map_or_else(|written| format!("not a date: {}", clip(written, 30)), |it| it.to_string()).into();
        }
        let symbol = Some(task.symbol).filter(|symbol| ![" ", "x"].contains(symbol));
        for (name, value) in [("symbol", symbol), ("priority", task.priority()), ("heading", self.heading.as_deref())] {
            if let Some(value) = value {
                item[name] = clip(value, LONGEST_HEADING).into();
            }
        }
        item
    }
}

impl Plugin {
    fn of(settings: &Value) -> Self {
        let lists = ["coreStatuses", "customStatuses"].map(|list| settings["statusSettings"][list].as_array());
        let entry = |it: &Value| Some((it["symbol"].as_str()?.to_owned(), it["type"].as_str()?.to_owned()));
        // Of two entries for one symbol, the first counts.
        let types = lists.into_iter().flatten().flatten().filter_map(entry).rev().collect();
        Self { types, global_filter: settings["globalFilter"].as_str().unwrap_or_default().trim().to_owned() }
    }

    /// Returns `None` for a symbol that marks something other than a task.
    fn status(&self, symbol: &str) -> Option<&'static str> {
        match (self.types.get(symbol).map(String::as_str), symbol) {
            (Some("NON_TASK"), _) => None,
            (Some("DONE"), _) | (None, "x" | "X") => Some("done"),
            (Some("CANCELLED"), _) | (None, "-") => Some("cancelled"),
            _ => Some("open"),
        }
    }
}

fn has_tag(text: &str, tag: &str) -> bool {
    let wanted = format!("{tag}/");
    Structure::of(text).tags.iter().any(|own| (plain_tag(own) + "/").starts_with(&wanted))
}

/// Reads `dueBefore`. A week starts on Monday, as in the Tasks plugin.
fn day(typed: &str, today: bases::Date) -> Result<Date> {
    let date = today.at.date();
    let after = |from: Date, span: Span| from.checked_add(span).ok();
    let day = match typed.to_lowercase().as_str() {
        "today" => Some(date),
        "tomorrow" => after(date, 1.day()),
        "yesterday" => after(date, (-1).day()),
        "next week" => after(date, (7 - date.weekday().to_monday_zero_offset()).days()),
        "next month" => after(date.last_of_month(), 1.day()),
        "next year" => after(date.last_of_year(), 1.day()),
        _ => {
            let from_today = || today.plus(Duration::parse(typed.strip_prefix("in ").unwrap_or(typed))?);
            bases::Date::parse(typed).or_else(from_today).map(|day| day.at.date())
        }
    };
    day.ok_or_else(|| {
        Error::invalid(format!("dueBefore cannot be \"{}\". Today is {today}.", clip(typed, 100))).advise(
            "Give the first day that is too late: a date, today, tomorrow, next week (for all of this week), next \
             month, or a time from today such as 14d.",
        )
    })
}

#[test]
fn a_day_is_counted_from_today() {
    let cases = [
        ("2026-12-31", "Next week", "2027-01-04"),
        ("2027-01-03", "next week", "2027-01-04"),
        ("2027-01-04", "next week", "2027-01-11"),
        ("2026-12-31", "next month", "2027-01-01"),
        ("2026-12-31", "tomorrow", "2027-01-01"),
        ("2026-12-31", "+14d", "2027-01-14"),
        ("2026-12-31", "in 2 weeks", "2027-01-14"),
        ("2026-12-31", "2M", "2027-02-28"),
        ("2026-12-31", "2026-10-27T10:00", "2026-10-27"),
    ];
    for (today, typed, expected) in cases {
        assert_eq!(day(typed, bases::Date::parse(today).unwrap()).unwrap().to_string(), expected, "{typed}");
    }
    for wrong in ["this week", "2026-02-30", "7", "1/2/2026", "99999y"] {
        assert!(day(wrong, bases::Date::parse("2026-12-31").unwrap()).is_err(), "{wrong}");
    }
}
