//! A card of version 4 as version 3, for an address book that takes no other. Apple's names stand in for what it lacks.

use super::line::escaped;
use super::person::{NO_YEAR, date, reachable_at};
use super::{Card, Line};

impl Card {
    /// A property that has no older form stays as it is, which version 3 allows.
    pub fn as_version_3(&self) -> Self {
        let mut card = self.clone();
        if self.is_version_4() {
            card.lines = self.lines.iter().map(older).collect();
            if card.named("N").next().is_none() {
                card.add("N", ";;;;");
            }
        }
        card
    }
}

fn older(line: &Line) -> Line {
    let (mut name, mut value) = (line.name.as_str(), line.value.clone());
    let mut parameters: Vec<_> = line.parameters().filter_map(older_parameter).collect();
    let is_picture = ["PHOTO", "LOGO", "SOUND", "KEY"].contains(&name);
    let mut set_type = |new: Option<String>| {
        parameters.retain(|it| !it.starts_with("VALUE="));
        parameters.extend(new);
    };
    match name {
        "VERSION" => value = "3.0".into(),
        "KIND" if line.text().eq_ignore_ascii_case("group") => name = "X-ADDRESSBOOKSERVER-KIND",
        "KIND" if line.text().eq_ignore_ascii_case("org") => (name, value) = ("X-ABSHOWAS", "COMPANY".into()),
        "MEMBER" => name = "X-ADDRESSBOOKSERVER-MEMBER",
        "TEL" if value.starts_with("tel:") => {
            value = escaped(&reachable_at(line));
            set_type(None);
        }
        "GEO" if value.starts_with("geo:") => {
            value = value.trim_start_matches("geo:").split([',', ';']).take(2).collect::<Vec<_>>().join(";");
            set_type(None);
        }
        "BDAY" | "ANNIVERSARY" => {
            name = if name == "BDAY" { name } else { "X-ANNIVERSARY" };
            if let Some(day) = date(line).strip_prefix("--").filter(|day| day.len() == "04-15".len()) {
                value = format!("{NO_YEAR}-{day}");
                set_type(Some(format!("X-APPLE-OMIT-YEAR={NO_YEAR}")));
            }
        }
        _ if line.is_data_uri() => {
            if let Some((media_type, data)) = line.text().split_once(";base64,") {
                let kind = media_type.split_once('/').map(|(_, kind)| format!(";TYPE={}", kind.to_uppercase()));
                set_type(Some(format!("ENCODING=b{}", kind.unwrap_or_default())));
                value = data.to_owned();
            }
        }
        _ if is_picture && !line.is_binary() && value.contains("://") => set_type(Some("VALUE=uri".into())),
        _ => {}
    }
    let name = line.group().map_or_else(|| name.to_owned(), |group| format!("{group}.{name}"));
    parameters.insert(0, name);
    Line::new(&parameters.join(";"), &value, line.ending())
}

/// Version 3 knows a favourite but no further order, and no quotes around a list of types.
fn older_parameter((name, value): (String, &str)) -> Option<String> {
    match name.as_str() {
        "PREF" => (value == "1").then(|| "TYPE=pref".into()),
        "TYPE" if !value.contains([':', ';']) => Some(format!("TYPE={}", value.trim_matches('"'))),
        _ => Some(format!("{name}={value}")),
    }
}

#[test]
fn each_line_takes_its_older_form() {
    let cases = [
        ("VERSION:4.0", "VERSION:3.0"),
        ("KIND:group", "X-ADDRESSBOOKSERVER-KIND:group"),
        ("KIND:org", "X-ABSHOWAS:COMPANY"),
        ("MEMBER:urn:uuid:1", "X-ADDRESSBOOKSERVER-MEMBER:urn:uuid:1"),
        ("a.TEL;VALUE=uri;TYPE=\"work,cell\";PREF=1:tel:+1-555;ext=2", "a.TEL;TYPE=work,cell;TYPE=pref:+1-555\\;ext=2"),
        ("BDAY:--0415", "BDAY;X-APPLE-OMIT-YEAR=1604:1604-04-15"),
        ("ANNIVERSARY:20090808", "X-ANNIVERSARY:20090808"),
        ("GEO:geo:59.9,10.7", "GEO:59.9;10.7"),
        ("PHOTO:data:image/jpeg;base64,QUJD", "PHOTO;ENCODING=b;TYPE=JPEG:QUJD"),
        ("PHOTO:https://example.test/a.jpg", "PHOTO;VALUE=uri:https://example.test/a.jpg"),
        ("GENDER:F", "GENDER:F"),
    ];
    for (new, old) in cases {
        assert_eq!(older(&Line::all_in(new)[0]).raw.trim_end(), old);
    }
}
