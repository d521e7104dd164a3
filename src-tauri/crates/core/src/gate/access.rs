//! Who may see and call what. Grants and settings are read afresh each time, so a change holds at once.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;

use super::judge::NO_OTHER_WAY;
use super::{Gate, STATUS_TOOL};
use crate::approvals::{State, store};
use crate::caller::{Access, Caller, CallerKind, Grant};
use crate::catalog::{Listed, ListedTool};
use crate::clients::Client;
use crate::server::Readiness;
use crate::settings::Policy;
use crate::tool::Effect;
use crate::{Code, Error, Result, suggest};

impl Gate {
    pub fn grant(&self, caller: &Caller) -> Result<Grant> {
        match caller.kind() {
            CallerKind::Owner | CallerKind::Stdio => {
                let servers = self.catalog.servers().iter().map(|listed| listed.about.id.clone()).collect();
                Ok(Grant { servers, ..Grant::default() })
            }
            CallerKind::Rehearsal { .. } => Ok(self.running_rehearsals.of(caller)?.grant.clone()),
            CallerKind::Agent { .. } => {
                let gone = || Error::new(Code::Unauthorized, format!("The file of {} is gone or broken.", caller.name));
                self.agent_grants.lock().get(&caller.id).cloned().ok_or_else(gone)
            }
            CallerKind::Client => {
                let revoked = || {
                    Error::new(
                        Code::Unauthorized,
                        format!("Access for {} was revoked. The owner can connect it again in Salver.", caller.name),
                    )
                };
                Ok(self.expand_read_only(self.clients.by_id(&caller.id).ok_or_else(revoked)?.grant))
            }
        }
    }

    /// Turns a read-only grant into a list of the tools that are read-only at this moment. The list is not stored,
    /// since a hosted tool can change its effect.
    fn expand_read_only(&self, grant: Grant) -> Grant {
        if !grant.read_only {
            return grant;
        }
        let servers = self.catalog.servers();
        let specs = servers.iter().flat_map(|listed| &listed.tools).map(|tool| tool.spec());
        let reads = specs.filter(|spec| spec.traits.effect == Effect::Read && grant.names(&spec.name));
        Grant { tools: Some(reads.map(|spec| spec.name.clone()).collect()), ..grant }
    }

    /// Everyone who can call now.
    pub fn callers(&self) -> Vec<Caller> {
        let mut agents: Vec<_> = self.agent_grants.lock().keys().cloned().collect();
        agents.sort();
        let agents =
            agents.into_iter().filter_map(|id| Caller::from_stored(id, String::new()).agent_id().map(Caller::agent));
        self.clients.list().iter().map(Client::caller).chain(agents).chain([Caller::stdio(), Caller::owner()]).collect()
    }

    /// Replaces the grants of all agents, by caller id. They come from the agents' files, so they are not stored.
    pub fn set_agent_grants(&self, grants: HashMap<String, Grant>) {
        *self.agent_grants.lock() = grants;
    }

    /// The caller's grant as its tools see it, narrowed to the connection's servers where that limit is binding.
    pub(super) fn effective_grant(&self, access: &Access) -> Grant {
        let mut grant = self.grant(&access.caller).unwrap_or_default();
        if access.is_binding
            && let Some(only) = &access.only
        {
            grant.servers.retain(|server| only.contains(server));
        }
        grant
    }

    /// The servers that are granted, set up and switched on.
    pub fn servers(&self, access: &Access) -> Vec<Arc<Listed>> {
        let mut servers = self.catalog.servers();
        servers.retain(|listed| self.admit_to_server(access, listed).is_ok());
        servers
    }

    /// The tools to offer a caller, without the denied ones. The status tool is added for every agent, and for any
    /// other caller that has a tool which can ask.
    pub fn tools(&self, access: &Access) -> Vec<Arc<ListedTool>> {
        let settings = self.services.settings.current();
        let mut tools: Vec<_> = self.servers(access).iter().flat_map(|listed| listed.tools.clone()).collect();
        let grant = self.effective_grant(access);
        tools.retain(|tool| tool.policy(&settings) != Policy::Deny && grant.names(&tool.spec().name));
        if access.caller.is_agent() {
            tools.extend(self.agent_tools().into_iter().filter(|tool| grant.names(&tool.spec().name)));
        }
        let can_ask =
            |tool: &Arc<ListedTool>| tool.spec().traits.effect != Effect::Read || tool.policy(&settings) == Policy::Ask;
        if access.caller.is_agent() || tools.iter().any(can_ask) {
            tools.push(self.status_tool.clone());
        }
        tools
    }

    pub(super) fn find_tool(&self, name: &str) -> Option<Arc<ListedTool>> {
        if name == STATUS_TOOL {
            return Some(self.status_tool.clone());
        }
        self.catalog.tool(name).or_else(|| self.agent_tool(name))
    }

    /// Returns the tool if this caller may call it, and otherwise the reason why not.
    pub(super) fn admit(&self, access: &Access, name: &str) -> Result<Arc<ListedTool>> {
        let grant = self.grant(&access.caller)?;
        let tool = self.find_tool(name).ok_or_else(|| self.unknown_tool(access, name))?;
        if name == STATUS_TOOL {
            return Ok(tool);
        }
        let is_for_agents = self.agent_tool(name).is_some();
        if !grant.names(name) || is_for_agents && !access.caller.is_agent() {
            let message = format!("{name} is not among your tools, so nothing was done.");
            return Err(Error::new(Code::NotGranted, message).advise("Use only those in your list."));
        }
        if is_for_agents {
            return Ok(tool);
        }
        self.admit_to_server(access, &*self.catalog.server(&tool.server)?)?;
        if tool.policy(&self.services.settings.current()) == Policy::Deny {
            let message = format!("{name} is set to Refuse in Salver, under Tools.");
            return Err(Error::new(Code::DeniedByPolicy, message).advise(NO_OTHER_WAY));
        }
        Ok(tool)
    }

    pub(super) fn admit_to_server(&self, access: &Access, listed: &Listed) -> Result<()> {
        let id = &listed.about.id;
        if !self.grant(&access.caller)?.covers(id) || access.only.as_ref().is_some_and(|only| !only.contains(id)) {
            let message = format!(
                "This connection has no access to the {id} server. The owner can grant it in Salver, under Connections."
            );
            return Err(Error::new(Code::NotGranted, message));
        }
        let problem = match listed.readiness(&self.services.settings.current()) {
            Readiness::Ready => return Ok(()),
            Readiness::Off => "is switched off in Salver, under Tools.".to_owned(),
            Readiness::NotSetUp { hint } => format!("is not set up. {hint}"),
        };
        Err(Error::new(Code::NotSetUp, format!("The {id} server {problem}")))
    }

    /// Pausing stops everyone but the owner.
    pub(super) fn ensure_not_paused(&self, caller: &Caller) -> Result<()> {
        if self.services.settings.current().paused && !caller.is_owner() {
            return Err(Error::new(Code::Paused, "The owner has paused Salver. Nothing runs until they resume it."));
        }
        Ok(())
    }

    fn unknown_tool(&self, access: &Access, name: &str) -> Error {
        let tools = self.tools(access);
        let is_its_server = |listed: &Arc<Listed>| name.starts_with(&format!("{}_", listed.about.id));
        if let Some(problem) = self.servers(access).into_iter().filter(is_its_server).find_map(|it| it.server.problem())
        {
            return problem;
        }
        let hint = suggest::hint(name, tools.iter().map(|tool| tool.spec().name.as_str()));
        Error::new(Code::UnknownTool, format!("There is no tool named {name}.{hint}"))
            .advise("Use a name from the tool list.")
    }

    /// Issues a credential, and returns its token. Without a grant, the client gets every server that is set up now.
    pub async fn add_client(&self, name: &str, title: &str, grant: Option<Grant>) -> Result<(Client, String)> {
        let set_up = self.catalog.configured_ids(&self.services.settings.current());
        let grant = grant.unwrap_or_else(|| Grant { servers: set_up.clone(), ..Grant::default() });
        self.clients.add(name, title, self.validate_grant(grant)?, set_up).await
    }

    /// Replaces a client's grant. If the old grant had a server or tool that no longer exists, that is dropped from the
    /// new grant instead of causing an error.
    pub async fn set_grant(&self, name: &str, mut grant: Grant) -> Result<Client> {
        let (old, set_up) =
            (self.clients.by_name(name)?.grant, self.catalog.configured_ids(&self.services.settings.current()));
        grant.servers.retain(|id| !old.covers(id) || self.catalog.server(id).is_ok());
        let had = |name: &String| old.tools.iter().flatten().any(|tool| tool == name);
        if let Some(tools) = &mut grant.tools {
            tools.retain(|name| !had(name) || self.catalog.tool(name).is_some());
        }
        self.clients.set_grant(name, self.validate_grant(grant)?, set_up).await
    }

    /// The names of the clients and agents that are granted a server.
    pub fn users_of(&self, id: &str) -> Vec<String> {
        let clients = self.clients.list().into_iter().filter(|client| client.grant.covers(id));
        let agents = self.agent_grants.lock().values().any(|grant| grant.covers(id));
        clients.map(|client| client.title).chain(agents.then(|| "an agent".to_owned())).collect()
    }

    /// Takes a server out of every grant, so that a later one of the same name inherits none.
    pub async fn forget_server(&self, id: &str) -> Result<()> {
        for Client { name, mut grant, mut considered, .. } in self.clients.list() {
            grant.servers.retain(|other| other != id);
            considered.retain(|other| other != id);
            self.clients.set_grant(&name, grant, considered).await?;
        }
        self.rules.suspend(|terms| terms.server == id).await
    }

    /// Waits briefly for the caller's newly added servers to learn their tools.
    pub async fn await_new_servers(&self, access: &Access) {
        const PATIENCE: Duration = Duration::from_secs(5);
        join_all(self.servers(access).iter().map(|listed| listed.server.await_tool_discovery(PATIENCE))).await;
    }

    /// Waits for the server that a tool's name points to, if that was only just added.
    pub async fn await_server_of(&self, tool: &str) {
        const PATIENCE: Duration = Duration::from_secs(45);
        for listed in self.catalog.servers() {
            if tool.strip_prefix(&listed.about.id).is_some_and(|rest| rest.starts_with('_')) {
                listed.server.await_tool_discovery(PATIENCE).await;
            }
        }
    }

    /// Ends a credential, and withdraws what it left pending.
    pub async fn revoke_client(&self, name: &str) -> Result<Client> {
        let client = self.clients.revoke(name).await?;
        self.withdraw_requests(&client.caller(), "The caller's access was revoked.").await.map(|()| client)
    }

    /// Withdraws all that a caller has pending.
    pub async fn withdraw_requests(&self, caller: &Caller, why: &str) -> Result<()> {
        let id = caller.id.clone();
        let pending =
            self.services.db.read(|db| store::select(db, "state = 'pending' AND caller_id = ?", [id])).await?;
        for request in pending {
            let error = Error::new(Code::Withdrawn, format!("{why} Nothing was changed."));
            self.end_pending(&request.id, State::Withdrawn, error).await?;
        }
        Ok(())
    }

    /// Refuses unknown servers and tools. Returns the grant in catalog order and without repeats, so that equal grants
    /// compare equal.
    pub fn validate_grant(&self, mut grant: Grant) -> Result<Grant> {
        grant.servers.iter().try_for_each(|id| self.catalog.server(id).map(drop))?;
        let known = self.catalog.servers();
        if let Some(wanted) = &mut grant.tools {
            let names = || known.iter().flat_map(|listed| &listed.tools).map(|tool| tool.spec().name.as_str());
            if let Some(unknown) =
                wanted.iter().find(|name| *name != STATUS_TOOL && !names().any(|known| known == *name))
            {
                return Err(Error::not_found(format!(
                    "There is no tool {unknown}.{}",
                    suggest::hint(unknown, names())
                )));
            }
            *wanted = names().filter(|name| wanted.iter().any(|other| other == name)).map(str::to_owned).collect();
        }
        let servers = known.iter().map(|listed| listed.about.id.clone()).filter(|id| grant.covers(id)).collect();
        Ok(Grant { servers, ..grant })
    }
}
