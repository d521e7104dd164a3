//! The owner's answers, remembered for the next file that has the same headers.

use std::collections::{BTreeSet, HashMap};

use rusqlite::{Connection, Row};
use salver_core::Result;
use salver_core::db::{json_column, rows, variant_name};

use super::fields::Field;
use super::options::{Options, Setting};
use super::report::{Choice, Picker, Report};
use super::table::Table;
use super::{columns, statuses};
use crate::order::fold;

type Settings = Vec<(Setting, String)>;

/// The choices of earlier imports, by the shape of their files.
#[derive(Default)]
pub(super) struct Earlier(HashMap<String, Settings>);

impl Earlier {
    pub fn load(db: &Connection) -> Result<Self> {
        let read = |row: &Row| Ok((row.get("shape")?, json_column(row, "settings_json")?));
        Ok(Self(rows(db, "SELECT * FROM import_choices", [], read)?.into_iter().collect()))
    }

    /// Every value that `setting` has been given.
    pub fn values(&self, setting: Setting) -> BTreeSet<&str> {
        self.0.values().flatten().filter(|(other, _)| *other == setting).map(|(_, value)| value.as_str()).collect()
    }

    /// Whether this choice was made for a file with the table's headers.
    pub fn has(&self, table: &Table, setting: Setting, value: &str) -> bool {
        let mut settings = self.0.get(&shape(table)).into_iter().flatten();
        settings.any(|(other, chosen)| *other == setting && fold(chosen) == fold(value))
    }
}

/// The choices for one file: those given now, and the earlier ones that they do not override.
pub(super) struct Choices {
    shape: String,
    settings: Settings,
}

impl Choices {
    pub fn new(
        table: &Table,
        given: &[(Setting, String)],
        earlier: &Earlier,
        report: &mut Report,
    ) -> Result<(Self, Options)> {
        let (shape, own) = (shape(table), Options::parse(given)?);
        let mut settings = earlier.0.get(&shape).cloned().unwrap_or_default();
        settings.retain(|choice| given.iter().all(|other| subject(other) != subject(choice)));
        if own.forgets || !settings.is_empty() {
            let choices = [("use", "Use them"), ("forget", "Forget them, and ask again")];
            report.offers.push(Picker {
                label: "Choices for earlier files with these headers".into(),
                choices: choices.map(|(value, label)| Choice::new(Setting::Remembered, value, label)).into(),
                chosen: Some(own.forgets.into()),
            });
        }
        report.remembered = settings.iter().map(|(name, value)| format!("{} {value}", variant_name(name))).collect();
        settings.extend_from_slice(given);
        let mut options = Options::parse(&settings)?;
        // A file whose own values rule out last time's way of writing them is read by its values.
        options.usual_date_order = std::mem::replace(&mut options.date_order, own.date_order);
        options.usual_decimal = std::mem::replace(&mut options.decimal, own.decimal);
        // Dropping what earlier files said of refunds is a correction, and must never become a habit.
        settings.retain(|(setting, _)| !matches!(setting, Setting::Refunds | Setting::Remembered));
        Ok((Self { shape, settings }, options))
    }

    pub fn save(&self, db: &Connection) -> Result<()> {
        if self.settings.is_empty() {
            db.execute("DELETE FROM import_choices WHERE shape = ?", [&self.shape])?;
        } else {
            let row = (&self.shape, serde_json::to_string(&self.settings)?);
            db.execute("REPLACE INTO import_choices VALUES (?, ?)", row)?;
        }
        Ok(())
    }
}

fn shape(table: &Table) -> String {
    let header = columns::header(table, &Options::default()).map(|(at, _)| table.row(at));
    Vec::from_iter(header.into_iter().flat_map(|row| row.texts()).map(fold)).join("\n")
}

/// The question that a choice answers.
fn subject((setting, value): &(Setting, String)) -> (Setting, Option<Field>, String) {
    match setting {
        Setting::Column => (*setting, value.split_once('=').and_then(|(field, _)| Field::named(field)), String::new()),
        Setting::Status | Setting::Zone => {
            (*setting, None, statuses::key(value.rsplit_once('=').unwrap_or_default().0))
        }
        _ => (*setting, None, String::new()),
    }
}
