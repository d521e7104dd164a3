//! The `order-admin` server: a shop's orders, refund tickets for them, and runbooks.

pub mod api;
mod balance;
mod details;
mod ending;
mod export;
mod filter;
pub mod import;
mod in_use;
pub mod live;
mod lookup;
mod order;
mod purge;
mod reason;
mod refund;
mod review;
mod runbooks;
mod samples;
mod search;
mod senders;
mod shares;
mod shop_refunds;
mod shop_total;
pub mod shops;
mod store;
mod summary;
mod tickets;
mod views;

use std::sync::Arc;

use async_trait::async_trait;
use rusqlite::Connection;
use salver_core::db::Schema;
use salver_core::events::Event;
use salver_core::home::OwnFile;
use salver_core::restored::Carried;
use salver_core::rules::Currencies;
use salver_core::server::{About, Completing, Prompt, PromptArguments, Resource, Server};
use salver_core::tool::{Content, Tool, Toolbox};
use salver_core::{Code, Error, Result, Services};
use salver_documents::Kind;
use salver_documents::workbook::ReadWorkbook;
use salver_module::{Module, Parts, Surroundings};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::balance::Balance;
pub use self::filter::Filter;
use self::filter::Period;
pub use self::order::{Order, Page, Paging, Status, money, optional};
use self::search::Searcher;
use self::shops::Follower;
use self::shops::account::ShopConnection;
pub use self::tickets::{Ending, Ticket, TicketFilter, TicketStatus};

const ID: &str = "order-admin";
/// MCP allows a hundred completions. One more lets the transport say that the list goes on.
const MOST_COMPLETIONS: u32 = 101;

pub const MODULE: Module = Module {
    schema: Some(SCHEMA),
    carried: CARRIED,
    sections: &[shops::account::SECTION],
    files: &[OwnFile { name: live::FILE, is_settings: true }, OwnFile { name: runbooks::FOLDER, is_settings: false }],
    readers: &[Kind::of::<ReadWorkbook>()],
    ..Module::new(open)
};

fn open(services: &Services, _: &Arc<dyn Surroundings>) -> Result<Parts> {
    let searcher = Searcher::new(&services.home.cache());
    let orders = Orders { services: services.clone(), follower: Follower::default(), searcher };
    if let Err(error) = tokio::runtime::Handle::current().block_on(orders.write_starter_runbooks()) {
        tracing::warn!("the starter runbooks were not written: {error}");
    }
    let started = orders.clone();
    let following = async move {
        started.prepare_searches().await;
        started.follow_refunds().await;
    };
    Ok(Parts {
        start: Some(Box::new(|closing| drop(tokio::spawn(closing.run_until_cancelled_owned(following))))),
        servers: vec![Arc::new(orders.clone())],
        connections: vec![ShopConnection(orders.clone()).into(), orders.clone().into()],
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
        include_str!("006.sql"),
        include_str!("007.sql"),
        include_str!("008.sql"),
        include_str!("009.sql"),
    ],
};

/// These tables are carried over a restore, which would otherwise let an order be refunded twice.
const CARRIED: &[Carried] = &[
    ("refund_tickets", include_str!("carried.sql")),
    ("shop_refunds", include_str!("carried_refunds.sql")),
    ("payment_twins", include_str!("import/carried_twins.sql")),
    ("ticket_details", include_str!("carried_details.sql")),
    ("orders", search::OUTDATE_INDEX),
];

#[derive(Debug, Serialize, Deserialize, TS)]
pub struct OrderDetails {
    pub order: Order,
    /// Newest first.
    pub tickets: Vec<Ticket>,
    pub balance: Balance,
}

impl OrderDetails {
    fn new(order: Order, tickets: Vec<Ticket>) -> Self {
        Self { balance: Balance::of(&order, &tickets), order, tickets }
    }

    fn read(db: &Connection, order: Order) -> Result<Self> {
        let tickets = tickets::of_order(db, &order)?;
        Ok(Self::new(order, tickets))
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
    follower: Follower,
    searcher: Searcher,
}

impl Orders {
    pub async fn search(&self, filter: Filter, paging: Paging) -> Result<Page<Order>> {
        match self.shop().await? {
            Some(shop) => shop.search(&filter, paging, &self.known_tickets(shop.source()).await?).await,
            None => self.searcher.search(&self.services.db, filter, paging).await,
        }
    }

    pub async fn details(&self, order_no: String) -> Result<OrderDetails> {
        match self.shop().await? {
            Some(shop) => {
                let (order, tickets) = self.live_order(&*shop, &order_no).await?;
                Ok(OrderDetails::new(order, tickets))
            }
            None => self.services.db.read(move |db| OrderDetails::read(db, store::get(db, &order_no)?)).await,
        }
    }

    /// Adds each order's tickets and balance.
    async fn with_details(&self, page: Page<Order>) -> Result<Page<OrderDetails>> {
        let Page { items, page, size, total, note } = page;
        let read = move |db: &Connection| items.into_iter().map(|order| OrderDetails::read(db, order)).collect();
        Ok(Page { items: self.services.db.read(read).await?, page, size, total, note })
    }

    pub async fn refunds(&self, filter: TicketFilter, paging: Paging) -> Result<Refunds> {
        let TicketFilter { status, since, before, order_no } = filter.clone();
        let source = self.source().await?;
        let tickets = self.services.db.read(move |db| tickets::list(db, source.as_deref(), &filter, paging));
        let tickets = tickets.await?;
        let is_for_ended = matches!(status, Some(TicketStatus::Closed | TicketStatus::Cancelled));
        let without_ticket = match order_no {
            Some(order_no) => match self.details(order_no).await {
                Err(error) if error.code == Code::NotFound && tickets.total == 0 => return Err(error),
                found => found.map(|OrderDetails { order, tickets, .. }| {
                    let is_untracked = order.status == Status::Refunding && !tickets.iter().any(Ticket::is_open);
                    let is_listed =
                        is_untracked && !is_for_ended && Period { since, before }.contains(order.created_at);
                    paging.of(Vec::from_iter(is_listed.then_some(order)), is_listed.into())
                }),
            },
            None if is_for_ended => Ok(paging.of(Vec::new(), 0)),
            None => {
                let status = Some(Status::Refunding);
                self.search(Filter { status, since, before, without_open_ticket: true, ..Filter::default() }, paging)
                    .await
            }
        };
        // The tickets are Salver's own, and worth seeing while a shop is down.
        let unknown = |error: Error| Page { note: Some(error.message), ..paging.of(Vec::new(), 0) };
        Ok(Refunds { tickets, without_ticket: without_ticket.unwrap_or_else(unknown) })
    }

    /// Runs a change in one transaction, and announces it to the window.
    async fn change<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let outdating = move |db: &Connection| {
            db.execute_batch(search::OUTDATE_INDEX)?;
            work(db)
        };
        let result = self.change_tickets(outdating).await?;
        self.prepare_searches().await;
        Ok(result)
    }

    /// A failure stops nothing else. The next search tries again, and then says why it cannot.
    async fn prepare_searches(&self) {
        if let Err(error) = self.searcher.refresh(&self.services.db).await {
            tracing::warn!("the index of orders was not written: {error}");
        }
    }

    /// As [`Self::change`], for work that changes nothing of an imported order but its tickets and its status.
    async fn change_tickets<T: Send + 'static>(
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
            instructions: "Never guess an order's details: find it with search_orders, and fetch it with get_order. \
                           Confirm the order, the items and the reason with the user before create_refund_ticket, and \
                           check delivery first for a SHIPPED order. To refund part of an order, pass items or amount: \
                           without them, all that is left is refunded. For totals, use summarize_orders. For a stuck \
                           refund or a payment fault, read ops://runbook/order or ops://runbook/payment. Orders marked \
                           sample are not real."
                .into(),
        }
    }

    fn tools(&self) -> Vec<Arc<dyn Tool>> {
        Toolbox::new(Arc::new(self.clone()))
            .query::<lookup::GetOrder>()
            .query::<lookup::SearchOrders>()
            .query::<lookup::ListRefundTickets>()
            .query::<summary::SummarizeOrders>()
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
