//! `.rm` files, of versions 3, 5 and 6.

pub(crate) mod blocks;
mod bytes;
mod items;
mod legacy;
mod order;
mod scene;
mod text;

use crate::Page;

/// How a page's file begins, whatever its version.
pub const SIGNATURE: &[u8] = b"reMarkable .lines file, version=";
pub(crate) const HEADER_LENGTH: usize = 43;
const MOST_WARNINGS: usize = 10;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    #[error("it is empty")]
    Empty,
    #[error("it does not begin as a reMarkable page does")]
    NotAPage,
    #[error("it is of format version {0}, and only 3, 5 and 6 can be read")]
    Version(String),
}

/// Damage after the header is no error: it costs what it touches, and adds to [`Page::warnings`].
pub fn read(file: &[u8]) -> Result<Page, ReadError> {
    let mut page = match split(file)? {
        (b"3", body) => legacy::read(body, false),
        (b"5", body) => legacy::read(body, true),
        (b"6", body) => scene::read(body),
        (other, _) => return Err(ReadError::Version(other.escape_ascii().to_string())),
    };
    if page.warnings.len() > MOST_WARNINGS {
        let more = page.warnings.split_off(MOST_WARNINGS).len();
        page.warnings.push(format!("{more} more parts are damaged."));
    }
    Ok(page)
}

/// The parts of a file that say what is on the page. The tablet rewrites the rest when a page is merely opened.
pub fn substance(file: &[u8]) -> Vec<&[u8]> {
    let Ok((b"6", body)) = split(file) else { return vec![file] };
    let blocks = blocks::split(body, &mut Vec::new());
    let mut parts: Vec<_> = blocks.iter().filter(|block| block.is_substance()).map(|block| block.body).collect();
    parts.sort_unstable();
    parts
}

/// Whether it stops in the middle of a block, as a file does while it is being written.
pub fn is_cut_short(file: &[u8]) -> bool {
    match split(file) {
        Ok((b"6", body)) => {
            blocks::split(body, &mut Vec::new()).last().map_or(HEADER_LENGTH, blocks::Block::end) < file.len()
        }
        _ => file.len() < HEADER_LENGTH,
    }
}

fn split(file: &[u8]) -> Result<(&[u8], &[u8]), ReadError> {
    let wrong = || if file.is_empty() { ReadError::Empty } else { ReadError::NotAPage };
    let (header, body) = file.split_at_checked(HEADER_LENGTH).ok_or_else(wrong)?;
    Ok((header.strip_prefix(SIGNATURE).ok_or_else(wrong)?.trim_ascii(), body))
}
