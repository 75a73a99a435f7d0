//! Fills our HTML and XML templates. Every value is escaped, unless it is marked as safe.

use minijinja::syntax::SyntaxConfig;
use minijinja::value::ValueKind;
use minijinja::{AutoEscape, Environment, Value, escape_formatter};

use super::document::split_commands;
use super::text::visible;

/// Renders the first of the named templates, which may import the others.
pub(super) fn render(templates: &[(&'static str, &'static str)], context: Value) -> String {
    let mut environment = Environment::new();
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    environment.set_formatter(|out, state, value| match (value.as_str(), value.kind()) {
        (Some(text), _) if !value.is_safe() => escape_formatter(out, state, &visible(text).into()),
        // Fractions are positions in a chart: figures arrive as text.
        (_, ValueKind::Number) if !value.is_integer() => {
            Ok(write!(out, "{:.2}", f64::try_from(value.clone())?)?)
        }
        _ => escape_formatter(out, state, value),
    });
    environment.add_filter("split_commands", |text: &str| Value::from_iter(split_commands(text)));
    let mut fill = || {
        environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        templates.iter().try_for_each(|(name, source)| environment.add_template(name, source))?;
        environment.get_template(templates[0].0)?.render(context.clone())
    };
    fill().expect("the built-in templates are valid") + "\n"
}
