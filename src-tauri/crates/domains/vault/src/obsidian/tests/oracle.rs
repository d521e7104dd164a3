//! Agreement with dumps that Obsidian's own parser made, in the public samples.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::obsidian::note::{Structure, headings, lines};
use crate::obsidian::resolve::Resolver;
use crate::path::VaultPath;

pub(super) fn samples() -> Option<PathBuf> {
    let beside = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../../../shared/samples");
    let folder = std::env::var_os("SALVER_SAMPLES").map_or(beside, PathBuf::from).join("vault/obsidian-tasks");
    if !folder.exists() {
        assert!(std::env::var_os("CI").is_none(), "{} is missing: set SALVER_SAMPLES", folder.display());
        eprintln!("skipped, because {} is missing", folder.display());
    }
    folder.exists().then_some(folder)
}

pub(super) fn read(file: PathBuf) -> Value {
    serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap()
}

fn path(text: &str) -> VaultPath {
    serde_json::from_value(text.into()).unwrap()
}

/// Every file that Obsidian knew. The samples hold only its notes.
fn files_of(resolved: &Value) -> Vec<VaultPath> {
    let named = resolved.as_object().unwrap().iter();
    let mut files: Vec<_> =
        named.flat_map(|(source, targets)| targets.as_object().unwrap().keys().chain([source])).collect();
    files.sort();
    files.dedup();
    files.into_iter().map(|file| path(file)).collect()
}

#[test]
fn headings_links_tags_and_properties_are_those_of_the_dumps() {
    let Some(folder) = samples().map(|folder| folder.join("obsidian-oracle")) else { return };
    let files = files_of(&read(folder.join("metadataCache/resolvedLinks.json")));
    let resolver = Resolver::new(&files);
    let dumps: Vec<_> =
        folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|file| file.is_file()).collect();
    assert_eq!(dumps.len(), 89);

    for dump in dumps.into_iter().map(read) {
        let (text, source) = (dump["fileContents"].as_str().unwrap(), path(dump["filePath"].as_str().unwrap()));
        let (ours, theirs) = (Structure::of(text), &dump["cachedMetadata"]);
        let listed = |name: &str, view: fn(&Value) -> Value| {
            Value::from_iter(theirs[name].as_array().into_iter().flatten().map(view))
        };

        let headings =
            headings(text).into_iter().map(|it| json!([it.text, it.level, lines::number(text, it.lines.start) - 1]));
        let heading = |it: &Value| json!([it["heading"], it["level"], it["position"]["start"]["line"]]);
        assert_eq!(Value::from_iter(headings), listed("headings", heading), "{source}");
        for (name, kind) in [("links", (false, false)), ("embeds", (true, false)), ("frontmatterLinks", (false, true))]
        {
            let links = ours.links.iter().filter(|link| (link.is_embed, link.is_property) == kind);
            let links = links.map(|link| json!([link.path.clone() + &link.part, text[link.whole.clone()]]));
            assert_eq!(Value::from_iter(links), listed(name, |it| json!([it["link"], it["original"]])), "{source}");
        }
        assert_eq!(Value::from_iter(ours.tags.iter().map(|tag| format!("#{tag}"))), dump["getAllTags"], "{source}");
        assert_eq!(ours.properties, theirs["frontmatter"].as_object().cloned().unwrap_or_default(), "{source}");
        for (link, target) in dump["resolveLinkToPath"].as_object().unwrap() {
            assert_eq!(
                json!(resolver.resolve(link.split('#').next().unwrap(), &source)),
                *target,
                "{link} in {source}"
            );
        }
    }
}

#[test]
fn every_link_in_the_demo_vault_leads_where_obsidian_says() {
    let Some(folder) = samples() else { return };
    let resolved = read(folder.join("obsidian-oracle/metadataCache/resolvedLinks.json"));
    let files = files_of(&resolved);
    let (resolver, mut compared, mut differing) = (Resolver::new(&files), 0, Vec::new());
    for source in files.iter().filter(|file| file.is_note()) {
        let Ok(text) = std::fs::read_to_string(folder.join("demo-vault").join(source)) else { continue };
        let mut counts = BTreeMap::<_, u32>::new();
        for link in Structure::of(&text).links {
            resolver.resolve(&link.path, source).into_iter().for_each(|target| *counts.entry(target).or_default() += 1);
        }
        if json!(counts) != resolved[source.as_str()] {
            differing.push(source.as_str());
            eprintln!("{source}: {} against {}", json!(counts), resolved[source.as_str()]);
        }
        compared += 1;
    }
    // The dump lists this note's one link neither as resolved nor as unresolved, so it is older than the note.
    assert_eq!(differing, ["How To/Find tasks in notes with particular tag.md"]);
    assert!(compared > 150, "only {compared} notes were compared");
}
