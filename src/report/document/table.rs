//! Tables, whose cells may carry a small chart and lead to their cases.

use serde::Serialize;

use super::{Link, Tick, Tone};
use crate::report::figures::{self, NOT_MEASURED, grouped, percent};
use crate::stats::Rate;

/// The first cell of a row names it.
#[derive(Debug, Default, Serialize)]
pub struct Table {
    pub caption: Option<Box<Cell>>,
    /// The style sheet's name for its layout.
    pub layout: &'static str,
    pub head: Vec<Cell>,
    pub rows: Vec<Vec<Cell>>,
}

impl Table {
    pub fn new<H: Into<Cell>>(
        layout: &'static str,
        head: impl IntoIterator<Item = H>,
        rows: impl IntoIterator<Item = Vec<Cell>>,
    ) -> Self {
        let head = head.into_iter().map(Into::into).collect();
        Self { caption: None, layout, head, rows: rows.into_iter().collect() }
    }

    /// Names and their values, with no head.
    pub fn facts(rows: impl IntoIterator<Item = (impl Into<Cell>, impl Into<Cell>)>) -> Self {
        let rows = rows.into_iter().map(|(name, value)| vec![name.into(), value.into()]).collect();
        Self { layout: "facts", rows, ..Self::default() }
    }

    #[must_use]
    pub fn without_empty_columns(mut self) -> Self {
        for column in (0..self.head.len()).rev() {
            if self.rows.iter().all(|row| row[column].in_words().is_empty() && row[column].graphic.is_none())
            {
                self.rows.iter_mut().chain([&mut self.head]).for_each(|row| _ = row.remove(column));
            }
        }
        self
    }

    #[must_use]
    pub fn titled(self, caption: impl Into<Cell>) -> Self {
        Self { caption: Some(Box::new(caption.into())), ..self }
    }
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Cell {
    pub text: String,
    /// A change, right beside the text.
    pub aside: String,
    /// The number by which a chart knows it.
    pub number: Option<usize>,
    /// Smaller, after the text.
    pub note: String,
    pub tone: Tone,
    /// Whether the text is a result, such as "pass", that is shown with its tone's sign.
    pub is_status: bool,
    /// A caution that no format may drop.
    pub flag: Option<&'static str>,
    pub link: Option<Link>,
    /// A heat map's shade, from 0 (worst) to 10.
    pub shade: Option<usize>,
    pub graphic: Option<Graphic>,
}

/// Positions are in percent of the cell's width.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Graphic {
    /// An estimate in its interval. The guides are the limits that it is held against.
    Interval {
        low: f64,
        at: f64,
        high: f64,
        guides: Vec<f64>,
    },
    /// A step of a funnel. What it lost reaches from `to` to `before`.
    Bar {
        from: f64,
        to: f64,
        before: f64,
        link: Link,
        lost: Option<(String, Link)>,
    },
    /// An outline in a square of 100, and the median.
    Histogram {
        path: String,
        median: Option<f64>,
    },
    Axis {
        ticks: Vec<Tick>,
    },
}

impl Cell {
    pub fn status(tone: Tone, word: impl Into<String>) -> Self {
        Self { is_status: true, ..Self::from(word.into()).toned(tone) }
    }

    /// "85%", over "51/60".
    pub fn share(rate: Option<&Rate>) -> Self {
        rate.map_or_else(Self::not_measured, |rate| {
            let counts = format!("{}/{}", grouped(rate.count), grouped(rate.of));
            Self::from(format!("{}%", percent(rate.rate))).noted(counts)
        })
    }

    /// A share with its interval, in figures and drawn.
    pub fn rate(rate: Option<&Rate>) -> Self {
        let share = Self::share(rate);
        let Some(rate) = rate else { return share };
        let ((low, high), at) = (figures::interval(rate), |share: f64| share * 100.0);
        let drawn =
            Graphic::Interval { low: at(rate.low), at: at(rate.rate), high: at(rate.high), guides: vec![] };
        let note = format!("{} ({low}–{high})", share.note);
        share.noted(note).drawn(drawn)
    }

    pub fn not_measured() -> Self {
        Self::from(NOT_MEASURED).toned(Tone::Quiet)
    }

    #[must_use]
    pub fn noted(self, note: impl Into<String>) -> Self {
        Self { note: note.into(), ..self }
    }

    /// What is quiet, such as "not measured", stays so.
    #[must_use]
    pub fn toned(self, tone: Tone) -> Self {
        Self { tone: if self.tone == Tone::Quiet { self.tone } else { tone }, ..self }
    }

    /// What is quiet has no cases to lead to.
    #[must_use]
    pub fn linked(self, link: Link) -> Self {
        Self { link: (self.tone != Tone::Quiet).then_some(link), ..self }
    }

    #[must_use]
    pub fn drawn(self, graphic: Graphic) -> Self {
        Self { graphic: Some(graphic), ..self }
    }

    /// Everything that it says, in one line.
    pub fn in_words(&self) -> String {
        let flag = self.flag.map(|flag| format!("({flag})")).unwrap_or_default();
        let aside = if self.aside.is_empty() { String::new() } else { format!("({})", self.aside) };
        let runs_on = self.text.is_empty()
            || self.text.ends_with('%')
            || self.note.is_empty()
            || self.note.starts_with('(');
        let text = if runs_on { self.text.clone() } else { format!("{},", self.text) };
        let parts = [text.as_str(), &aside, &self.note, &flag];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}
