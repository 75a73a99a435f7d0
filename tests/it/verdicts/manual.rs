//! The output that `docs/compare.md` shows is that of real runs, which are kept in the repository.

use super::*;

#[test]
fn the_manual_shows_what_compare_prints() {
    let (root, work) = (env!("CARGO_MANIFEST_DIR"), Workspace::new(""));
    let manual = std::fs::read_to_string(format!("{root}/docs/compare.md")).unwrap();
    let shown: Vec<&str> =
        manual.split("```text\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    let commands =
        [("compare run", "reports/smollm2", 1), ("compare upgrade/baseline upgrade", "tests/fixtures", 0)];
    assert_eq!(shown.len(), commands.len());
    for (block, (arguments, folder, code)) in shown.into_iter().zip(commands) {
        let child =
            work.command(arguments).args(["--runs-dir", &format!("{root}/{folder}")]).spawn().unwrap();
        let printed = crate::support::workspace::Finished::of(child).exits(code).stdout;
        block.split("…\n").for_each(|part| assert!(printed.contains(part), "{part}\nis not in:\n{printed}"));
    }
}
