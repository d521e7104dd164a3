//! Every module's sample data.

use salver_api::{Routes, endpoints};
use salver_core::Result;
use salver_module::SamplesChange;

use crate::App;

endpoints! {
    AddSamples = POST "/demo" -> SamplesChange;
    RemoveSamples = DELETE "/demo" -> SamplesChange;
}

pub(super) fn routes(app: App) -> Routes {
    Routes::with(app)
        .serve(|app, AddSamples {}| change(app, true))
        .serve(|app, RemoveSamples {}| change(app, false))
        .finish()
}

async fn change(app: App, is_adding: bool) -> Result<SamplesChange> {
    let mut whole = SamplesChange::default();
    for samples in &app.modules.samples {
        let change = if is_adding { samples.add().await? } else { samples.remove().await? };
        whole.notes.extend(change.notes);
        whole.facts.extend(change.facts);
    }
    Ok(whole)
}
