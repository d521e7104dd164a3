//! The owner's corrections to a pending request.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Gate;
use crate::approvals::{Approval, State, store};
use crate::tool::Editable;
use crate::{Error, Result};

impl Gate {
    /// Plans a pending request again with these arguments, and leaves it pending. An error leaves it unchanged.
    pub async fn amend(&self, id: &str, edits: BTreeMap<String, String>) -> Result<Approval> {
        let _locked = self.locks.acquire(vec![format!("request:{id}")]).await;
        let mut request = self.request(id).await?;
        ensure_pending(id, request.state())?;
        let tool = self.admit(&request.caller.clone().into(), &request.tool)?;
        let stored = &mut request.stored;
        let is_changed = |field: &&Editable| edits.get(&field.name).is_some_and(|value| *value != field.value);
        let changed: Vec<_> = stored.plan.editable.iter().filter(is_changed).map(|field| field.name.clone()).collect();
        for (name, value) in edits {
            let Some(field) = stored.plan.editable.iter().find(|field| field.name == name) else {
                let names: Vec<_> = stored.plan.editable.iter().map(|field| field.name.as_str()).collect();
                let others = if names.is_empty() {
                    "Nothing in this request can.".into()
                } else {
                    format!("These can: {}.", names.join(", "))
                };
                return Err(Error::invalid(format!("{name} cannot be edited. {others}")));
            };
            if field.value != value
                && let Some(arguments) = stored.arguments.as_object_mut()
            {
                arguments.retain(|other, _| Some(other) != field.replaces.as_ref() || changed.contains(other));
                arguments.insert(name.clone(), argument_of(field, &value)?);
                stored.grounds.edits.insert(name, value);
            }
        }
        stored.arguments = tool.validate(stored.arguments.take())?;
        request.stored.plan = self.plan_again(&tool, &request).await?;
        let save = move |db: &rusqlite::Transaction| {
            ensure_pending(&request.id, store::get(db, &request.id)?.state())?;
            store::replace_plan(db, &request).map(|()| request)
        };
        self.announce(&self.services.db.write(save).await?, State::Pending);
        self.inbox.get(id).await
    }
}

fn argument_of(field: &Editable, value: &str) -> Result<Value> {
    if field.lines.is_empty() {
        return Ok(value.into());
    }
    let example = r#"[{"lineId": "1", "quantity": 2}]"#;
    serde_json::from_str(value).map_err(|_| Error::invalid(format!("{} is a list, such as {example}.", field.name)))
}

fn ensure_pending(id: &str, state: State) -> Result<()> {
    match state {
        State::Pending => Ok(()),
        _ => Err(Error::conflict(format!("{id} is already {state}, so it cannot be edited."))),
    }
}
