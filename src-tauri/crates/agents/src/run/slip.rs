//! Replies that end the model's turn but not its work. Small models make them often, and so do servers that fail to
//! parse a call. Taken for a success, one would pass the run's news and move its last success.

use serde_json::Value;

use super::conversation::Conversation;
use super::ending::Ending;
use super::request::{Request, text_block};
use crate::model::Reply;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Slip {
    /// Neither words nor a call.
    Silence,
    /// A call that came as text, or that the server announced and did not send.
    LostCall,
}

impl Slip {
    /// Gives the model another try, and returns a note for the owner.
    pub fn tell(self, reply: &Reply, request: &mut Request) -> String {
        let (what, fault) = match self {
            Self::Silence => ("was empty", "Your reply was empty."),
            Self::LostCall => (
                "held a call that could not be read",
                "Your reply seemed to hold a call, but none arrived, so none was made. Text is never run as a call.",
            ),
        };
        request
            .add("assistant", if reply.words().is_empty() { vec![text_block("(No reply.)")] } else { reply.content() });
        let advice =
            "If your instructions leave work to do, go on with the tools. Otherwise say in words what you did.";
        request.add("user", vec![text_block(format!("{fault} {advice}"))]);
        format!("The last reply {what}, so the model was asked again.")
    }
}

impl Conversation<'_> {
    /// `reply` has ended the model's turn without a call.
    pub(super) fn slip_in(&self, reply: &Reply, request: &Request) -> Option<Slip> {
        let (is_chat, words) = (self.session.is_chat(), reply.words());
        let is_announced = is_chat && reply.stop_reason.as_deref() == Some("tool_use");
        if is_announced || (is_chat || self.session.is_self_hosted()) && spells_a_call(&words, &request.0["tools"]) {
            return Some(Slip::LostCall);
        }
        // Claude often has nothing to add once its work is done.
        let must_speak = is_chat || !self.run.news.is_empty() && !self.has_made_progress;
        (must_speak && words.is_empty()).then_some(Slip::Silence)
    }

    /// The model slipped again, right after it was told.
    pub(super) fn ended_by_slips(&self, slips: [Slip; 2]) -> Ending {
        let cause = match slips {
            [Slip::Silence, Slip::Silence] if self.has_made_progress => return self.ended_by_model(None),
            [Slip::Silence, Slip::Silence] => "The model answered with nothing, twice.",
            _ => "The model wrote a call that its server could not read, and did not mend it.",
        };
        Ending::failed(format!(
            "{cause} Its work is left for another run. If this lasts, give the agent a model that is better at tools."
        ))
    }
}

/// Knows the forms in which the common families of models write a call.
fn spells_a_call(words: &str, tools: &Value) -> bool {
    let packed: String = words.split_whitespace().collect();
    let has_arguments = packed.contains("\"arguments\":") || packed.contains("\"parameters\":");
    let leads = ["<tool_call>", "<function=", "<invokename=\"", "[TOOL_CALLS]", "to=functions."];
    tools.as_array().into_iter().flatten().filter_map(|tool| tool["name"].as_str()).any(|name| {
        has_arguments && packed.contains(&format!("\"name\":\"{name}\""))
            || leads.iter().any(|lead| packed.contains(&format!("{lead}{name}")))
    })
}
