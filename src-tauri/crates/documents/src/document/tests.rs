use std::io::{Cursor, Write};

use image::{ImageFormat, Rgba, RgbaImage};
use zip::write::SimpleFileOptions;

use super::*;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../tests/fixtures/documents");

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{FIXTURES}/{name}")).unwrap()
}

fn read(name: &str, bytes: Vec<u8>) -> Result<Document, String> {
    ReadDocument { name: name.into(), bytes }.work()
}

#[track_caller]
fn check(name: &str, lines: &[&str]) {
    assert_eq!(read(name, fixture(name)).unwrap().text(), lines.join("\n"));
}

#[test]
fn word_reads_as_with_its_changes_accepted() {
    let lines = [
        "[Text]\n# Offer",
        "The retainer is 750[^1] under our [terms](https://example.test/terms)",
        "Valid until May",
        "1. Audit~~ twice~~\n- Café & Söhne\n2. Report[^comment 1]",
        "\n## Prices",
        "| Item | Hours | Sum |\n| Tea \\| milk |  | 40 |\n| Total |  | 40 |",
        "\n[Footnotes]\n[^1]: A month.",
        "\n[Comments]\n[^comment 1]: Ann: By Friday?",
        "\n[Headers and footers]\nConfidential",
    ];
    check("offer.docx", &lines);
    check(
        "offer.odt",
        &["[Text]\n## Offer\nIt is 750[^1]\n1. Audit\n2. Report\n| Tea | 40 |\n\n[Footnotes]\n[^1]: A month."],
    );
}

#[test]
fn clauses_get_the_numbers_that_word_shows() {
    let level = |depth, format, pattern| {
        format!(r#"<lvl ilvl="{depth}"><start val="1"/><numFmt val="{format}"/><lvlText val="{pattern}"/></lvl>"#)
    };
    let levels = [level(0, "upperRoman", "%1."), level(1, "decimal", "%1.%2"), level(2, "lowerLetter", "(%3)")];
    let xml = format!(
        r#"<numbering><abstractNum abstractNumId="0">{}</abstractNum><num numId="1"><abstractNumId val="0"/></num>
        <num numId="2"><abstractNumId val="0"/><lvlOverride ilvl="0"><startOverride val="9"/></lvlOverride></num>
        </numbering>"#,
        levels.concat()
    );
    let mut numbering = numbering::Numbering::of(roxmltree::Document::parse(&xml).unwrap().root_element());
    let items = [("1", 0), ("1", 1), ("1", 2), ("1", 2), ("1", 1), ("1", 2), ("0", 0), ("1", 9), ("2", 0), ("2", 0)];
    let markers = items.map(|(list, depth)| numbering.next(list, depth).unwrap_or_default());
    assert_eq!(markers, ["I.", "I.1", "(a)", "(b)", "I.2", "(a)", "", "", "IX.", "X."]);
}

#[test]
fn slides_come_in_the_order_shown() {
    let lines = [
        "[Slide 1 of 2]\n# Plan\n- Grow\n  - In Lyon\nNotes: Mention the lease.\n",
        "[Slide 2 of 2]\n# Figures\n| Staff | 12 |\nGrouped\n[Chart]\n|  | Q1 | Q2 | Q3 |\n| Sales | 4 |  | 6 |",
    ];
    check("plan.pptx", &lines);
}

#[test]
fn cells_read_as_a_person_sees_them() {
    let lines = [
        "[Sheet: Prices]\n| Item | From | Discount | Price | Time | Twice |",
        "| Tea | 2026-01-02 | 15.5% | 1234.50 € | 36:30:00 | =D2*2 |",
        "\n[Hidden sheets are left out: Costs.]",
    ];
    check("prices.xlsx", &lines);
    check("prices.ods", &["[Sheet: Prices]\n| 15.5% | 2026-01-02 |"]);
    check(
        "prices.xls",
        &["[Sheet: Prices]\n| Tea | 2026-01-02 | 15.5% |\n", "[Sheet: Costs]\n|  |  | 0.155 |\n| 50% | 007 |"],
    );
}

#[test]
fn a_scanned_page_says_that_it_has_no_text() {
    check("invoice.pdf", &["[Page 1 of 3]\nInvoice 42\n\n[Page 2 of 3]", NO_TEXT, "\n[Page 3 of 3]\nDue: 399.00"]);
    assert_eq!(read("a.pdf", fixture("invoice.pdf")).unwrap().parts[1].text, "");
}

#[test]
fn the_bytes_decide_what_a_file_is() {
    assert_eq!(read("offer.doc", fixture("offer.docx")).unwrap().parts.len(), 4);
    assert_eq!(read("bank.xls", "\u{feff}a\tb\r\n".into()).unwrap().text(), "[Text]\na\tb");
    assert!(is_document("A.PDF") && !is_document("pdf") && !is_document("a.png") && is_picture("a.JPG"));
    assert!(is_readable("download", "application/pdf", b"") && !is_readable("a.csv", "application/vnd.ms-excel", b""));
}

#[test]
fn a_refusal_names_its_cause() {
    let compound = |stream| {
        let mut file = CompoundFile::create(Cursor::new(Vec::new())).unwrap();
        file.create_stream(stream).unwrap();
        file.into_inner().into_inner()
    };
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("a.txt", SimpleFileOptions::default()).unwrap();
    zip.write_all(b"Hello").unwrap();
    let cases = [
        ("a.xlsx", fixture("locked.xlsx"), "password"),
        ("a.pdf", fixture("locked.pdf"), "password"),
        ("a.doc", compound("WordDocument"), "Word's old binary format"),
        ("a.ppt", compound("PowerPoint Document"), "PowerPoint's old binary format"),
        ("a.doc", b"{\\rtf1 Hello}".to_vec(), "RTF"),
        ("a.docx", Vec::new(), "empty"),
        ("a.docx", fixture("offer.docx")[..3000].to_vec(), "damaged"),
        ("a.docx", zip.finish().unwrap().into_inner(), "not what its name says"),
        ("a.pdf", b"<html>Log in".to_vec(), "not a PDF"),
        ("a.gif", fixture("upright.gif")[..30].to_vec(), "damaged"),
        ("a.heic", b"\0\0\0\x18ftypheic".to_vec(), "only PNG, JPEG"),
    ];
    for (name, bytes, cause) in cases {
        let refusal = read(name, bytes).unwrap_err();
        assert!(refusal.contains(cause), "{name}: {refusal}");
    }
}

#[test]
fn pictures_are_upright() {
    for (name, media_type) in [("sideways.jpg", "jpeg"), ("upright.webp", "webp"), ("upright.gif", "png")] {
        let picture = read(name, fixture(name)).unwrap().picture.unwrap();
        assert_eq!((picture.media_type, picture.width, picture.height), (format!("image/{media_type}"), 20, 40));
        let pixels = image::load_from_memory(&picture.bytes).unwrap().into_rgb8();
        assert!(pixels[(10, 5)][0] > 200 && pixels[(10, 35)][2] > 200, "{name}");
    }
}

#[test]
fn a_large_picture_is_made_to_fit_and_its_clear_ground_is_white() {
    let mut state = 1_u32;
    let noise = RgbaImage::from_fn(1600, 400, |x, _| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let [red, green, blue, _] = state.to_be_bytes();
        Rgba(if x < 100 { [0; 4] } else { [red, green, blue, 255] })
    });
    let mut file = Cursor::new(Vec::new());
    noise.write_to(&mut file, ImageFormat::Png).unwrap();
    let picture = read("a.png", file.into_inner()).unwrap().picture.unwrap();
    assert!(picture.bytes.len() <= 700_000 && picture.media_type == "image/jpeg");
    let pixels = image::load_from_memory(&picture.bytes).unwrap().into_rgb8();
    assert_eq!((pixels.dimensions(), pixels[(10, 10)].0, picture.width), ((1568, 392), [255; 3], 1600));
}
