//! The window's side: a function for each endpoint, and the types that those take and answer.

use std::collections::{BTreeMap, BTreeSet};

use ts_rs::{Config, TS, TypeVisitor};

use crate::{Download, Endpoint, Lines, Upload};

const HEADER: &str = "// Generated from the control API's Rust declarations by `npm run generate`. Do not edit.\n";

pub struct TypeScript {
    config: Config,
    /// Both maps hold TypeScript source, keyed by the name that it declares.
    types: BTreeMap<String, String>,
    functions: BTreeMap<String, String>,
}

impl Default for TypeScript {
    fn default() -> Self {
        Self { config: Config::default().with_large_int("number"), types: BTreeMap::new(), functions: BTreeMap::new() }
    }
}

impl TypeScript {
    /// Returns the type's TypeScript name. It also declares the type, and every type that it refers to.
    pub fn name_of<T: TS + 'static>(&mut self) -> String {
        self.visit::<T>();
        T::visit_generics(self);
        T::name(&self.config)
    }

    /// Declares a type that no Rust type stands for.
    pub fn declare(&mut self, name: &str, definition: &str) {
        self.types.insert(name.to_owned(), format!("\nexport type {name} = {definition};\n"));
    }

    pub(crate) fn add<E>(&mut self)
    where
        E: Endpoint<Query: DescribedArgument, Body: DescribedArgument, Reply: DescribedReply>,
    {
        let mut arguments: Vec<_> = E::parameters(self).iter().map(|(name, kind)| format!("{name}: {kind}")).collect();
        let mut options = Vec::new();
        for (name, kind) in [("query", E::Query::kind(self)), ("body", E::Body::kind(self))] {
            if let Some(kind) = kind {
                arguments.push(format!("{name}: {kind}"));
                options.push(name);
            }
        }
        if E::Reply::CAN_BE_ABORTED {
            arguments.push("signal?: AbortSignal".into());
            options.push("signal");
        }
        let receiver = E::Reply::receiver(self);
        let name = E::NAME[..1].to_lowercase() + &E::NAME[1..];
        let docs = if E::DOCS.is_empty() { String::new() } else { format!("  /**{} */\n", E::DOCS) };
        let path = E::PATH.replace('{', "${encodeURIComponent(").replace('}', ")}");
        let options = if options.is_empty() { String::new() } else { format!(", {{ {} }}", options.join(", ")) };
        let call = format!("{receiver}('{}', `{path}`{options})", E::METHOD);
        let earlier =
            self.functions.insert(name.clone(), format!("{docs}  {name}: ({}) => {call},\n", arguments.join(", ")));
        assert!(earlier.is_none(), "two endpoints are named {}", E::NAME);
    }

    /// The text of `types.ts`.
    pub fn types(&self) -> String {
        self.types.values().fold(HEADER.to_owned(), |text, declaration| text + declaration)
    }

    /// The text of `endpoints.ts`.
    pub fn endpoints(&self) -> String {
        let functions: String = self.functions.values().map(String::as_str).collect();
        let code = functions.lines().filter(|line| !line.starts_with("  /**"));
        let words: BTreeSet<_> = code.flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric())).collect();
        let used = words.into_iter().filter(|word| self.types.contains_key(*word));
        let imports = used.fold(String::new(), |text, name| text + "  " + name + ",\n");
        format!(
            "{HEADER}import {{ blob, json, lines }} from './client.ts';\nimport type {{\n{imports}}} from './types.ts';\n\n\
             export const api = {{\n{functions}}};\n"
        )
    }
}

impl TypeVisitor for TypeScript {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_none() {
            return;
        }
        let name = T::ident(&self.config);
        let declaration = format!("\n{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
        match self.types.insert(name.clone(), declaration.clone()) {
            Some(earlier) => {
                assert_eq!(earlier, declaration, "two types are named {name}: rename one with #[ts(rename)]")
            }
            None => T::visit_dependencies(self),
        }
    }
}

/// An endpoint's query or body.
pub trait DescribedArgument {
    /// `None` when the endpoint takes no such argument.
    fn kind(typescript: &mut TypeScript) -> Option<String>;
}

impl DescribedArgument for () {
    fn kind(_: &mut TypeScript) -> Option<String> {
        None
    }
}

impl<T: TS + 'static> DescribedArgument for (T,) {
    fn kind(typescript: &mut TypeScript) -> Option<String> {
        Some(typescript.name_of::<T>())
    }
}

impl<const MOST_BYTES: usize> DescribedArgument for (Upload<MOST_BYTES>,) {
    fn kind(_: &mut TypeScript) -> Option<String> {
        Some("Blob".into())
    }
}

pub trait DescribedReply {
    const CAN_BE_ABORTED: bool = true;

    /// The function in `client.ts` that fetches such a reply.
    fn receiver(typescript: &mut TypeScript) -> String;
}

impl<T: TS + 'static> DescribedReply for T {
    const CAN_BE_ABORTED: bool = false;

    fn receiver(typescript: &mut TypeScript) -> String {
        format!("json<{}>", typescript.name_of::<T>())
    }
}

impl DescribedReply for Download {
    fn receiver(_: &mut TypeScript) -> String {
        "blob".into()
    }
}

impl<T: TS + 'static> DescribedReply for Lines<T> {
    fn receiver(typescript: &mut TypeScript) -> String {
        format!("lines<{}>", typescript.name_of::<T>())
    }
}
