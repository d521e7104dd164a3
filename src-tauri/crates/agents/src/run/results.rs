//! A tool's answer as the model gets it. It is cut to what any request can hold.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use salver_core::Result;
use salver_core::text::clip;
use salver_core::tool::{Content, Output};
use serde_json::{Value, json};

use super::request::text_block;

const LONGEST_TEXT: usize = 120_000;
const PICTURE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/// Both limits on pictures are in bytes of base64.
const LARGEST_PICTURE: usize = 5 << 20;
const ALL_PICTURES_TOGETHER: usize = 20 << 20;

/// Builds a run's result blocks, and counts the pictures in them. Every request sends all earlier pictures again, so the
/// API's limits for one request hold for the whole run.
#[derive(Default)]
pub(super) struct ResultBlocks {
    pictures: usize,
    picture_bytes: usize,
    longest_side: usize,
}

impl ResultBlocks {
    pub fn block(&mut self, tool_use_id: &str, result: Result<Output>) -> Value {
        let mut block = json!({"type": "tool_result", "tool_use_id": tool_use_id});
        block["content"] = match result {
            Ok(output) => {
                let parts: Vec<_> = output.content.into_iter().filter_map(|part| self.part(part)).collect();
                if parts.is_empty() { json!([text_block("The tool answered with nothing.")]) } else { parts.into() }
            }
            Err(error) => {
                block["is_error"] = true.into();
                json!([text_block(json!(error).to_string())])
            }
        };
        block
    }

    fn part(&mut self, part: Content) -> Option<Value> {
        Some(match part {
            Content::Reply { part } => return self.part(*part),
            Content::Text { text: whole } | Content::TextResource { text: whole, .. } => {
                match clip(&whole, LONGEST_TEXT) {
                    _ if whole.trim().is_empty() => return None,
                    cut if cut != whole => {
                        text_block(format!("{cut}\n[Salver cut this result short. Ask for less at a time.]"))
                    }
                    _ => text_block(whole),
                }
            }
            Content::Image { data, media_type } | Content::BinaryResource { data, media_type, .. }
                if PICTURE_TYPES.contains(&&*media_type) =>
            {
                match self.admit_picture(&data) {
                    Ok(()) => {
                        json!({"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}})
                    }
                    Err(reason) => text_block(format!("[Salver left a picture out: {reason}.]")),
                }
            }
            Content::Image { media_type, .. }
            | Content::Audio { media_type, .. }
            | Content::BinaryResource { media_type, .. } => {
                text_block(format!("[Salver left out content of the type {media_type}, which you cannot read.]"))
            }
        })
    }

    fn admit_picture(&mut self, data: &str) -> Result<(), &'static str> {
        let size =
            STANDARD.decode(data).ok().and_then(|bytes| imagesize::blob_size(&bytes).ok()).ok_or("it is damaged")?;
        let side = size.width.max(size.height);
        if data.len() > LARGEST_PICTURE || side > 8000 {
            return Err("it is too large");
        }
        let longest_side = self.longest_side.max(side);
        let most = if longest_side > 2000 { 20 } else { 100 };
        if self.pictures >= most || self.picture_bytes + data.len() > ALL_PICTURES_TOGETHER {
            return Err("this run can hold no more pictures. Save your progress, and leave the rest for the next run");
        }
        *self = Self { pictures: self.pictures + 1, picture_bytes: self.picture_bytes + data.len(), longest_side };
        Ok(())
    }
}

#[test]
fn a_result_stays_within_what_the_api_takes() {
    let png = |side: u32| {
        let header =
            [&b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"[..], &side.to_be_bytes(), &side.to_be_bytes(), &[8, 2, 0, 0, 0]]
                .concat();
        Content::image(&header, "image/png")
    };
    let mut results = ResultBlocks::default();
    let mut sent = |part: Content| results.block("id", Ok(Output::of(vec![part])))["content"][0].to_string();
    assert!(sent(Content::text(" ")).contains("nothing"));
    assert!(sent(Content::text("字".repeat(LONGEST_TEXT + 1))).contains("cut this result short"));
    assert!(sent(png(9000)).contains("too large"));
    assert!(sent(Content::image(b"<svg/>", "image/svg+xml")).contains("cannot read"));
    assert_eq!((0..30).filter(|_| sent(png(2500)).contains("base64")).count(), 20);
}
