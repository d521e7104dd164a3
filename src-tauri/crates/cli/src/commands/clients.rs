//! `client add`, `list`, `grant` and `revoke`.

use reqwest::Method;
use salver_core::Result;
use salver_core::caller::Grant;
use salver_core::clients::Client;
use salver_host::api::clients::{IssuedClient, NewClient};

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
    #[command(group = clap::ArgGroup::new("what").args(["servers", "triggers"]).required(true).multiple(true))]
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
}

impl From<GrantFlags> for Grant {
    fn from(GrantFlags { servers, triggers }: GrantFlags) -> Self {
        Self { servers, triggers, tools: None }
    }
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        let api = context.api()?;
        match self {
            Self::Add { name, grant } => {
                let grant = Some(grant.into()).filter(|grant| *grant != Grant::default());
                context.show(&api.post(&["clients"], &NewClient { name, grant })?, |issued: &IssuedClient| {
                    let IssuedClient { client, token, url } = issued;
                    format!(
                        "Added {}, with access to: {}\nIts token is shown only this once:\n\n  {token}\n\n\
                         Send it to {url} as `Authorization: Bearer TOKEN`.",
                        client.name,
                        access(client)
                    )
                })
            }
            Self::List => context.show(&api.get(&["clients"])?, |clients: &Vec<Client>| {
                let seen = |client: &Client| client.last_seen_at.map_or("never".to_owned(), print::local_time);
                let rows = clients.iter().map(|client| [client.name.clone(), seen(client), access(client)]);
                print::table(
                    ["NAME", "LAST SEEN", "ACCESS"],
                    rows,
                    "No clients yet. `salver client add NAME` issues one.",
                )
            }),
            Self::Grant { name, grant } => {
                let client = api.send(Method::PUT, &["clients", &name, "grant"], &Grant::from(grant))?;
                context.show(&client, |client: &Client| format!("{} has access to: {}", client.name, access(client)))
            }
            Self::Revoke { name } => {
                let client = api.send(Method::DELETE, &["clients", &name], &())?;
                context.show(&client, |client: &Client| format!("Revoked {}.", client.name))
            }
        }
    }
}

fn access(client: &Client) -> String {
    let triggers = client.grant.triggers.iter().map(|agent| format!("trigger {agent}"));
    client.grant.servers.iter().cloned().chain(triggers).collect::<Vec<_>>().join(", ")
}
