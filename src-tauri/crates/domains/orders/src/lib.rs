//! The `order-admin` server: a shop's orders, refund tickets for them, and runbooks.

pub mod api;
mod ending;
mod export;
pub mod import;
mod in_use;
pub mod live;
mod lookup;
mod order;
mod purge;
mod refund;
mod review;
mod runbooks;
mod samples;
mod shop_refunds;
mod store;
mod tickets;
mod views;

use std::sync::Arc;

use async_trait::async_trait;
use rusqlite::Connection;
use rust_decimal::Decimal;
use salver_core::clock::Millis;
use salver_core::db::Schema;
use salver_core::events::Event;
use salver_core::home::OwnFile;
use salver_core::restored::Carried;
use salver_core::rules::Currencies;
use salver_core::server::{About, Completing, Prompt, PromptArguments, Resource, Server};
use salver_core::tool::{Content, Tool, Toolbox};
use salver_core::{Error, Result, Services};
use salver_documents::Kind;
use salver_documents::workbook::ReadWorkbook;
use salver_module::{Module, Parts, Surroundings};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::order::{Order, Page, Paging, Status, money, optional};
pub use self::store::Filter;
pub use self::tickets::{Ending, Ticket, TicketStatus};

const ID: &str = "order-admin";
/// MCP allows a hundred completions. One more lets the transport say that the list goes on.
const MOST_COMPLETIONS: u32 = 101;

pub const MODULE: Module = Module {
    schema: Some(SCHEMA),
    carried: CARRIED,
    files: &[OwnFile { name: live::FILE, is_settings: true }, OwnFile { name: runbooks::FOLDER, is_settings: false }],
    readers: &[Kind::of::<ReadWorkbook>()],
    ..Module::new(open)
};

fn open(services: &Services, _: &Arc<dyn Surroundings>) -> Result<Parts> {
    let orders = Orders { services: services.clone() };
    if let Err(error) = tokio::runtime::Handle::current().block_on(orders.write_starter_runbooks()) {
        tracing::warn!("the starter runbooks were not written: {error}");
    }
    Ok(Parts {
        servers: vec![Arc::new(orders.clone())],
        connections: vec![orders.clone().into()],
        routes: api::routes(orders.clone()),
        samples: Some(Arc::new(orders.clone())),
        people: Some(Arc::new(orders)),
        ..Parts::default()
    })
}

const SCHEMA: Schema = Schema {
    owner: ID,
    steps: &[
        include_str!("001.sql"),
        include_str!("002.sql"),
        include_str!("003.sql"),
        include_str!("004.sql"),
        include_str!("005.sql"),
    ],
};

/// These tables are carried over a restore, which would otherwise let an order be refunded twice.
const CARRIED: &[Carried] =
    &[("refund_tickets", include_str!("carried.sql")), ("shop_refunds", include_str!("carried_refunds.sql"))];

#[derive(Debug, Serialize, Deserialize, TS)]
pub struct OrderDetails {
    pub order: Order,
    /// Newest first.
    pub tickets: Vec<Ticket>,
}

impl OrderDetails {
    /// Adds up the shop's refunds and the tickets that are open or paid. The sum is capped at the order's amount,
    /// because a later import may count a ticket's refund too.
    fn refunded(&self) -> Decimal {
        let standing = self.tickets.iter().filter(|ticket| ticket.status != TicketStatus::Cancelled);
        let all = standing.fold(self.order.refunded_in_shop, |sum, ticket| sum.saturating_add(ticket.amount));
        all.min(self.order.amount.max(Decimal::ZERO))
    }
}

#[derive(Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Refunds {
    pub tickets: Page<Ticket>,
    /// Orders that came as REFUNDING. They count as open refunds, though no ticket tracks them.
    pub without_ticket: Page<Order>,
}

#[derive(Clone)]
pub struct Orders {
    services: Services,
}

impl Orders {
    pub async fn search(&self, filter: Filter, paging: Paging) -> Result<Page<Order>> {
        match self.backend().await? {
            Some(backend) => backend.search(&filter, paging).await,
            None => self.services.db.read(move |db| store::search(db, &filter, paging)).await,
        }
    }

    pub async fn details(&self, order_no: String) -> Result<OrderDetails> {
        let live = match self.backend().await? {
            Some(backend) => Some(backend.get(&order_no).await?.order),
            None => None,
        };
        let read = move |db: &Connection| {
            let order = live.map_or_else(|| store::get(db, &order_no), Ok)?;
            Ok(OrderDetails { tickets: tickets::of_order(db, &order)?, order })
        };
        self.services.db.read(read).await
    }

    pub async fn refunds(
        &self,
        status: Option<TicketStatus>,
        created_by: Option<Millis>,
        paging: Paging,
    ) -> Result<Refunds> {
        let untracked =
            Filter { status: Some(Status::Refunding), created_by, without_open_ticket: true, ..Filter::default() };
        let source = self.source().await?;
        let tickets = self.services.db.read(move |db| tickets::list(db, source.as_deref(), status, created_by, paging));
        let without_ticket = match status {
            None | Some(TicketStatus::Open) => self.search(untracked, paging).await,
            Some(TicketStatus::Closed | TicketStatus::Cancelled) => Ok(paging.of(Vec::new(), 0)),
        };
        // The tickets are Salver's own, and worth seeing while a backend is down.
        let unknown = |error: Error| Page { note: Some(error.message), ..paging.of(Vec::new(), 0) };
        Ok(Refunds { tickets: tickets.await?, without_ticket: without_ticket.unwrap_or_else(unknown) })
    }

    /// Runs a change in one transaction, and announces it to the window.
    async fn change<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let result = self.services.db.write(move |db| work(db)).await?;
        self.services.events.emit(Event::Data { server: ID.into() });
        Ok(result)
    }
}

#[async_trait]
impl Server for Orders {
    fn about(&self) -> About {
        About {
            id: ID.into(),
            title: "Orders".into(),
            description: "Looks up your shop's orders, and opens refund tickets that you approve.".into(),
            instructions: "Never guess an order's details: fetch it with get_order, or find it by customer with \
                           search_orders. Confirm the order and the reason with the user before create_refund_ticket, \
                           and check delivery first for a SHIPPED order. For a stuck refund or a payment fault, read \
                           ops://runbook/order or ops://runbook/payment. Orders marked sample are not real."
                .into(),
        }
    }

    fn tools(&self) -> Vec<Arc<dyn Tool>> {
        Toolbox::new(Arc::new(self.clone()))
            .query::<lookup::GetOrder>()
            .query::<lookup::SearchOrders>()
            .query::<lookup::ListRefundTickets>()
            .action::<export::ExportOrders>()
            .action::<refund::CreateRefundTicket>()
            .finish()
    }

    async fn currencies(&self) -> Result<Currencies> {
        self.currencies_in_use().await
    }

    async fn resources(&self) -> Result<Vec<Resource>> {
        Ok(self.runbooks().await?.iter().map(runbooks::Runbook::resource).collect())
    }

    fn resource_templates(&self) -> Vec<Resource> {
        vec![runbooks::template()]
    }

    fn owns_resource(&self, uri: &str) -> bool {
        uri.starts_with(runbooks::URI_PREFIX)
    }

    async fn read_resource(&self, uri: &str) -> Result<Vec<Content>> {
        Ok(vec![self.read_runbook(uri).await?])
    }

    fn prompts(&self) -> Vec<Prompt> {
        vec![review::prompt()]
    }

    async fn prompt(&self, _: &str, arguments: &PromptArguments) -> Result<Vec<Content>> {
        Ok(vec![Content::text(review::text(arguments))])
    }

    async fn complete(&self, of: &Completing, argument: &str, typed: &str) -> Result<Vec<String>> {
        let typed = order::fold(typed);
        match of {
            Completing::Prompt { name }
                if name == review::NAME && argument == review::ORDER_NO && !self.has_backend() =>
            {
                self.services.db.read(move |db| store::numbers_containing(db, &typed, MOST_COMPLETIONS)).await
            }
            Completing::Template { uri } if uri == runbooks::URI_TEMPLATE && argument == "service" => {
                let services = self.runbooks().await?.into_iter().map(|runbook| runbook.service);
                Ok(services.filter(|service| order::fold(service).starts_with(&typed)).collect())
            }
            _ => Ok(Vec::new()),
        }
    }
}
