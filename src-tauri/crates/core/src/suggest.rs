//! "Did you mean" for names.

/// The candidates that look most like `wanted`, best first.
pub fn nearest<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>, most: usize) -> Vec<&'a str> {
    let fold = |name: &str| name.to_lowercase().replace(['_', '-', ' '], "");
    let wanted = fold(wanted);
    let likeness = |candidate: &str| {
        let candidate = fold(candidate);
        let part =
            wanted.len().min(candidate.len()) > 3 && (candidate.contains(&wanted) || wanted.contains(&candidate));
        strsim::normalized_damerau_levenshtein(&wanted, &candidate).max(if part { 0.7 } else { 0.0 })
    };
    let mut scored: Vec<_> =
        candidates.into_iter().map(|name| (likeness(name), name)).filter(|(score, _)| *score >= 0.5).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(most).map(|(_, name)| name).collect()
}

/// " Did you mean x or y?", or nothing when no candidate is near.
pub fn hint<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    match nearest(wanted, candidates, 2).as_slice() {
        [] => String::new(),
        names => format!(" Did you mean {}?", names.join(" or ")),
    }
}
