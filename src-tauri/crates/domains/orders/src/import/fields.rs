//! The fields of an order, and the headers that shops give them.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::{currencies, packed};
use crate::order::fold;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Field {
    OrderNo,
    Customer,
    Status,
    Amount,
    CreatedAt,
    Currency,
    /// The last name, which is added after the customer's name.
    LastName,
    /// The time of day, which is added to a date that has none.
    Time,
    /// The shipping status, which can turn PAID into SHIPPED.
    Fulfillment,
    /// A status of the payment, beside that of the order. Only what it says of refunds counts.
    Payment,
    /// Says whether there was a refund, and not how much.
    RefundStatus,
    /// What the customer has asked their bank for.
    Disputed,
    DisputeStatus,
    /// False for a payment that was only authorised.
    Captured,
    /// A cancelled item was not paid for.
    ItemStatus,
    /// What the shop has refunded of the amount.
    Refunded,
    /// What the customer has yet to pay of the amount.
    Outstanding,
    /// Multiplies an amount that is the price of one item.
    Quantity,
    /// Comes off an amount that is a price before discounts.
    Discount,
    /// The time zone of a date that names none.
    Zone,
    /// Tells a refund's row from a sale's or a fee's.
    Kind,
    /// What a refund's row may call this payment.
    PaymentId,
    /// The order or payment that a refund's row belongs to.
    RefundOf,
}

pub(super) struct Known {
    pub field: Field,
    pub name: &'static str,
    pub label: &'static str,
    /// The field's headers as [`key`] spells them, most reliable first. If two columns rank equally, the owner is
    /// asked.
    headers: &'static [&'static str],
}

/// Etsy's column for what is left of an order that was refunded. It is zero for the others.
pub(super) const LEFT_AFTER_REFUNDS: &str = "adjustedordertotal";

pub(super) const FIELDS: [Known; 23] = [
    Known {
        field: Field::OrderNo,
        name: "orderNo",
        label: "Order number",
        headers: &[
            "orderno ordernumber ordernum ordernr orderref orderreference ordercode ordername 订单号 订单编号 主订单编号 \
             訂單號 訂單編號 注文番号 bestellnummer bestellnr auftragsnummer numérodecommande ndecommande nodecommande \
             númerodepedido",
            "orderid amazonorderid 订单id 商户订单号 单号",
            "order bestellung commande pedido 订单",
            "number no num id reference ref invoiceno invoicenumber 编号",
            "invoice invoiceid rechnungsnummer numérodefacture identifiantdefacture númerodefactura iddefactura 账单号",
        ],
    },
    Known {
        field: Field::Customer,
        name: "customer",
        label: "Customer",
        headers: &[
            "customer customername client clientname buyer buyername 客户 客户名 客户名称 客户姓名 顾客 买家 买家姓名 \
             买家会员名 买家昵称 客戶 客戶名稱 顧客 顧客名 kunde kundenname cliente nomduclient",
            "billingname billtoname fullname contactname 姓名",
            "firstname billingfirstname customerfirstname vorname prénom",
            "name shippingname shiptoname recipient recipientname 收货人 收货人姓名 收件人",
            "email customeremail buyeremail",
            "customerid",
        ],
    },
    Known {
        field: Field::Status,
        name: "status",
        label: "Status",
        headers: &[
            "status orderstatus 状态 订单状态 交易状态 狀態 訂單狀態 bestellstatus statut estado",
            "financialstatus paymentstatus orderstate 支付状态 付款状态",
            "state",
        ],
    },
    Known {
        field: Field::Amount,
        name: "amount",
        label: "Amount",
        headers: &[
            "amount total ordertotal orderamount totalamount ordertotalamount grandtotal totalprice amountpaid \
             paidamount totalpaid ordervalue 金额 订单金额 总金额 总价 实付 实付款 实付金额 支付金额 买家实际支付金额 金額 \
             訂單金額 betrag gesamtbetrag summe gesamt montant importe",
            "price value sum 价格 合计",
        ],
    },
    Known {
        field: Field::CreatedAt,
        name: "createdAt",
        label: "Date",
        headers: &[
            "createdat created createdon createddate datecreated creationdate createtime createdtime orderdate \
             ordered orderedat orderedon ordertime placedat placedon dateplaced purchasedate saledate 创建时间 下单时间 \
             下单日期 订单日期 订单时间 订单创建时间 创建日期 建立時間 下單時間 訂單日期 注文日 bestelldatum datedecommande \
             fechadepedido",
            "date datetime timestamp 日期 datum fecha",
            "invoicedate transactiondate",
            "paidat paiddate 付款时间 支付时间 交易时间",
            "time 时间",
        ],
    },
    Known {
        field: Field::Currency,
        name: "currency",
        label: "Currency",
        headers: &["currency currencycode ordercurrency ccy 币种 货币 幣別 währung devise moneda divisa"],
    },
    Known {
        field: Field::LastName,
        name: "lastName",
        label: "Last name",
        headers: &["lastname billinglastname customerlastname surname nachname"],
    },
    Known { field: Field::Time, name: "time", label: "Time", headers: &["time ordertime 时间 uhrzeit heure hora"] },
    Known {
        field: Field::Fulfillment,
        name: "fulfillment",
        label: "Fulfillment",
        headers: &["fulfillmentstatus fulfilmentstatus shippingstatus deliverystatus 发货状态 物流状态"],
    },
    Known {
        field: Field::Payment,
        name: "paymentStatus",
        label: "Payment status",
        headers: &["financialstatus 支付状态", "paymentstatus 付款状态 zahlungsstatus"],
    },
    Known {
        field: Field::RefundStatus,
        name: "refundStatus",
        label: "Refund status",
        headers: &["refundstatus refundstate erstattungsstatus 退款状态 退款狀態"],
    },
    Known {
        field: Field::Disputed,
        name: "disputed",
        label: "Disputed amount",
        headers: &["disputedamount disputeamount amountdisputed chargebackamount", "disputed"],
    },
    Known {
        field: Field::DisputeStatus,
        name: "disputeStatus",
        label: "Dispute status",
        headers: &["disputestatus chargebackstatus"],
    },
    Known { field: Field::Captured, name: "captured", label: "Captured", headers: &["captured"] },
    Known { field: Field::ItemStatus, name: "itemStatus", label: "Item status", headers: &["itemstatus"] },
    Known {
        field: Field::Refunded,
        name: "refunded",
        label: "Refunded amount",
        headers: &[
            "amountrefunded refundedamount refundamount orderrefundamount totalrefunded refundedtotal refundtotal \
             totalrefund totalrefunds totalrefundamount 退款金额 已退款金额 退款总额 退款金額 返金額 erstatteterbetrag \
             erstattungsbetrag montantremboursé importereembolsado",
            "refunded refund refunds partialrefunds 退款 erstattet erstattung remboursé reembolsado",
            LEFT_AFTER_REFUNDS,
            packed::REFUNDS,
        ],
    },
    Known {
        field: Field::Outstanding,
        name: "outstanding",
        label: "Outstanding balance",
        headers: &["outstandingbalance outstandingamount amountoutstanding totaloutstanding balancedue \
             amountdue invoiceamountdue openbalance"],
    },
    Known {
        field: Field::Quantity,
        name: "quantity",
        label: "Quantity",
        headers: &[
            "quantity qty 数量 數量 menge anzahl quantité cantidad",
            "lineitemquantity itemquantity quantityordered",
        ],
    },
    Known {
        field: Field::Discount,
        name: "discount",
        label: "Discount",
        headers: &["itempromotiondiscount", "lineitemdiscount"],
    },
    Known {
        field: Field::Zone,
        name: "timeZone",
        label: "Time zone",
        headers: &["timezone tz zeitzone fuseauhoraire zonahoraria 时区 時區"],
    },
    Known {
        field: Field::Kind,
        name: "type",
        label: "Type",
        headers: &["transactiontype eventtype 交易类型", "type kind typ tipo 类型"],
    },
    Known {
        field: Field::PaymentId,
        name: "paymentId",
        label: "Payment id",
        headers: &[
            "transactionid txnid transaktionscode numérodetransaction iddetransacción 交易号",
            "paymentid",
            "chargeid",
        ],
    },
    Known {
        field: Field::RefundOf,
        name: "refundOf",
        label: "Refunded payment",
        headers: &[
            "referencetxnid referencetransactionid originaltransactionid zugehörigertransaktionscode \
             numérodelatransactionderéférence iddereferenciadetrans 参考交易号",
            "originalorder originalorderid originalorderno originalordernumber originalinvoice \
             originalinvoiceno originalinvoicenumber 原订单号",
            "parentorder parentorderid parentid",
        ],
    },
];

/// The fields that a header may mean, each with its rank.
pub(super) static MEANINGS: LazyLock<HashMap<&str, Vec<(Field, usize)>>> = LazyLock::new(|| {
    let mut meanings = HashMap::<_, Vec<_>>::new();
    for known in &FIELDS {
        for (rank, headers) in known.headers.iter().enumerate() {
            headers.split_whitespace().for_each(|header| meanings.entry(header).or_default().push((known.field, rank)));
        }
    }
    meanings
});

impl Field {
    pub fn named(name: &str) -> Option<Self> {
        let name = key(name);
        let exact = FIELDS.iter().find(|known| key(known.name) == name).map(|known| known.field);
        exact.or_else(|| Some(MEANINGS.get(name.as_str())?.first()?.0))
    }

    pub fn names() -> String {
        FIELDS.map(|known| known.name).join(", ")
    }

    /// Whether the owner is asked about this field when a file has no column for it.
    pub fn is_asked_for(self) -> bool {
        matches!(self, Self::OrderNo | Self::Customer | Self::Status | Self::Amount | Self::CreatedAt)
    }
}

/// A header without its case, punctuation, currency and anything in brackets: `Order #` is `orderno`.
pub(super) fn key(header: &str) -> String {
    let folded = fold(header).replace('#', " no");
    let words = folded.split(['(', '[']).next().unwrap_or_default().split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !currencies::is_code(word)).collect()
}
