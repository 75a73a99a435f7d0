use serde_json::json;

use super::{assert_refused, exact, load_with, suite_of, verdict};

fn holds(rule: &str, answer: &str) -> Option<bool> {
    let suite = suite_of(&format!("[[rules]]\nname = 'r'\n{rule}"), &json!({}), &[json!({})]);
    verdict(&suite, &exact(answer)).rules
}

#[test]
fn a_total_is_exact_on_money() {
    let rule = "expr = 'total == sum(lines.map(l, l.price * l.n))'";
    let order = |total| {
        format!(r#"{{"total": {total}, "lines": [{{"price": 0.1, "n": 1}}, {{"price": "0.10", "n": 2}}]}}"#)
    };
    assert_eq!(holds(rule, &order("0.3")), Some(true));
    assert_eq!(holds(rule, &order("\"0.30\"")), Some(true));
    assert_eq!(holds(rule, &order("0.30000000000000004")), Some(false));
}

#[test]
fn expressions_mean_what_they_mean_in_cel() {
    let answer = r#"{"n": null, "a": "2027-02-27", "b": "2027-03-01", "xs": [3, 1, 2], "s": "007", "p": "9.5", "q": "12.5"}"#;
    for (expr, expected) in [
        ("1 + 2 * 3 == 7 && -(2 - 5) == 3 && 7 % 4 == 3 && 10 - 3 - 2 == 5", true),
        ("b >= a && date(b) - date(a) == 2 && a + 2 == date(b)", true),
        ("timestamp('2027-01-01T10:00:00+03:00') < '2027-01-01T08:00:00Z'", true),
        ("xs.all(x, x > 0) && xs.exists_one(x, x == 1) && !xs.exists(x, x > 3)", true),
        (
            "size(xs.filter(x, x < 3)) == 2 && xs[0] == max(xs) && min(4, 5) == 4 && unique(xs) && 2 in xs",
            true,
        ),
        ("round(2.675, 2) == 2.68 && abs(-1) == 1 && p < q", true),
        ("s.startsWith('00') && s != '7' && self.s.size() == 3 && $['s'] == s", true),
        ("!has(n) && !has(omitted.inner) && (n > 1 || true) && (has(n) ? n > 1 : true)", true),
        ("n > 1", false),
        ("!(n > 1)", false),
        ("1 / 0 == 1", false),
        ("s", false),
    ] {
        assert_eq!(holds(&format!("expr = \"{expr}\""), answer), Some(expected), "{expr}");
    }
}

#[test]
fn limits_hold_for_every_value_at_a_path_and_pass_over_absent_ones() {
    let rule = "path = '$.xs[*].n'\nmin = 1\nmax = '3/2'";
    assert_eq!(holds(rule, r#"{"xs": [{"n": 1}, {"n": 1.5}, {"n": null}, {}]}"#), Some(true));
    assert_eq!(holds(rule, r#"{"xs": [{"n": 1}, {"n": 1.51}]}"#), Some(false));
    assert_eq!(holds(rule, r#"{"xs": [{"n": "many"}]}"#), Some(false));
    assert_eq!(holds("path = '$.d'\nmin = 2027-01-01", r#"{"d": "2026-12-31"}"#), Some(false));
}

#[test]
fn a_rule_that_needs_too_much_work_is_left_unjudged() {
    let settings = "[[rules]]\nname = 'r'\nexpr = 'self.all(a, self.all(b, size(self) > 0))'";
    let verdict = verdict(&suite_of(settings, &json!({}), &[json!([])]), &json!(vec![true; 2000]));
    assert!(verdict.rules.is_none() && verdict.unjudged.is_some());
}

#[test]
fn a_malformed_expression_is_refused_at_its_line() {
    for (expr, words) in
        [("a = 1", "suite.toml:6: the expression needs an operator"), ("summ(a)", "did you mean `sum`")]
    {
        let settings = format!("[[rules]]\nname = 'r'\nexpr = '{expr}'");
        assert_refused(load_with(&settings, &json!({}), ("cases.jsonl", ""), &[]), words);
    }
}
