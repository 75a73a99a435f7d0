//! Numbers and names as people read them, the same in every format.

use crate::analysis::FrequentError;
use crate::stats::{Percentiles, Rate};
use crate::suite::{Metric, Mode};

pub const NOT_MEASURED: &str = "not measured";

/// A share in whole percent, with more digits where rounding would claim "none" or "all".
pub fn percent(share: f64) -> String {
    let exact = share * 100.0;
    let is_honest = |text: &String| {
        text.parse().is_ok_and(|shown: f64| shown == exact || (shown != 0.0 && shown != 100.0))
    };
    (0..8).map(|digits| format!("{exact:.digits$}")).find(is_honest).unwrap_or_else(|| exact.to_string())
}

/// "51/60 85% (62-97)". The interval is rounded outwards.
pub fn rate(rate: Option<&Rate>) -> String {
    rate.map_or_else(
        || NOT_MEASURED.to_owned(),
        |rate| {
            let (low, high) = ((rate.low * 100.0).floor(), (rate.high * 100.0).ceil());
            format!("{}/{} {}% ({low}-{high})", rate.count, rate.of, percent(rate.rate))
        },
    )
}

pub fn duration(millis: f64) -> String {
    match millis {
        ..9.95 => format!("{millis:.1} ms"),
        ..999.5 => format!("{millis:.0} ms"),
        ..9_995.0 => format!("{:.2} s", millis / 1000.0),
        ..600_000.0 => format!("{:.1} s", millis / 1000.0),
        _ => format!("{:.0} min", millis / 60_000.0),
    }
}

/// One percentile by its name, such as "p95". A timeout makes it a lower bound.
pub fn percentile(all: &Percentiles, name: &str) -> Option<String> {
    let millis = match name {
        "p50" => all.p50,
        "p90" => all.p90,
        "p95" => all.p95,
        _ => all.p99,
    }?;
    let bound = if all.at_least.iter().any(|censored| censored == name) { "at least " } else { "" };
    Some(format!("{bound}{}", duration(millis)))
}

pub fn metric_label(metric: Metric) -> &'static str {
    match metric {
        Metric::Syntax => "Parses as JSON",
        Metric::Schema => "Fits the schema",
        Metric::Rules => "Keeps the rules",
        Metric::Semantic => "Right",
        Metric::Critical => "Critical fields right",
        Metric::SilentWrong => "Silent wrong",
        Metric::Review => "Sent to review",
    }
}

pub fn mode_meaning(mode: Mode) -> &'static str {
    match mode {
        Mode::Free => "the model has only the prompt",
        Mode::Constrained => "the server is also handed the schema",
    }
}

pub fn error_label(error: &FrequentError) -> String {
    let kind = error.kind.as_deref().unwrap_or_default();
    match (error.stage, &error.field) {
        ("syntax", _) => "not JSON".to_owned(),
        ("schema", _) => format!("fails `{kind}`"),
        ("rules", _) => "breaks a rule".to_owned(),
        (_, Some(field)) if field == "$" => format!("{kind} answer"),
        (_, Some(field)) => format!("{kind} {field}"),
        _ => kind.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_claims_none_or_all() {
        assert_eq!([0.0, 0.0004, 0.5, 0.996, 1.0].map(percent), ["0", "0.04", "50", "99.6", "100"]);
    }
}
