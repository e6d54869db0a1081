//! Gets a JSON object from an OpenAI-compatible chat server, in whichever dialect it speaks.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::http::{Fault, Server};
use crate::{Result, Secret};

const MAX_TOKENS: usize = 700;
/// For a model that thinks before it answers.
const MAX_TOKENS_WITH_THOUGHT: usize = 8000;

pub(super) struct Chat {
    pub server: Server,
    model: String,
    /// The optional parts of a request, by their keys. One that the server rejects is dropped or renamed for good.
    options: Vec<(&'static str, String)>,
    /// The model that last answered, by the server's own name for it.
    pub served: Value,
}

impl Chat {
    /// `schema` is that of the answer, as text, because servers keep to the order of its fields.
    pub fn new(address: &str, model: Option<&str>, key: Option<&Secret>, schema: &str) -> Result<Self> {
        let format = format!(r#"{{"type":"json_schema","json_schema":{{"name":"verdict","schema":{schema}}}}}"#);
        Ok(Self {
            server: Server::openai(address, "chat/completions", key)?,
            model: model.unwrap_or("default").to_owned(),
            options: vec![
                ("temperature", "0".into()),
                ("max_tokens", MAX_TOKENS.to_string()),
                ("response_format", format),
            ],
            served: Value::Null,
        })
    }

    /// Fails if the call does. `None` if the reply holds no such object.
    pub fn ask<T: DeserializeOwned>(&mut self, messages: &Value) -> Result<Option<T>> {
        loop {
            let options: String = self.options.iter().map(|(key, value)| format!(",\"{key}\":{value}")).collect();
            let request = format!("{{\"model\":{},\"messages\":{messages}{options}}}", json!(self.model));
            let answer = match self.server.post_json(&request, false) {
                Ok(answer) => answer,
                Err(failure) if failure.fault == Fault::Rejected && self.do_without(&failure.error.to_string()) => {
                    continue;
                }
                Err(failure) => return Err(failure.error),
            };
            let choice = &answer["choices"][0];
            let found = last_object(choice["message"]["content"].as_str().unwrap_or_default());
            if found.is_some() || choice["finish_reason"] != "length" || !self.allow_thought() {
                self.served = answer["model"].clone();
                return Ok(found);
            }
        }
    }

    /// Changes the option that a refusal names. Says whether there was one.
    fn do_without(&mut self, refusal: &str) -> bool {
        let Some(at) = self.options.iter().position(|(key, _)| refusal.contains(key)) else { return false };
        if self.options[at].0 == "max_tokens" {
            self.options[at].0 = "max_completion_tokens";
        } else {
            self.options.remove(at);
        }
        true
    }

    /// Says whether the limit could still be raised.
    fn allow_thought(&mut self) -> bool {
        let limit = self.options.iter_mut().find(|(_, value)| *value == MAX_TOKENS.to_string());
        limit.map(|(_, value)| *value = MAX_TOKENS_WITH_THOUGHT.to_string()).is_some()
    }
}

/// The answer within a reply that may have a thought before it, or a code fence around it.
fn last_object<T: DeserializeOwned>(reply: &str) -> Option<T> {
    let answer = reply.rsplit_once("</think>").map_or(reply, |(_, answer)| answer);
    let mut starts = answer.rmatch_indices('{').filter(|_| !answer.contains("<think>"));
    starts.find_map(|(at, _)| serde_json::Deserializer::from_str(&answer[at..]).into_iter().next()?.ok())
}
