//! Numbers and names as people read them, the same in every format.

use std::fmt::Display;

use super::document::Tone;
use crate::analysis::{FrequentError, Judgement, TradeOff};
use crate::probe::Status;
use crate::server::Outcome;
use crate::stats::{Percentiles, Rate};
use crate::suite::{Metric, Mode};

pub const NOT_MEASURED: &str = "not measured";

/// The order in which a probe's findings are shown.
pub const WORST_FIRST: [Status; 8] = [
    Status::Crashed,
    Status::Rejected,
    Status::Dropped,
    Status::OverConstrained,
    Status::Ignored,
    Status::Inconclusive,
    Status::Skipped,
    Status::Enforced,
];

/// A share in whole percent, with more digits where rounding would claim "none" or "all".
pub fn percent(share: f64) -> String {
    let exact = share * 100.0;
    let is_honest = |text: &String| {
        text.parse().is_ok_and(|shown: f64| shown == exact || (shown != 0.0 && shown != 100.0))
    };
    (0..8).map(|digits| format!("{exact:.digits$}")).find(is_honest).unwrap_or_else(|| exact.to_string())
}

/// "12,345".
pub fn grouped(number: impl Display) -> String {
    let mut digits = number.to_string();
    (1..digits.len()).rev().skip(2).step_by(3).for_each(|at| digits.insert(at, ','));
    digits
}

/// In whole percent, rounded outwards.
pub fn interval(rate: &Rate) -> (f64, f64) {
    ((rate.low * 100.0).floor(), (rate.high * 100.0).ceil())
}

/// "51/60 85% (62-97)".
pub fn rate(rate: Option<&Rate>) -> String {
    rate.map_or_else(
        || NOT_MEASURED.to_owned(),
        |rate| {
            let (low, high) = interval(rate);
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

/// A time that is a round number, such as a tick or a limit, in the largest unit that keeps it whole.
pub fn round_duration(millis: f64) -> String {
    let units = [(3_600_000.0, "h"), (60_000.0, "min")]
        .into_iter()
        .find(|(size, _)| millis >= *size && millis % size == 0.0);
    let (size, unit) = units.unwrap_or(if millis >= 1000.0 { (1000.0, "s") } else { (1.0, "ms") });
    format!("{} {unit}", (millis / size * 1000.0).round() / 1000.0)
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

pub fn keyword_label(keyword: &str) -> String {
    format!("fails \"{keyword}\"")
}

pub fn error_label(error: &FrequentError) -> String {
    let kind = error.kind.as_deref().unwrap_or_default();
    match (error.stage, &error.field) {
        ("syntax", _) => "not JSON".to_owned(),
        ("schema", _) => keyword_label(kind),
        ("rules", _) => "breaks a rule".to_owned(),
        (_, Some(field)) if field == "$" => format!("{kind} answer"),
        (_, Some(field)) => format!("{kind} {field}"),
        _ => kind.to_owned(),
    }
}

/// What became of one reply.
pub fn verdict(judgement: &Judgement) -> (Tone, String) {
    let (tone, words) = match judgement {
        Judgement { syntax: None, .. } => return (Tone::Bad, judgement.outcome.to_string()),
        Judgement { syntax: Some(false), .. } => (Tone::Bad, "not JSON"),
        Judgement { schema: Some(false), .. } => (Tone::Bad, "does not fit the schema"),
        Judgement { schema: None, .. } => (Tone::Bad, "could not be judged"),
        Judgement { semantic: Some(true), rules: Some(false), .. } => {
            (Tone::Unsure, "right, but breaks a rule")
        }
        Judgement { semantic: Some(true), .. } => (Tone::Good, "right"),
        Judgement { rules: Some(false), semantic: Some(false), .. } => {
            (Tone::Bad, "wrong, and breaks a rule")
        }
        Judgement { rules: Some(false), .. } => (Tone::Bad, "breaks a rule"),
        _ if judgement.counts(Metric::SilentWrong) => (Tone::Bad, "silent wrong"),
        Judgement { semantic: Some(false), .. } => (Tone::Unsure, "wrong, but flagged for review"),
        _ => (Tone::Good, "valid"),
    };
    let is_plain = judgement.outcome == Outcome::Answered;
    (tone, if is_plain { words.to_owned() } else { format!("{}, {words}", judgement.outcome) })
}

pub fn trade_off(TradeOff { leader, rival, kind, name, leader_rate, rival_rate, .. }: &TradeOff) -> String {
    let kind = if *kind == "field" { "critical field" } else { kind };
    let [behind, ahead] = [leader_rate, rival_rate].map(|rate| format!("{}/{}", rate.count, rate.of));
    format!("{leader} leads overall, but trails {rival} on the {kind} {name}: {behind} against {ahead}.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_counts_and_round_times_read_easily() {
        assert_eq!([0, 999, 1000, 1_234_567].map(grouped), ["0", "999", "1,000", "1,234,567"]);
        assert_eq!(
            [0.5, 1500.0, 90_000.0, 120_000.0].map(round_duration),
            ["0.5 ms", "1.5 s", "90 s", "2 min"]
        );
    }

    #[test]
    fn rounding_never_claims_none_or_all() {
        assert_eq!([0.0, 0.0004, 0.5, 0.996, 1.0].map(percent), ["0", "0.04", "50", "99.6", "100"]);
    }
}
