//! Whether an expression that a query shows could load something. That takes both the signs that start a picture or a
//! tag, and an address.

use super::pieces::{self, Piece};

/// One expression whose value is shown, with the `FLATTEN` and `GROUP BY` clauses that it draws on.
#[derive(Clone, Default)]
pub(super) struct Column {
    /// The fields that it names, as [`pieces::letters`] spells them.
    pub names: Vec<String>,
    pub literals: Vec<String>,
    /// It reads more than the fields that it names.
    pub reads_anything: bool,
    /// It holds the start of a picture or a tag itself.
    pub builds: bool,
    pub recases: bool,
    pub joins: bool,
    /// It takes one unbroken part of a text.
    pub trims: bool,
    /// It can bring signs together that stood apart.
    pub cuts: bool,
    /// What it cuts up may hold signs that are in no field, such as the colon of a date that was turned into text.
    pub cuts_anything: bool,
    /// A lambda or a clause hands values on, so any of them may reach any function.
    pub passes_values: bool,
    /// It joins what are likely to be texts, which `sum(…)` and `+ 1` do not.
    pub joins_texts: bool,
}

impl Column {
    pub fn computes(&self) -> bool {
        self.builds || self.recases || self.joins || self.trims || self.cuts
    }

    pub fn draw_on(&mut self, clause: &Self) {
        for (own, more) in [(&mut self.names, &clause.names), (&mut self.literals, &clause.literals)] {
            own.extend_from_slice(more);
            own.sort();
            own.dedup();
        }
        self.reads_anything |= clause.reads_anything;
        self.builds |= clause.builds;
        self.joins |= clause.joins;
        self.trims |= clause.trims;
        self.cuts |= clause.cuts;
        self.passes_values = true;
    }

    /// Whether the column must be treated as a script, because checking the fields that it names cannot show that it
    /// makes no picture.
    pub fn is_script(&self) -> bool {
        self.builds || self.reads_anything
    }

    /// Whether it could make the start of a picture or a tag of these pieces and its own texts.
    pub fn can_start_markup(&self, all: &[&Piece]) -> bool {
        let texts: Vec<_> = self.values(all).chain(self.literals.iter().map(String::as_str)).collect();
        let any = |test: fn(&str) -> bool| texts.iter().any(|text| test(text));
        // A link or a list that is turned into text brings brackets, and so may another field.
        let has_bracket = self.joins || self.passes_values || self.names.len() > 1 || any(|text| text.contains('['));
        // On a line of its own, such a bracket and a colon define a picture's address.
        let can_define = || any(|text| text.starts_with(':')) && any(|text| text.contains(['\r', '\n']));
        any(pieces::opens_markup)
            || self.joins && any(pieces::ends_in_bang) && (any(pieces::continues_picture) || can_define())
            || self.rearranges() && (any(|text| text.contains('<')) || has_bracket && any(|text| text.contains('!')))
    }

    /// Whether it could make a viewer load something, where `all` are the vault's pieces.
    pub fn can_load(&self, all: &[&Piece]) -> bool {
        self.values(all).any(pieces::opens_markup) || self.can_start_markup(all) && self.can_spell_address(all)
    }

    /// Those of the `new` pieces that could make it load something, where `all` are the vault's.
    pub fn fed_by<'a>(&self, new: &'a [Piece], all: &[&Piece]) -> Vec<&'a Piece> {
        let mut read: Vec<_> = new.iter().filter(|piece| self.reads(piece)).collect();
        let is_open = !read.is_empty() && !self.is_script() && self.can_load(all);
        let takes_host = self.cuts || self.trims || self.literals.iter().any(|text| text.contains("//"));
        read.retain(|Piece { text, .. }| {
            let is_address = pieces::is_address(text) || takes_host && pieces::names_host(text);
            pieces::opens_markup(text) || self.builds && is_address || is_open && pieces::is_part(text)
        });
        read
    }

    fn rearranges(&self) -> bool {
        self.cuts || self.trims && self.joins
    }

    fn can_spell_address(&self, all: &[&Piece]) -> bool {
        let has_slashes = self.names.iter().any(|name| ["etags", "folder", "path", "tags"].contains(&name.as_str()));
        self.rearranges() && (self.cuts_anything || self.passes_values || has_slashes)
            || self.values(all).any(pieces::has_sign_of_address)
            // Unless it is cut off, the space keeps the colon out of an address.
            || self.literals.iter().any(|text| pieces::has_sign_of_address(&text.replace(": ", "")))
    }

    fn values<'a>(&self, all: &[&'a Piece]) -> impl Iterator<Item = &'a str> {
        all.iter().copied().filter(|piece| self.reads(piece)).map(|piece| piece.text.as_str())
    }

    fn reads(&self, piece: &Piece) -> bool {
        self.reads_anything || piece.names.iter().any(|key| self.names.iter().any(|name| key.ends_with(name)))
    }
}
