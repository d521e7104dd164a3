//! `orders import`, `backend`, `list`, `tickets`, `close` and `cancel`.

use std::path::PathBuf;

use salver_api::Upload;
use salver_core::db::variant_name;
use salver_core::{Code, Error, Result};
use salver_host::api::connections::{CheckAccount, ListAccounts, RemoveAccount, SaveAccount, WhichAccount};
use salver_module::connection::{AnyForm, Finding, KindId};
use salver_orders::api::{
    CancelTicket, CloseTicket, ImportOrders, ListOrders, ListRefunds, Listing, PreviewOrderImport,
};
use salver_orders::import::{LARGEST_FILE_BYTES, Problem, Report, Setting};
use salver_orders::live::{FILE, setup};
use salver_orders::{Order, Orders, Page, Ticket, money};

use crate::Context;
use crate::print::{self, local_time, one_line};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add and update orders from a CSV, TSV or XLSX file. A file with a problem changes nothing
    Import(Box<Import>),
    /// List orders, newest first
    List {
        /// Words from the number, name, mail address, phone, postcode, product or SKU, such as "smith kettle"
        search: Option<String>,
        /// PAID, SHIPPED, REFUNDING or CLOSED
        #[arg(long)]
        status: Option<String>,
        /// Only those placed on this date or later, such as 2026-05-01
        #[arg(long, value_name = "DATE")]
        since: Option<String>,
        /// Only those placed before this date, such as 2026-06-01
        #[arg(long, value_name = "DATE")]
        before: Option<String>,
        #[arg(long, value_name = "N")]
        page: Option<i64>,
    },
    /// List refund tickets, open ones first
    Tickets {
        /// OPEN, CLOSED or CANCELLED
        #[arg(long)]
        status: Option<String>,
        /// Only those opened on this date or later, such as 2026-05-01
        #[arg(long, value_name = "DATE")]
        since: Option<String>,
        /// Only those opened before this date, such as 2026-06-01
        #[arg(long, value_name = "DATE")]
        before: Option<String>,
        /// Only those of this order
        #[arg(long, value_name = "NUMBER")]
        order: Option<String>,
        #[arg(long, value_name = "N")]
        page: Option<i64>,
    },
    /// Take orders from the shop's own API, as FILE describes it. With no file, test the one in use
    Backend {
        file: Option<PathBuf>,
        /// Go back to Salver's own table
        #[arg(long, conflicts_with = "file")]
        remove: bool,
    },
    /// Close a ticket whose refund is paid. Its order becomes CLOSED
    Close {
        /// The ticket's id, or its order's number
        ticket: String,
    },
    /// Cancel a ticket. Its order goes back to its earlier status
    Cancel {
        /// The ticket's id, or its order's number
        ticket: String,
    },
}

#[derive(clap::Args)]
pub struct Import {
    file: PathBuf,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Of a text file that is not UTF-8 and has no byte order mark, such as windows-1252 or gb18030
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The workbook's sheet that holds the orders
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// Where orderNo, customer, status, amount, refunded, createdAt or currency is, such as "amount=Net total". Repeatable
    #[arg(long, value_name = "FIELD=HEADER")]
    column: Vec<String>,
    /// How to read 03/04/2026: dmy, mdy, ymd, or a pattern such as DD/MM/YYYY
    #[arg(long, value_name = "ORDER")]
    date_format: Option<String>,
    /// The decimal mark, which settles 1,299
    #[arg(long, value_name = "point|comma")]
    decimal: Option<String>,
    /// For amounts that name no currency, such as USD, or none
    #[arg(long, value_name = "CODE")]
    currency: Option<String>,
    /// What a status means, such as completed=SHIPPED or unpaid=skip. Alone, the status of orders with none. Repeatable
    #[arg(long, value_name = "[WORD=]STATUS")]
    status: Vec<String>,
    /// For an order on several rows: add their amounts up, or keep one row
    #[arg(long, value_name = "sum|first|last")]
    repeats: Option<String>,
    /// What a word in a column of time zones means, such as IST=Asia/Kolkata or CST=-06:00. Repeatable
    #[arg(long, value_name = "WORD=ZONE")]
    zone: Vec<String>,
    /// What becomes of refunds, disputes and closings from earlier imports. They are kept unless you say otherwise
    #[arg(long, value_name = "keep|replace")]
    refunds: Option<String>,
    /// Whether Amazon's shipping and tax count towards its item-price, and whether prices include the tax
    #[arg(long, value_name = "tax-added|tax-included|none")]
    charges: Option<String>,
    /// What becomes of the choices that were made for earlier files with the same headers. They are used unless you say otherwise
    #[arg(long, value_name = "use|forget")]
    remembered: Option<String>,
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Import(import) => import.run(context),
            Self::List { search, status, since, before, page } => {
                let query = Listing { search, status, since, before, page, ..Listing::default() };
                show_page(context, &context.api()?.call(ListOrders { query })?, order_table)
            }
            Self::Tickets { status, since, before, order, page } => {
                let query = Listing { status, since, before, order_no: order, page, ..Listing::default() };
                let refunds = context.api()?.call(ListRefunds { query })?;
                show_page(context, &refunds.tickets, ticket_table)?;
                for Ticket { order_no, warning, .. } in &refunds.tickets.items {
                    warning.iter().for_each(|warning| print::note(&one_line(&format!("{order_no}: {warning}"))));
                }
                Ok(())
            }
            Self::Backend { file, remove } => backend(context, file, remove),
            Self::Close { ticket } => show_ending(context, &context.api()?.call(CloseTicket { id: ticket })?),
            Self::Cancel { ticket } => show_ending(context, &context.api()?.call(CancelTicket { id: ticket })?),
        }
    }
}

fn backend(context: &Context, file: Option<PathBuf>, remove: bool) -> Result<()> {
    let (api, kind, which) = (context.api()?, KindId::of::<Orders>(), WhichAccount { id: FILE.into() });
    let findings = match file {
        Some(file) => {
            let unreadable = |cause| Error::invalid(format!("Could not read {}: {cause}", file.display()));
            let form = setup::Form::without_keys(std::fs::read_to_string(&file).map_err(unreadable)?);
            api.call(SaveAccount { kind, body: AnyForm::of::<Orders>(&form)? })?
        }
        None if remove => {
            api.call(RemoveAccount { kind, body: which })?;
            vec![Finding::success("Orders come from Salver's own table.")]
        }
        None if api.call(ListAccounts { kind: kind.clone() })?.is_empty() => {
            return Err(Error::not_found("Orders come from Salver's own table, not from an API."));
        }
        None => api.call(CheckAccount { kind, body: which })?,
    };
    let findings = Vec::from_iter(findings.into_iter().map(|finding| finding.message)).join(" ");
    context.show(&serde_json::json!({"findings": findings}), |_| one_line(&findings))
}

impl Import {
    fn run(self, context: &Context) -> Result<()> {
        let name = self.file.display();
        let bytes =
            std::fs::read(&self.file).map_err(|cause| Error::invalid(format!("Could not read {name}: {cause}")))?;
        if bytes.len() > LARGEST_FILE_BYTES {
            let message = format!("{name} is over {} MiB. Import it in parts.", LARGEST_FILE_BYTES >> 20);
            return Err(Error::new(Code::TooLarge, message));
        }
        let (api, query, body) = (context.api()?, self.settings(), Upload(bytes));
        let spinner = print::spinner("Importing");
        let report = if self.dry_run {
            api.call(PreviewOrderImport { query, body })
        } else {
            api.call(ImportOrders { query, body })
        }?;
        drop(spinner);
        if report.problems.is_empty() {
            return context.show(&report, summary);
        }
        if context.json {
            print::raw(&serde_json::to_string(&report)?)?;
        }
        let mut lines = vec![format!("Nothing was imported from {name}.")];
        lines.extend(report.problems.iter().map(explain));
        lines.extend((report.more_problems > 0).then(|| format!("Further problems: {}.", report.more_problems)));
        lines.extend(about_the_file(&report));
        Err(Error::invalid(lines.join("\n")))
    }

    fn settings(&self) -> Vec<(Setting, String)> {
        let given = [
            (Setting::Encoding, self.encoding.as_slice()),
            (Setting::Sheet, self.sheet.as_slice()),
            (Setting::Column, &self.column),
            (Setting::DateFormat, self.date_format.as_slice()),
            (Setting::Decimal, self.decimal.as_slice()),
            (Setting::Currency, self.currency.as_slice()),
            (Setting::Status, &self.status),
            (Setting::Repeats, self.repeats.as_slice()),
            (Setting::Zone, &self.zone),
            (Setting::Refunds, self.refunds.as_slice()),
            (Setting::Charges, self.charges.as_slice()),
            (Setting::Remembered, self.remembered.as_slice()),
        ];
        given
            .into_iter()
            .flat_map(|(setting, values)| values.iter().map(move |value| (setting, value.clone())))
            .collect()
    }
}

fn explain(problem: &Problem) -> String {
    let place = problem.row.map(|row| format!("Row {row}: ")).unwrap_or_default();
    let mut text = format!("{place}{}", one_line(&problem.message));
    if let Some(picker) = &problem.picker {
        text += " Add one of:";
        for choice in &picker.choices {
            let (option, value) = (variant_name(choice.option), shell_word(&choice.value));
            let meaning =
                if choice.value.ends_with(&choice.label) { String::new() } else { format!("  # {}", choice.label) };
            text += &format!("\n  {}", one_line(&format!("--{option} {value}{meaning}")));
        }
    }
    text
}

/// A file's text, safe to paste into a shell.
fn shell_word(text: &str) -> String {
    let plain = text.chars().all(|c| c.is_alphanumeric() || "=-_.".contains(c));
    if plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

fn summary(report: &Report) -> String {
    let Report { added, updated, unchanged, .. } = report;
    let counts = format!("{added} new, {updated} updated, {unchanged} unchanged.");
    let mut lines = match report.imported {
        true => vec![format!("Imported orders: {counts}")],
        false => {
            vec![order_table(&report.first_orders), format!("Nothing was changed. Importing would give: {counts}")]
        }
    };
    lines.extend(about_the_file(report));
    lines.extend(report.notes.iter().map(|note| one_line(note)));
    lines.join("\n")
}

/// What the file was taken for, with which earlier choices, and which of its columns are not kept.
fn about_the_file(report: &Report) -> Vec<String> {
    let mut lines = Vec::from_iter(report.recognised.iter().map(|name| format!("Read as {name}.")));
    if !report.remembered.is_empty() {
        let choices = report.remembered.join(", ");
        lines.push(format!("As chosen before: {choices}. Give another value, or --remembered forget, to change that."));
    }
    if !report.columns_left_out.is_empty() {
        lines.push(format!("Left out, as they may hold card or bank details: {}.", report.columns_left_out.join(", ")));
    }
    lines.iter().map(|line| one_line(line)).collect()
}

fn show_page<Item: serde::Serialize>(context: &Context, page: &Page<Item>, table: fn(&[Item]) -> String) -> Result<()> {
    context.show(&page.items, |items| table(items))?;
    page.note.iter().for_each(|note| print::note(&one_line(note)));
    if page.page.saturating_mul(page.size) < page.total {
        print::note(&format!("There are {} in all. Add --page {} for more.", page.total, page.page + 1));
    }
    Ok(())
}

fn order_table(orders: &[Order]) -> String {
    let row = |order: &Order| {
        let number = if order.sample { format!("{} (sample)", order.id) } else { order.id.clone() };
        let mut amount = money(order.amount, order.currency.as_deref());
        if !order.refunded_in_shop.is_zero() {
            amount += &format!(" ({} refunded)", order.refunded_in_shop);
        }
        [number, order.customer.clone(), order.status.to_string(), amount, local_time(order.created_at)]
    };
    let none = "No orders. `salver orders import FILE` adds yours, and `salver demo` adds samples.";
    print::table(["ORDER", "CUSTOMER", "STATUS", "AMOUNT", "CREATED"], orders.iter().map(row), none)
}

fn ticket_table(tickets: &[Ticket]) -> String {
    let row = |ticket: &Ticket| {
        let Ticket { id, order_no, customer, status, reason, .. } = ticket.clone();
        let amount = money(ticket.amount, ticket.currency.as_deref());
        [id, status.to_string(), order_no, customer, amount, local_time(ticket.created_at), reason]
    };
    let header = ["ID", "STATUS", "ORDER", "CUSTOMER", "AMOUNT", "OPENED", "REASON"];
    print::table(header, tickets.iter().map(row), "No refund tickets.")
}

fn show_ending(context: &Context, ticket: &Ticket) -> Result<()> {
    context.show(ticket, |ticket| {
        format!("Ticket {} for order {} is {}.", ticket.id, one_line(&ticket.order_no), ticket.status)
    })
}
