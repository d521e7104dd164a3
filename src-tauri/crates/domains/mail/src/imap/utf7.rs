//! IMAP's modified UTF-7, in which servers write folder names.

use base64::Engine;
use base64::alphabet::IMAP_MUTF7;
use base64::engine::GeneralPurpose;
use base64::engine::general_purpose::NO_PAD;

const BASE64: GeneralPurpose = GeneralPurpose::new(&IMAP_MUTF7, NO_PAD);

/// A name that is not well formed stays as it is.
pub(super) fn decode(name: &str) -> String {
    let decoded = || {
        let mut pieces = name.split('&');
        let mut text = pieces.next()?.to_owned();
        for piece in pieces {
            let (encoded, plain) = piece.split_once('-')?;
            let bytes = BASE64.decode(encoded).ok()?;
            let letters = encoding_rs::UTF_16BE.decode_without_bom_handling_and_without_replacement(&bytes)?;
            text.extend([if encoded.is_empty() { "&" } else { &letters }, plain]);
        }
        Some(text)
    };
    decoded().unwrap_or_else(|| name.to_owned())
}

pub(super) fn encode(name: &str) -> String {
    let is_plain = |letter: &char| (' '..='~').contains(letter);
    let letters: Vec<_> = name.chars().collect();
    let encoded = |run: &[char]| {
        let text = String::from_iter(run);
        if run.iter().all(is_plain) {
            return text.replace('&', "&-");
        }
        format!("&{}-", BASE64.encode(text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>()))
    };
    letters.chunk_by(|a, b| is_plain(a) == is_plain(b)).map(encoded).collect()
}

#[test]
fn names_decode_and_odd_ones_stay() {
    let cases =
        [("Entw&APw-rfe", "Entwürfe"), ("R&-D", "R&D"), ("&XfJT0ZAB-", "已发送"), ("A&B", "A&B"), ("&!-", "&!-")];
    for (raw, name) in cases {
        assert_eq!(decode(raw), name);
    }
}
