//! The window: the host's page and nothing else. It exists only while it is open, since a web view is most of the
//! app's memory.

use parking_lot::Mutex;
use salver_core::{Error, Result};
use salver_host::api::auth::MakeSignInLink;
use tauri::webview::NewWindowResponse;
use tauri::{Manager, Url, WebviewUrl, WebviewWindow, WebviewWindowBuilder};

use crate::shell::Shell;

const LABEL: &str = "main";

#[derive(Default)]
pub struct Window {
    /// Two launches at once must not both create it.
    opening: Mutex<()>,
    /// The last sign-in address, whose origin is the only one that the window shows.
    pinned: Mutex<Option<Url>>,
}

pub fn find(shell: &Shell) -> Option<WebviewWindow> {
    shell.app.get_webview_window(LABEL)
}

/// Brings the window to the front, on `route` (such as `/inbox`) when one is given.
pub fn open(shell: &Shell, route: Option<&str>) -> Result<()> {
    let _turn = shell.window.opening.lock();
    let Some(window) = find(shell) else {
        return create(shell, sign_in_address(shell, route)?).map(drop).map_err(Error::internal);
    };
    if let Some(route) = route {
        window.eval(format!("location.hash = {}", serde_json::to_string(route)?)).map_err(Error::internal)?;
    }
    window.unminimize().and_then(|()| window.set_focus()).map_err(Error::internal)
}

/// For a new host, which does not know the open window's session.
pub fn sign_in_again(shell: &Shell) -> Result<()> {
    let Some(window) = find(shell) else { return Ok(()) };
    let shown = window.url().map_err(Error::internal)?;
    window.navigate(sign_in_address(shell, shown.fragment())?).map_err(Error::internal)
}

fn sign_in_address(shell: &Shell, route: Option<&str>) -> Result<Url> {
    let link = shell.api()?.call(MakeSignInLink {})?;
    let address = Url::parse(&format!("{}&to={}", link.url, route.unwrap_or("/"))).map_err(Error::internal)?;
    *shell.window.pinned.lock() = Some(address.clone());
    Ok(address)
}

fn create(shell: &Shell, address: Url) -> tauri::Result<WebviewWindow> {
    let app = shell.app.clone();
    WebviewWindowBuilder::new(&shell.app, LABEL, WebviewUrl::External(address))
        .title("Salver")
        .inner_size(1120.0, 720.0)
        .min_inner_size(900.0, 600.0)
        .center()
        .data_directory(shell.home.cache().join("webview"))
        // Files that are dropped on the window go to the page.
        .disable_drag_drop_handler()
        .on_navigation(move |target| {
            let stays = Shell::of(&app).window.pinned.lock().as_ref().is_some_and(|page| is_same_page(page, target));
            if !stays {
                open_elsewhere(target);
            }
            stays
        })
        .on_new_window(|target, _| {
            open_elsewhere(&target);
            NewWindowResponse::Deny
        })
        .build()
}

/// The scheme counts too, because a `blob:` address has the origin of the page that made it.
fn is_same_page(page: &Url, target: &Url) -> bool {
    target.scheme() == page.scheme() && target.origin() == page.origin() && target.path() == page.path()
}

/// Other schemes could start any program.
fn is_link(target: &Url) -> bool {
    matches!(target.scheme(), "http" | "https" | "mailto")
}

fn open_elsewhere(target: &Url) {
    if is_link(target)
        && let Err(cause) = open::that_detached(target.as_str())
    {
        tracing::warn!("a link could not be opened: {cause}");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_hosts_page_stays_and_only_links_leave() {
        let page = Url::parse("http://127.0.0.1:7258/#code=1").unwrap();
        let cases = [
            ("http://127.0.0.1:7258/#/inbox", true, true),
            ("http://127.0.0.1:7258/api/status", false, true),
            ("http://127.0.0.1:7259/", false, true),
            ("http://127.0.0.1:7258@example.test/", false, true),
            ("mailto:a@example.test", false, true),
            ("blob:http://127.0.0.1:7258/1", false, false),
            ("file:///orders.csv", false, false),
            ("ms-settings:", false, false),
        ];
        for (target, stays, link) in cases {
            let target = Url::parse(target).unwrap();
            assert_eq!((is_same_page(&page, &target), is_link(&target)), (stays, link), "{target}");
        }
    }
}
