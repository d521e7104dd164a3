//! `rule list`, `add`, `on`, `off` and `remove`.

use jiff::Timestamp;
use reqwest::Method;
use rust_decimal::Decimal;
use salver_core::caller::Caller;
use salver_core::clients::Client;
use salver_core::clock::DAY;
use salver_core::db::variant_name;
use salver_core::rules::{Backtest, Rule, Terms};
use salver_core::settings::Policy;
use salver_core::{Error, Result};
use salver_host::api::tools::Switch;
use salver_host::client::ApiClient;

use crate::{Context, print};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the rules, with what each has let through in 24 hours
    List,
    /// Add a rule, from a request or from nothing
    Add(Box<Add>),
    /// Switch a rule on
    On { id: String },
    /// Switch a rule off
    Off { id: String },
    /// Remove a rule. The journal still names it
    Remove { id: String },
}

#[derive(clap::Args)]
pub struct Add {
    /// Start from the rule that would have allowed this request
    #[arg(long, value_name = "APPROVAL")]
    like: Option<String>,
    /// What the rule does
    #[arg(value_name = "allow|ask|deny", value_parser = policy, required_unless_present = "like")]
    verdict: Option<Policy>,
    /// Only for this client. Without it or --agent, for anyone
    #[arg(long, value_name = "NAME", conflicts_with = "agent")]
    client: Option<String>,
    /// Only for this agent
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// For this tool
    #[arg(long, value_name = "NAME", conflicts_with = "server")]
    tool: Option<String>,
    /// For every tool of this server that changes or sends something
    #[arg(long, value_name = "ID")]
    server: Option<String>,
    /// Allow up to this amount, or ask or deny above it
    #[arg(long, value_name = "AMOUNT")]
    each: Option<Decimal>,
    /// Allow up to this sum in any 24 hours
    #[arg(long, value_name = "AMOUNT")]
    per_day: Option<Decimal>,
    /// Of those amounts, such as USD
    #[arg(long, value_name = "CODE")]
    currency: Option<String>,
    /// Allow up to so many calls in any 24 hours
    #[arg(long, value_name = "N")]
    calls_per_day: Option<u32>,
    /// A folder or a note, such as CRM/
    #[arg(long, value_name = "PATH")]
    under: Vec<String>,
    /// A recipient's address or domain
    #[arg(long, value_name = "ADDRESS")]
    to: Vec<String>,
    /// A host to fetch from
    #[arg(long, value_name = "HOST")]
    host: Vec<String>,
    /// What becomes of calls outside the limits
    #[arg(long, value_name = "ask|deny", value_parser = policy)]
    otherwise: Option<Policy>,
    /// Allow even what the tool itself would ask about
    #[arg(long)]
    despite_cautions: bool,
    /// Allow a hosted tool even after outside text was read
    #[arg(long)]
    despite_outside_text: bool,
    /// Expire after so many days
    #[arg(long, value_name = "N")]
    days: Option<f32>,
    /// Only show the rule, and which past calls it would have decided
    #[arg(long)]
    dry_run: bool,
}

fn policy(text: &str) -> Result<Policy, serde_json::Error> {
    serde_json::from_value(text.to_lowercase().into())
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        let api = context.api()?;
        match self {
            Self::List => {}
            Self::Add(add) => return add.run(context, &api),
            Self::On { id } => api.send(Method::PUT, &["rules", &id, "switch"], &Switch { on: true })?,
            Self::Off { id } => api.send(Method::PUT, &["rules", &id, "switch"], &Switch { on: false })?,
            Self::Remove { id } => api.send(Method::DELETE, &["rules", &id], &())?,
        }
        context.show(&api.get(&["rules"])?, |rules: &Vec<Rule>| {
            print::table(["ID", "STATE", "24 HOURS", "RULE"], rules.iter().map(row), "No rules.")
        })
    }
}

impl Add {
    fn run(self, context: &Context, api: &ApiClient) -> Result<()> {
        let is_trial = self.dry_run;
        let terms = self.terms(api)?;
        if is_trial {
            return context.show(&api.post(&["rule-checks"], &terms)?, trial);
        }
        context.show(&api.post(&["rules"], &terms)?, |rule: &Rule| format!("{}: {}", rule.id, rule.words))
    }

    fn terms(self, api: &ApiClient) -> Result<Terms> {
        let base = match &self.like {
            Some(id) => api.get::<Backtest>(&["approvals", id, "rule"])?.terms,
            None => Terms::new(Policy::Allow),
        };
        let client = self.client.map(|name| client_id(api, &name)).transpose()?;
        let or = |given: Vec<String>, proposed| if given.is_empty() { proposed } else { given };
        let end = |days: f32| Timestamp::now().as_millisecond().saturating_add((f64::from(days) * DAY as f64) as i64);
        let allows = self.verdict.is_none_or(|verdict| verdict == Policy::Allow);
        Ok(Terms {
            verdict: self.verdict.unwrap_or(base.verdict),
            caller_id: client.or(self.agent.map(|id| Caller::agent(&id).id)).or(base.caller_id),
            tool: self.tool.or(base.tool.filter(|_| self.server.is_none())),
            server: self.server.unwrap_or(base.server),
            amount: self.each.or(base.amount),
            daily_amount: self.per_day.or(base.daily_amount.filter(|_| allows)),
            currency: self.currency.or(base.currency),
            daily_calls: self.calls_per_day,
            root: base.root,
            folders: or(self.under, base.folders),
            recipients: or(self.to, base.recipients),
            hosts: or(self.host, base.hosts),
            otherwise: self.otherwise.or(base.otherwise.filter(|_| allows)),
            despite_cautions: self.despite_cautions || base.despite_cautions,
            despite_outside_text: self.despite_outside_text || base.despite_outside_text,
            expires_at: self.days.map(end),
        })
    }
}

fn client_id(api: &ApiClient, name: &str) -> Result<String> {
    let issued = api.get::<Vec<Client>>(&["clients"])?.into_iter().find(|client| client.name == name);
    let id = issued.map(|client| client.id).or((name == Caller::stdio().name).then(|| Caller::stdio().id));
    id.ok_or_else(|| Error::not_found(format!("There is no client named {name}. `salver client list` shows them all.")))
}

fn row(rule: &Rule) -> [String; 4] {
    let state = match rule.terms.expires_at {
        Some(end) if end <= Timestamp::now().as_millisecond() => "expired",
        _ if rule.is_on => "on",
        _ => "off",
    };
    let sum = if rule.used.amount.is_zero() { String::new() } else { format!(", {}", rule.used.amount) };
    [rule.id.clone(), state.into(), format!("{} calls{sum}", rule.used.calls), rule.words.clone()]
}

fn trial(test: &Backtest) -> String {
    let rows = test.calls.iter().map(|call| {
        [print::local_time(call.at), variant_name(call.verdict), call.state.to_string(), call.headline.clone()]
    });
    let table = print::table(["TIME", "WOULD", "WAS", "WHAT"], rows, "");
    format!(
        "{}\nOf {} such calls in 30 days, it would have decided {}.\n{table}",
        test.words, test.looked_at, test.decided
    )
}
