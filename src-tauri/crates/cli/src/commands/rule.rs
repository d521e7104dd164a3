//! `rule list`, `add`, `edit`, `on`, `off` and `remove`.

use jiff::Timestamp;
use rust_decimal::Decimal;
use salver_api::ApiClient;
use salver_core::caller::Caller;
use salver_core::clock::DAY;
use salver_core::db::variant_name;
use salver_core::rules::{Backtest, Rule, Terms};
use salver_core::settings::Policy;
use salver_core::{Code, Error, Result};
use salver_host::api::clients::ListClients;
use salver_host::api::rules::{
    AddRule, EditRule, ListRules, ProposeRule, RemoveRule, SwitchRule, TryRule, TryRuleEdit,
};
use salver_host::api::tools::Switch;

use crate::{Context, print};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the rules, with what each has let through in 24 hours
    List,
    /// Add a rule, from a request or from nothing. One that allows takes the place of a rule about the same calls
    Add(Box<Add>),
    /// Change a rule. What it has let through in 24 hours still counts
    Edit(Box<Edit>),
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
    #[command(flatten)]
    given: Given,
}

#[derive(clap::Args)]
pub struct Edit {
    id: String,
    #[command(flatten)]
    given: Given,
    /// Take this away from the rule
    #[arg(long, value_name = "PART", value_delimiter = ',')]
    without: Vec<Part>,
}

/// Named as the flags that give them are.
#[derive(Clone, Copy, clap::ValueEnum)]
enum Part {
    Client,
    Agent,
    Each,
    PerDay,
    Currency,
    CallsPerDay,
    Under,
    To,
    Host,
    Otherwise,
    DespiteCautions,
    DespiteOutsideText,
    Days,
}

#[derive(clap::Args)]
struct Given {
    /// Only for this client. A new rule without it or --agent is for anyone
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
    /// Of those amounts, such as USD, or none, or any for a rule that asks or denies. By default, that of all the orders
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
            Self::Edit(edit) => return edit.run(context, &api),
            Self::On { id } => api
                .call(SwitchRule { id: id.clone(), body: Switch { on: true } })
                .map_err(|error| advised(error, &format!("Give it with `salver rule edit {id} --currency CODE`.")))?,
            Self::Off { id } => api.call(SwitchRule { id, body: Switch { on: false } })?,
            Self::Remove { id } => api.call(RemoveRule { id })?,
        }
        context.show(&api.call(ListRules {})?, |rules: &Vec<Rule>| {
            print::table(["ID", "STATE", "24 HOURS", "RULE"], rules.iter().map(row), "No rules.")
        })
    }
}

impl Add {
    fn run(self, context: &Context, api: &ApiClient) -> Result<()> {
        let mut base = match &self.like {
            Some(id) => api.call(ProposeRule { id: id.clone() })?.terms,
            None => Terms::new(Policy::Allow),
        };
        if let Some(verdict) = self.verdict.filter(|verdict| *verdict != Policy::Allow) {
            base = Terms { verdict, daily_amount: None, daily_calls: None, otherwise: None, ..base };
        }
        self.given.save(base, None, context, api)
    }
}

impl Edit {
    fn run(self, context: &Context, api: &ApiClient) -> Result<()> {
        let id = self.id.trim();
        let rule = api.call(ListRules {})?.into_iter().find(|rule| rule.id == id);
        let missing = || Error::not_found(format!("There is no rule {id}. `salver rule list` shows them all."));
        let mut terms = rule.ok_or_else(missing)?.terms;
        for part in self.without {
            match part {
                Part::Client | Part::Agent => terms.caller_id = None,
                Part::Each => terms.amount = None,
                Part::PerDay => terms.daily_amount = None,
                Part::Currency => terms.currency = None,
                Part::CallsPerDay => terms.daily_calls = None,
                Part::Under => terms.folders.clear(),
                Part::To => terms.recipients.clear(),
                Part::Host => terms.hosts.clear(),
                Part::Otherwise => terms.otherwise = None,
                Part::DespiteCautions => terms.despite_cautions = false,
                Part::DespiteOutsideText => terms.despite_outside_text = false,
                Part::Days => terms.expires_at = None,
            }
        }
        self.given.save(terms, Some(id), context, api)
    }
}

impl Given {
    fn save(self, base: Terms, edited: Option<&str>, context: &Context, api: &ApiClient) -> Result<()> {
        let is_trial = self.dry_run;
        let terms = self.over(base, api)?;
        let test: Backtest = match edited {
            Some(id) => api.call(TryRuleEdit { id: id.into(), body: terms.clone() }),
            None => api.call(TryRule { query: Default::default(), body: terms.clone() }),
        }
        .map_err(|error| advised(error, "Give it with --currency."))?;
        if is_trial {
            return context.show(&test, trial);
        }
        let rule: Rule = match edited {
            Some(id) => api.call(EditRule { id: id.into(), body: terms })?,
            None => api.call(AddRule { query: Default::default(), body: terms })?,
        };
        context.show(&rule, |rule| format!("{}: {}{}", rule.id, rule.words, replaced(&test)))
    }

    fn over(self, base: Terms, api: &ApiClient) -> Result<Terms> {
        let client = self.client.map(|name| client_id(api, &name)).transpose()?;
        let or = |given: Vec<String>, proposed| if given.is_empty() { proposed } else { given };
        let end = |days: f32| Timestamp::now().as_millisecond().saturating_add((f64::from(days) * DAY as f64) as i64);
        Ok(Terms {
            verdict: base.verdict,
            caller_id: client.or(self.agent.map(|id| Caller::agent(&id).id)).or(base.caller_id),
            tool: if self.server.is_none() { self.tool.or(base.tool) } else { self.tool },
            server: self.server.unwrap_or(base.server),
            amount: self.each.or(base.amount),
            daily_amount: self.per_day.or(base.daily_amount),
            currency: self.currency.or(base.currency),
            samples_only: base.samples_only,
            daily_calls: self.calls_per_day.or(base.daily_calls),
            root: base.root,
            folders: or(self.under, base.folders),
            recipients: or(self.to, base.recipients),
            hosts: or(self.host, base.hosts),
            otherwise: self.otherwise.or(base.otherwise),
            despite_cautions: self.despite_cautions || base.despite_cautions,
            despite_outside_text: self.despite_outside_text || base.despite_outside_text,
            expires_at: self.days.map(end).or(base.expires_at),
        })
    }
}

/// Adds how to choose to an error that gives the currencies.
fn advised(error: Error, advice: &str) -> Error {
    match error.code == Code::CurrencyNeeded {
        true => Error { message: format!("{} {advice}", error.message), ..error },
        false => error,
    }
}

fn client_id(api: &ApiClient, name: &str) -> Result<String> {
    let issued = api.call(ListClients {})?.into_iter().find(|client| client.name == name);
    let id = issued.map(|client| client.id).or((name == Caller::stdio().name).then(|| Caller::stdio().id));
    id.ok_or_else(|| Error::not_found(format!("There is no client named {name}. `salver client list` shows them all.")))
}

fn row(rule: &Rule) -> [String; 4] {
    let state = match rule.terms.expires_at {
        Some(end) if end <= Timestamp::now().as_millisecond() => "expired",
        _ if rule.is_on => "on",
        _ => "off",
    };
    let words = rule.notice.as_ref().map_or(rule.words.clone(), |why| format!("{} {why}", rule.words));
    let sum = if rule.used.amount.is_zero() { String::new() } else { format!(", {}", rule.used.amount) };
    [rule.id.clone(), state.into(), format!("{} calls{sum}", rule.used.calls), words]
}

fn trial(test: &Backtest) -> String {
    let rows = test.calls.iter().map(|call| {
        [print::local_time(call.at), variant_name(call.verdict), call.state.to_string(), call.headline.clone()]
    });
    let table = print::table(["TIME", "WOULD", "WAS", "WHAT"], rows, "");
    format!(
        "{}{}\nOf {} such calls in 30 days, it would have decided {}.\n{table}",
        test.words,
        replaced(test),
        test.looked_at,
        test.decided
    )
}

fn replaced(test: &Backtest) -> String {
    test.replaces.iter().map(|rule| format!("\nIn place of {}: {}", rule.id, rule.words)).collect()
}
