//! A file to one PNG a page, with no host and no home.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use salver_core::{Error, Result};
use serde::Serialize;

use super::library::leaf::{Leaf, PageFiles};
use super::library::{Document, Shelf, archive};
use super::picture::{DrawPage, Framing, Picture};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Rendered {
    id: String,
    pub page_number: usize,
    pub png: PathBuf,
    width: u32,
    height: u32,
    strokes: usize,
    /// Typed, without its styles.
    text: Option<String>,
    /// As they are stored.
    highlights: Vec<String>,
    pub warnings: Vec<String>,
}

/// `progress` is called once for each finished page, with the number of pages.
pub fn to_folder(
    file: &Path,
    out: &Path,
    width: Option<u32>,
    progress: &(dyn Fn(usize) + Sync),
) -> Result<Vec<Rendered>> {
    let (name, stem) = (file.display().to_string(), file.file_stem().unwrap_or_default().display().to_string());
    let (_, start) = archive::peek(file).map_err(|cause| Error::invalid(format!("Could not read {name}: {cause}")))?;
    let (framing, extension) = (Framing::Whole { width }, file.extension().unwrap_or_default().to_ascii_lowercase());
    let out = std::path::absolute(out).map_err(Error::io("resolve", out))?;
    let draw_all = |document: Document| {
        let count = document.pages.len();
        document.index_of(1)?;
        on_every_core(count, |index| {
            let leaf = document.leaf(index)?;
            let png = out.join(format!("{stem}-{:0digits$}.png", index + 1, digits = count.to_string().len().max(3)));
            let rendered = save(png, &document.pages[index].id, index + 1, leaf, document.draw(index, framing)?);
            progress(count);
            rendered
        })
    };
    if archive::is_page(&start) || extension == "rm" && !start.starts_with(b"PK") {
        let files = PageFiles { ink: Some(file.to_owned()), highlights: None };
        let leaf = files.leaf()?;
        if let Some(cause) = &leaf.unreadable {
            return Err(Error::invalid(format!("{name} cannot be drawn: {cause}.")));
        }
        let picture = DrawPage::alone(files, file.with_extension(""), framing).draw_what_it_can()?;
        Ok(vec![save(out.join(format!("{stem}.png")), &stem, 1, leaf, picture)?])
    } else if extension == "content" || extension == "metadata" {
        draw_all(Shelf::at(file.parent().unwrap_or(Path::new(""))).open_alone(&stem, &stem)?)
    } else {
        let scratch = tempfile::tempdir().map_err(Error::io("write in", &std::env::temp_dir()))?;
        let unpacked = archive::unpack(&name, file, scratch.path())?;
        draw_all(Shelf::at(&unpacked.root).open_alone(&unpacked.id, &stem)?)
    }
}

fn save(png: PathBuf, id: &str, page_number: usize, leaf: Leaf, picture: Picture) -> Result<Rendered> {
    let write = || fs::create_dir_all(png.parent().unwrap_or(&png)).and_then(|()| fs::write(&png, &picture.png));
    write().map_err(Error::io("write", &png))?;
    Ok(Rendered {
        id: id.to_owned(),
        page_number,
        png,
        width: picture.width,
        height: picture.height,
        strokes: leaf.strokes,
        text: leaf.plain,
        highlights: leaf.stored_highlights,
        warnings: picture.warnings,
    })
}

fn on_every_core(count: usize, work: impl Fn(usize) -> Result<Rendered> + Sync) -> Result<Vec<Rendered>> {
    let next = AtomicUsize::new(0);
    let take = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|index| *index < count);
    let mut pages = Vec::new();
    std::thread::scope(|scope| {
        let start = |_| scope.spawn(|| std::iter::from_fn(take).map(&work).collect::<Result<Vec<_>>>());
        for thread in (0..super::cores().min(count)).map(start).collect::<Vec<_>>() {
            pages.extend(thread.join().map_err(|_| Error::internal("A page could not be drawn"))??);
        }
        Ok::<_, Error>(())
    })?;
    pages.sort_by_key(|page| page.page_number);
    Ok(pages)
}
