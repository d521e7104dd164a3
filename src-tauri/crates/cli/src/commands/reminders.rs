//! `reminders list` and `cancel`.

use salver_core::Result;
use salver_system::reminders::Reminder;
use salver_system::reminders::api::{CancelReminder, ListReminders};

use crate::{Context, print};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the reminders that are waiting, soonest first
    List,
    /// Take a reminder back
    Cancel { id: String },
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        let api = context.api()?;
        match self {
            Self::List => context.show(&api.call(ListReminders {})?, |reminders| {
                print::table(["ID", "DUE", "SET BY", "TITLE"], reminders.iter().map(row), "No reminder is waiting.")
            }),
            Self::Cancel { id } => context.show(&api.call(CancelReminder { id })?, |reminder| {
                format!("Cancelled: {}", print::one_line(&reminder.title))
            }),
        }
    }
}

fn row(reminder: &Reminder) -> [String; 4] {
    [reminder.id.clone(), print::local_time(reminder.at), reminder.caller_name.clone(), reminder.title.clone()]
}
