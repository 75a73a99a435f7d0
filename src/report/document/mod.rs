//! A report's content apart from its format. `html`, `md` and `junit` all render this, so none can disagree.
//!
//! A document holds no input, key or reply: those reach only the details of the HTML page.

mod link;
mod plot;
mod table;

use serde::Serialize;

pub use self::link::Link;
pub use self::plot::{Plot, Point, Scale, Tick, Trace};
pub use self::table::{Cell, Graphic, Table};
use crate::spelled_enum;

spelled_enum! {
    /// How a result should strike the reader. No format shows it by colour alone.
    #[derive(Default)]
    Tone {
        #[default]
        Plain = "plain",
        Quiet = "quiet",
        Good = "good",
        Unsure = "unsure",
        Bad = "bad",
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Document {
    /// Such as "Run" or "Comparison".
    pub kind: &'static str,
    pub subject: String,
    /// A few words each, about what was measured.
    pub facts: Vec<String>,
    /// The verdict in a word, where one was asked for.
    pub badge: Option<Cell>,
    pub verdict: String,
    pub remarks: Vec<String>,
    pub headlines: Vec<Headline>,
    /// What stands right under the verdict, such as the criteria.
    pub grounds: Vec<Block>,
    pub doubts: Vec<String>,
    pub sections: Vec<Section>,
    pub checks: Vec<Check>,
}

/// A few large figures about one thing.
#[derive(Debug, Serialize)]
pub struct Headline {
    pub title: String,
    pub subject: Cell,
    pub figures: Vec<(&'static str, Cell)>,
}

#[derive(Debug, Default, Serialize)]
pub struct Section {
    /// Its name in the navigation, and its anchor.
    pub name: &'static str,
    pub title: &'static str,
    pub lead: String,
    pub panels: Vec<Panel>,
    /// Whether its panels are narrow enough to stand beside each other.
    pub abreast: bool,
    pub in_comment: InComment,
    /// Whether it comes after the case explorer.
    pub is_appendix: bool,
}

/// How much of a section goes into a pull request's comment.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub enum InComment {
    Open,
    Folded,
    #[default]
    Absent,
}

#[derive(Debug, Default, Serialize)]
pub struct Panel {
    pub title: String,
    pub note: String,
    pub blocks: Vec<Block>,
    /// Closed until the reader opens it.
    pub is_folded: bool,
    /// For a link that opens it.
    pub anchor: String,
}

impl Panel {
    pub fn untitled(blocks: Vec<Block>) -> Self {
        Self { blocks, ..Self::default() }
    }
}

#[derive(Debug, Serialize)]
#[serde(tag = "kind", content = "of", rename_all = "snake_case")]
pub enum Block {
    Text(String),
    Table(Table),
    /// Small tables in a grid.
    Cards(Vec<Table>),
    Plots(Vec<Plot>),
    /// Names in a row, after a sentence.
    Names(String, Vec<Cell>),
    /// Names in columns, under a heading.
    List(Box<Cell>, Vec<Cell>),
    Code(String),
    /// Closed until the reader opens it. Its title holds only our own words.
    Folded(String, Vec<Block>),
}

/// One test case for a CI system.
#[derive(Debug, Serialize)]
pub struct Check {
    pub group: String,
    pub name: String,
    /// `Bad` is a failure, `Unsure` an error and `Quiet` a skip.
    pub tone: Tone,
    pub message: String,
}

/// Splits a sentence at the commands that it quotes, which are at the odd positions.
///
/// Any other backtick may be part of someone's name for a model or a case, and so stays as it is.
pub fn split_commands(mut sentence: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    while let Some(start) = sentence.find("`jsonassay ")
        && let Some((command, rest)) = sentence[start + 1..].split_once('`')
    {
        parts.extend([&sentence[..start], command]);
        sentence = rest;
    }
    parts.push(sentence);
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_own_commands_are_set_as_code() {
        assert_eq!(split_commands("`a` or `jsonassay show` it`"), ["`a` or ", "jsonassay show", " it`"]);
    }
}
