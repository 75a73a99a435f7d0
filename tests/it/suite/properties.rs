//! Seeded property tests of the comparators, and of the parsers on arbitrary text.

use jsonassay::check::check;
use jsonassay::json;
use jsonassay::judge::{Judge, repair};
use jsonassay::suite::{Exact, Expression, FieldPath};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::{exact, faults, load_with, suite_of, verdict};

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

const SETTINGS: &str = "fields = [
    { path = '$', unordered = true },
    { path = '$[*].name', compare = 'text', fold = ['case', 'accents', 'spaces'] },
    { path = '$[*].price', compare = 'number', critical = true },
    { path = '$[*].size', compare = 'quantity', value = 'n', unit = 'u', units = { mm = 1, cm = 10 } },
    { path = '$[*].at', compare = 'datetime' },
]";

/// A line's id, name, price, size and hour. The ranges are small, so that lines collide.
type Line = [u8; 5];

fn written(lines: &[Line]) -> Value {
    let line = |[id, name, price, size, hour]: &Line| {
        json!({
            "id": format!("0{id}"), "name": format!("pão {name}"), "price": exact(&format!("{price}.5")),
            "size": {"n": size, "u": "cm"}, "at": format!("2027-01-05T1{hour}:00:00Z"),
        })
    };
    lines.iter().map(line).collect()
}

fn rewritten(lines: &[Line]) -> Value {
    let line = |[id, name, price, size, hour]: &Line| {
        json!({
            "at": format!("2027-01-05T0{hour}:00:00-10:00"), "size": {"u": "mm", "n": size * 10},
            "price": format!("{price}.50"), "name": format!(" PAO  {name}"), "id": format!("0{id}"),
        })
    };
    lines.iter().map(line).collect()
}

fn lines() -> impl Strategy<Value = Vec<Line>> {
    vec(proptest::array::uniform5(0..3_u8), 1..12)
}

fn with_shuffle() -> impl Strategy<Value = (Vec<Line>, Vec<Line>)> {
    lines().prop_flat_map(|lines| (Just(lines.clone()), Just(lines).prop_shuffle()))
}

fn any_json() -> impl Strategy<Value = Value> {
    let text = || vec(any::<char>(), 0..4).prop_map(String::from_iter);
    let number = (any::<i64>(), 0..99, -30..30).prop_map(|(a, b, e)| exact(&format!("{a}.{b}e{e}")));
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        number,
        text().prop_map(Value::from)
    ];
    leaf.prop_recursive(4, 24, 4, move |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::from),
            vec((text(), inner), 0..4).prop_map(Value::from_iter)
        ]
    })
}

/// Text made of a language's own tokens, which gets much further into a parser than random characters do.
fn soup(tokens: &'static str) -> impl Strategy<Value = String> {
    vec(select(tokens.split('§').collect::<Vec<_>>()), 0..12).prop_map(|tokens| tokens.concat())
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn any_key_matches_itself(key in any_json()) {
        let suite = suite_of("", &json!({}), std::slice::from_ref(&key));
        prop_assert_eq!(verdict(&suite, &key).semantic, Some(true));
        prop_assert!(faults(&suite).is_empty(), "{:?}", faults(&suite));
    }

    #[test]
    fn an_equivalent_rewrite_in_any_order_passes((key, shuffled) in with_shuffle()) {
        let suite = suite_of(SETTINGS, &json!({}), &[written(&key)]);
        prop_assert_eq!(verdict(&suite, &rewritten(&shuffled)).semantic, Some(true));
    }

    #[test]
    fn one_changed_leaf_is_one_error((key, mut changed) in with_shuffle(), line: Index, leaf in 0..5_usize) {
        line.get_mut(&mut changed)[leaf] += 3;
        let suite = suite_of(SETTINGS, &json!({}), &[written(&key)]);
        let (judge, answer) = (Judge::new(&suite).unwrap(), rewritten(&changed).to_string());
        let verdict = judge.judge(0, &answer);
        prop_assert_eq!((verdict.semantic, verdict.critical), (Some(false), Some(leaf != 2)));
        prop_assert_eq!(judge.explain(0, &answer).differences.len(), 1);
    }

    #[test]
    fn shuffling_an_unordered_array_changes_nothing(key in lines(), (answer, shuffled) in with_shuffle()) {
        let suite = suite_of(SETTINGS, &json!({}), &[written(&key)]);
        prop_assert_eq!(verdict(&suite, &written(&answer)), verdict(&suite, &written(&shuffled)));
    }

    #[test]
    fn json_reads_back_and_a_cut_reply_is_never_repaired(value in any_json(), cut: Index) {
        let text = format!("{:#}", json!({"v": value}));
        prop_assert_eq!(&json::parse(&text).unwrap()["v"], &value);
        let fenced = format!("Here:\n```json\n{text}\n```\n");
        prop_assert_eq!(repair(&fenced), &text);
        let start = &text[..text.floor_char_boundary(cut.index(text.len()))];
        prop_assert!(json::parse(repair(start)).is_err());
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn the_json_parser_accepts_what_serde_json_does(text in soup("{§}§[§]§,§:§\"§\"a\"§\\§u00e9§é§0§1§-§.§e§+§ §\n§true§null")) {
        match json::parse(&text) {
            Err(error) if error.over_limit || error.message.contains("twice") => {}
            ours => prop_assert_eq!(ours.ok(), serde_json::from_str::<Value>(&text).ok()),
        }
    }

    #[test]
    fn repair_only_cuts_and_only_to_json(text in soup("```§json§\n§{§}§[§]§{\"a\":1}§\"§\\§é§,§:§ §<think>§</think>")) {
        let repaired = repair(&text);
        prop_assert!(repaired == text || (text.contains(repaired) && json::parse(repaired).is_ok()));
    }

    #[test]
    fn a_path_and_a_number_read_back_as_printed(path in soup(".§..§a§é§*§[*]§['§']§\\§ "), number in soup("-§0§9§999999999§.§e§/§+")) {
        if let Ok(path) = format!("${path}").parse::<FieldPath>() {
            prop_assert_eq!(path.to_string().parse::<FieldPath>(), Ok(path));
        }
        if let Some(number) = Exact::fraction(&number).filter(|number| number.bits() < 900) {
            prop_assert_eq!(Exact::fraction(&number.to_string()), Some(number));
        }
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_expression_is_refused_or_decided(
        terms in vec(soup("a§.§(§)§[§]§1§'é'§'§-§!§,§sum(§a.all(x,§round(§?§:§$"), 0..2),
        operands in vec(select(vec!["a", "1", "0", "null", "'é'", "size(a)", "max(a)", "[a]", "date('2027-01-01')"]), 2),
        operator in select(vec!["+", "-", "*", "/", "%", "<", "==", " in ", "&&"]),
    ) {
        let source = operands.join(operator) + &terms.concat();
        if source.parse::<Expression>().is_ok() {
            let suite = suite_of(&format!("[[rules]]\nname = 'r'\nexpr = \"{source}\""), &json!({}), &[json!(1)]);
            prop_assert_ne!(verdict(&suite, &json!({"a": [1, null, "é"]})).rules, None);
        }
    }

    #[test]
    fn any_table_or_yaml_loads_or_is_refused_with_a_remedy(
        table in soup("a;b;§;§\n§\"§\"\"§ §é§1§.§,§234§/§-§e§{§01/02/2027"),
        yaml in soup("\n§  §- §: §n§é§1§[§]§{§}§&a §*a§<<§'§|§$any§---"),
    ) {
        let schema = json!({"properties": {"n": {"type": "number"}, "d": {"type": "string", "format": "date"}}});
        for (name, text) in [
            ("c.csv", format!("id;input;expected.n\na;b;{table}")),
            ("c.csv", format!("id;input;expected.d\na;b;{table}")),
            ("c.yaml", format!("- id: a\n  input: b\n  expected: {yaml}")),
        ] {
            match load_with("", &schema, (name, &text), &[]) {
                Ok(suite) => prop_assert!(check(&suite).findings.iter().all(|finding| !finding.help.is_empty())),
                Err(error) => prop_assert!(error.message.contains(name) && error.help.is_some(), "{error}"),
            }
        }
    }
}
