//! `remarkable render`, `import` and `trust`.

use std::path::{Path, PathBuf};

use salver_api::Upload;
use salver_core::{Code, Error, Result};
use salver_remarkable::api::{HostKey, ImportDocument, Importing, TrustTablet};
use salver_remarkable::{LARGEST_IMPORT_BYTES, render};

use crate::{Context, print};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Draw a file as one PNG a page. It needs no host
    Render {
        /// A page (.rm), a document (.rmdoc, .rmn), or a document's .content file in a copy of the tablet's folder
        file: PathBuf,
        /// The folder to write to
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// In pixels. By default, the page's own
        #[arg(long, value_parser = clap::value_parser!(u32).range(16..=16_000))]
        width: Option<u32>,
    },
    /// Add a .rmdoc or .rmn file to the library, or update the document that it holds
    Import { file: PathBuf },
    /// Accept the tablet's changed host key
    Trust {
        /// As the refusal gave it: SHA256:…
        fingerprint: String,
    },
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Render { file, out, width } => draw(context, &file, &out, width),
            Self::Import { file } => import(context, &file),
            Self::Trust { fingerprint } => {
                context.api()?.call(TrustTablet { body: HostKey { fingerprint } })?;
                context.show(&(), |()| "Accepted. `salver sync remarkable` copies what is new.".into())
            }
        }
    }
}

fn draw(context: &Context, file: &Path, out: &Path, width: Option<u32>) -> Result<()> {
    let bar = print::bar("Drawing");
    let pages = render::to_folder(file, out, width, &|total| {
        bar.set_length(total as u64);
        bar.inc(1);
    })?;
    drop(bar);
    for page in &pages {
        page.warnings.iter().for_each(|warning| print::note(&format!("Page {}: {warning}", page.page_number)));
    }
    context.show(&pages, |pages| pages.iter().map(|page| format!("{}\n", page.png.display())).collect())
}

fn import(context: &Context, file: &Path) -> Result<()> {
    let unreadable = |cause| Error::invalid(format!("Could not read {}: {cause}", file.display()));
    if file.metadata().map_err(unreadable)?.len() > LARGEST_IMPORT_BYTES as u64 {
        let message = format!("{} is over {} MiB, the most for an import.", file.display(), LARGEST_IMPORT_BYTES >> 20);
        return Err(Error::new(Code::TooLarge, message));
    }
    let (bytes, name) = (std::fs::read(file).map_err(unreadable)?, file.file_name().unwrap_or_default());
    let api = context.api()?;
    let spinner = print::spinner("Importing");
    let document =
        api.call(ImportDocument { query: Importing { name: name.display().to_string() }, body: Upload(bytes) })?;
    drop(spinner);
    context.show(&document, |document| format!("Imported {}, as {}.", print::one_line(&document.name), document.id))
}
