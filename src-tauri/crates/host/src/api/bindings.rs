//! Generates the window's client from the endpoints, and fails when the committed files have drifted.

use std::path::Path;

use salver_api::TypeScript;
use salver_core::home::Home;

use crate::{App, modules};

#[tokio::test(flavor = "multi_thread")]
async fn generated_client_matches_the_endpoints() {
    let scratch = tempfile::tempdir().unwrap();
    let (app, unstarted, _lock) =
        App::open(Home::at(scratch.path()).unwrap(), modules::BUILT_IN.to_vec()).await.unwrap();
    let mut typescript = TypeScript::default();
    for routes in [super::routes(&app), super::auth::open_routes(app.clone()), unstarted.routes] {
        routes.describe(&mut typescript);
    }
    salver_module::connection::describe(&app.modules.connections, &mut typescript);

    for (name, generated) in [("types.ts", typescript.types()), ("endpoints.ts", typescript.endpoints())] {
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../ui/src/api").join(name);
        if std::env::var_os("SALVER_GENERATE").is_some() {
            std::fs::write(&file, &generated).unwrap();
        }
        let committed = std::fs::read_to_string(file).unwrap();
        assert!(committed == generated, "ui/src/api/{name} is out of date: run `npm run generate`");
    }
}
