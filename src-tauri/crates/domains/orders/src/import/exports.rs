//! The exports that are known by their headers, and what their makers mean by them.

use super::dates::DateOrder;
use super::fields::{Field, key};
use super::options::Options;
use super::repeats::Repeats;
use super::source::{Source, find_column};
use super::table::Row;
use crate::Status;

/// Headers are as [`key`] spells them, and statuses as [`super::statuses::key`] does.
pub(super) struct Export {
    /// What the preview calls it. It is empty for a file that is not recognised.
    pub name: &'static str,
    /// The file has one header of each of these lists.
    signs: &'static [&'static str],
    /// The headers of the fields that the usual names leave open, best first. An empty list says that there is none.
    columns: &'static [(Field, &'static str)],
    /// Status words, where `-` is a blank. `None` leaves those rows out.
    statuses: &'static [(Option<Status>, &'static str)],
    repeats: Option<Repeats>,
    date_order: Option<DateOrder>,
    currency: Option<&'static str>,
    /// A header that names the product here, and something else in other files.
    pub item_name: &'static str,
    /// The header of a total which shows whether a refund has been taken off the amount.
    pub total_before_refunds: &'static str,
    /// The headers of the day on which an order was sent.
    pub shipping_date: &'static str,
    pub items: Items,
    /// Whether a row's status is that of its item alone.
    pub has_item_statuses: bool,
    /// Whether quotation marks and ampersands are written as in HTML.
    is_escaped: bool,
    /// Whether it lists sales only as payments, so that nothing but refunds and disputes is read from it.
    pub is_statement: bool,
}

#[derive(PartialEq)]
pub(super) enum Items {
    Plain,
    /// One cell names all of an order's products, beside their total quantity.
    Lumped,
    /// One cell has them all, as in `2× Scarf, 1× Hat`.
    Counted,
    /// A row's amount is its item's alone, without the order's shipping, tax and discount.
    WithoutCharges,
    /// Salver's own export has them as JSON.
    Json,
}

const PAID: Option<Status> = Some(Status::Paid);
const SHIPPED: Option<Status> = Some(Status::Shipped);
const CLOSED: Option<Status> = Some(Status::Closed);

const UNKNOWN: Export = Export {
    name: "",
    signs: &[],
    columns: &[],
    statuses: &[],
    repeats: None,
    date_order: None,
    currency: None,
    item_name: "",
    total_before_refunds: "",
    shipping_date: "dateshipped",
    items: Items::Plain,
    has_item_statuses: false,
    is_escaped: false,
    is_statement: false,
};

const PAYPAL: Export = Export {
    name: "PayPal's activity",
    statuses: &[
        (PAID, "- completed cleared abgeschlossen terminé effectué completado 已完成"),
        (CLOSED, "pending held onhold unclaimed uncleared processing ausstehend enattente pendiente reversed"),
        (None, "denied failed expired abgelehnt refusé denegado"),
    ],
    items: Items::Lumped,
    ..UNKNOWN
};
const STRIPE: Export = Export {
    name: "Stripe's payments",
    columns: &[(Field::OrderNo, "ordernumber orderno orderid id"), (Field::Amount, "amount")],
    statuses: &[
        (PAID, "succeeded"),
        (CLOSED, "pending processing uncaptured requirescapture disputed"),
        (None, "failed blocked incomplete requirespaymentmethod requiresaction requiresconfirmation"),
    ],
    ..UNKNOWN
};
const STRIPE_STATEMENT: Export = Export { name: "Stripe's balance, refunds or disputes", ..UNKNOWN };
const AMAZON_STATEMENT: Export = Export { name: "Amazon's date range or settlement report", ..UNKNOWN };
const WOOCOMMERCE: Export = Export {
    name: "WooCommerce's orders",
    signs: &["ordernumber orderid", "orderstatus", "ordertotalamount"],
    columns: &[(Field::Amount, "ordertotalamount")],
    statuses: &[
        (SHIPPED, "completed"),
        (CLOSED, "pending pendingpayment onhold failed"),
        (None, "draft checkoutdraft autodraft trash"),
    ],
    item_name: "name",
    ..UNKNOWN
};
/// British shops get "posted" and "delivery" for "shipped" and "shipping".
const ETSY: Export =
    Export { date_order: Some(DateOrder::Mdy), shipping_date: "dateshipped dateposted", is_escaped: true, ..UNKNOWN };
const TAOBAO: Export = Export {
    name: "Taobao's orders",
    signs: &["订单编号 主订单编号", "买家实际支付金额 买家实付金额"],
    columns: &[(Field::Amount, "买家实际支付金额 买家实付金额"), (Field::OrderNo, "主订单编号 订单编号")],
    statuses: &[
        (PAID, "-"),
        (SHIPPED, "交易成功 卖家部分发货"),
        (CLOSED, "等待买家付款 待付款"),
        (
            Some(Status::Refunding),
            "买家已经申请退款等待卖家同意 卖家已经同意退款等待买家退货 refund买家已经退货等待卖家确认收货",
        ),
    ],
    currency: Some("CNY"),
    item_name: "标题",
    total_before_refunds: "总金额",
    items: Items::Lumped,
    ..UNKNOWN
};

/// The first whose signs a file has is the one.
static BY_HEADERS: [Export; 12] = [
    Export {
        name: "Salver's own export",
        signs: &["orderno", "customer", "createdat", "refunded", "items", "other"],
        items: Items::Json,
        ..UNKNOWN
    },
    Export {
        name: "Shopify's orders",
        signs: &["name", "financialstatus", "lineitemname"],
        columns: &[(Field::OrderNo, "name")],
        statuses: &[(PAID, "partiallypaid"), (CLOSED, "pending authorized unpaid due expired")],
        ..UNKNOWN
    },
    Export {
        name: "Shopify's payout transactions",
        signs: &["transactiondate", "type", "order", "payoutstatus"],
        statuses: &[(PAID, "-")],
        is_statement: true,
        ..UNKNOWN
    },
    WOOCOMMERCE,
    Export {
        signs: &["orderid", "ordertotal", "billingfirstname", "shippingtotal"],
        columns: &[(Field::Amount, "ordertotal"), (Field::Customer, "billingfirstname")],
        ..WOOCOMMERCE
    },
    Export {
        name: "WooCommerce's analytics, whose amounts leave out shipping and tax",
        signs: &["orderno", "customertype", "netsales netrevenue"],
        columns: &[(Field::Amount, "netsales netrevenue")],
        item_name: "products",
        items: Items::Counted,
        ..WOOCOMMERCE
    },
    Export {
        name: "Amazon's orders",
        signs: &["amazonorderid orderitemid", "purchasedate", "itemprice"],
        columns: &[(Field::OrderNo, "amazonorderid orderid"), (Field::Amount, "itemprice")],
        statuses: &[
            (PAID, "-"),
            (SHIPPED, "shipping shippeddeliveredtobuyer shippedpickedup shippedoutfordelivery"),
            (CLOSED, "pending pendingavailability unfulfillable"),
        ],
        repeats: Some(Repeats::Sum),
        ..UNKNOWN
    },
    Export {
        name: "Etsy's orders",
        signs: &["saledate", "orderid", "ordervalue", "ordertotal"],
        columns: &[(Field::Amount, "ordertotal"), (Field::Customer, "fullname buyer")],
        statuses: &[(PAID, "- completed open"), (CLOSED, "unpaid paymentprocessing")],
        ..ETSY
    },
    Export {
        name: "Etsy's order items",
        signs: &["saledate", "orderid", "itemname", "itemtotal"],
        columns: &[
            (Field::Amount, "itemtotal"),
            (Field::Customer, "shipname deliveryname buyer"),
            (Field::PaymentId, ""),
        ],
        statuses: &[(PAID, "-")],
        repeats: Some(Repeats::Sum),
        items: Items::WithoutCharges,
        ..ETSY
    },
    Export {
        name: "Taobao's order items",
        signs: &["主订单编号", "子订单编号", "买家实际支付金额 买家实付金额"],
        repeats: Some(Repeats::Sum),
        total_before_refunds: "买家应付货款",
        items: Items::Plain,
        has_item_statuses: true,
        ..TAOBAO
    },
    TAOBAO,
    Export {
        name: "a list of invoice lines",
        signs: &["invoiceno invoice", "stockcode", "quantity", "unitprice price"],
        columns: &[(Field::Amount, "unitprice price"), (Field::Quantity, "quantity")],
        statuses: &[(PAID, "-")],
        repeats: Some(Repeats::Sum),
        ..UNKNOWN
    },
];

impl Export {
    pub fn of(keys: &[String], source: Source, has_stripes_payments: bool) -> &'static Self {
        match source {
            Source::PayPal => &PAYPAL,
            Source::Stripe => &STRIPE_STATEMENT,
            Source::Amazon => &AMAZON_STATEMENT,
            Source::Shop if has_stripes_payments => &STRIPE,
            Source::Shop => BY_HEADERS.iter().find(|export| export.fits(keys)).unwrap_or(&UNKNOWN),
        }
    }

    fn fits(&self, keys: &[String]) -> bool {
        self.signs.iter().all(|any| find_column(keys, any).is_some())
    }

    pub fn headers(&self, field: Field) -> Option<&'static str> {
        self.columns.iter().find(|(other, _)| *other == field).map(|(_, headers)| *headers)
    }

    pub fn has_row_for_each_item(&self) -> bool {
        self.repeats == Some(Repeats::Sum)
    }

    pub fn unescaped(&self, text: String) -> String {
        if self.is_escaped { text.replace("&#39;", "'").replace("&quot;", "\"").replace("&amp;", "&") } else { text }
    }

    /// Answers what the owner has not.
    pub fn add_defaults(&self, options: &mut Options) {
        for (status, words) in self.statuses {
            for word in words.split_whitespace() {
                options.statuses.entry(word.replace('-', "")).or_insert(*status);
            }
        }
        // Another column of amounts may well repeat the order's total on each row.
        let is_usual_amount = |chosen: &String| {
            self.headers(Field::Amount).is_some_and(|headers| headers.split(' ').any(|usual| usual == key(chosen)))
        };
        if options.columns.get(&Field::Amount).is_none_or(is_usual_amount) {
            options.repeats = options.repeats.or(self.repeats);
        }
        options.usual_date_order = options.usual_date_order.or(self.date_order);
        options.currency = options.currency.take().or(self.currency.map(str::to_owned));
    }
}

/// Taobao writes its files in GB 18030, and does not say so.
pub(super) fn is_taobaos(header: Row) -> bool {
    TAOBAO.fits(&Vec::from_iter(header.texts().map(key)))
}
