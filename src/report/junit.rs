//! `junit`: a document's checks as test cases.

use minijinja::context;
use minijinja::value::Serde;

use super::document::Document;
use super::template;

pub fn render(document: &Document) -> String {
    template::render(&[("junit", include_str!("junit.xml"))], context! { document => Serde(document) })
}
