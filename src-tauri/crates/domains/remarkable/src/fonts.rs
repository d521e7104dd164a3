//! This machine's fonts, for typed text in scripts that the bundled ones lack. They are not looked at until then.

use std::collections::HashMap;
use std::sync::LazyLock;

use parking_lot::Mutex;
use salver_ink::{Glyph, OtherFonts};

pub struct SystemFonts;

struct Installed {
    database: fontdb::Database,
    /// Plain sans-serif faces first.
    order: Vec<fontdb::ID>,
    found: HashMap<char, Option<Glyph>>,
}

static INSTALLED: LazyLock<Mutex<Installed>> = LazyLock::new(|| {
    let mut database = fontdb::Database::new();
    database.load_system_fonts();
    let mut faces: Vec<_> = database.faces().collect();
    faces.sort_by_key(|face| {
        let name = &face.post_script_name;
        let is_odd = face.style != fontdb::Style::Normal || face.monospaced || name.contains("LastResort");
        (is_odd, face.weight.0.abs_diff(fontdb::Weight::NORMAL.0), name.contains("Serif"), name)
    });
    let order = faces.into_iter().map(|face| face.id).collect();
    Mutex::new(Installed { database, order, found: HashMap::new() })
});

impl OtherFonts for SystemFonts {
    fn glyph(&self, character: char) -> Option<Glyph> {
        let Installed { database, order, found } = &mut *INSTALLED.lock();
        let in_face =
            |id: &fontdb::ID| database.with_face_data(*id, |file, index| Glyph::of(file, index, character))?;
        found.entry(character).or_insert_with(|| order.iter().find_map(in_face)).clone()
    }
}
