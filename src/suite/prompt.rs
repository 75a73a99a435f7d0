//! Turns a case into chat messages. A template is never given the answer key or `why`.

use std::fmt;
use std::sync::Arc;

use minijinja::value::{Enumerator, Object, ObjectRepr};
use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Case, Suite};
use crate::error::{Error, Result};
use crate::json::excerpt;

/// The name of the prompt that is made from `instructions`.
pub const BUILT_IN_PROMPT: &str = "built-in";
/// Names that a case's `vars` may not take.
pub(super) const RESERVED: [&str; 6] = ["input", "schema", "instructions", "vars", "reply", "error"];
pub(super) const SYSTEM: &str = "{% if instructions %}{{ instructions }}\n\n{% endif %}\
    Reply with only the JSON answer. It must fit this JSON Schema:\n{{ schema }}";
pub(super) const USER: &str = "{{ input }}";
pub(super) const RETRY: &str =
    "That reply was rejected: {{ error }}\nReply again with only the corrected JSON.";

/// The most template instructions for one message.
const FUEL: u64 = 50_000_000;
/// A variable longer than this may be the document itself, so a warm-up must not send it.
const SHORT_VARIABLE: usize = 40;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    pub role: String,
    pub content: String,
}

impl Message {
    pub fn new(role: &str, content: impl Into<String>) -> Self {
        Self { role: role.to_owned(), content: content.into() }
    }
}

/// The text of one prompt's templates.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Prompt {
    pub system: Option<String>,
    pub user: String,
    /// `None` sends the same messages again.
    pub retry: Option<String>,
    /// Whether the suite's examples come before the case.
    pub examples: bool,
}

/// A few-shot turn.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Example {
    pub input: String,
    pub output: Value,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub vars: Map<String, Value>,
}

#[derive(Debug)]
pub struct Prompter {
    name: String,
    prompt: Prompt,
    templates: Environment<'static>,
}

/// What one template is rendered with.
struct Scope<'a> {
    schema: &'a minijinja::Value,
    input: &'a str,
    vars: &'a Map<String, Value>,
    extra: &'a [(&'a str, &'a str)],
}

impl Prompter {
    pub(super) fn new(name: &str, prompt: &Prompt) -> Result<Self> {
        let mut templates = Environment::new();
        templates.set_undefined_behavior(UndefinedBehavior::Strict);
        templates.set_auto_escape_callback(|_| AutoEscape::None);
        templates.set_fuel(Some(FUEL));
        templates.set_debug(true);
        let sources = [
            ("system", prompt.system.as_ref()),
            ("user", Some(&prompt.user)),
            ("retry", prompt.retry.as_ref()),
        ];
        for (role, source) in sources {
            if let Some(source) = source {
                templates.add_template_owned(role, source.clone()).map_err(|cause| explain(name, &cause))?;
            }
        }
        Ok(Self { name: name.to_owned(), prompt: prompt.clone(), templates })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn messages(&self, suite: &Suite, case: &Case) -> Result<Vec<Message>> {
        self.conversation(suite, case, &case.input, &case.vars)
    }

    /// Messages that share their instructions with `like`, around an input that is in no case.
    pub fn warmup(&self, suite: &Suite, like: &Case, index: u32) -> Result<Vec<Message>> {
        let body = suite.examples.first().map_or("This text is blank.", |example| &example.input);
        let mut input = format!("(warm-up {index}) {body}");
        while suite.cases.iter().any(|case| case.input == input) {
            input.insert(0, '~');
        }
        let mut vars = like.vars.clone();
        for (name, value) in &mut vars {
            let long = value.as_str().is_some_and(|text| text.len() > SHORT_VARIABLE);
            if long && suite.cases.iter().any(|case| case.vars.get(name) != Some(value)) {
                *value = input.as_str().into();
            }
        }
        self.conversation(suite, like, &input, &vars)
    }

    /// The conversation so far, the rejected reply, and the error that a caller could see.
    pub fn retry(
        &self,
        suite: &Suite,
        case: &Case,
        previous: &[Message],
        reply: &str,
        error: &str,
    ) -> Result<Vec<Message>> {
        let mut messages = previous.to_vec();
        if self.prompt.retry.is_some() {
            let (schema, extra) = (&exposed(suite.schema(case)), &[("reply", reply), ("error", error)]);
            let scope = Scope { schema, input: &case.input, vars: &case.vars, extra };
            messages.push(Message::new("assistant", reply));
            messages.push(Message::new("user", self.render("retry", suite, case, &scope)?));
        }
        Ok(messages)
    }

    fn conversation(
        &self,
        suite: &Suite,
        case: &Case,
        input: &str,
        vars: &Map<String, Value>,
    ) -> Result<Vec<Message>> {
        let schema = &exposed(suite.schema(case));
        let say = |role, input, vars| {
            let content = self.render(role, suite, case, &Scope { schema, input, vars, extra: &[] })?;
            Ok(Message::new(role, content))
        };
        let mut messages = Vec::new();
        if self.prompt.system.is_some() {
            messages.push(say("system", input, vars)?);
        }
        for example in suite.examples.iter().filter(|_| self.prompt.examples) {
            messages.push(say("user", &example.input, &example.vars)?);
            messages.push(Message::new("assistant", example.output.to_string()));
        }
        messages.push(say("user", input, vars)?);
        Ok(messages)
    }

    fn render(&self, role: &str, suite: &Suite, case: &Case, scope: &Scope<'_>) -> Result<String> {
        let vars = scope.vars.iter().map(|(name, value)| (name.as_str(), exposed(value)));
        let texts = [("input", scope.input), ("instructions", suite.instructions.as_str())];
        let context = (texts.iter().chain(scope.extra).map(|&(name, text)| (name, text.into())))
            .chain([("schema", scope.schema.clone()), ("vars", minijinja::Value::from_pairs(vars.clone()))])
            .chain(vars);
        let template = self.templates.get_template(role);
        let text = template.and_then(|template| template.render(minijinja::Value::from_pairs(context)));
        text.map_err(|cause| explain(&self.name, &cause).detail(format!("for the case `{}`", case.id)))
    }
}

fn explain(prompt: &str, cause: &minijinja::Error) -> Error {
    let place = format!(
        "prompt `{prompt}`, {} template, line {}",
        cause.name().unwrap_or("a"),
        cause.line().unwrap_or(1)
    );
    let source = cause.template_source().zip(cause.range()).and_then(|(source, range)| source.get(range));
    let error = match (cause.kind(), source) {
        (minijinja::ErrorKind::UndefinedError, Some(source)) => {
            Error::input(format!("`{}` is not defined", excerpt(source, 80)))
                .help("a template sees `input`, `schema` and the `vars` of the case or example")
        }
        (kind, _) => {
            Error::input(cause.detail().map_or(kind.to_string(), |detail| format!("{kind}: {detail}")))
                .help("correct the template, or wrap literal braces in {% raw %} and {% endraw %}")
        }
    };
    error.at(place)
}

/// A JSON value as a template sees it.
fn exposed(value: &Value) -> minijinja::Value {
    match value {
        Value::Null => ().into(),
        Value::Bool(flag) => (*flag).into(),
        Value::String(text) => text.into(),
        Value::Number(number) => match (number.as_i128(), number.as_f64()) {
            (Some(whole), _) => whole.into(),
            (None, Some(float)) => float.into(),
            (None, None) => number.as_str().into(),
        },
        Value::Array(_) | Value::Object(_) => minijinja::Value::from_object(Json(value.clone())),
    }
}

/// An array or object that prints as JSON, digit for digit.
#[derive(Debug)]
struct Json(Value);

impl Object for Json {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        if self.0.is_array() { ObjectRepr::Seq } else { ObjectRepr::Map }
    }

    fn get_value(self: &Arc<Self>, key: &minijinja::Value) -> Option<minijinja::Value> {
        key.as_str().map_or_else(|| self.0.get(key.as_usize()?), |name| self.0.get(name)).map(exposed)
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        match &self.0 {
            Value::Object(members) => Enumerator::Values(members.keys().map(Into::into).collect()),
            other => Enumerator::Seq(other.as_array().map_or(0, Vec::len)),
        }
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.to_string())
    }
}
