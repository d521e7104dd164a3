//! Starting at login, in the tray. The system's own entry is the only record of it.

use auto_launch::{AutoLaunch, AutoLaunchBuilder};
use salver_core::home::Home;
use salver_core::{Error, Result, ids};

use crate::launcher;

pub fn is_on(home: &Home) -> Result<bool> {
    entry(home)?.is_enabled().map_err(failure)
}

pub fn set(home: &Home, on: bool) -> Result<()> {
    match (on, is_on(home)?) {
        (true, _) => entry(home)?.enable().map_err(failure),
        (false, true) => entry(home)?.disable().map_err(failure),
        (false, false) => Ok(()),
    }
}

/// A home that the user chose has an entry of its own.
fn entry(home: &Home) -> Result<AutoLaunch> {
    let (mut name, mut arguments) = ("Salver".to_owned(), vec!["--hidden".to_owned()]);
    if home.is_chosen() {
        let root = home.root().to_string_lossy();
        name = format!("Salver-{:.8}", ids::digest(root.as_bytes()));
        arguments.extend(["--home".to_owned(), quote(&root)]);
    }
    let program = quote(&crate::program()?.to_string_lossy());
    AutoLaunchBuilder::new().set_app_name(&name).set_app_path(&program).set_args(&arguments).build().map_err(failure)
}

/// The library writes its words as they are: into a desktop entry, a property list or a command line.
fn quote(argument: &str) -> String {
    if cfg!(target_os = "macos") {
        argument.replace('&', "&amp;").replace('<', "&lt;")
    } else if cfg!(windows) {
        format!("\"{}\"", argument.trim_end_matches('\\'))
    } else {
        launcher::quote(argument)
    }
}

fn failure(cause: auto_launch::Error) -> Error {
    Error::internal(format!("The entry that starts Salver at login could not be read or changed: {cause}"))
}
