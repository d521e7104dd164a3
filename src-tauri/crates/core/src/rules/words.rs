//! A rule in plain words.

use super::{ANY_CURRENCY, NO_CURRENCY, Terms};
use crate::clock::local_instant;
use crate::settings::Policy;

/// The names to show for the caller, the tool and the server, which the terms give by id.
pub(crate) struct Names {
    pub caller: Option<String>,
    pub tool: Option<String>,
    pub server: String,
}

impl Terms {
    pub(crate) fn in_words(&self, names: &Names) -> String {
        let any_tool = || format!("any tool of {} that changes or sends something", names.server);
        let what = names.tool.as_ref().map_or_else(any_tool, |title| format!("“{title}”"));
        let start = match (self.verdict, names.caller.as_deref()) {
            (Policy::Allow, who) => format!("{} may use {what} without asking", who.unwrap_or("Anyone")),
            (Policy::Ask, who) => format!("{} must ask before using {what}", who.unwrap_or("Everyone")),
            (Policy::Deny, Some(who)) => format!("{who} may never use {what}"),
            (Policy::Deny, None) => format!("Nobody may use {what}"),
        };
        let first = [start].into_iter().chain(self.limits_in_words()).collect::<Vec<_>>().join(", ");
        let sentences = [
            Some(format!("{first}.")),
            self.despite_cautions.then(|| "This holds even where the tool itself would have you look first.".into()),
            self.despite_outside_text.then(|| "This holds even after it has read text from outside.".into()),
            self.otherwise.map(|verdict| {
                if verdict == Policy::Deny { "Anything else is refused." } else { "Anything else asks." }.into()
            }),
            self.expires_at.map(|end| {
                format!("Until {}.", local_instant(end).chars().take(16).collect::<String>().replace('T', " "))
            }),
        ];
        sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    fn limits_in_words(&self) -> impl Iterator<Item = String> {
        let allows = self.verdict == Policy::Allow;
        let code = self.currency.as_deref().filter(|code| ![NO_CURRENCY, ANY_CURRENCY].contains(code));
        let money = |amount| format!("{amount} {}", code.unwrap_or_default()).trim_end().to_owned();
        let sums = [
            self.amount.map(|amount| format!("{}{}", money(amount), if allows { " each" } else { "" })),
            self.daily_amount.map(|amount| format!("{} a day", money(amount))),
        ];
        let sums = sums.into_iter().flatten().reduce(|each, daily| format!("{each} and {daily}"));
        let currency = match self.currency.as_deref() {
            Some(NO_CURRENCY) if !self.samples_only => Some("where no currency is named".to_owned()),
            Some(ANY_CURRENCY) => Some("in any currency".to_owned()),
            _ if sums.is_some() => None,
            _ => code.map(|code| format!("in {code}")),
        };
        let list = |verb: &str, entries: &[String]| {
            (!entries.is_empty()).then(|| {
                format!("{}{verb} {}", if self.otherwise.is_some() { "only " } else { "" }, entries.join(" or "))
            })
        };
        let limits = [
            self.samples_only.then(|| "on sample data only".to_owned()),
            sums.map(|sums| format!("for {} {sums}", if allows { "up to" } else { "over" })),
            currency,
            list("under", &self.folders),
            self.root
                .as_ref()
                .map(|root| format!("within the folder {}", root.rsplit(['/', '\\']).next().unwrap_or(root))),
            list("to", &self.recipients),
            list("from", &self.hosts),
            self.daily_calls
                .map(|most| if most == 1 { "once a day".into() } else { format!("up to {most} times a day") }),
        ];
        limits.into_iter().flatten()
    }
}
