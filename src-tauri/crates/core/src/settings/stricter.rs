//! Decides which parts of a hand edit take effect while the file may still be changing. Only changes that are known to
//! be stricter do, so a setting that is not listed as a [`StricterWhen`] waits.

use serde_json::Value as Json;

use super::edit::{self, Edit};
use super::values::{Approvals, Limits, Values};

/// The way in which one setting gets stricter.
#[derive(Clone, Copy)]
pub enum Stricter {
    /// A smaller number is stricter. The field is the setting's default.
    Lower(f64),
    /// A larger number is stricter. The field is the setting's default.
    Higher(f64),
    /// `true` is stricter.
    On,
    /// Adding to the list is stricter.
    More,
    /// Removing from the list is stricter.
    Fewer,
    /// As `Fewer`, but an absent list allows everything, so any list is stricter than none.
    FewerOrAll,
    /// Removing the setting is stricter.
    Gone,
    /// "deny" is stricter than "ask", which is stricter than "allow".
    Policy,
    /// The setting guards nothing, so any value that is written takes effect at once.
    Harmless,
}

/// A setting's dotted key, and the way in which it gets stricter. In the key, `*` matches every name.
pub type StricterWhen = (&'static str, Stricter);

pub(super) fn of_core() -> Vec<StricterWhen> {
    let (approvals, limits) = (Approvals::default(), Limits::default());
    vec![
        ("paused", Stricter::On),
        ("disabled_servers", Stricter::More),
        ("policy.*", Stricter::Policy),
        ("approvals.hold_seconds", Stricter::Harmless),
        ("approvals.expire_hours", Stricter::Lower(approvals.expire_hours)),
        ("approvals.distrust_minutes", Stricter::Higher(approvals.distrust_minutes)),
        ("limits.calls_per_second", Stricter::Lower(limits.calls_per_second.into())),
        ("limits.pending_approvals", Stricter::Lower(limits.pending_approvals.into())),
        ("window.*", Stricter::Harmless),
    ]
}

/// Returns the settings in force, changed only where `written` is stricter.
pub(super) fn tightened(in_force: &Values, written: &Values, stricter_edits: &[StricterWhen]) -> Values {
    let (old, new) = (Json::Object(in_force.tables().clone()), Json::Object(written.tables().clone()));
    let mut edits = Vec::new();
    for (key, stricter) in stricter_edits {
        let mut places = vec![(Vec::new(), &old, &new)];
        for part in key.split('.') {
            places = places.into_iter().flat_map(|place| descend(place, part)).collect();
        }
        for (key, old, new) in places {
            let value = stricter.of(old, new).filter(|value| value != old);
            edits.extend(value.map(|value| Edit::set_json(&key, &value)));
        }
    }
    // This fails only for a section that is not a table, and such a section allows nothing.
    edit::apply(&in_force.text, edits).and_then(|text| Values::parse(&text)).unwrap_or_else(|_| in_force.clone())
}

/// A key, with its old and its new value. Null is no value.
type Place<'a> = (Vec<&'a str>, &'a Json, &'a Json);

fn descend<'a>((key, old, new): Place<'a>, part: &'a str) -> Vec<Place<'a>> {
    let mut names = vec![part];
    if part == "*" {
        let tables = [old, new].into_iter().filter_map(Json::as_object);
        names = tables.flat_map(|table| table.keys().map(String::as_str)).collect();
        names.sort_unstable();
        names.dedup();
    }
    names.into_iter().map(|name| ([key.as_slice(), &[name]].concat(), &old[name], &new[name])).collect()
}

impl Stricter {
    /// Returns the value that takes effect at once, or `None` if the old one stays for now.
    fn of(self, old: &Json, new: &Json) -> Option<Json> {
        let items = |list: &Json| list.as_array().cloned().unwrap_or_default();
        let is_stricter = match self {
            Self::Lower(usual) => number(new, usual)? < number(old, usual)?,
            Self::Higher(usual) => number(new, usual)? > number(old, usual)?,
            Self::On => *new == true,
            Self::Gone => new.is_null(),
            Self::Harmless => !new.is_null(),
            // No tool's default is to deny, so "ask" is never looser than having no entry.
            Self::Policy => *old == "allow" || *new == "deny" || *new == "ask" && old.is_null(),
            Self::FewerOrAll if old.is_null() || new.is_null() => old.is_null(),
            Self::Fewer | Self::FewerOrAll => {
                let (mut kept, written) = (old.as_array()?.clone(), items(new));
                // Tables are matched by name, so one that was only edited is not taken as removed. It keeps its old
                // form for now.
                let is_same = |a: &Json, b: &Json| a == b || a["name"].is_string() && a["name"] == b["name"];
                kept.retain(|item| written.iter().any(|other| is_same(item, other)));
                return Some(kept.into());
            }
            Self::More => {
                let mut all = items(old);
                let added: Vec<_> = new.as_array()?.iter().filter(|item| !all.contains(item)).cloned().collect();
                all.extend(added);
                return Some(all.into());
            }
        };
        is_stricter.then(|| new.clone())
    }
}

/// An amount of money may be written in quotes.
fn number(value: &Json, usual: f64) -> Option<f64> {
    if value.is_null() { Some(usual) } else { value.as_f64().or_else(|| value.as_str()?.parse().ok()) }
}
