//! Keeping an answer small enough for the AI apps, which cut the middle out of one of over 40,000 bytes.

use salver_core::Result;
pub use salver_core::text::json_bytes;
use salver_core::text::{clip, letters_within, part_from};

use super::{LONGEST_TEXT, View};

/// For the messages of one answer, as JSON. The rest of the answer needs some room too.
pub const MOST_BYTES: usize = 32_000;
/// How many people and attachments are named, and how many letters a text keeps, as a message is cut more and more.
const CUTS: [(usize, usize); 7] = [(300, 300), (100, 300), (30, 200), (10, 160), (3, 100), (1, 50), (0, 16)];
/// So that reading on from `nextOffset` always gets somewhere.
const LEAST_TEXT_BYTES: usize = 100;

/// As much of a text from the `offset`th character on as one answer holds, and the offset of the rest if there is any.
pub fn text_part(text: &str, offset: usize) -> Result<(&str, Option<usize>)> {
    let (part, _) = part_from(text, offset, LONGEST_TEXT)?;
    part_from(text, offset, letters_within(part, MOST_BYTES))
}

/// Cuts the largest messages until all fit in one answer. What a small one does not need goes to the others.
pub fn share_room(views: &mut [View]) {
    let mut by_size: Vec<_> = views.iter_mut().map(|view| (json_bytes(view), view)).collect();
    by_size.sort_by_key(|(bytes, _)| *bytes);
    let (count, mut room) = (by_size.len(), MOST_BYTES);
    for (at, (mut bytes, view)) in by_size.into_iter().enumerate() {
        let share = room / (count - at);
        if bytes > share {
            view.cut_to(share);
            bytes = json_bytes(view);
        }
        room = room.saturating_sub(bytes);
    }
}

impl View {
    /// Each cut shows: as "and 3 more", an ellipsis, `attachmentCount` or `nextOffset`.
    pub fn cut_to(&mut self, room: usize) {
        let text = self.text.take();
        let for_text = text.as_ref().map_or(0, |text| json_bytes(text).min(room / 2));
        for (most, letters) in CUTS {
            if json_bytes(self) + for_text <= room {
                break;
            }
            self.shorten(most, letters);
        }
        let Some(text) = text else { return };
        let letters = letters_within(&text, room.saturating_sub(json_bytes(self)).max(LEAST_TEXT_BYTES));
        if letters < text.chars().count() {
            self.next_offset = Some(self.offset + letters);
        }
        self.text = Some(text.chars().take(letters).collect());
    }

    fn shorten(&mut self, most: usize, letters: usize) {
        self.subject = clip(&self.subject, letters);
        self.snippet = self.snippet.as_deref().map(|snippet| clip(snippet, letters));
        self.from.shorten(most.max(1), letters);
        self.to.shorten(most, letters);
        self.cc.shorten(most, letters);
        let Some(details) = &mut self.details else { return };
        details.bcc.shorten(most, letters);
        details.reply_to.shorten(most, letters);
        details.message_id.take_if(|id| id.len() > 3 * letters);
        if details.attachments.len() > most {
            self.attachment_count.get_or_insert(details.attachments.len());
            details.attachments.truncate(most);
        }
        for attachment in &mut details.attachments {
            attachment.name = clip(&attachment.name, letters);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::message::{Head, Mailbox};

    #[test]
    fn a_page_of_the_largest_headers_fits() {
        let long = "🙂".repeat(2000);
        let people = vec![Mailbox { name: Some(long.clone()), address: long.clone() }; 12];
        let head =
            Head { subject: long.clone(), from: people.clone(), to: people.clone(), cc: people, ..Head::default() };
        let view = || View::new("em_3f9a1c07b2d45e68", "work", "INBOX".into(), 0, &head).listed(long.clone());
        let mut views: Vec<_> = (0..50).map(|_| view()).collect();
        share_room(&mut views);
        assert!(json_bytes(&views) < 38_000, "{}", json_bytes(&views));
    }

    #[test]
    fn the_parts_of_a_text_fit_and_add_up() {
        for piece in ["a", "会议🙂", "\"\u{1}\n"] {
            let (text, mut read, mut next) = (piece.repeat(25_000), String::new(), Some(0));
            while let Some(offset) = next {
                let (part, rest) = text_part(&text, offset).unwrap();
                assert!(json_bytes(&part) <= MOST_BYTES + 2);
                read.push_str(part);
                next = rest;
            }
            assert_eq!(read, text);
        }
    }
}
