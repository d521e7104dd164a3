//! The tray icon and its menu. A request in the menu opens its card: nothing is approved unseen.

use salver_agents::Run;
use salver_core::db::variant_name;
use salver_core::text::clip;
use salver_core::{Error, Result};
use salver_host::api::runs::{AwaitRun, NewRun, StartRun};
use salver_host::api::settings::{ChangeSettings, PreferencesChange};
use tauri::image::Image;
use tauri::menu::{Menu, MenuBuilder, MenuItemBuilder, SubmenuBuilder};
use tauri::tray::TrayIconBuilder;
use tauri::{AppHandle, Wry};

use crate::shell::Shell;
use crate::waiting::{Waiting, count_in_words};
use crate::{notices, window};

const ID: &str = "salver";
const MOST_LISTED: usize = 8;

// The ids of menu items. Any other is a route to open.
const PAUSE: &str = "pause";
const RESUME: &str = "resume";
const OPEN: &str = "open";
const QUIT: &str = "quit";
/// Followed by an agent's id.
const RUN: &str = "run ";

macro_rules! icons {
    ($($name:literal),*) => { [$(include_bytes!(concat!("../icons/tray/", $name, ".png"))),*] };
}

const STATE_ICONS: [&[u8]; 3] = icons!["idle", "working", "paused"];
const COUNT_ICONS: [&[u8]; 10] = icons![
    "waiting-1",
    "waiting-2",
    "waiting-3",
    "waiting-4",
    "waiting-5",
    "waiting-6",
    "waiting-7",
    "waiting-8",
    "waiting-9",
    "waiting-many"
];

#[derive(Default)]
pub struct Sight {
    pub waiting: Vec<Waiting>,
    /// The ids of those that can be run.
    pub agents: Vec<String>,
    pub paused: bool,
    pub busy: bool,
}

impl Sight {
    fn icon(&self) -> &'static [u8] {
        let [idle, working, paused] = STATE_ICONS;
        match self.waiting.len() {
            0 if self.paused => paused,
            0 if self.busy => working,
            0 => idle,
            count => COUNT_ICONS[count.min(COUNT_ICONS.len()) - 1],
        }
    }

    fn summary(&self) -> String {
        format!("{}{}", if self.paused { "Paused · " } else { "" }, count_in_words(self.waiting.len()))
    }
}

pub fn create(shell: &Shell) -> tauri::Result<()> {
    // On Linux each icon passes through a file, which a crash leaves behind.
    let scratch = shell.home.run().join("tray");
    let _ = std::fs::remove_dir_all(&scratch);
    let sight = Sight::default();
    TrayIconBuilder::with_id(ID)
        .temp_dir_path(scratch)
        .icon(Image::from_bytes(sight.icon())?)
        .menu(&menu(&shell.app, &sight)?)
        .on_menu_event(|app, item| Shell::of(app).act(move |shell| choose(shell, item.id().as_ref())))
        .build(&shell.app)
        .map(drop)
}

/// Changes only what differs, because a new menu closes the open one.
pub fn update(shell: &Shell, before: Option<&Sight>, now: &Sight) -> Result<()> {
    let Some(tray) = shell.app.tray_by_id(ID) else { return Ok(()) };
    let change = || {
        if before.is_none_or(|before| {
            (&before.waiting, &before.agents, before.paused) != (&now.waiting, &now.agents, now.paused)
        }) {
            tray.set_menu(Some(menu(&shell.app, now)?))?;
            tray.set_tooltip(Some(format!("Salver: {}", now.summary())))?;
        }
        if before.is_none_or(|before| before.icon() != now.icon()) {
            tray.set_icon(Some(Image::from_bytes(now.icon())?))?;
        }
        tauri::Result::Ok(())
    };
    change().map_err(Error::internal)
}

fn menu(app: &AppHandle, sight: &Sight) -> tauri::Result<Menu<Wry>> {
    let mut menu = MenuBuilder::new(app).item(&MenuItemBuilder::new(sight.summary()).enabled(false).build(app)?);
    for request in sight.waiting.iter().take(MOST_LISTED) {
        let prefix = if request.outcome_unknown { "Did this happen? " } else { "" };
        // A single ampersand would mark a shortcut key.
        menu = menu.text(request.route(), format!("{prefix}{}", request.headline.replace('&', "&&")));
    }
    if sight.waiting.len() > MOST_LISTED {
        menu = menu.text("/inbox", format!("{} more…", sight.waiting.len() - MOST_LISTED));
    }
    let (id, label) = if sight.paused { (RESUME, "Resume") } else { (PAUSE, "Pause") };
    menu = menu.separator();
    if !sight.agents.is_empty() {
        let list = SubmenuBuilder::new(app, "Run an agent").enabled(!sight.paused);
        menu = menu.item(&sight.agents.iter().fold(list, |list, id| list.text(format!("{RUN}{id}"), id)).build()?);
    }
    menu.text(id, label).text(OPEN, "Open Salver").separator().text(QUIT, "Quit").build()
}

fn choose(shell: &Shell, item: &str) -> Result<()> {
    match item {
        PAUSE | RESUME => {
            let change = PreferencesChange { paused: Some(item == PAUSE), ..PreferencesChange::default() };
            shell.api()?.call(ChangeSettings { body: change }).map(drop)
        }
        OPEN => window::open(shell, None),
        QUIT => {
            shell.app.exit(0);
            Ok(())
        }
        other => match other.strip_prefix(RUN) {
            Some(agent) => run(shell, agent),
            None => window::open(shell, Some(other)),
        },
    }
}

/// No window is open to show the run, so a notification says how it ended.
fn run(shell: &Shell, agent: &str) -> Result<()> {
    let api = shell.api()?;
    let run = api.call(StartRun { id: agent.into(), body: NewRun::default() })?;
    let Run { status, message, summary, .. } = api.call(AwaitRun { id: run.id })?;
    notices::show(shell, &format!("{agent}: {}", variant_name(status)), &clip(&message.unwrap_or(summary), 300));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_icon_shows_what_matters_most() {
        let cases: [(usize, bool, bool, [&[u8]; 1]); 6] = [
            (0, false, false, icons!["idle"]),
            (0, false, true, icons!["working"]),
            (0, true, true, icons!["paused"]),
            (1, true, true, icons!["waiting-1"]),
            (9, false, false, icons!["waiting-9"]),
            (200, false, false, icons!["waiting-many"]),
        ];
        for (count, paused, busy, [icon]) in cases {
            let sight = Sight { waiting: vec![Waiting::default(); count], paused, busy, ..Sight::default() };
            assert!(sight.icon() == icon, "{count} waiting, paused {paused}, busy {busy}");
        }
    }
}
