//! Figures as they stand in a verdict's sentences.

/// Up to `digits` decimals, without trailing zeros.
pub(super) fn decimal(value: f64, digits: usize) -> String {
    let text = format!("{value:.digits$}");
    let short = if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { &text };
    if short == "-0" { "0".to_owned() } else { short.to_owned() }
}

/// As few decimals, from `least`, as it takes not to read as one of `limits` that it differs from.
pub(super) fn apart_from(value: f64, least: usize, limits: &[f64]) -> String {
    let is_apart = |text: &String| limits.iter().all(|&limit| limit == value || *text != decimal(limit, 9));
    (least..9).map(|digits| decimal(value, digits)).find(is_apart).unwrap_or_else(|| decimal(value, 9))
}

/// The size of a difference between two rates: "5 points".
pub(super) fn points(share: f64) -> String {
    let number = apart_from(share.abs() * 100.0, 1, &[0.0]);
    format!("{number} point{}", if number == "1" { "" } else { "s" })
}

/// A difference in points, with its sign: "+2.5".
pub(super) fn signed(share: f64) -> String {
    format!("{}{}", if share > 0.0 { "+" } else { "" }, apart_from(share * 100.0, 1, &[0.0]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_figure_is_never_rounded_onto_a_limit_that_it_misses() {
        assert_eq!(apart_from(89.96, 1, &[90.0]), "89.96");
        assert_eq!(apart_from(90.0, 1, &[90.0]), "90");
        assert_eq!([0.05, -0.01, 0.0002].map(points), ["5 points", "1 point", "0.02 points"]);
        assert_eq!([0.025, 0.0, -0.2].map(signed), ["+2.5", "0", "-20"]);
    }
}
