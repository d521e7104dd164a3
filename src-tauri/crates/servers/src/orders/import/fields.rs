//! The fields of an order, and the headers that shops give them.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::currencies;
use crate::orders::order::fold;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Field {
    OrderNo,
    Customer,
    Status,
    Amount,
    CreatedAt,
    Currency,
    /// Follows the customer.
    LastName,
    /// Follows a date that has no time.
    Time,
    /// Turns PAID into SHIPPED.
    Fulfillment,
}

pub(super) struct Known {
    pub field: Field,
    pub name: &'static str,
    pub label: &'static str,
    /// As [`key`] spells them, surest first. Two of one rank are a question.
    headers: &'static [&'static str],
}

pub(super) const FIELDS: [Known; 9] = [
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
            "number no id reference ref invoiceno invoicenumber 编号",
        ],
    },
    Known {
        field: Field::Customer,
        name: "customer",
        label: "Customer",
        headers: &[
            "customer customername client clientname buyer buyername 客户 客户名 客户名称 客户姓名 顾客 买家 买家姓名 \
             买家会员名 买家昵称 客戶 客戶名稱 顧客 顧客名 kunde kundenname cliente nomduclient",
            "billingname billtoname fullname 姓名",
            "firstname billingfirstname customerfirstname vorname prénom",
            "name shippingname shiptoname recipient recipientname 收货人 收货人姓名 收件人",
            "email customeremail buyeremail",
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
            "paidat paiddate 付款时间 支付时间 交易时间",
            "time 时间",
        ],
    },
    Known {
        field: Field::Currency,
        name: "currency",
        label: "Currency",
        headers: &["currency currencycode ordercurrency ccy 币种 货币 幣別 währung devise moneda"],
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

    /// Whether a file without it raises a question.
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
