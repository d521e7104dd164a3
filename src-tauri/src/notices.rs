//! The system's notifications. A click on one opens the window.

use salver_core::text::{escape_invisible, one_line};
use salver_core::{Error, Result, files};
use tauri::Wry;
use tauri_plugin_notification::{NotificationBuilder, NotificationExt};

use crate::shell::Shell;
use crate::waiting::{Waiting, count_in_words};
use crate::{launcher, window};

/// Every announcement of requests has this id, so that a new one can take the last one's place.
const ANNOUNCEMENT: i32 = 1;
const ROUTE: &str = "route";
const MOST_LISTED: usize = 3;

pub fn listen(shell: &Shell) -> Result<()> {
    let app = shell.app.clone();
    let listening = shell.app.notification().on_action(move |click| {
        let route = click.notification().and_then(|clicked| Some(clicked.extra().get(ROUTE)?.as_str()?.to_owned()));
        Shell::of(&app).act(move |shell| window::open(shell, route.as_deref()));
    });
    listening.map_err(Error::internal)
}

pub fn show(shell: &Shell, title: &str, body: &str) {
    send(notice(shell, title, body));
}

pub fn announce(shell: &Shell, requests: &[Waiting]) {
    let (title, body, route) = match requests {
        [one] if one.outcome_unknown => ("Did this happen?".to_owned(), one.headline.clone(), one.route()),
        [one] => ("Approval needed".to_owned(), format!("{}\nAsked by {}", one.headline, one.caller), one.route()),
        many => {
            let listed = many.iter().take(MOST_LISTED).map(|request| request.headline.clone());
            let rest = (many.len() > MOST_LISTED).then(|| format!("and {} more", many.len() - MOST_LISTED));
            (count_in_words(many.len()), listed.chain(rest).collect::<Vec<_>>().join("\n"), "/inbox".to_owned())
        }
    };
    withdraw_announcement(shell);
    send(notice(shell, &title, &body).id(ANNOUNCEMENT).extra(ROUTE, route));
}

/// Only Linux lets a notification be taken back.
pub fn withdraw_announcement(shell: &Shell) {
    let _ = shell.app.notification().remove_active(vec![ANNOUNCEMENT]);
}

/// Said once, because some desktops show no tray and the app would seem to be gone.
pub fn explain_closing(shell: &Shell) -> Result<()> {
    let said = shell.home.cache().join("closing-explained");
    if said.exists() {
        return Ok(());
    }
    let body = "It will tell you when a request needs you. To see its window, use the tray icon or open Salver again.";
    show(shell, "Salver is still running", body);
    files::write_atomic(&said, b"")
}

fn notice(shell: &Shell, title: &str, body: &str) -> NotificationBuilder<Wry> {
    let notice = shell.app.notification().builder().title(one_line(title));
    if !cfg!(target_os = "linux") {
        return notice.body(escape_invisible(body));
    }
    // There a body is markup, which can hold links and pictures.
    let escaped = escape_invisible(body).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    notice.body(escaped).icon(launcher::icon_file(&shell.home).to_string_lossy())
}

fn send(notice: NotificationBuilder<Wry>) {
    if let Err(cause) = notice.show() {
        tracing::warn!("a notification could not be shown: {cause}");
    }
}
