use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

use super::stroke;
use crate::read::{HEADER_LENGTH, SIGNATURE};
use crate::write::PageWriter;
use crate::{Colour, Pen, ReadError, Sheet, Style, Surroundings, read};

const STROKES: usize = 12;

fn header(version: u8) -> Vec<u8> {
    let mut header = [SIGNATURE, &[version]].concat();
    header.resize(HEADER_LENGTH, b' ');
    header
}

/// With the first `count` of its strokes, which come last in the file.
fn page_with(count: usize) -> Vec<u8> {
    let mut page = PageWriter::default();
    page.text(&[(Style::Title, "Plan"), (Style::Bullet { depth: 1 }, "Buy 茶")])
        .highlight("Buy", Colour::exact(0xffff_ed75));
    page.anchor_to("Buy");
    for pen in 12..12 + count as u32 {
        page.stroke(&stroke(Pen(pen), Colour::BLUE, 5.0, &[(0.0, 0.0), (90.0, pen as f32), (200.0, 30.0)]));
    }
    page.finish()
}

fn use_every_way(file: &[u8]) {
    let Ok(page) = read(file) else { return };
    page.text.as_ref().map(|text| text.markdown());
    assert!(page.highlights_in_reading_order().len() <= page.highlights().len());
    let sheet = Sheet::new(&page, Surroundings::default());
    let whole = sheet.bounds();
    let raster = sheet.draw(whole, 100.0 / whole.width().max(whole.height())).unwrap();
    assert!(raster.width().max(raster.height()) == 100 && !sheet.slices().is_empty());
}

#[test]
fn what_is_no_page_says_so() {
    assert_eq!(read(b""), Err(ReadError::Empty));
    assert_eq!(read(&[b'x'; 100]), Err(ReadError::NotAPage));
    assert_eq!(read(&header(b'7')), Err(ReadError::Version("7".into())));
}

#[test]
fn an_unknown_block_is_passed_over_without_a_warning() {
    let (whole, at) = (page_with(STROKES), page_with(3).len());
    let newer = [&whole[..at], &[3, 0, 0, 0, 0, 9, 9, 0x7e, 1, 2, 3], &whole[at..]].concat();
    assert_eq!(read(&newer), read(&whole));
}

#[test]
fn a_count_that_the_file_cannot_hold_allocates_nothing() {
    let most = i32::MAX.to_le_bytes();
    for version in [b'3', b'5'] {
        for body in [most.to_vec(), [[1, 0, 0, 0], most].concat()] {
            let page = read(&[header(version), body].concat()).unwrap();
            assert_eq!((page.stroke_count(), page.warnings.len()), (0, 1));
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(7258), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_wrecked_block_costs_that_block_and_a_warning(victim in 0..STROKES, filler in prop_oneof![Just(0xffu8), 1u8..0x10]) {
        let mut file = page_with(STROKES);
        file[page_with(victim).len()..page_with(victim + 1).len()].fill(filler);
        let page = read(&file).unwrap();
        prop_assert_eq!((page.stroke_count(), page.warnings.len()), (STROKES - 1, 1));
        prop_assert_eq!(page.text.unwrap().plain(), "Plan\nBuy 茶");
    }

    #[test]
    fn a_file_that_is_cut_short_keeps_its_whole_strokes(whole in 0..STROKES, part: Index) {
        let (from, to) = (page_with(whole).len() + 1, page_with(whole + 1).len());
        let page = read(&page_with(STROKES)[..from + part.index(to - from)]).unwrap();
        prop_assert_eq!((page.stroke_count(), page.warnings.len()), (whole, 1));
    }

    #[test]
    fn any_changed_bytes_leave_a_page_that_can_be_drawn(changes in vec(any::<(Index, u8)>(), 1..12)) {
        let mut file = page_with(STROKES);
        for (place, byte) in changes {
            *place.get_mut(&mut file[HEADER_LENGTH..]) = byte;
        }
        use_every_way(&file);
    }

    #[test]
    fn so_does_any_body(version in prop_oneof![Just(b'3'), Just(b'5'), Just(b'6')], body in vec(prop_oneof![0u8..3, any::<u8>()], 0..300)) {
        use_every_way(&[header(version), body].concat());
    }

    #[test]
    fn typed_text_comes_back_as_it_was(lines in vec("[^\n]{1,40}", 1..6)) {
        let paragraphs: Vec<_> = lines.iter().map(|line| (Style::Plain, line.as_str())).collect();
        let file = PageWriter::default().text(&paragraphs).finish();
        prop_assert_eq!(read(&file).unwrap().text.unwrap().plain(), lines.join("\n"));
        use_every_way(&file);
    }
}
