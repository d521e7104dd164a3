//! A real gate in a scratch home, with a clock that tests move and a tool that misbehaves on request.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicUsize, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::desk::Desk;
use crate::approvals::{Approval, State};
use crate::caller::{Caller, Grant};
use crate::clock::{Clock, Millis};
use crate::gate::{Gate, Origin, STATUS_TOOL};
use crate::home::Home;
use crate::journal::ChainHint;
use crate::server::{About, Server};
use crate::tool::{Action, Applied, Call, Output, Plan, Preview, Settled, Tool, Toolbox, Traits};
use crate::undo::{Reversal, Undo, Undoer, undoer};
use crate::{Code, Error, Result, Services};

pub struct Bank {
    /// Account and idempotency key.
    payments: Mutex<Vec<(String, String)>>,
    /// Lets one slow payment or plan go on.
    pub proceed: Semaphore,
    /// How many slow plans have begun.
    pub planning: AtomicUsize,
    applying: AtomicBool,
    pub overlapped: AtomicBool,
    /// While set, a "remote" payment cannot be taken back.
    pub offline: AtomicBool,
}

impl Server for Arc<Bank> {
    fn about(&self) -> About {
        About { id: "bank".into(), title: "Bank".into(), description: String::new(), instructions: String::new() }
    }

    fn tools(&self) -> Vec<Arc<dyn Tool>> {
        Toolbox::new(self.clone()).action::<Pay>().finish()
    }

    fn undoer(&self) -> Option<Arc<dyn Undoer>> {
        Some(undoer::<Pay, _>(self.clone()))
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Pay {
    account: String,
    manner: String,
}

impl Pay {
    fn receipt(&self) -> Result<Applied> {
        let output = Output::json(&json!({"paid": self.account}))?;
        if self.manner == "final" { Ok(output.into()) } else { Applied::undoable(output, self) }
    }
}

impl Action<Bank> for Pay {
    const NAME: &str = "pay";
    const TITLE: &str = "Pay";
    const TRAITS: Traits = Traits::DESTRUCTIVE;
    type Change = Self;

    async fn plan(self, bank: &Bank, _: &Call) -> Result<Plan<Self>> {
        assert!(self.manner != "panic-in-plan", "at /secret/path");
        if self.manner == "slow-plan" {
            bank.planning.fetch_add(1, Ordering::SeqCst);
            bank.proceed.acquire().await.unwrap().forget();
        }
        let (account, manner) = (self.account.clone(), self.manner.clone());
        let paid = bank.payments.lock().iter().filter(|payment| payment.0 == account).count();
        let version = (manner != "append").then(|| paid.to_string());
        let plan =
            Plan::new(self, Preview::new("Pay", &account)).target(format!("account:{account}"), account, version);
        Ok(if manner == "needs-consent" { plan.ask("It is unusual.") } else { plan })
    }

    async fn apply(pay: Self, bank: &Bank, call: &Call) -> Result<Applied> {
        match pay.manner.as_str() {
            "slow" => bank.proceed.acquire().await.unwrap().forget(),
            "panic-in-apply" => panic!("at /secret/path"),
            "broken" => return Err(Error::internal("Could not read /secret/path")),
            _ => {}
        }
        bank.overlapped.fetch_or(bank.applying.swap(true, Ordering::SeqCst), Ordering::SeqCst);
        tokio::time::sleep(Duration::from_millis(2)).await;
        bank.payments.lock().push((pay.account.clone(), call.idempotency_key.clone()));
        bank.applying.store(false, Ordering::SeqCst);
        match pay.manner.as_str() {
            "hang-after" | "hang-remote" => std::future::pending().await,
            "lost" => Err(Error::new(Code::OutcomeUnknown, "No answer came.")),
            _ => pay.receipt(),
        }
    }

    async fn settle(pay: Self, bank: &Bank, call: &Call) -> Result<Settled> {
        Ok(match bank.payments.lock().iter().any(|payment| payment.1 == call.idempotency_key) {
            _ if pay.manner == "hang-remote" => Settled::Unknown,
            true => Settled::Applied(pay.receipt()?),
            false => Settled::NotApplied,
        })
    }
}

impl Undo<Bank> for Pay {
    type Change = Self;

    async fn plan(self, _: &Bank, _: &Call) -> Result<Reversal<Self>> {
        let preview = Preview::new("Take back", &self.account);
        Ok(match self.manner.as_str() {
            "spent" => Reversal::Conflict { message: "It is spent.".into(), preview },
            _ => Reversal::Ready(Plan::new(self, preview)),
        })
    }

    async fn apply(pay: Self, bank: &Bank, _: &Call) -> Result<Applied> {
        if pay.manner == "remote" && bank.offline.load(Ordering::SeqCst) {
            return Err(Error::new(Code::Unavailable, "The bank is offline."));
        }
        bank.payments.lock().retain(|payment| payment.0 != pay.account);
        pay.receipt()
    }

    async fn settle(_: Self, _: &Bank, _: &Call) -> Result<Settled> {
        Ok(Settled::NotApplied)
    }
}

pub struct Rig {
    pub gate: Gate,
    pub bank: Arc<Bank>,
    pub desk: Desk,
    now: Arc<AtomicI64>,
    _home: tempfile::TempDir,
}

impl Rig {
    pub async fn new(settings: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path()).unwrap();
        std::fs::write(home.settings_file(), settings).unwrap();
        let now = Arc::new(AtomicI64::new(1_800_000_000_000));
        let hands = now.clone();
        let clock = Clock::new(move || jiff::Timestamp::from_millisecond(hands.load(Ordering::SeqCst)).unwrap());
        let bank = Arc::new(Bank {
            payments: Mutex::default(),
            proceed: Semaphore::new(0),
            planning: AtomicUsize::default(),
            applying: AtomicBool::default(),
            overlapped: AtomicBool::default(),
            offline: AtomicBool::default(),
        });
        let desk = Desk::default();
        let servers: Vec<Arc<dyn Server>> = vec![Arc::new(bank.clone()), Arc::new(desk.clone())];
        let gate = Gate::open(Services::open(home, clock, &[]).unwrap(), servers).await.unwrap();
        let grant = Grant { servers: vec!["desk".into()], ..Grant::default() };
        gate.set_agent_grants([(Caller::agent("clerk").id, grant)].into());
        Self { gate, bank, desk, now, _home: folder }
    }

    /// A second gate over the same records, which finds them as a crash would leave them.
    pub async fn restart(&self) -> Gate {
        Gate::open(self.gate.services.clone(), vec![Arc::new(self.bank.clone())]).await.unwrap()
    }

    pub fn pass(&self, time: Millis) {
        self.now.fetch_add(time, Ordering::SeqCst);
    }

    pub fn payments(&self) -> usize {
        self.bank.payments.lock().len()
    }

    fn call(
        &self,
        tool: &'static str,
        arguments: Value,
        hold: Duration,
    ) -> impl Future<Output = Result<Output>> + use<> {
        let origin = Origin { hold: Some(hold), ..Origin::new(Caller::stdio(), ChainHint::Connection(String::new())) };
        let gate = self.gate.clone();
        async move { gate.call(origin, tool, arguments).await.result }
    }

    pub fn pay_holding(
        &self,
        account: &str,
        manner: &str,
        hold: Duration,
    ) -> impl Future<Output = Result<Output>> + use<> {
        self.call("pay", json!({"account": account, "manner": manner}), hold)
    }

    pub async fn pay(&self, account: &str, manner: &str) -> Result<Output> {
        self.pay_holding(account, manner, Duration::ZERO).await
    }

    /// Makes a call that must be answered "pending", and returns its approval id.
    pub async fn ask(&self, account: &str, manner: &str) -> String {
        let error = self.pay(account, manner).await.unwrap_err();
        assert_eq!(error.code, Code::PendingApproval, "{error}");
        error.approval_id.unwrap().into()
    }

    pub fn approve(&self, id: &str) -> impl Future<Output = Result<Approval>> + use<> {
        let (gate, id) = (self.gate.clone(), id.to_owned());
        async move { gate.approve(&id, "me").await }
    }

    pub async fn status(&self, id: &str) -> Value {
        let output = self.call(STATUS_TOOL, json!({"approvalId": id}), Duration::ZERO).await.unwrap();
        serde_json::from_str(&output.to_text()).unwrap()
    }

    pub async fn reaches(&self, id: &str, state: State) {
        let watch = async { while self.gate.inbox.get(id).await.unwrap().state != state {} };
        tokio::time::timeout(Duration::from_secs(60), watch).await.unwrap();
    }
}

pub fn code_of(result: Result<Output>) -> Code {
    result.unwrap_err().code
}
