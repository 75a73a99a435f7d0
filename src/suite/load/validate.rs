//! Refuses settings that parse but cannot mean anything.

use chrono::format::StrftimeItems;

use crate::error::{Error, Result, suggest};
use crate::suite::{
    Comparator, Criterion, Exact, FieldPath, FieldSpec, LATENCY_METRICS, Layout, Literal, Measure, Metric,
    ProtocolDefaults, RegressionSettings, Rule, Step, Suite,
};

fn require(holds: bool, message: impl Into<String>, help: impl Into<String>) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::input(message).help(help)) }
}

fn number(name: &str, literal: &Literal) -> Result<Exact> {
    literal.exact().filter(|number| *number >= 0.into()).ok_or_else(|| {
        Error::input(format!("`{name}` is {:?}, which is not a number from 0 up", literal.0))
            .help("write it as 0.01 or \"1/100\"")
    })
}

pub fn field(spec: &FieldSpec) -> Result<()> {
    use Comparator::{Date, Datetime, Number, Quantity, Text};
    let options: [(&str, bool, &[Comparator]); 7] = [
        ("fold", !spec.fold.is_empty(), &[Text]),
        ("tolerance", spec.tolerance.is_some(), &[Number, Quantity, Date, Datetime]),
        ("relative_tolerance", spec.relative_tolerance.is_some(), &[Number, Quantity]),
        ("value", spec.value.is_some(), &[Quantity]),
        ("unit", spec.unit.is_some(), &[Quantity]),
        ("units", !spec.units.is_empty(), &[Quantity]),
        ("formats", !spec.formats.is_empty(), &[Date, Datetime]),
    ];
    for (option, given, comparators) in options {
        let applies = spec.compare.is_some_and(|kind| comparators.contains(&kind));
        let names: Vec<_> = comparators.iter().map(|kind| format!("\"{kind}\"")).collect();
        let help = format!("remove it, or set compare = {}", names.join(" or "));
        require(applies || !given, format!("`{option}` does not apply to this field's comparator"), help)?;
    }
    spec.tolerance.iter().try_for_each(|literal| number("tolerance", literal).map(drop))?;
    if let Some(share) = &spec.relative_tolerance {
        let below_one = number("relative_tolerance", share)? < 1.into();
        require(below_one, "`relative_tolerance` must be less than 1", "write 5% as 0.05")?;
    }
    if spec.compare == Some(Quantity) {
        require(
            !spec.units.is_empty(),
            "a quantity needs `units`",
            r#"add units = { mm = "1/1000", m = 1 }"#,
        )?;
        let both = spec.value.is_some() == spec.unit.is_some();
        require(
            both,
            "a quantity needs both `value` and `unit`",
            "name both properties, or neither for \"10 mm\"",
        )?;
    }
    for (unit, size) in &spec.units {
        require(
            !number(unit, size)?.is_zero(),
            format!("the unit `{unit}` has no size"),
            "make it more than 0",
        )?;
    }
    for format in &spec.formats {
        let valid = format.contains('%') && StrftimeItems::new(format).parse().is_ok();
        require(valid, format!("{format:?} is not a strftime format"), "write it like \"%d/%m/%Y\"")?;
    }
    require(
        !(spec.critical && spec.compare == Some(Comparator::Ignore)),
        "a field cannot be both ignored and critical",
        "remove one of the two",
    )
}

pub fn rule(rule: &Rule) -> Result<()> {
    let says_something = rule.min.is_some() || rule.max.is_some() || rule.expr.is_some();
    require(says_something, format!("the rule `{}` tests nothing", rule.name), "add `min`, `max` or `expr`")?;
    let bound = |literal: &Option<Literal>| {
        let read = |Literal(text): &Literal| {
            Measure::read(text).ok_or_else(|| {
                Error::input(format!("the limit {text:?} is not a number or a date"))
                    .help("write it as 0.15, \"3/20\" or \"2027-01-31\", with no unit")
            })
        };
        literal.as_ref().map(read).transpose()
    };
    let ordered = match (bound(&rule.min)?, bound(&rule.max)?) {
        (Some(min), Some(max)) => min.order(&max).is_some_and(|order| order.is_le()),
        _ => true,
    };
    require(ordered, "no value lies between `min` and `max`", "correct one of them")
}

pub fn review_flag(path: &FieldPath) -> Result<()> {
    let single = path.0.iter().all(|step| matches!(step, Step::Property(_)));
    require(
        single,
        format!("`review_flag` is {path}, which is not one value"),
        "name a boolean such as `$.needs_review`",
    )
}

pub fn protocol(protocol: &ProtocolDefaults) -> Result<()> {
    for (name, count) in [("repeats", protocol.repeats), ("attempts", protocol.attempts)] {
        require(count != Some(0), format!("`{name}` is 0"), "make it at least 1")?;
    }
    if let Some(modes) = &protocol.modes {
        let distinct = !modes.is_empty() && (1..modes.len()).all(|i| !modes[..i].contains(&modes[i]));
        require(distinct, "`modes` is empty or repeats a mode", r#"write modes = ["free", "constrained"]"#)?;
    }
    protocol.timeout.iter().try_for_each(|timeout| {
        let valid = humantime::parse_duration(timeout).is_ok_and(|limit| !limit.is_zero());
        require(
            valid,
            format!("`timeout` is {timeout:?}, which is not a time limit"),
            "write it like \"120s\" or \"2m\"",
        )
    })
}

pub fn regression(settings: &RegressionSettings) -> Result<()> {
    let margin = settings.margin;
    require(
        margin > 0.0 && margin < 1.0,
        format!("`margin` is {margin}, not between 0 and 1"),
        "write five points as 0.05",
    )
}

pub fn criterion(criterion: &Criterion, suite: &Suite) -> Result<()> {
    let Criterion { metric, min, max, .. } = criterion;
    let metrics = || Metric::ALL.iter().map(|metric| metric.as_str()).chain(LATENCY_METRICS);
    require(
        metrics().any(|known| known == metric),
        format!("there is no metric `{metric}`"),
        suggest(metric, metrics()),
    )?;
    require(min.is_some() || max.is_some(), "the criterion has no limit", "add `min` or `max`")?;
    let rate = metric.parse::<Metric>().ok();
    let (top, help) = match rate {
        Some(_) => (1.0, "a rate lies between 0 and 1: write 90% as 0.9"),
        None => (f64::MAX, "give milliseconds, from 0 up"),
    };
    for limit in [min, max].into_iter().flatten() {
        require((0.0..=top).contains(limit), format!("{limit} is not a possible `{metric}`"), help)?;
    }
    require(min.zip(*max).is_none_or(|(min, max)| min <= max), "`min` is above `max`", "swap them")?;

    if let Some(family) = &criterion.family {
        let families: indexmap::IndexSet<_> =
            suite.cases.iter().filter_map(|case| case.family.as_deref()).collect();
        let known = families.contains(family.as_str());
        require(known, format!("no case is in the family `{family}`"), suggest(family, families))?;
    }
    if let Some(split) = criterion.split {
        let known = suite.cases.iter().any(|case| case.split == split);
        require(known, format!("no case is in the split `{split}`"), "remove `split`, or add such cases")?;
    }
    if let Some(field) = &criterion.field {
        require(
            rate == Some(Metric::Semantic),
            "a field has only a `semantic` rate",
            r#"set metric = "semantic""#,
        )?;
        let layout = Layout::of(suite);
        let paths = || layout.judged_fields().map(|field| field.path.as_str());
        require(
            paths().any(|path| path == field),
            format!("no field `{field}` is judged"),
            suggest(field, paths()),
        )?;
    }
    let lacks = match rate {
        Some(Metric::Review) if suite.judging.review_flag.is_none() => "a `review_flag`",
        Some(Metric::Critical) if !suite.judging.fields.iter().any(|spec| spec.critical) => {
            "a critical field"
        }
        Some(Metric::Semantic | Metric::Critical | Metric::SilentWrong)
            if !suite.cases.iter().any(|case| case.has_key()) =>
        {
            "answer keys"
        }
        _ => return Ok(()),
    };
    Err(Error::input(format!("`{metric}` is not measured without {lacks}"))
        .help(format!("add {lacks}, or remove the criterion")))
}
