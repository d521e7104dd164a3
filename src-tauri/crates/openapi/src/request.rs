//! An operation's arguments: their names and schema, and the request that they make.

use salver_core::{Error, Result};
use serde_json::{Map, Value, json};

use super::document::{FORM, Operation, Parameter, Place, Style};
use salver_remote::endpoint::{Endpoint, Request, escaped, fill, header, segment};

const BODY: &str = "body";
const LONGEST_NAME: usize = 56;
/// No argument sets a header that starts so: it would change who asks, what is asked or where it goes.
const OWN_HEADERS: [&str; 14] = [
    "accept-encoding",
    "authorization",
    "connection",
    "content-",
    "cookie",
    "forwarded",
    "host",
    "proxy-",
    "transfer-encoding",
    "x-forwarded-",
    "x-http-method",
    "x-method-override",
    "x-original-",
    "x-rewrite-",
];

impl Operation {
    /// Each argument's name with its parameter. What the settings supply is not the model's to give.
    fn arguments(&self, endpoint: &Endpoint) -> Vec<(String, &Parameter)> {
        let is_free = |parameter: &&Parameter| {
            let name = parameter.name.to_lowercase();
            match parameter.place {
                Place::Path => true,
                Place::Query => !is_own_query(&parameter.name, endpoint),
                Place::Header => {
                    !OWN_HEADERS.iter().any(|own| name.starts_with(own))
                        && !endpoint.headers.keys().any(|own| own.to_lowercase() == name)
                }
                Place::Cookie => false,
            }
        };
        let mut named: Vec<(String, &Parameter)> = Vec::new();
        for parameter in self.parameters.iter().filter(is_free) {
            let words = parameter.name.split(|c: char| !c.is_ascii_alphanumeric() && !"_.-".contains(c));
            let mut name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
            name.truncate(LONGEST_NAME);
            while name.is_empty() || name == BODY && self.body.is_some() || named.iter().any(|(it, _)| *it == name) {
                name += &format!("_{}", named.len());
            }
            named.push((name, parameter));
        }
        named
    }

    /// Flat, as [`salver_core::tool::foreign::Schemas`] takes it.
    pub fn schema(&self, endpoint: &Endpoint) -> Map<String, Value> {
        let parameters = self.arguments(endpoint).into_iter().map(|(name, it)| (name, it.required, &it.schema));
        let all: Vec<_> = parameters.chain(self.body.iter().map(|it| (BODY.into(), it.required, &it.schema))).collect();
        let properties: Value = all.iter().map(|(name, _, schema)| (name, json!(schema))).collect();
        let required: Value = all.iter().filter(|(_, required, _)| *required).map(|(name, ..)| json!(name)).collect();
        let parts = [("properties", properties), ("required", required), ("additionalProperties", json!(false))];
        parts.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
    }

    pub fn request(&self, endpoint: &Endpoint, arguments: &Value) -> Result<Request> {
        let named = self.arguments(endpoint);
        let given = |place| {
            let there = named.iter().filter(move |(_, parameter)| parameter.place == place);
            there.map(|(name, parameter)| (*parameter, &arguments[name])).filter(|(_, value)| !value.is_null())
        };
        let path = fill(&self.path, |name| {
            let found = given(Place::Path).find(|(parameter, _)| parameter.name == name);
            segment(name, &found.map(|(parameter, value)| joined(parameter.style, value)).unwrap_or_default())
        })?;
        let query: Vec<_> = given(Place::Query).flat_map(|(it, value)| pairs(&it.name, it.style, value)).collect();
        if let Some((name, _)) = query.iter().find(|(name, _)| is_own_query(name, endpoint)) {
            return Err(Error::invalid(format!("The parameter {name} is set by Salver.")));
        }
        let mut url = endpoint.at(&path)?;
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        let headers: Vec<_> =
            given(Place::Header).map(|(it, value)| (it.name.clone(), joined(it.style, value))).collect();
        headers.iter().try_for_each(|(name, value)| header(name, value).map(drop))?;
        let body = self.body.as_ref().zip(arguments.get(BODY)).map(|(body, value)| {
            let text = match &body.media_type {
                json if json.contains("json") => format!("{value:#}"),
                form if form.starts_with(FORM) => encoded_form(value),
                _ => plain(value),
            };
            (body.media_type.clone(), text)
        });
        Ok(Request { method: self.method.clone(), url: url.into(), headers, body })
    }
}

/// Some frameworks let `_method` turn a request into another.
fn is_own_query(name: &str, endpoint: &Endpoint) -> bool {
    name == "_method" || endpoint.query.contains_key(name)
}

fn pairs(name: &str, style: Style, value: &Value) -> Vec<(String, String)> {
    match (style, value) {
        (_, Value::Null) => Vec::new(),
        (Style::Repeated, Value::Array(items)) => items.iter().map(|item| (name.to_owned(), plain(item))).collect(),
        (Style::Repeated, Value::Object(fields)) => fields.iter().flat_map(|(key, it)| pairs(key, style, it)).collect(),
        (Style::Deep, Value::Object(fields)) => {
            fields.iter().flat_map(|(key, field)| pairs(&format!("{name}[{key}]"), style, field)).collect()
        }
        (Style::Deep, Value::Array(items)) => {
            items.iter().enumerate().flat_map(|(at, item)| pairs(&format!("{name}[{at}]"), style, item)).collect()
        }
        _ => vec![(name.to_owned(), joined(style, value))],
    }
}

fn joined(style: Style, value: &Value) -> String {
    let join = |parts: Vec<String>, mark: char| parts.join(&mark.to_string());
    match (style, value) {
        (Style::Json, _) => value.to_string(),
        (Style::Joined(mark), Value::Array(items)) => join(items.iter().map(plain).collect(), mark),
        (Style::Joined(mark), Value::Object(fields)) => {
            join(fields.iter().flat_map(|(key, field)| [key.clone(), plain(field)]).collect(), mark)
        }
        _ => plain(value),
    }
}

fn encoded_form(value: &Value) -> String {
    let style = |field: &Value| if field.is_object() || field[0].is_object() { Style::Deep } else { Style::Repeated };
    let fields = value.as_object().into_iter().flatten().flat_map(|(name, field)| pairs(name, style(field), field));
    fields.map(|(name, text)| format!("{}={}", escaped(&name), escaped(&text))).collect::<Vec<_>>().join("&")
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

#[cfg(test)]
mod tests {
    use salver_core::secrets::{Supplied, Supplies};

    use super::super::Document;
    use super::*;

    const DOCUMENT: &str = "
openapi: 3.0
paths:
  /shops/{shop}/items/{id}:
    parameters: [{$ref: '#/components/parameters/Id'}]
    post:
      parameters:
        - {name: id, in: query, schema: {type: array, items: {type: integer}}}
        - {name: tags, in: query, style: pipeDelimited}
        - {name: 'page[size]', in: query}
        - {name: filter, in: query, style: deepObject}
        - {name: extra, in: query}
        - {name: key, in: query}
        - {name: X-Trace, in: header}
        - {name: X-HTTP-Method-Override, in: header}
      requestBody: {content: {application/x-www-form-urlencoded: {schema: {type: object}}}}
      responses: {200: {description: Done}}
    put:
      requestBody: {content: {multipart/form-data: {}}}
components:
  parameters:
    Id: {name: id, in: path, example: 7, schema: {type: integer}}
";

    #[test]
    fn arguments_go_where_the_document_says() {
        let query = Supplies::from([("key".into(), Supplied::Plain("k".into()))]);
        let endpoint = Endpoint { url: "https://example.test/v1".into(), query, ..Endpoint::default() };
        let [post, put] = &Document::read(DOCUMENT.as_bytes()).unwrap().operations[..] else { panic!("not two") };
        assert!(put.obstacle.as_ref().unwrap().contains("multipart/form-data"));

        let schema = post.schema(&endpoint);
        let names: Vec<_> = schema["properties"].as_object().unwrap().keys().collect();
        assert_eq!(names, ["id", "id_1", "tags", "page_size", "filter", "extra", "X-Trace", "shop", "body"]);
        assert_eq!(schema["properties"]["id"], json!({"type": "integer", "description": "Example: 7"}));

        let mut arguments = json!({
            "shop": "a b", "id": 7, "id_1": [1, 2], "tags": ["x", "y"], "page_size": 5, "filter": {"is": "a&b"},
            "X-Trace": "t", "body": {"note": "a=b", "to": {"city": "京"}},
        });
        let expected = Request {
            method: "POST".into(),
            url:
                "https://example.test/v1/shops/a%20b/items/7?id=1&id=2&tags=x%7Cy&page%5Bsize%5D=5&filter%5Bis%5D=a%26b"
                    .into(),
            headers: vec![("X-Trace".into(), "t".into())],
            body: Some((FORM.into(), "note=a%3Db&to%5Bcity%5D=%E4%BA%AC".into())),
        };
        assert_eq!(post.request(&endpoint, &arguments).unwrap(), expected);
        arguments["extra"] = json!({"key": "mine"});
        assert!(post.request(&endpoint, &arguments).unwrap_err().message.contains("set by Salver"));
        arguments["extra"] = json!({"sort": ["a", "b"]});
        assert!(post.request(&endpoint, &arguments).unwrap().url.ends_with("&sort=a&sort=b"));
    }

    #[test]
    fn yaml_words_stay_words_and_a_request_that_would_be_wrong_is_not_offered() {
        let text = "
openapi: 3.1.0
paths:
  /a: {get: {parameters: [{name: y, in: query, schema: {enum: [DE, NO, on]}}]}}
  /b: {servers: [{url: /v2}], delete: {}}
  /c: {get: {requestBody: {required: true, content: {application/json: {}}}}}
";
        let [a, b, c] = &Document::read(text.as_bytes()).unwrap().operations[..] else { panic!("not three") };
        assert_eq!(a.schema(&Endpoint::default())["properties"]["y"]["enum"], json!(["DE", "NO", "on"]));
        assert!(b.obstacle.as_ref().unwrap().contains("/v2") && c.obstacle.as_ref().unwrap().contains("body"));
    }
}
