//! Generates the window's TypeScript types from the API's Rust ones, and fails when the committed file has drifted.

use std::collections::BTreeMap;
use std::path::Path;

use ts_rs::{Config, TS, TypeVisitor};

const HEADER: &str = "// Generated from the Rust types of the control API by `npm run generate`. Do not edit.\n";

pub(super) struct Types {
    config: Config,
    declarations: BTreeMap<String, String>,
}

impl Types {
    /// Adds a type and all that it refers to.
    pub fn add<T: TS + 'static>(&mut self) -> &mut Self {
        self.visit::<T>();
        self
    }
}

impl TypeVisitor for Types {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_none() {
            return;
        }
        let name = T::ident(&self.config);
        let declaration = format!("\n{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
        if let Some(earlier) = self.declarations.insert(name.clone(), declaration.clone()) {
            return assert_eq!(earlier, declaration, "two types are named {name}: rename one with #[ts(rename)]");
        }
        T::visit_dependencies(self);
    }
}

#[test]
fn generated_bindings_match_the_rust_types() {
    let mut types = Types { config: Config::default().with_large_int("number"), declarations: BTreeMap::new() };
    let modules = [
        super::activity::types,
        super::agent_settings::types,
        super::agents::types,
        super::approvals::types,
        super::apps::types,
        super::auth::types,
        super::clients::types,
        super::contacts::types,
        super::demo::types,
        super::desktop::types,
        super::events::types,
        super::exports::types,
        super::gallery::types,
        super::hosted::types,
        super::mail::types,
        super::model::types,
        super::order_backend::types,
        super::orders::types,
        super::provenance::types,
        super::rehearsals::types,
        super::remarkable::types,
        super::rules::types,
        super::runs::types,
        super::secrets::types,
        super::settings::types,
        super::status::types,
        super::storage::types,
        super::tools::types,
        super::undo::types,
        super::vaults::types,
    ];
    modules.iter().for_each(|add| add(&mut types));
    let generated = types.declarations.into_values().fold(HEADER.to_owned(), |text, declaration| text + &declaration);

    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../ui/src/api/types.ts");
    if std::env::var_os("SALVER_GENERATE").is_some() {
        std::fs::write(&file, &generated).unwrap();
    }
    assert!(
        std::fs::read_to_string(file).unwrap() == generated,
        "ui/src/api/types.ts is out of date: run `npm run generate`"
    );
}
