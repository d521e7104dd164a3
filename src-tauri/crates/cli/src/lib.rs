//! The `salver` program: the command line, the stdio relay and the headless host. It links no GUI library.
//!
//! Commands are clients of the control API, so they pass the same gate as everyone else.

mod commands;
mod preview;
mod print;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use salver_api::ApiClient;
use salver_core::home::Home;
use salver_core::{Error, Result};
use salver_host::{client, modules};

use self::commands::{
    agent, approvals, clients, connect, demo, doctor, host, log, orders, rehearsal, remarkable, reminders, rule,
    secret, server, sign_in, stdio, storage, sync, telegram, tools, trace, undo,
};

/// Safe hands for AI apps: local MCP servers behind one approval gate.
///
/// Everything is kept in the folder that SALVER_HOME names, or else in your usual data folder.
#[derive(Parser)]
#[command(name = "salver", version)]
struct Arguments {
    /// Print one JSON document
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the host without a window
    Serve(host::Serve),
    /// Say whether the host is running, and where
    Status,
    /// Stop the host
    Stop,
    /// Open the interface in a browser
    Ui(host::Ui),
    /// Serve MCP on standard input and output, for an AI app to launch
    Stdio(stdio::Stdio),
    /// Add Salver to an AI app's config
    Connect(connect::Connect),
    /// Remove Salver from an AI app's config
    Disconnect(connect::Target),
    /// Look after hosted MCP servers and APIs
    #[command(subcommand)]
    Server(server::Command),
    /// Issue, list and revoke client credentials
    #[command(subcommand)]
    Client(clients::Command),
    /// List the tools
    Tools,
    /// Call a tool through the gate
    Call(tools::Call),
    /// See and decide calls that wait for you
    #[command(subcommand)]
    Approvals(approvals::Command),
    /// Pair and unpair the people who decide from a phone
    #[command(subcommand)]
    Telegram(telegram::Command),
    /// See and take back the notifications that are set for later
    #[command(subcommand)]
    Reminders(reminders::Command),
    /// Allow, ask about or deny calls by what they would do
    #[command(subcommand)]
    Rule(rule::Command),
    /// Show each change to a note, an order or a contact, and where it came from
    Trace(trace::Trace),
    /// Show calls, newest first
    Log(log::Log),
    /// Take back what a call or a whole chain changed
    Undo(undo::Undo),
    /// Import orders and handle refund tickets
    #[command(subcommand)]
    Orders(orders::Command),
    /// List, check and run agents
    #[command(subcommand)]
    Agent(agent::Command),
    /// Apply or drop what an agent's rehearsal planned
    #[command(subcommand)]
    Rehearsal(rehearsal::Command),
    /// Draw and import reMarkable documents
    #[command(subcommand)]
    Remarkable(remarkable::Command),
    /// Bring the local copy of mail, contacts or the tablet up to date
    Sync(sync::Sync),
    /// Sign a mail account in through the browser (OAuth)
    SignIn(sign_in::SignIn),
    /// Add sample data
    Demo(demo::Demo),
    /// Store passwords and keys
    #[command(subcommand)]
    Secret(secret::Command),
    /// Write settings, records, agents and exports to one file. Salver keeps running
    Backup { file: PathBuf },
    /// Stop Salver and put a backup in place, with agents and rules that allow paused
    Restore { file: PathBuf },
    /// Delete every call and export that mentions a customer or their orders
    Purge {
        /// Their whole name, or an address
        customer: String,
        /// Only count
        #[arg(long)]
        dry_run: bool,
    },
    /// Check the set-up, and say how to mend it
    Doctor,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// What every command is given.
struct Context {
    home: Home,
    json: bool,
}

impl Context {
    /// Starts the host when none runs.
    fn api(&self) -> Result<ApiClient> {
        client::connect(&self.home)
    }

    /// Prints `value` under `--json`, and otherwise its text for people.
    fn show<T: serde::Serialize>(&self, value: &T, text: impl FnOnce(&T) -> String) -> Result<()> {
        if self.json { print::raw(&serde_json::to_string(value)?) } else { print::text(&text(value)) }
    }
}

/// For a command that awaits one thing.
fn block_on<T>(work: impl Future<Output = T>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(work);
    // Blocking work that was given up on must not keep the command from ending.
    runtime.shutdown_background();
    Ok(outcome)
}

pub fn main() -> ExitCode {
    modules::serve_reader_if_asked(modules::BUILT_IN);
    let Arguments { json, command } = Arguments::parse();
    match Home::locate().and_then(|home| run(command, &Context { home, json })) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            print::error(&error);
            ExitCode::FAILURE
        }
    }
}

fn run(command: Command, context: &Context) -> Result<()> {
    match command {
        Command::Serve(serve) => serve.run(context),
        Command::Status => host::status(context),
        Command::Stop => host::stop(context),
        Command::Ui(ui) => ui.run(context),
        Command::Stdio(stdio) => stdio.run(context),
        Command::Connect(connect) => connect.run(context),
        Command::Disconnect(target) => connect::disconnect(context, &target),
        Command::Server(command) => command.run(context),
        Command::Client(command) => command.run(context),
        Command::Tools => tools::list(context),
        Command::Call(call) => call.run(context),
        Command::Approvals(command) => command.run(context),
        Command::Telegram(command) => command.run(context),
        Command::Reminders(command) => command.run(context),
        Command::Rule(command) => command.run(context),
        Command::Trace(trace) => trace.run(context),
        Command::Rehearsal(command) => command.run(context),
        Command::Log(log) => log.run(context),
        Command::Undo(undo) => undo.run(context),
        Command::Orders(command) => command.run(context),
        Command::Agent(command) => command.run(context),
        Command::Remarkable(command) => command.run(context),
        Command::Sync(sync) => sync.run(context),
        Command::SignIn(sign_in) => sign_in.run(context),
        Command::Demo(demo) => demo.run(context),
        Command::Secret(command) => command.run(context),
        Command::Backup { file } => storage::backup(context, &file),
        Command::Restore { file } => storage::restore(context, &file),
        Command::Purge { customer, dry_run } => storage::purge(context, customer, dry_run),
        Command::Doctor => doctor::run(context),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "salver", &mut script);
            print::raw(&String::from_utf8(script).map_err(Error::internal)?)
        }
    }
}

#[test]
fn the_command_line_is_well_formed() {
    Arguments::command().debug_assert();
}
