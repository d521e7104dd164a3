//! Watching the model's context window: making room in time, and noticing a server that drops messages in silence.

use super::request::Request;
use crate::model::{Fault, Reply, Session, Size, is_thinking};

/// With less room than this, the model could not even say where it stopped.
const SMALLEST_ROOM: u64 = 256;
/// A server that cuts a single message short still reads this much of it. A lower count is no count of the prompt.
const SMALLEST_CUT_PROMPT: u64 = 2000;
/// For a reply, once a server has refused the usual limit without naming its window.
const MODEST_ROOM: u64 = 8192;

#[derive(Default)]
pub(super) struct Context {
    /// What an overflow showed the window to be.
    learnt_window: Option<u64>,
    /// Whether an overflow may have come from the room that was asked for the reply, so that less is asked for.
    is_sparing: bool,
    last: Option<Count>,
    /// The tokens of the replies that had thinking, which a server may leave out of later prompts.
    thinking: u64,
}

/// What the server counted in the last request that it answered.
struct Count {
    reported: u64,
    size: Size,
    /// Whether the conversation has only grown since.
    is_comparable: bool,
}

impl Count {
    fn is_credible(&self) -> bool {
        (self.size.least.max(1)..=self.size.most()).contains(&self.reported)
    }
}

/// How a request stands to the window.
pub(super) struct Fit {
    pub size: Size,
    /// In the model's own tokens.
    pub estimate: u64,
    pub window: Option<u64>,
    /// Whether clearing can no longer make much room, so that the run should wrap up.
    pub is_tight: bool,
}

impl Fit {
    pub fn is_full(&self) -> bool {
        self.window.is_some_and(|window| self.estimate + SMALLEST_ROOM > window)
    }
}

impl Context {
    pub fn window(&self, session: &Session) -> Option<u64> {
        session.window().into_iter().chain(self.learnt_window).min()
    }

    /// What is left for the reply, with a margin for the estimate.
    pub fn room(&self, fit: &Fit) -> Option<u64> {
        let left = fit.window.map(|window| window.saturating_sub(fit.estimate + fit.estimate / 20));
        if self.is_sparing { Some(left.map_or(MODEST_ROOM, |left| left / 2)) } else { left }
    }

    /// How many of the model's tokens one of the estimate's is.
    fn scale(&self) -> f64 {
        let credible = self.last.as_ref().filter(|last| last.is_credible());
        credible.map_or(1.0, |last| last.reported as f64 / last.size.likely.max(1) as f64)
    }

    /// Starts from the server's own count, if there is one.
    fn estimate(&self, likely: u64) -> u64 {
        let Some(last) = self.last.as_ref().filter(|last| last.reported >= last.size.least.max(1)) else {
            return likely;
        };
        let change = likely as f64 - last.size.likely as f64;
        // What is added may be denser than what was counted.
        let scale = if change > 0.0 { self.scale().max(1.0) } else { self.scale() };
        (last.reported as f64 + change * scale) as u64
    }

    /// Past four fifths of the window, clears old results down to half of it, so that the prompt cache is seldom
    /// voided. If that is not enough, cuts the latest results short.
    pub fn fit(&mut self, request: &mut Request, session: &Session, notes: &mut Vec<String>) -> Fit {
        let size = Size::of(&request.0);
        let fit = Fit { size, estimate: self.estimate(size.likely), window: self.window(session), is_tight: false };
        let Some(window) = fit.window.filter(|window| fit.estimate > window / 5 * 4) else { return fit };
        self.clear(request, ((fit.estimate - window / 2) as f64 / self.scale()) as u64, notes);

        let (likely, latest) = (Size::of(&request.0).likely, request.latest_result_sizes());
        let without_latest = self.estimate(likely - latest.iter().sum::<u64>());
        // The margin is for a word to wrap up.
        let room = (window / 5 * 4).saturating_sub(without_latest + 100).max(window / 20);
        if request.cut_latest_results((room as f64 / self.scale().max(1.0)) as u64) {
            notes.push(format!("The latest results were cut short, to fit the context window of {window} tokens."));
            self.last.iter_mut().for_each(|last| last.is_comparable = false);
        }
        let size = Size::of(&request.0);
        Fit { size, estimate: self.estimate(size.likely), is_tight: without_latest > window / 20 * 13, ..fit }
    }

    /// Clears old results until `tokens` are freed, and returns whether it cleared any.
    pub fn clear(&mut self, request: &mut Request, tokens: u64, notes: &mut Vec<String>) -> bool {
        let cleared = request.clear_old_results(tokens);
        if cleared > 0 {
            let what = if cleared == 1 { "1 old result was".into() } else { format!("{cleared} old results were") };
            notes.push(format!("{what} cleared, to make room in the context window."));
            self.last.iter_mut().for_each(|last| last.is_comparable = false);
        }
        cleared > 0
    }

    /// vLLM and OpenRouter count `reply_limit` against the window, so a prompt that is a little above its estimate
    /// overflows however short it is. Only when less room for the reply is no cure, and the server names no smaller
    /// window, is the window taken to be well under the request.
    pub fn learn_from(&mut self, overflow: &Fault, fit: &Fit, reply_limit: u64) {
        let named = overflow.named_window().filter(|named| fit.window.is_none_or(|known| *named < known));
        let may_be_the_reply =
            fit.window.map_or(reply_limit > MODEST_ROOM, |window| fit.size.most() + reply_limit > window);
        if named.is_none() && may_be_the_reply && !self.is_sparing {
            self.is_sparing = true;
        } else {
            self.learnt_window = Some(named.unwrap_or(fit.estimate / 20 * 17));
        }
    }

    /// Takes in the server's count of the request, and returns whether the server left part of it unread.
    pub fn was_cut(&mut self, reply: &Reply, fit: &Fit, session: &Session) -> bool {
        let (reported, total) =
            if reply.is_usage_estimated { (0, 0) } else { (reply.usage.prompt(), reply.usage.total()) };
        // The window of a model that this request loaded was not known when it was sent.
        let overran = |window: u64| total > window || fit.estimate > window && reported < fit.estimate / 5 * 4;
        let had_ample_room = session.stated_window().is_some_and(|window| fit.estimate < window / 2);
        let was_cut = session.loaded_window().is_some_and(overran)
            || !had_ample_room && self.is_short(reported, &fit.size, self.slack(&fit.size, session));
        if reply.content().iter().any(is_thinking) {
            self.thinking += reply.usage.output;
        }
        if reported > 0 {
            self.last = Some(Count { reported, size: fit.size, is_comparable: true });
        }
        was_cut
    }

    /// By how much a count can fall with no message dropped.
    fn slack(&self, size: &Size, session: &Session) -> u64 {
        let tools = size.tools * 3 / 2;
        32 + self.thinking
            + match (session.is_self_hosted(), session.loaded_window()) {
                (true, None) => 0,
                (true, Some(_)) => tools,
                // A router may hand each turn to another host, with another template.
                (false, _) => tools + size.likely / 4,
            }
    }

    /// Whether `reported` is fewer tokens than the request can have had.
    fn is_short(&self, reported: u64, size: &Size, slack: u64) -> bool {
        match &self.last {
            // A server that gives one figure for every request is not counting.
            Some(last) if last.reported == reported => false,
            // One that leaves cached tokens out of its count gives less than even the prompt and the tools.
            Some(last) if last.is_credible() && reported >= size.least_kept.max(1) => {
                let grown = last.reported + size.least.saturating_sub(last.size.least);
                reported < size.least || last.is_comparable && reported + slack < grown
            }
            _ => (SMALLEST_CUT_PROMPT..size.least).contains(&reported),
        }
    }
}

#[test]
fn a_count_is_short_only_if_it_must_have_lost_something() {
    let size = |least: u64| Size { likely: least * 2, least, least_kept: 300, ..Size::default() };
    let after = |reported, is_comparable| Context {
        last: Some(Count { reported, size: size(1500), is_comparable }),
        ..Context::default()
    };
    let cases = [
        (Context::default(), 4096, 6000, true),
        (Context::default(), 4096, 3000, false),
        (Context::default(), 10, 3000, false),
        (after(3000, true), 3900, 2000, false),
        (after(3000, true), 3200, 2000, true),
        (after(3000, false), 3200, 2000, false),
        (after(3000, false), 900, 2000, true),
        (after(3000, true), 3000, 9000, false),
        (after(3000, true), 120, 2000, false),
        (after(3000, true), 0, 2000, false),
        (after(49_500, true), 3200, 2000, false),
    ];
    for (at, (context, reported, least, is_short)) in cases.into_iter().enumerate() {
        assert_eq!(context.is_short(reported, &size(least), 32), is_short, "case {at}");
    }
}
