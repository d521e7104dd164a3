//! Finding a PDF that is made to fill memory, before the reader unpacks it with no limit.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::ZlibDecoder;

const MOST_BYTES: u64 = 256 << 20;
/// A stream may be compressed several times over.
const MOST_LAYERS: usize = 4;
const START: &[u8] = b"stream";

/// Whether its Flate streams unpack to too much. Those that are encrypted, or wrapped in another filter, are not seen.
pub fn is_excessive(file: &[u8]) -> bool {
    let mut left = MOST_BYTES;
    let starts = file.windows(START.len()).enumerate().filter(|(_, window)| *window == START);
    starts.map(|(at, _)| file[at + START.len()..].trim_ascii_start()).any(|stream| {
        left -= unpacked_size(stream, left);
        left == 0
    })
}

/// Up to `most`. What is damaged counts as far as it goes.
fn unpacked_size(stream: &[u8], most: u64) -> u64 {
    let has_header =
        |start: &[u8]| matches!(start, [a, b, ..] if a & 0x0f == 8 && u16::from_be_bytes([*a, *b]).is_multiple_of(31));
    let mut largest = 0;
    for layers in 1..=MOST_LAYERS {
        let mut reader: Box<dyn BufRead> = Box::new(stream);
        for _ in 0..layers {
            if !reader.fill_buf().is_ok_and(has_header) {
                return largest;
            }
            reader = Box::new(BufReader::new(ZlibDecoder::new(reader)));
        }
        let mut counted = reader.take(most);
        let _ = io::copy(&mut counted, &mut io::sink());
        largest = largest.max(most - counted.limit());
    }
    largest
}
