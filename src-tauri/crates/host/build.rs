//! Finds the built window for `web::assets`. A release build without one, as under `cargo install`, builds it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let variable = |name| env::var_os(name).map(PathBuf::from).ok_or_else(|| io::Error::other(format!("no {name}")));
    let package = variable("CARGO_MANIFEST_DIR")?;
    let root = package.ancestors().nth(3).ok_or_else(|| io::Error::other("not inside the workspace"))?;
    let mut dist = root.join("ui").join("dist");
    if env::var("PROFILE").as_deref() != Ok("release") {
        // Debug builds read the folder as they run, so rebuilding the window needs no cargo build.
        println!("cargo:rerun-if-changed=build.rs");
    } else if dist.join("index.html").exists() {
        println!("cargo:rerun-if-changed={}", dist.display());
    } else {
        println!("cargo:rerun-if-changed={}", root.join("ui").display());
        dist = build_window(root, &variable("OUT_DIR")?)?;
    }
    println!("cargo:rustc-env=SALVER_UI_DIST={}", dist.display());
    Ok(())
}

/// Works on a copy, because a build script must leave the checkout as it is.
fn build_window(root: &Path, work: &Path) -> io::Result<PathBuf> {
    for name in ["package.json", "package-lock.json", "ui"] {
        copy(&root.join(name), &work.join(name))?;
    }
    let npm = if cfg!(windows) { "npm.cmd" } else { "npm" };
    for arguments in [&["ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund"][..], &["run", "build:ui"]] {
        let status = (Command::new(npm).args(arguments).current_dir(work).status())
            .map_err(|cause| io::Error::other(format!("building the window needs Node.js and npm on PATH: {cause}")))?;
        if !status.success() {
            return Err(io::Error::other(format!("npm {} failed", arguments.join(" "))));
        }
    }
    Ok(work.join("ui").join("dist"))
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if !from.is_dir() {
        return fs::copy(from, to).map(drop);
    }
    fs::create_dir_all(to)?;
    fs::read_dir(from)?.try_for_each(|entry| entry.and_then(|entry| copy(&entry.path(), &to.join(entry.file_name()))))
}
