//! Where a link leads, by Obsidian's rules.

use std::collections::{HashMap, HashSet};

use super::files::{VaultPath, fold};

/// Files by their folded names, each with its folded path.
#[derive(Clone, Default)]
pub struct Resolver<'a>(HashMap<String, Vec<(String, &'a VaultPath)>>);

impl<'a> Resolver<'a> {
    pub fn new(files: impl IntoIterator<Item = &'a VaultPath>) -> Self {
        let mut resolver = Self::default();
        for path in files {
            resolver.0.entry(fold(path.name())).or_default().push((fold(path.as_str()), path));
        }
        resolver
    }

    /// An exact path wins, then the nearest below the linking note's folder, then the shortest.
    pub fn resolve(&self, link: &str, source: &'a VaultPath) -> Option<&'a VaultPath> {
        if link.is_empty() {
            return Some(source);
        }
        let spellings = [fold(link), fold(link) + ".md"];
        let (wanted, alike) = spellings.iter().find_map(|wanted| {
            let name = wanted.rsplit('/').next().filter(|name| name.contains('.'))?;
            Some((wanted, self.0.get(name)?))
        })?;
        let folder = fold(source.parent().as_str());
        let at = |place: &str| alike.iter().find(|(path, _)| path == place).map(|(_, file)| *file);
        if wanted.starts_with("./") || wanted.starts_with("../") {
            return at(&relative_to(&folder, wanted)?);
        }
        if let Some(from_root) = wanted.strip_prefix('/') {
            return at(from_root);
        }
        let (ending, inside) = (format!("/{wanted}"), format!("{folder}/"));
        let candidates = alike.iter().filter(|(path, _)| path.ends_with(&ending));
        let nearest = || candidates.min_by_key(|(path, _)| (!path.starts_with(&inside), path.len(), path));
        at(wanted).or_else(|| nearest().map(|(_, file)| *file))
    }

    pub fn is_only_one_named(&self, file: &VaultPath) -> bool {
        self.0.get(&fold(file.name())).is_some_and(|alike| alike.len() == 1)
    }
}

/// Whether a link could lead to a file of this name. Cheaper than resolving it.
pub fn could_name(link: &str, folded_name: &str) -> bool {
    let named = fold(link.rsplit('/').next().unwrap_or_default());
    named == folded_name || folded_name.strip_suffix(".md") == Some(&named)
}

pub fn could_name_any(link: &str, folded_names: &HashSet<String>) -> bool {
    let named = fold(link.rsplit('/').next().unwrap_or_default());
    folded_names.contains(&named) || folded_names.contains(&(named + ".md"))
}

fn relative_to(folder: &str, link: &str) -> Option<String> {
    let mut names: Vec<_> = folder.split('/').filter(|name| !name.is_empty()).collect();
    for name in link.split('/') {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()?),
            name => names.push(name),
        }
    }
    Some(names.join("/"))
}
