//! Questions about the properties of many notes.

use salver_core::Result;
use salver_core::tool::Output;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::Reader;
use super::survey::{Survey, given};
use crate::obsidian::Visit;
use crate::obsidian::bases::{self, Request};

const MOST_NAMED: usize = 20;

/// Answers a question about many notes' properties in one call: filters, sorts and groups them, or runs a .base file.
/// Changes nothing. Returns {today, items, total, nextPage}, up to 200 to a page. Inline fields (x:: 1) count too. Just
/// guess a property's name: a near one is taken and named in warnings, or else the error lists the real ones.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct QueryNotes {
    /// An Obsidian Bases expression, such as: status == "lead" && last_contact < today() - "30d". Also
    /// file.hasTag("client"), file.hasLink("Acme"), file.mtime > now() - "1w", company.contains("tea"). A note that
    /// lacks x fails x < y. x.isEmpty() matches every such note, so narrow it by a folder or tag.
    #[serde(rename = "where")]
    filter: Option<String>,
    /// Only notes in this folder and its subfolders, such as People.
    folder: Option<String>,
    /// Properties or expressions to return, such as ["email", "(today() - last_contact).days"]. By default, all
    /// properties.
    select: Option<Vec<String>>,
    /// Such as: last_contact desc, file.name
    sort: Option<String>,
    /// A property or expression, such as status. Adds each group's count.
    group_by: Option<String>,
    /// A .base file to run, such as Clients.base. where narrows it.
    base: Option<String>,
    /// The name of one of the base's views. By default, its first.
    view: Option<String>,
    /// The page to read, from 1 (the default).
    page: Option<i64>,
}

impl Reader for QueryNotes {
    const NAME: &str = "Obsidian_queryNotes";
    const TITLE: &str = "Query notes";

    fn read(self, vault: &Visit) -> Result<Output> {
        let mut survey = Survey::of(vault, self.folder.as_deref())?;
        let request = Request {
            filter: given(self.filter),
            select: self.select.into_iter().flatten().filter_map(|name| given(Some(name))).collect(),
            sort: given(self.sort),
            group_by: given(self.group_by),
            base: given(self.base),
            view: given(self.view),
            page: self.page,
        };
        if request.base.is_none() {
            survey.leave_out_templates();
        }
        let types = survey.settings("types.json");
        let answer = bases::answer(vault, &survey.files, &survey.scope, &types, &request);
        let mut answer = answer.map_err(|error| survey.doubting(error))?;
        // These notes seem to have no properties, so a filter passes them over.
        let broken: Vec<_> = survey.scope.iter().filter(|file| file.has_broken_properties).collect();
        if !broken.is_empty() {
            let paths = broken.iter().take(MOST_NAMED).map(|file| &file.entry.path);
            let paths: Vec<_> = paths.inspect(|path| vault.view.quote_name(path)).collect();
            answer["invalidYaml"] = json!({"total": broken.len(), "paths": paths});
        }
        survey.finish(answer)
    }
}
