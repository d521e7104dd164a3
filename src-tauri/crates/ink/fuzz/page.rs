//! Any bytes are read as a page, and what comes of them is laid out and drawn small.
#![no_main]

use salver_ink::{Sheet, Surroundings};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    salver_ink::substance(file);
    salver_ink::is_cut_short(file);
    let Ok(page) = salver_ink::read(file) else { return };
    page.highlights_in_reading_order();
    page.text.as_ref().map(|text| (text.plain(), text.markdown()));
    let sheet = Sheet::new(&page, Surroundings::default());
    let slice = sheet.slices()[0];
    sheet.draw(slice, 48.0 / slice.width().max(slice.height())).expect("a page that was read can be drawn");
});
