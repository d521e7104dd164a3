//! Looking at what a planned change says, since a misled model can leak or wreck by writing alone.

mod code;
mod fields;
mod live;
mod stray;
mod templates;
#[cfg(test)]
mod tests;
mod wear;

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use salver_core::Result;
use salver_core::settings::Values;
use salver_core::text::{clip, one_line};
use salver_core::tool::{Author, Consent, Plan, Reach, Rewrite};

use self::live::Live;
use super::Visit;
use super::files::{Change, VaultPath};
use super::index::{Query, Scope, text_of};

const MOST_NAMED: usize = 10;
const MOST_CUT: usize = 500;
/// How many of the notes that mention a picture or a script are opened, to see whether it is live in one.
const MOST_OPENED: usize = 20;

/// The pictures and scripts that were lately taken out of a note, perhaps to be put into another.
#[derive(Clone, Default)]
pub struct Cut(Arc<Mutex<VecDeque<Live>>>);

pub fn vet(mut plan: Plan<Change>, vault: &Visit, settings: &Values) -> Result<Plan<Change>> {
    let mut added = Vec::new();
    for rewrite in plan.rewrites.iter_mut().filter(|rewrite| !rewrite.key.is_empty()) {
        added.extend(added_by(rewrite, vault));
        if rewrite.author == Author::Caller {
            rewrite.plural = "notes";
            rewrite.measure = Some(wear::between);
            rewrite.boilerplate = if rewrite.before.is_empty() { templates::text(&vault.view) } else { String::new() };
        }
    }
    added.retain(|part| !part.is_allowed(settings));
    let (joining, new): (Vec<_>, Vec<_>) =
        without_known(added, vault)?.into_iter().partition(|part| matches!(part, Live::Joining(_)));
    if !joining.is_empty() {
        plan.harm = Some("It adds a query that joins texts, and so could put a remote picture together.".into());
    }
    let Some(first) = new.first() else { return Ok(plan) };
    let reason = match first {
        Live::Load(_) => {
            "A viewer would fetch from a host that you have not allowed, which then learns all that is in the address."
        }
        _ => "This adds a script, which a viewer or a plugin may run with all of your rights.",
    };
    for part in new.iter().take(MOST_NAMED) {
        let verb = if matches!(part, Live::Load(_)) { "It would load" } else { "It would run" };
        plan.preview = plan.preview.warning(format!("{verb} {}", clip(&one_line(part.text()), 400)));
    }
    if new.len() > MOST_NAMED {
        plan.preview = plan.preview.warning(format!("It may load or run {} more.", new.len() - MOST_NAMED));
    }
    let reason = match &plan.consent {
        Consent::Needed { reason: other } => format!("{reason} {other}"),
        Consent::ByPolicy | Consent::Given => reason.to_owned(),
    };
    Ok(Plan { reach: Reach::Onward, ..plan.ask(reason) })
}

fn added_by(rewrite: &Rewrite, vault: &Visit) -> Vec<Live> {
    let before = live::parts(rewrite.moved_from.as_ref().unwrap_or(&rewrite.key), &rewrite.before);
    let after = live::parts(&rewrite.key, &rewrite.after);
    // What only an earlier plan would leave has never been in the vault.
    if vault.view.planned_files().next().is_none() {
        let mut cut = vault.cut.0.lock();
        before.difference(&after).take(MOST_CUT).for_each(|part| cut.push_front(part.clone()));
        cut.truncate(MOST_CUT);
    }
    after.difference(&before).cloned().collect()
}

/// What another note or a template already loads or runs carries nothing new. From the first that is not found there,
/// the owner is asked anyway, so the rest are not looked for.
fn without_known(mut parts: Vec<Live>, Visit { view, indexes, cut, .. }: &Visit) -> Result<Vec<Live>> {
    if parts.is_empty() {
        return Ok(parts);
    }
    // An address with escapes is also a part without them, which no search finds. Its note must be opened before that.
    parts.sort_by_cached_key(|part| {
        (matches!(part, Live::Joining(_)), !part.text().contains(['\\', ';']), part.clone())
    });
    parts.dedup();
    let mut known: HashSet<_> = cut.0.lock().iter().cloned().collect();
    let everywhere = Scope { folder: VaultPath::default(), tag: None };
    for part in &parts {
        if known.contains(part) {
            continue;
        }
        let line = part.text().lines().map(str::trim).max_by_key(|line| line.len()).unwrap_or_default();
        let query = Query::pattern(&regex::escape(&line[..line.floor_char_boundary(200)]))?;
        for file in indexes.of(view)?.search(view, &query, &everywhere, MOST_OPENED)?.best {
            known.extend(live::parts(
                file.entry.path.as_str(),
                text_of(view, &file.entry).unwrap_or_default().as_bytes(),
            ));
        }
        if !known.contains(part) {
            break;
        }
    }
    parts.retain(|part| !known.contains(part));
    Ok(parts)
}
