//! `client add`, `list`, `grant` and `revoke`.

use salver_api::ApiClient;
use salver_core::Result;
use salver_core::caller::Grant;
use salver_core::clients::Client;
use salver_core::server::Readiness;
use salver_host::api::clients::{AddClient, IssuedClient, ListClients, NewClient, RevokeClient, SetGrant};
use salver_host::api::tools::{ListServers, ServerView};
use serde_json::json;

use crate::{Context, print};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Issue a credential. With no --server and no --trigger it gets every server that is set up now
    Add {
        name: String,
        #[command(flatten)]
        grant: GrantFlags,
    },
    /// List the clients
    List,
    /// Replace what a client may reach
    #[command(group = clap::ArgGroup::new("what").args(["servers", "triggers", "tools"]).required(true).multiple(true))]
    Grant {
        name: String,
        #[command(flatten)]
        grant: GrantFlags,
    },
    /// End a credential at once, and withdraw its pending requests
    Revoke { name: String },
}

#[derive(clap::Args)]
pub struct GrantFlags {
    /// A server that it may use; repeat for more
    #[arg(long = "server", value_name = "ID")]
    servers: Vec<String>,
    /// An agent that it may start; repeat for more
    #[arg(long = "trigger", value_name = "AGENT")]
    triggers: Vec<String>,
    #[command(flatten)]
    narrowing: Narrowing,
}

#[derive(clap::Args)]
pub struct Narrowing {
    /// Only this tool; repeat for more
    #[arg(long = "tool", value_name = "NAME")]
    tools: Vec<String>,
    /// Only the tools that change nothing
    #[arg(long)]
    pub read_only: bool,
}

impl Narrowing {
    pub fn tools(&self) -> Option<Vec<String>> {
        Some(self.tools.clone()).filter(|tools| !tools.is_empty())
    }
}

impl GrantFlags {
    /// Narrowing that names no server is of all that are set up, or of those that have the named tools.
    fn resolve(self, api: &ApiClient) -> Result<Grant> {
        let Self { mut servers, triggers, narrowing } = self;
        let (tools, read_only) = (narrowing.tools(), narrowing.read_only);
        if servers.is_empty() && (tools.is_some() || read_only) {
            let is_meant = |server: &ServerView| match &tools {
                Some(tools) => server.tools.iter().any(|tool| tools.contains(&tool.id)),
                None => !matches!(server.readiness, Readiness::NotSetUp { .. }),
            };
            servers = api.call(ListServers {})?.into_iter().filter(is_meant).map(|it| it.about.id).collect();
        }
        Ok(Grant { servers, triggers, tools, read_only })
    }
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        let api = context.api()?;
        match self {
            Self::Add { name, grant } => {
                let grant = Some(grant.resolve(&api)?).filter(|grant| *grant != Grant::default());
                context.show(&api.call(AddClient { body: NewClient { name, grant } })?, |issued: &IssuedClient| {
                    let IssuedClient { client, token, url } = issued;
                    let entry =
                        json!({"type": "http", "url": url, "headers": {"Authorization": format!("Bearer {token}")}});
                    format!(
                        "Added {}, with access to: {}\nIts token is shown only this once:\n\n  {token}\n\n\
                         Send it to {url} as `Authorization: Bearer TOKEN`. Most apps take this config:\n\n{:#}",
                        client.name,
                        access(client),
                        json!({"mcpServers": {"salver": entry}})
                    )
                })
            }
            Self::List => context.show(&api.call(ListClients {})?, |clients: &Vec<Client>| {
                let seen = |client: &Client| client.last_seen_at.map_or("never".to_owned(), print::local_time);
                let rows = clients.iter().map(|client| [client.name.clone(), seen(client), access(client)]);
                print::table(
                    ["NAME", "LAST SEEN", "ACCESS"],
                    rows,
                    "No clients yet. `salver client add NAME` issues one.",
                )
            }),
            Self::Grant { name, grant } => {
                let client = api.call(SetGrant { name, body: grant.resolve(&api)? })?;
                context.show(&client, |client: &Client| format!("{} has access to: {}", client.name, access(client)))
            }
            Self::Revoke { name } => {
                let client = api.call(RevokeClient { name })?;
                context.show(&client, |client: &Client| format!("Revoked {}.", client.name))
            }
        }
    }
}

pub fn access(client: &Client) -> String {
    let triggers = client.grant.triggers.iter().map(|agent| format!("trigger {agent}"));
    let reach = client.grant.tools.as_ref().unwrap_or(&client.grant.servers);
    reach.iter().cloned().chain(triggers).collect::<Vec<_>>().join(", ")
        + if client.grant.read_only { " (read-only)" } else { "" }
}
