//! Salver's entry among a Linux desktop's applications. Where there is no tray, that is how it is opened and quit.

use std::path::{Path, PathBuf};

use salver_core::home::Home;
use salver_core::{Result, files};

pub fn icon_file(home: &Home) -> PathBuf {
    home.cache().join("icon.png")
}

/// A home that the user chose gets no entry, since nothing outside such a home is touched.
pub fn install(home: &Home, program: &Path, user_data: &Path) -> Result<()> {
    let icon = icon_file(home);
    write_if_changed(&icon, include_bytes!("../icons/icon.png"))?;
    if home.is_chosen() {
        return Ok(());
    }
    let (open, quit) = (quote(&program.to_string_lossy()), quote(&program.with_file_name("salver").to_string_lossy()));
    let entry = format!(
        "[Desktop Entry]\nType=Application\nName=Salver\nComment={comment}\nCategories=Utility;\nIcon={icon}\n\
         TryExec={program}\nExec={open}\nActions=quit;\n\n[Desktop Action quit]\nName=Quit Salver\nExec={quit} stop\n",
        comment = env!("CARGO_PKG_DESCRIPTION"),
        icon = escape(&icon.to_string_lossy()),
        program = escape(&program.to_string_lossy()),
    );
    let folder = user_data.join("applications");
    files::private_dir(&folder)?;
    // Named after the program, which is how a desktop matches a window to its entry.
    write_if_changed(&folder.join("salver-desktop.desktop"), entry.as_bytes())
}

/// One argument of a desktop entry's `Exec`.
pub fn quote(argument: &str) -> String {
    let quoted = ['\\', '"', '`', '$'].iter().fold(argument.to_owned(), |text, c| text.replace(*c, &format!("\\{c}")));
    format!("\"{}\"", escape(&quoted).replace('%', "%%"))
}

fn escape(value: &str) -> String {
    value.replace('\\', "\\\\").replace('\n', "\\n")
}

fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<()> {
    if std::fs::read(path).is_ok_and(|present| present == bytes) { Ok(()) } else { files::write_atomic(path, bytes) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stays_one_argument() {
        assert_eq!(quote("/opt/My Apps/100%"), r#""/opt/My Apps/100%%""#);
        assert_eq!(quote("a\"$b\\\nc"), r#""a\\"\\$b\\\\\nc""#);
    }
}
