//! Checks the text that a planned change writes, since a misled model can leak or destroy data by writing alone.

mod assembly;
mod code;
mod column;
mod expression;
mod fields;
mod live;
mod pieces;
mod query;
mod stray;
mod templates;
#[cfg(test)]
mod tests;
mod tokens;
mod wear;

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use salver_core::Result;
use salver_core::settings::Values;
use salver_core::text::{clip, one_line};
use salver_core::tool::{Author, Consent, Plan, Reach, Rewrite};

pub use self::assembly::{Ingredients, UnderWay};
use self::live::Live;
use super::files::Change;
use super::index::{Hit, Query, Scope, text_of};
use super::{Visit, config};

const MOST_NAMED: usize = 10;
const MOST_CUT: usize = 500;
/// How many of the notes that mention a picture or a script are opened, to see whether it is live in one.
const MOST_OPENED: usize = 20;

/// The pictures and scripts that were lately taken out of a note, perhaps to be put into another.
#[derive(Clone, Default)]
pub struct Cut(Arc<Mutex<VecDeque<Live>>>);

pub fn vet(mut plan: Plan<Change>, vault: &Visit, settings: &Values) -> Result<Plan<Change>> {
    let (mut added, mut pieces, templates) = (Vec::new(), Vec::new(), config::template_places(&vault.view));
    for rewrite in plan.rewrites.iter_mut().filter(|rewrite| !rewrite.key.is_empty()) {
        let (parts, fields) = (added_by(rewrite, vault), assembly::added_pieces(rewrite));
        added.extend(unless_indexed(rewrite, parts, &fields));
        pieces.extend(fields);
        rewrite.is_template = templates::is_among(&templates, &rewrite.label);
        let [before, after] = rewrite.texts();
        let as_template = [if rewrite.moved_from.is_some() { "" } else { before }, after];
        let only_relinks = rewrite.author == Author::Nobody && rewrite.moved_from.is_none();
        if rewrite.is_template && !only_relinks && templates::adds_placeholder(as_template) {
            plan.harm = Some(format!("It adds a line with a placeholder to the template {}.", rewrite.label));
        }
        if rewrite.author == Author::Caller {
            rewrite.plural = "notes";
            rewrite.measure = Some(wear::between);
            if rewrite.before.is_empty() {
                let filled = plan.change.template.as_ref().map(|it| it.owners_lines()).unwrap_or_default();
                rewrite.boilerplate = format!("{}\n{filled}", templates::text(&vault.view, &templates));
            }
        }
    }
    let from_template = plan.change.template.as_ref().map(templates::own_parts).unwrap_or_default();
    added.retain(|part| !part.is_allowed(settings) && !from_template.contains(part));
    let (queries, mut new): (Vec<_>, Vec<_>) =
        without_known(added, vault)?.into_iter().partition(|part| part.as_query().is_some());
    let queries: Vec<_> = queries.iter().map(|query| query.text().to_owned()).collect();
    if queries.iter().flat_map(|query| query::columns(query)).any(|column| column.joins_texts) {
        plan.harm = Some("It adds a query that joins texts, and so could put a remote picture together.".into());
    }
    let cut: Vec<_> = vault.cut.0.lock().iter().filter_map(Live::as_query).map(str::to_owned).collect();
    let mut risks = assembly::risks(queries, pieces, &cut, vault)?;
    risks.retain(|part| !part.is_allowed(settings) && !new.contains(part));
    new.extend(without_known(risks, vault)?);
    let Some(first) = new.first() else { return Ok(plan) };
    let reason = match first {
        Live::Load(_) => {
            "A viewer would fetch from a host that you have not allowed, which then learns all that is in the address."
        }
        Live::Query(_) | Live::Piece(_) => {
            "A query could put a picture together from this, and a viewer would fetch it from wherever it says."
        }
        Live::Script(_) => "This adds a script, which a viewer or a plugin may run with all of your rights.",
    };
    for part in new.iter().take(MOST_NAMED) {
        let verb = match part {
            Live::Load(_) => "It would load",
            Live::Script(_) | Live::Query(_) => "It would run",
            Live::Piece(_) => "A query would use",
        };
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

/// The index keeps the queries and fields of `.md` files only. Those of another file could not be weighed against a
/// later change, so they ask now.
fn unless_indexed(rewrite: &Rewrite, parts: Vec<Live>, fields: &[pieces::Piece]) -> Vec<Live> {
    let extension = live::extension(&rewrite.key);
    if extension == "md" {
        return parts;
    }
    let markup = fields.iter().filter(|piece| extension == "markdown" && pieces::is_markup(&piece.text));
    let parts = parts.into_iter().map(|part| if let Live::Query(query) = part { Live::Script(query) } else { part });
    parts.chain(markup.map(|piece| Live::Piece(piece.text.clone()))).collect()
}

/// Drops the parts that another note or a template already loads or runs, since they add no risk. The search stops at
/// the first part that is not found, because the owner is then asked anyway.
fn without_known(mut parts: Vec<Live>, Visit { view, indexes, cut, .. }: &Visit) -> Result<Vec<Live>> {
    if parts.is_empty() {
        return Ok(parts);
    }
    // An address with escapes is also a part without them, which no search finds. Its note must be opened before that.
    parts.sort_by_cached_key(|part| (matches!(part, Live::Query(_)), !part.text().contains(['\\', ';']), part.clone()));
    parts.dedup();
    let mut known: HashSet<_> = cut.0.lock().iter().cloned().collect();
    let everywhere = Scope::default();
    for part in &parts {
        if known.contains(part) {
            continue;
        }
        let line = part.text().lines().map(str::trim).max_by_key(|line| line.len()).unwrap_or_default();
        let query = Query::pattern(&regex::escape(&line[..line.floor_char_boundary(200)]))?;
        for Hit { file, .. } in indexes.of(view)?.search(view, query, &everywhere, MOST_OPENED)?.best {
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
