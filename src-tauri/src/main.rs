//! The desktop shell: tray, window, notifications and dialogs. It holds no logic, and is a client of the control API.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod burst;
mod dialogs;
mod instance;
mod launcher;
mod link;
mod login;
mod notices;
mod shell;
mod tray;
mod waiting;
mod watch;
mod window;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::Parser;
use salver_core::home::Home;
use salver_core::{Code, Error, Result};
use salver_host::{launch, modules};
use tauri::{AppHandle, Manager, RunEvent};

use self::shell::Shell;

/// Salver's desktop app. Launching it again opens the window of the one that runs.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// Start in the tray, without opening the window
    #[arg(long)]
    hidden: bool,
    /// The folder that holds Salver's data, in place of SALVER_HOME
    #[arg(long, value_name = "FOLDER")]
    home: Option<PathBuf>,
}

fn main() -> ExitCode {
    modules::serve_reader_if_asked(modules::BUILT_IN);
    run(Arguments::parse()).unwrap_or_else(|error| {
        report(&error);
        ExitCode::FAILURE
    })
}

fn run(Arguments { hidden, home }: Arguments) -> Result<ExitCode> {
    let home = home.map_or_else(Home::locate, |root| Home::at(&root))?;
    salver_host::log::start(&home)?;
    let Some(_lock) = instance::claim(&home, hidden)? else { return Ok(ExitCode::SUCCESS) };
    if cfg!(target_os = "linux") && !launch::has_display() {
        let message = "There is no display. `salver serve` runs Salver without its window.";
        return Err(Error::new(Code::Unavailable, message));
    }
    // This reaches the display. It comes before the host, so that a launch on a dead display leaves the home free.
    let app = tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .plugin(tauri_plugin_notification::init())
        .build(tauri::generate_context!())
        .map_err(Error::internal)?;
    let shell = Shell::install(app.handle(), home);
    // The tray's library panics when the system has none.
    match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| tray::create(&shell))) {
        Ok(made) => made.map_err(Error::internal)?,
        Err(_) => tracing::warn!("there is no tray icon: install libayatana-appindicator3"),
    }
    notices::listen(&shell)?;
    let failed = app.run_return(move |app, event| on_event(app, &event, hidden)) != 0;
    Ok(ExitCode::from(u8::from(failed)))
}

fn on_event(app: &AppHandle, event: &RunEvent, hidden: bool) {
    match event {
        RunEvent::Ready => {
            let shell = Shell::of(app);
            std::thread::spawn(move || serve(&shell, hidden));
        }
        // The last window closed.
        RunEvent::ExitRequested { code: None, api, .. } => {
            api.prevent_exit();
            Shell::of(app).act(notices::explain_closing);
        }
        #[cfg(target_os = "macos")]
        RunEvent::Reopen { .. } => Shell::of(app).act(|shell| window::open(shell, None)),
        RunEvent::Exit => Shell::of(app).own_host.stop(),
        _ => {}
    }
}

fn serve(shell: &Arc<Shell>, hidden: bool) {
    if let Err(error) = make_findable(shell) {
        tracing::warn!("{error}");
    }
    let Err(error) = link::serve(shell, !hidden) else { return shell.app.exit(0) };
    report(&error);
    // A hidden launch comes from a program that is waiting for it, and that passes the cause on.
    if !hidden {
        dialogs::cannot_run(shell, &error);
    }
    shell.app.exit(1);
}

/// Lets `salver stdio`, and the desktop's list of applications, start this program.
fn make_findable(shell: &Shell) -> Result<()> {
    let program = program()?;
    launch::record_desktop(&shell.home, &program)?;
    if cfg!(target_os = "linux") {
        launcher::install(&shell.home, &program, &shell.app.path().data_dir().map_err(Error::internal)?)?;
    }
    Ok(())
}

/// As it was at the start: after a rebuild, the system's own answer names a deleted file.
fn program() -> Result<PathBuf> {
    Ok(tauri::utils::platform::current_exe()?)
}

fn report(error: &Error) {
    eprintln!("salver-desktop: {error}");
}
