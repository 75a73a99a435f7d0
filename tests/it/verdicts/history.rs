//! `history`.

use super::*;

#[test]
fn each_trend_marks_where_the_stack_or_the_suite_changed() {
    let server = upgradable(|number, _, _| one_in_five_wrong(number));
    let work = approved(&server, 80, "--model a --modes free --repeats 1");
    work.run("run --baseline prod --seed 5").exits(0);
    upgrade(&server);
    work.run("run --baseline prod --refreeze").exits(1);
    work.run("approve latest --as prod").exits(0);
    work.suite((0..90).map(|number| format!("case-{number}")));
    work.run("run suite --baseline prod").exits(0);

    let history = work.json("history");
    let points = history["trends"][0]["points"].as_array().unwrap();
    assert_eq!(
        json!(Vec::from_iter(points.iter().map(|point| &point["semantic"]["rate"]))),
        json!([1.0, 1.0, 0.8, 0.8])
    );
    let changed = Vec::from_iter(points.iter().map(|point| texts(&point["changed"], "field")));
    assert_eq!(changed, [vec![], vec![], vec!["server version"], vec!["number of cases", "cases"]]);
    let runs = &history["runs"];
    assert_eq!(
        json!([runs[0]["formerly_approved"], runs[2]["approved"], runs[2]["verdict"]]),
        json!([["prod"], ["prod"], "fail"])
    );
    let page =
        work.run("history").exits(0).says("server version: was 0.24.0, now 0.25.0").says("approved as prod");
    assert!(page.stdout.lines().all(|line| line.chars().count() <= 80));
}

#[test]
fn the_cache_never_outlives_the_run_it_was_made_from() {
    let work = invoices(30, "");
    work.run("history").exits(0).says("There is no run");
    let id = score_one(&work, 30, |case| if case % 7 == 0 { WRONG_MEMO } else { GOOD });
    let (cache, cached) = (format!("runs/{id}/.history.json"), work.json("history"));
    work.write(&cache, &work.read(&cache).replace(r#""suite":"invoices""#, r#""suite":"from the cache""#));
    assert_eq!(work.json("history")["runs"][0]["suite"], "from the cache");
    work.write(&cache, "{");
    assert_eq!(work.json("history"), cached);
    drop_last_attempt(&work);
    assert_eq!(work.json("history")["runs"][0]["status"], "incomplete");

    score_one(&work, 30, |_| GOOD);
    work.write(&format!("runs/{id}/plan.json"), "{");
    let history = work.json("history");
    assert_eq!([&history["runs"], &history["unreadable"]].map(|list| list.as_array().unwrap().len()), [1, 1]);
}
