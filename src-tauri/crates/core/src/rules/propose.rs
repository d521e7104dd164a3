//! The narrowest useful rule that would have allowed a request.

use rust_decimal::Decimal;

use super::Terms;
use crate::approvals::Approval;
use crate::settings::Policy;
use crate::tool::{Fact, Traits};

/// Anyone can get an address at these, so their domain names nobody.
const OPEN_TO_ALL: [&str; 22] = [
    "gmail",
    "googlemail",
    "outlook",
    "hotmail",
    "live",
    "msn",
    "yahoo",
    "aol",
    "icloud",
    "me",
    "proton",
    "protonmail",
    "gmx",
    "web",
    "mail",
    "yandex",
    "zoho",
    "fastmail",
    "qq",
    "163",
    "126",
    "foxmail",
];
const CALLS_LIKE_IT_A_DAY: u32 = 5;

/// `traits` are those of its tool.
pub fn propose(request: &Approval, traits: Traits) -> Terms {
    let mut terms = Terms {
        caller_id: Some(request.caller.id.clone()),
        server: request.server.clone(),
        tool: Some(request.tool.clone()),
        despite_cautions: request.asks_because.is_some(),
        ..Terms::new(Policy::Allow)
    };
    for fact in request.facts.clone() {
        match fact {
            Fact::Amount { amount, currency } => {
                terms.amount = round_figure(amount);
                terms.daily_amount = terms.amount.and_then(|each| each.checked_mul(CALLS_LIKE_IT_A_DAY.into()));
                terms.currency = currency;
            }
            // Writes run by default, so without this the rule would keep nothing in.
            Fact::Root { folder } => (terms.root, terms.otherwise) = (Some(folder), Some(Policy::Ask)),
            Fact::Path { path } => terms.folders.push(path.rfind('/').map_or(&*path, |end| &path[..=end]).to_owned()),
            Fact::Recipient { address } => {
                let domain = address.rsplit('@').next().unwrap_or_default();
                let is_shared = domain.split('.').next().is_some_and(|name| OPEN_TO_ALL.contains(&name));
                terms.recipients.push(if is_shared { &address } else { domain }.to_owned());
            }
            Fact::Host { host } => terms.hosts.push(host),
        }
    }
    let goes_to_its_server = traits.sends_outside && terms.recipients.is_empty() && terms.hosts.is_empty();
    Terms { despite_outside_text: goes_to_its_server && !request.grounds.read.is_empty(), ..terms }
}

/// The next of 1, 2, 5, 10, 20 and so on.
fn round_figure(amount: Decimal) -> Option<Decimal> {
    let figures = (0..18).flat_map(|power| [1, 2, 5].map(|digit| Decimal::from(digit * 10i64.pow(power))));
    figures.into_iter().find(|figure| *figure >= amount)
}
