use jsonassay::error::Result;
use jsonassay::suite::Suite;
use serde_json::{Value, json};

use super::{assert_refused, exact, load_with};

fn load(name: &str, text: &str) -> Result<Suite> {
    let schema = json!({"type": "object", "required": ["code", "due"], "properties": {
        "code": {"type": "string"}, "total": {"type": "number"}, "count": {"type": "integer"},
        "due": {"type": ["string", "null"], "format": "date"}, "paid": {"type": "boolean"},
        "lines": {"type": "array", "items": {"type": "object", "properties": {"sku": {"type": "string"}}}},
    }});
    load_with("", &schema, (name, text), &[("a.txt", "Olá; \"tudo\"\r\nbem\r\n")])
}

fn keys(name: &str, text: &str) -> Vec<Option<Value>> {
    load(name, text).unwrap().cases.iter().map(|case| case.key().cloned()).collect()
}

#[test]
fn every_format_gives_the_same_suite() {
    let first = r#"{"id": "01", "input_file": "a.txt", "expected": {"code": "007", "total": 1234.50, "due": "2027-01-31", "paid": true}}"#;
    let second =
        r#"{"id": 2, "input": "no", "expected": {"code": "10", "total": 1234, "due": null, "paid": false}}"#;
    let clean = load("cases.jsonl", &format!("{first}\n{second}")).unwrap();
    let header = "id,input,expected.code,expected.total,expected.due,expected.paid";
    for (name, text) in [
        ("cases.json", format!("[{first},\n{second}]")),
        ("cases.csv", format!("{header}\n01,\"Olá; \"\"tudo\"\"\nbem\",007,1234.50,2027-01-31,true\n2,no,10,1234,,false")),
        (
            "cases.CSV",
            "\u{feff}Pedidos de janeiro;;\r\n;;\r\nID;Input ;Expected.Code;EXPECTED.TOTAL;expected.due;expected.paid;Autor;\r\n\
             01; \"Olá; \"\"tudo\"\"\r\nbem\";007;1.234,50;31/01/2027;VERDADEIRO;x;\r\n;;;\r\n2;no;10;1.234;;FALSO;;\r\n"
                .to_owned(),
        ),
        (
            "cases.tsv",
            "id\tinput\tinput_file\texpected.code\texpected.total\texpected.due\texpected.paid\n\
             01\t\ta.txt\t007\t1 234,50\t31.01.2027\tWAHR\n2\tno\t\t10\t1234\t\tFALSCH\n"
                .to_owned(),
        ),
        (
            "cases.yaml",
            "- id: 01\n  input: |-\n    Olá; \"tudo\"\n    bem\n  expected: &a {code: 007, total: 1234.50, due: 2027-01-31, paid: true}\n\
             - {id: 2, input: no, expected: {code: 10, total: 1234, due: ~, paid: no, <<: *a}}\n"
                .to_owned(),
        ),
    ] {
        assert_eq!(json!(load(name, &text).unwrap().cases), json!(clean.cases), "{name}");
    }
}

#[test]
fn a_cell_with_two_readings_is_refused_unless_the_file_settles_it() {
    let table = |column: &str, cells: &[&str]| {
        cells.iter().fold(format!("id;input;expected.{column}\n"), |text, cell| format!("{text}a;b;{cell}\n"))
    };
    assert_refused(
        load("c.csv", &table("total", &["1.234"])),
        "c.csv:2: column `expected.total`: `1.234` could be 1.234 or 1234",
    );
    assert_refused(load("c.csv", &table("due", &["01/02/2027"])), "could be 2027-02-01 or 2027-01-02");
    assert_eq!(keys("c.csv", &table("total", &["1.234", "0.5"]))[0], Some(exact(r#"{"total": 1.234}"#)));
    assert_eq!(keys("c.csv", &table("count", &["1.234"]))[0], Some(json!({"count": 1234})));
    assert_eq!(
        keys("c.csv", &table("due", &["01/02/2027", "1/31/2027"]))[0],
        Some(json!({"due": "2027-01-02"}))
    );
}

#[test]
fn a_table_that_would_be_misread_is_refused_with_the_cause() {
    for (text, words) in [
        ("id,input,expected.total\na,b,12,5", "c.csv:2: the row has 4 cells"),
        ("id,input\na,\"open\nb,next", "c.csv:2: a quote opens here"),
        ("id,input,expected.total\na,b,R$ 5", "`R$ 5` is not a number"),
        ("id,input,expected.code\na,b,1.23457E+15", "the spreadsheet has left"),
        ("id,input,expected.due\na,b,46400", "is not a date"),
        ("id,input,total\na,b,1", "name it `expected.total`"),
        ("id,input,expectd.total\na,b,1", "name it `expected.total`"),
        ("id,text\na,b", "no row has both"),
    ] {
        assert_refused(load("c.csv", text), words);
    }
}

#[test]
fn nested_values_come_from_columns_or_from_json_in_a_cell() {
    let expected = Some(json!({"lines": [{"sku": "01"}]}));
    assert_eq!(
        keys("c.csv", "id,input,expected.lines[0].sku,expected.lines[1].sku\na,b,01,\nc,d,,"),
        [expected.clone(), None]
    );
    assert_eq!(keys("c.tsv", "id\tinput\texpected.lines\na\tb\t[{\"sku\": \"01\"}]"), [expected]);
}

#[test]
fn yaml_that_repeats_a_key_or_explodes_is_refused() {
    assert_refused(load("c.yaml", "- id: a\n  input: b\n  id: c"), "c.yaml:3: the key `id` appears twice");
    let bomb =
        (1..40).fold("- &a0 x\n".to_owned(), |text, n| format!("{text}- &a{n} [*a{0}, *a{0}]\n", n - 1));
    assert_refused(load("c.yaml", &bomb), "over the limit");
}
