use jsonassay::suite::{self, Message, Suite};
use serde_json::json;

use super::{exact, faults, load_with};

const CASES: &str = r#"{"id": "a", "input": "<b> {{ x }}", "vars": {"day": "Friday", "page": "A long page of text that only this one case has."}, "expected": "SECRET", "why": "SECRET"}
{"id": "b", "input": "two", "vars": {"day": "Monday", "page": "p"}}"#;

fn suite(settings: &str) -> Suite {
    let files = [("system.j2", "It is {{ day }}.\r\n{{ schema }}\r\n")];
    load_with(settings, &exact(r#"{"maximum": 0.10, "description": "<é>"}"#), ("cases.jsonl", CASES), &files)
        .unwrap()
}

#[test]
fn a_users_prompt_is_sent_as_written_with_nothing_added() {
    let suite = suite(
        "instructions = 'Unused'\n[prompts.mine]\nsystem = 'system.j2'\n[[examples]]\ninput = 'e'\noutput = 0",
    );
    let expected = [
        Message::new("system", "It is Friday.\n{\"maximum\":0.10,\"description\":\"<é>\"}"),
        Message::new("user", "<b> {{ x }}"),
    ];
    assert_eq!(suite.prompter(None).unwrap().messages(&suite, &suite.cases[0]).unwrap(), expected);
    assert_ne!(suite.prompt_fingerprint(None), suite.prompt_fingerprint(Some("built-in")));
    assert!(suite.prompter(Some("mien")).unwrap_err().to_string().contains("did you mean `mine`"));
}

#[test]
fn the_answer_key_and_the_reason_are_undefined_in_a_template() {
    for name in ["expected", "why", "dya"] {
        let suite = suite(&format!("[prompts.p]\nuser = '{{{{ input }}}} {{{{ {name} }}}}'"));
        let error = suite.prompter(None).unwrap().messages(&suite, &suite.cases[0]).unwrap_err();
        assert!(error.message.contains(&format!("`{name}` is not defined")), "{error}");
        assert!(faults(&suite)[0].contains("is not defined"));
    }
}

#[test]
fn a_prompt_with_single_braces_is_a_fault() {
    assert!(
        faults(&suite("[prompts.p]\nuser = 'Read {input}'"))[0].contains("never shows the model the input")
    );
}

#[test]
fn a_warm_up_shares_the_instructions_and_none_of_the_document() {
    let suite = suite("[prompts.p]\nsystem = 'system.j2'\nuser = '{{ page }} {{ input }}'");
    let (prompter, case) = (suite.prompter(None).unwrap(), &suite.cases[0]);
    let [first, second] = [0, 1].map(|index| prompter.warmup(&suite, case, index).unwrap());
    assert_eq!(first[0], prompter.messages(&suite, case).unwrap()[0]);
    assert_ne!(first[1], second[1]);
    assert!(!first[1].content.contains("long page") && !first[1].content.contains("<b>"));
}

#[test]
fn a_retry_shows_the_reply_and_the_error_unless_it_resends() {
    let suite = suite("[prompts.a]\nretry = 'Fix: {{ error }}'\n[prompts.b]\nretry = 'resend'");
    let before = [Message::new("user", "u")];
    let retry =
        |name| suite.prompter(Some(name)).unwrap().retry(&suite, &suite.cases[0], &before, "r", "e").unwrap();
    assert_eq!(retry("a")[1..], [Message::new("assistant", "r"), Message::new("user", "Fix: e")]);
    assert_eq!(retry("b"), before);
}

#[test]
fn the_built_in_prompt_has_the_schema_and_the_examples() {
    let suite = suite::load("displacement").unwrap();
    let messages = suite.prompter(None).unwrap().messages(&suite, &suite.cases[0]).unwrap();
    assert!(messages[0].content.ends_with(&suite.schema(&suite.cases[0]).to_string()));
    assert_eq!(messages[2].content, json!({"value": 7, "unit": "cm"}).to_string());
    assert_eq!(messages.last(), Some(&Message::new("user", "Move it 10 mm.")));
}
