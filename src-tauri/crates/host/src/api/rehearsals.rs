//! Rehearsing an agent, and applying or dropping what it planned.

use salver_agents::{Applying, Rehearsal, Run, Wish};
use salver_api::{Routes, endpoints};

use crate::App;

endpoints! {
    Rehearse = POST "/agents/{id}/rehearsals" (id: String) body(Wish) -> Run;
    GetRehearsal = GET "/rehearsals/{id}" (id: String) -> Rehearsal;
    TickEffect = PUT "/rehearsals/{id}/ticks/{effect}" (id: String, effect: String) body(bool) -> ();
    /// An effect that is stale or fails is not a failure of the request: its state shows it.
    ApplyRehearsal = POST "/rehearsals/{id}/apply" (id: String) body(Applying) -> Rehearsal;
    DropRehearsal = POST "/rehearsals/{id}/drop" (id: String) -> Rehearsal;
}

pub(super) fn routes(app: App) -> Routes {
    Routes::with(app.agents)
        .serve(async |agents, Rehearse { id, body }| agents.rehearse(&id, body).await)
        .serve(async |agents, GetRehearsal { id }| agents.rehearsal(&id).await)
        .serve(async |agents, TickEffect { id, effect, body }| agents.tick_effect(&id, &effect, body).await)
        .serve_signed(async |agents, owner, ApplyRehearsal { id, body }| {
            agents.apply_rehearsal(&id, body, &owner.signature()).await
        })
        .serve(async |agents, DropRehearsal { id }| agents.drop_rehearsal(&id).await)
        .finish()
}
