//! Making room in a conversation. The prompt, the first message and the model's own words and calls always stay.

use serde_json::Value;

use super::request::{Request, text_block};
use crate::model::{Size, blocks_mut, is_thinking, likely_tokens, start_within};

/// A result of up to this many tokens stays. It is usually the outcome of a change, or the id of a request.
const SMALL_RESULT: u64 = 150;
const CLEARED: &str = "[Salver cleared this result to make room. The call was made. Read again what you still need.]";
const CUT: &str = "[Salver cut this result short, because no more fits. Ask for less at a time. Do not rewrite what you \
                   have seen only in part.]";

impl Request {
    /// Clears results, oldest first, until `tokens` are freed. The latest ones stay. Returns how many it cleared.
    pub fn clear_old_results(&mut self, tokens: u64) -> usize {
        let latest = self.latest_result_sizes().len();
        let mut results = self.results_mut();
        results.truncate(results.len() - latest);
        let (mut freed, mut cleared) = (0, 0);
        for result in results {
            let size = Size::of_block(result).likely;
            if freed < tokens && size > SMALL_RESULT {
                result["content"] = vec![text_block(CLEARED)].into();
                freed += size - Size::of_block(result).likely;
                cleared += 1;
            }
        }
        if cleared > 0 {
            self.forget_thinking();
        }
        cleared
    }

    /// The likely tokens of each result of the latest calls.
    pub fn latest_result_sizes(&self) -> Vec<u64> {
        let messages = self.0["messages"].as_array().into_iter().flatten().rev();
        let sizes = |message: &Value| {
            let results = message["content"].as_array()?.iter().filter(|block| block["type"] == "tool_result");
            Some(results.map(|result| Size::of_block(result).likely).collect::<Vec<_>>())
        };
        messages.filter_map(sizes).find(|sizes| !sizes.is_empty()).unwrap_or_default()
    }

    /// Brings the latest results within `tokens` together, by cutting the longest. Returns whether it cut any.
    pub fn cut_latest_results(&mut self, tokens: u64) -> bool {
        let mut sizes = self.latest_result_sizes();
        let share = fair_share(&mut sizes, tokens);
        let mut has_cut = false;
        for result in self.results_mut().into_iter().rev().take(sizes.len()) {
            if Size::of_block(result).likely > share.max(SMALL_RESULT) {
                cut(result, share.max(SMALL_RESULT).saturating_sub(likely_tokens(CUT) + 30));
                has_cut = true;
            }
        }
        if has_cut {
            self.forget_thinking();
        }
        has_cut
    }

    fn results_mut(&mut self) -> Vec<&mut Value> {
        blocks_mut(&mut self.0).filter(|block| block["type"] == "tool_result").collect()
    }

    /// Claude's thinking is signed together with all that came before it, so after an edit it must go. Other models
    /// need something in its place, or their own signature back.
    fn forget_thinking(&mut self) {
        let Some(messages) = self.0["messages"].as_array_mut() else { return };
        for blocks in messages.iter_mut().filter_map(|message| message["content"].as_array_mut()) {
            blocks.retain_mut(|block| match block["details"][0]["format"].as_str() {
                _ if !is_thinking(block) => true,
                Some(format) => !format.starts_with("anthropic"),
                None if block.get("field").is_some() => {
                    block["thinking"] = "(cleared)".into();
                    true
                }
                None => false,
            });
        }
        messages.retain(|message| message["content"].as_array().is_some_and(|blocks| !blocks.is_empty()));
    }
}

/// The most that each of `sizes` may have if all are to fit `total`. What a small one leaves goes to the others.
fn fair_share(sizes: &mut [u64], mut total: u64) -> u64 {
    sizes.sort_unstable();
    for (at, size) in sizes.iter().enumerate() {
        let share = total / (sizes.len() - at) as u64;
        if *size > share {
            return share;
        }
        total -= size;
    }
    u64::MAX
}

fn cut(result: &mut Value, mut tokens: u64) {
    let mut kept = Vec::new();
    for part in result["content"].as_array().into_iter().flatten() {
        let size = Size::of_block(part).likely;
        if size > tokens {
            let start = start_within(part["text"].as_str().unwrap_or_default(), tokens);
            kept.extend((!start.trim().is_empty()).then(|| text_block(start)));
            break;
        }
        tokens -= size;
        kept.push(part.clone());
    }
    kept.push(text_block(CUT));
    result["content"] = kept.into();
}

#[test]
fn the_longest_results_are_cut_and_only_once() {
    use serde_json::json;
    let result = |words: usize| json!({"type": "tool_result", "content": [text_block("tea ".repeat(words))]});
    let mut request = Request(json!({"messages": []}));
    request.add("user", vec![result(5000), result(10)]);
    request.add("user", vec![result(9000), result(300), result(4000)]);
    let before = request.latest_result_sizes();

    assert_eq!([request.clear_old_results(1), request.clear_old_results(u64::MAX)], [1, 0]);
    assert_eq!([request.cut_latest_results(2000), request.cut_latest_results(2000)], [true, false]);
    let after = request.latest_result_sizes();
    assert!((1900..=2000).contains(&after.iter().sum::<u64>()), "{after:?}");
    assert_eq!((after[0], after[1]), (after[2], before[1]));
}
