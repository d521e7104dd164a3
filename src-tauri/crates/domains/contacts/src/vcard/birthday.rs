//! Writing a birthday as the card's version spells it.

use jiff::civil::Date;
use salver_core::{Error, Result};

use super::Card;
use super::person::NO_YEAR;

impl Card {
    /// An empty text removes it.
    pub(super) fn set_birthday(&mut self, typed: &str) -> Result<()> {
        self.remove(self.positions("BDAY"));
        if typed.is_empty() {
            return Ok(());
        }
        // That year is a leap year.
        let without_year = typed.strip_prefix("--").map(|day| format!("{NO_YEAR}-{day}"));
        let whole = without_year.as_deref().unwrap_or(typed);
        let date = whole.parse::<Date>().ok().filter(|date| date.to_string() == whole).ok_or_else(|| {
            Error::invalid(format!("{typed:?} is not a birthday, such as 1985-03-21, or --03-21 with no year."))
        })?;
        match (self.is_version_4(), without_year.is_some()) {
            (true, true) => self.add("BDAY", &date.strftime("--%m%d").to_string()),
            (true, false) => self.add("BDAY", &date.strftime("%Y%m%d").to_string()),
            (false, true) => self.add(&format!("BDAY;X-APPLE-OMIT-YEAR={NO_YEAR}"), whole),
            (false, false) => self.add("BDAY", whole),
        }
        Ok(())
    }
}

#[test]
fn a_birthday_is_written_for_its_version_and_reads_back() {
    let card = |version: &str| {
        Card::all_in(&format!("BEGIN:VCARD\r\nVERSION:{version}\r\nBDAY:19700101\r\nEND:VCARD\r\n")).remove(0)
    };
    let cases = [
        ("3.0", "1985-03-21", "BDAY:1985-03-21"),
        ("3.0", "--02-29", "BDAY;X-APPLE-OMIT-YEAR=1604:1604-02-29"),
        ("4.0", "1985-03-21", "BDAY:19850321"),
        ("4.0", "--02-29", "BDAY:--0229"),
    ];
    for (version, typed, line) in cases {
        let mut card = card(version);
        card.set_birthday(typed).unwrap();
        assert_eq!(card.text(), format!("BEGIN:VCARD\r\nVERSION:{version}\r\n{line}\r\nEND:VCARD\r\n"));
        assert_eq!(card.person(String::new()).birthday.as_deref(), Some(typed));
    }
    for typed in ["03/04/1985", "1985-02-29", "--13-01", "21 March", "1985-03-21T10:00"] {
        assert!(card("3.0").set_birthday(typed).is_err(), "{typed}");
    }
}
