//! The system's own dialogs. Each blocks until it is answered, so none may be opened from the main thread.

use std::path::PathBuf;

use salver_core::Error;
use tauri::{Manager, Wry};
use tauri_plugin_dialog::{DialogExt, FileDialogBuilder, MessageDialogKind};

use crate::shell::Shell;
use crate::window;

pub fn save_path(shell: &Shell, suggested_name: &str) -> Option<PathBuf> {
    let mut dialog = file_dialog(shell, "Save").set_file_name(suggested_name);
    let paths = shell.app.path();
    if let Ok(folder) = paths.download_dir().or_else(|_| paths.home_dir()) {
        dialog = dialog.set_directory(folder);
    }
    dialog.blocking_save_file()?.into_path().ok()
}

pub fn folder(shell: &Shell) -> Option<PathBuf> {
    let mut dialog = file_dialog(shell, "Choose a folder");
    // GTK would open on its recent files, where no folder can be chosen.
    if let Ok(home) = shell.app.path().home_dir() {
        dialog = dialog.set_directory(home);
    }
    dialog.blocking_pick_folder()?.into_path().ok()
}

pub fn cannot_run(shell: &Shell, error: &Error) {
    let dialog = shell.app.dialog().message(error.to_string());
    dialog.title("Salver cannot run").kind(MessageDialogKind::Error).blocking_show();
}

fn file_dialog(shell: &Shell, title: &str) -> FileDialogBuilder<Wry> {
    let dialog = shell.app.dialog().file().set_title(title);
    match window::find(shell) {
        Some(parent) => dialog.set_parent(&parent),
        None => dialog,
    }
}
