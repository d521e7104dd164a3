//! What a server says of its models.

use serde_json::Value;

use super::client::Client;

/// From the least to the most.
pub(super) const EFFORTS: [&str; 5] = ["low", "medium", "high", "xhigh", "max"];

/// A server's list of models. It is empty if the server has none.
#[derive(Default)]
pub(super) struct Listing(pub Value);

/// What a listing says of one model. `None` is what it leaves unsaid.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Profile {
    pub context_tokens: Option<u64>,
    pub reply_tokens: Option<u64>,
    pub efforts: Option<Vec<&'static str>>,
    pub sees_pictures: Option<bool>,
    pub thinks_adaptively: bool,
    /// Whether a Chat Completions gateway caches this model's prompt only when it is asked to.
    pub needs_cache_mark: bool,
}

impl Listing {
    fn entries(&self) -> impl Iterator<Item = (&str, &Value)> {
        let entries = self.0["data"].as_array().into_iter().flatten();
        entries.filter_map(|entry| Some((entry["id"].as_str()?, entry)))
    }

    pub fn ids(&self) -> Vec<String> {
        self.entries().map(|(id, _)| id.to_owned()).collect()
    }

    /// Whether the server lists its models, and none of them even begins like this one.
    pub fn rules_out(&self, model: &str) -> bool {
        let family = |id: &str| id.split(['/', '-', ':', '.']).next().unwrap_or_default().to_lowercase();
        self.entries().next().is_some() && self.entries().all(|(id, _)| family(id) != family(model))
    }

    pub fn profile(&self, model: &str) -> Profile {
        let exact = self.entries().find(|(id, _)| *id == model);
        let Some((id, entry)) = exact.or_else(|| self.entries().find(|(id, _)| is_same_model(id, model))) else {
            return Profile::default();
        };
        let first_of = |places: &[&str]| places.iter().find_map(|place| tokens(entry.pointer(place)?));
        let can = |what: &str| entry.pointer(&format!("/capabilities/{what}/supported")).and_then(Value::as_bool);
        let inputs = entry["architecture"]["input_modalities"].as_array();
        Profile {
            context_tokens: first_of(&[
                "/max_input_tokens",
                "/context_length",
                "/max_model_len",
                "/context_window",
                "/max_context_length",
            ]),
            reply_tokens: first_of(&["/max_tokens", "/top_provider/max_completion_tokens", "/max_completion_tokens"]),
            efforts: can("effort")
                .map(|_| EFFORTS.into_iter().filter(|level| can(&format!("effort/{level}")) == Some(true)).collect()),
            sees_pictures: can("image_input").or(inputs.map(|kinds| kinds.iter().any(|kind| kind == "image"))),
            thinks_adaptively: can("thinking/types/adaptive") == Some(true),
            needs_cache_mark: id.starts_with("anthropic/") && !entry["pricing"]["input_cache_write"].is_null(),
        }
    }
}

/// What Ollama, LM Studio or llama.cpp says of a model through an API of its own. Their listings give at most what the
/// model was trained for, and not the far smaller window that it is usually loaded with.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Loaded {
    /// Whether the server is one of the three.
    pub is_recognised: bool,
    /// Unknown until the model is loaded, which the first request may do.
    pub context_tokens: Option<u64>,
}

impl Loaded {
    pub async fn ask(client: &Client, model: &str) -> Self {
        if !client.is_self_hosted {
            return Self::default();
        }
        let (ollama, studio, llama) =
            tokio::join!(client.native("/api/ps"), client.native("/api/v0/models"), client.native("/props"));
        let find = |list: &Value, name: &str, size: &str| {
            let is_it = |entry: &&Value| entry[name].as_str().is_some_and(|id| is_same_model(id, model));
            tokens(&list.as_array()?.iter().find(is_it)?[size])
        };
        let (ollama, studio, llama) = (&ollama["models"], &studio["data"], &llama["default_generation_settings"]);
        Self {
            is_recognised: ollama.is_array() || studio.is_array() || llama.is_object(),
            context_tokens: find(ollama, "name", "context_length")
                .or_else(|| find(studio, "id", "loaded_context_length"))
                .or_else(|| tokens(&llama["n_ctx"])),
        }
    }
}

fn tokens(value: &Value) -> Option<u64> {
    value.as_u64().filter(|tokens| (1..=u32::MAX.into()).contains(tokens))
}

/// A model is listed with its date or with Ollama's `:latest`, and is asked for with OpenRouter's `:nitro` and the like.
fn is_same_model(listed: &str, asked: &str) -> bool {
    let is_date = |rest: &str| rest.starts_with("-20") && rest[1..].chars().all(|c| c.is_ascii_digit() || c == '-');
    listed.strip_prefix(asked).is_some_and(|rest| rest.is_empty() || rest == ":latest" || is_date(rest))
        || asked.strip_prefix(listed).is_some_and(|rest| rest.starts_with(':'))
}

#[test]
fn a_model_is_found_under_its_alias() {
    let listing = Listing(serde_json::json!({"data": [
        {"id": "claude-haiku-4-5-20251001", "max_input_tokens": 1},
        {"id": "qwen3:latest", "context_length": 2},
        {"id": "vendor/large", "context_length": 3},
        {"id": "vendor/large:free", "context_length": 4},
    ]}));
    let asked = ["claude-haiku-4-5", "qwen3", "vendor/large:nitro", "vendor/large:free", "claude-haiku-4"];
    assert_eq!(asked.map(|model| listing.profile(model).context_tokens), [Some(1), Some(2), Some(3), Some(4), None]);
    assert!(listing.rules_out("ollama/qwen3") && !listing.rules_out("claude-new"));
    assert!(!Listing::default().rules_out("any"));
}
