//! An invitation, its cancellation or a reply to it, as lines of text.

use jiff::Span;
use jiff::civil::DateTime;

use super::Mailbox;
use super::calendar::{Component, Line};

/// A whole calendar may be attached.
const MOST_EVENTS: usize = 10;
const MOST_GUESTS: usize = 20;

#[derive(PartialEq)]
pub struct Event {
    /// What, when, where and who.
    pub facts: String,
    /// Most invitations repeat it as the mail's text.
    pub description: Option<String>,
}

pub fn events(ics: &str) -> Vec<Event> {
    let Some(calendar) = Component::read(ics) else { return Vec::new() };
    let method = calendar.text("METHOD").unwrap_or_default().to_uppercase();
    let read =
        |event: &Component| Event { facts: facts(&calendar, &method, event), description: event.text("DESCRIPTION") };
    let mut events: Vec<_> = calendar.components("VEVENT").take(MOST_EVENTS).map(read).collect();
    let more = calendar.components("VEVENT").count() - events.len();
    if more > 0 {
        events.push(Event { facts: format!("[The attached calendar has {more} more events.]"), description: None });
    }
    events
}

fn facts(calendar: &Component, method: &str, event: &Component) -> String {
    let kind = match method {
        "REPLY" => "Reply to an invitation",
        "COUNTER" => "New time proposed",
        _ if method == "CANCEL" || event.text("STATUS").as_deref() == Some("CANCELLED") => "Cancelled event",
        "REQUEST" => "Invitation",
        _ => "Event",
    };
    let mut guests: Vec<_> = event.lines("ATTENDEE").take(MOST_GUESTS).map(person).collect();
    let more = event.lines("ATTENDEE").count() - guests.len();
    if more > 0 {
        guests.push(format!("and {more} more"));
    }
    let facts = [
        ("What", event.text("SUMMARY")),
        ("When", event.line("DTSTART").map(|start| period(calendar, event, start))),
        ("Repeats", event.text("RRULE")),
        ("Only the occurrence of", event.line("RECURRENCE-ID").map(|line| moment(calendar, line))),
        ("Where", event.text("LOCATION")),
        (
            "Link",
            ["X-GOOGLE-CONFERENCE", "X-MICROSOFT-SKYPETEAMSMEETINGURL", "URL"].iter().find_map(|it| event.text(it)),
        ),
        ("Organizer", event.line("ORGANIZER").map(person)),
        ("Guests", (!guests.is_empty()).then(|| guests.join(", "))),
        ("Comment", event.text("COMMENT")),
    ];
    let lines = facts.into_iter().filter_map(|(name, value)| Some(format!("\n{name}: {}", value?.replace('\n', ", "))));
    format!("[{kind}]{}", lines.collect::<String>())
}

fn person(line: &Line) -> String {
    let address = line.value.split_once(':').map_or(line.value.as_str(), |(_scheme, address)| address).trim();
    let name = line.parameter("CN").filter(|name| !name.is_empty() && *name != address);
    let person = Mailbox { name: name.map(str::to_owned), address: address.to_owned() };
    match line.parameter("PARTSTAT").map(str::to_lowercase).filter(|answer| answer != "needs-action") {
        Some(answer) => format!("{person} ({answer})"),
        None => person.to_string(),
    }
}

fn period(calendar: &Component, event: &Component, start: &Line) -> String {
    let Some(from) = start.time() else { return start.value.clone() };
    let end = event.line("DTEND");
    let after_duration = || from.checked_add(event.text("DURATION")?.parse::<Span>().ok()?).ok();
    let to = end.and_then(Line::time).or_else(after_duration);
    if start.is_whole_day() {
        // The end is the day after the last.
        return match to.and_then(|to| to.yesterday().ok()).filter(|last| *last > from) {
            Some(last) => format!("{} to {}, all day", day(from), day(last)),
            None => format!("{}, all day", day(from)),
        };
    }
    let Some(to) = to else { return moment(calendar, start) };
    let (first_zone, last_zone) = (zone(calendar, start, from), zone(calendar, end.unwrap_or(start), to));
    let first_zone = if first_zone == last_zone { "" } else { first_zone.as_str() };
    let last_day = if to.date() == from.date() { String::new() } else { day(to) + " " };
    format!("{} {}{first_zone} to {last_day}{}{last_zone}", day(from), clock(from), clock(to))
}

fn moment(calendar: &Component, line: &Line) -> String {
    match line.time() {
        Some(at) if line.is_whole_day() => day(at),
        Some(at) => format!("{} {}{}", day(at), clock(at), zone(calendar, line, at)),
        None => line.value.clone(),
    }
}

fn day(at: DateTime) -> String {
    at.strftime("%A %Y-%m-%d").to_string()
}

fn clock(at: DateTime) -> String {
    at.strftime("%H:%M").to_string()
}

/// With its offset, since Outlook calls a zone "Standard Time" in summer too.
fn zone(calendar: &Component, line: &Line, at: DateTime) -> String {
    let Some(name) = line.zone() else { return String::new() };
    match calendar.offset(name, at).filter(|_| name != "UTC").map(|offset| offset.seconds() / 60) {
        Some(minutes) => {
            let sign = if minutes < 0 { '-' } else { '+' };
            format!(" ({name}, UTC{sign}{:02}:{:02})", minutes.abs() / 60, minutes.abs() % 60)
        }
        None => format!(" ({name})"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PACIFIC: &str = "BEGIN:VTIMEZONE\nTZID:Pacific Standard Time\n\
        BEGIN:STANDARD\nDTSTART:16010101T020000\nTZOFFSETTO:-0800\nRRULE:FREQ=YEARLY;BYDAY=1SU;BYMONTH=11\nEND:STANDARD\n\
        BEGIN:DAYLIGHT\nDTSTART:16010101T020000\nTZOFFSETTO:-0700\nRRULE:FREQ=YEARLY;BYDAY=2SU;BYMONTH=3\nEND:DAYLIGHT\n\
        END:VTIMEZONE";

    fn facts_of(method: &str, lines: &str) -> String {
        let ics =
            format!("BEGIN:VCALENDAR\nMETHOD:{method}\n{PACIFIC}\nBEGIN:VEVENT\n{lines}\nEND:VEVENT\nEND:VCALENDAR");
        events(&ics.replace('\n', "\r\n")).remove(0).facts
    }

    #[test]
    fn times_keep_their_zone() {
        let cases = [
            (
                "DTSTART;TZID=Pacific Standard Time:20270706T090000\nDURATION:PT1H30M",
                "Tuesday 2027-07-06 09:00 to 10:30 (Pacific Standard Time, UTC-07:00)",
            ),
            (
                "DTSTART;TZID=\"Pacific Standard Time\":20270112T090000",
                "Tuesday 2027-01-12 09:00 (Pacific Standard Time, UTC-08:00)",
            ),
            (
                "DTSTART;TZID=Asia/Kolkata:20270112T230000\nDTEND:20270113T060000Z",
                "Tuesday 2027-01-12 23:00 (Asia/Kolkata, UTC+05:30) to Wednesday 2027-01-13 06:00 (UTC)",
            ),
            ("DTSTART;VALUE=DATE:20270112\nDTEND;VALUE=DATE:20270113", "Tuesday 2027-01-12, all day"),
            ("DTSTART;VALUE=DATE:20270112\nDURATION:P2D", "Tuesday 2027-01-12 to Wednesday 2027-01-13, all day"),
            ("DTSTART:soon", "soon"),
        ];
        for (lines, expected) in cases {
            assert_eq!(facts_of("REQUEST", lines), format!("[Invitation]\nWhen: {expected}"));
        }
    }

    #[test]
    fn a_reply_and_a_cancellation_say_what_they_are() {
        let reply =
            "ATTENDEE;CN=\"Lee: Ann\";PARTSTAT=DECLINED:mailto:ann@x.te\n st\nBEGIN:VALARM\nSUMMARY:Ring\nEND:VALARM";
        assert_eq!(facts_of("REPLY", reply), "[Reply to an invitation]\nGuests: \"Lee: Ann\" <ann@x.test> (declined)");
        assert_eq!(
            facts_of("CANCEL", "RECURRENCE-ID;VALUE=DATE:20270112\nLOCATION:Quay 1\\, C:\\\\new\\nBergen"),
            "[Cancelled event]\nOnly the occurrence of: Tuesday 2027-01-12\nWhere: Quay 1, C:\\new, Bergen"
        );
    }
}
