//! The sample notebook. It is drawn by this code, and joins the library as an import.

mod handwriting;

use std::path::Path;

use async_trait::async_trait;
use salver_core::clock::Millis;
use salver_core::{Result, files};
use salver_ink::write::PageWriter;
use salver_ink::{Colour, Pen, Stroke, Style};
use salver_module::{Samples, SamplesChange};
use serde_json::json;

use self::handwriting::Hand;
use super::Remarkable;
use super::library::archive::Unpacked;

const DOCUMENT_ID: &str = "5a17e200-0000-4000-8000-000000000001";
const NAME: &str = "Sample notebook";

const PEN: Hand = Hand { pen: Pen::BALLPOINT, colour: Colour::BLACK, width: 3.6, size: 6.4 };
const HEADING: Hand = Hand { pen: Pen::MARKER, width: 7.0, size: 10.5, ..PEN };
const YELLOW: Colour = Colour::exact(0xffff_ed75);

impl Remarkable {
    fn has_sample(&self) -> bool {
        self.imports_folder().join(DOCUMENT_ID).exists()
    }
}

#[async_trait]
impl Samples for Remarkable {
    async fn add(&self) -> Result<SamplesChange> {
        if !self.has_sample() {
            let now = self.services.clock.millis();
            self.import_with(NAME.into(), move |folder| write(folder, now)).await?;
        }
        Ok(SamplesChange::noting("A sample reMarkable notebook is in the Gallery."))
    }

    /// With its exports.
    async fn remove(&self) -> Result<SamplesChange> {
        let pages = self.exported_pages(DOCUMENT_ID.into()).await?.into_iter().map(|page| page.page_id).collect();
        self.delete_exports(DOCUMENT_ID.into(), pages).await?;
        if self.has_sample() {
            self.remove_import(DOCUMENT_ID.into()).await?;
        }
        Ok(SamplesChange::default())
    }
}

fn write(folder: &Path, now: Millis) -> Result<Unpacked> {
    files::private_dir(&folder.join(DOCUMENT_ID))?;
    let save = |name: String, bytes: &[u8]| files::write_atomic(&folder.join(format!("{DOCUMENT_ID}{name}")), bytes);
    let mut pages = Vec::new();
    for (number, (template, page)) in
        (1..).zip([("P Lines medium", meeting()), ("Blank", typed()), ("P Dots S", sketch())])
    {
        let id = format!("5a17e200-0000-4000-8000-00000000010{number}");
        save(format!("/{id}.rm"), &page)?;
        pages.push(json!({"id": id, "idx": {"value": format!("b{number}")}, "template": {"value": template}}));
    }
    let content = json!({"fileType": "notebook", "cPages": {"pages": pages}, "tags": [{"name": "sample"}]});
    save(".content".into(), content.to_string().as_bytes())?;
    let metadata = json!({"visibleName": NAME, "type": "DocumentType", "lastModified": now.to_string()});
    save(".metadata".into(), metadata.to_string().as_bytes())?;
    Ok(Unpacked { root: folder.to_owned(), id: DOCUMENT_ID.into(), files: Default::default() })
}

fn add(page: &mut PageWriter, strokes: impl IntoIterator<Item = Stroke>) {
    for stroke in strokes {
        page.stroke(&stroke);
    }
}

fn meeting() -> Vec<u8> {
    let mut page = PageWriter::default();
    add(&mut page, HEADING.write("monday meeting", -590.0, 220.0));
    add(&mut page, [HEADING.curve(&[(-595.0, 262.0), (-300.0, 254.0), (20.0, 258.0)])]);
    let lines = [
        "kettles arrive dented",
        "3 refunds this week",
        "same courier every time",
        "ask for a thicker box",
        "samples due on the 27th",
    ];
    for (y, line) in [430.0, 570.0, 710.0, 850.0, 990.0].into_iter().zip(lines) {
        add(
            &mut page,
            PEN.write(line, -520.0, y).into_iter().chain([PEN.lines(&[(-585.0, y - 14.0), (-560.0, y - 16.0)])]),
        );
    }
    let marker = Hand { pen: Pen::HIGHLIGHTER, colour: YELLOW, width: 52.0, ..PEN };
    add(&mut page, [marker.lines(&[(-530.0, 832.0), (60.0, 829.0)])]);
    add(&mut page, Hand { colour: Colour::BLUE, ..PEN }.write("next: who pays for the foam?", -590.0, 1200.0));
    page.finish()
}

fn typed() -> Vec<u8> {
    let mut page = PageWriter::default();
    page.text(&[
        (Style::Title, "Kettle packaging"),
        (
            Style::Plain,
            "Three kettles came back dented this week. All three were packed in the thin box, without foam.",
        ),
        (Style::Subheading, "Options"),
        (Style::Numbered { depth: 0 }, "A double-walled box"),
        (Style::Numbered { depth: 0 }, "Foam corners in the present box"),
        (Style::Subheading, "To do"),
        (Style::Checkbox { depth: 0, is_ticked: true }, "Refund the three orders"),
        (Style::Checkbox { depth: 0, is_ticked: false }, "Drop-test both samples"),
    ]);
    page.highlight("packed in the thin box", YELLOW).highlight("Drop-test both samples", Colour::exact(0xffac_ff85));
    let red = Hand { colour: Colour::RED, size: 5.0, ..PEN };
    page.anchor_to("Foam corners");
    add(&mut page, red.write("cheaper", 170.0, 0.0));
    add(&mut page, [red.lines(&[(150.0, -10.0), (70.0, -10.0), (88.0, -22.0), (70.0, -10.0), (88.0, 2.0)])]);
    page.finish()
}

fn sketch() -> Vec<u8> {
    let (mut page, liner) = (PageWriter::default(), Hand { pen: Pen::FINELINER, width: 5.0, ..PEN });
    add(&mut page, HEADING.write("the new box", -590.0, 220.0));
    let (left, top, right, bottom) = (-400.0, 470.0, 400.0, 1250.0);
    let frame = |by: f32| {
        [
            (left + by, top + by),
            (right - by, top + by),
            (right - by, bottom - by),
            (left + by, bottom - by),
            (left + by, top + by),
        ]
    };
    add(&mut page, [liner.lines(&frame(0.0)), liner.lines(&frame(24.0))]);
    let foam = Hand { pen: Pen::SHADER, colour: Colour::exact(0x6674_d2e8), width: 64.0, ..PEN };
    for (x, y) in [(-1.0, -1.0), (1.0, -1.0), (-1.0, 1.0), (1.0, 1.0)] {
        let at = |across: f32, down: f32| (x * across, 860.0 + y * down);
        add(&mut page, [foam.lines(&[at(210.0, 328.0), at(338.0, 328.0), at(338.0, 200.0)])]);
    }
    let body = [
        (-170.0, 1090.0),
        (-185.0, 930.0),
        (-120.0, 740.0),
        (0.0, 710.0),
        (120.0, 740.0),
        (185.0, 930.0),
        (170.0, 1090.0),
    ];
    add(
        &mut page,
        [
            liner.curve(&body),
            liner.lines(&[(-170.0, 1090.0), (170.0, 1090.0)]),
            liner.lines(&[(-178.0, 890.0), (-280.0, 770.0), (-235.0, 765.0), (-152.0, 810.0)]),
            liner.curve(&[(135.0, 765.0), (245.0, 780.0), (270.0, 900.0), (186.0, 1000.0)]),
            liner.curve(&[(-22.0, 708.0), (-14.0, 678.0), (14.0, 678.0), (22.0, 708.0)]),
        ],
    );
    let blue = Hand { colour: Colour::BLUE, ..PEN };
    add(&mut page, blue.write("foam corners", 130.0, 1440.0));
    add(&mut page, [blue.curve(&[(300.0, 1385.0), (335.0, 1320.0), (330.0, 1205.0)])]);
    add(&mut page, Hand { colour: Colour::RED, ..PEN }.write("two walls", -480.0, 400.0));
    page.finish()
}
