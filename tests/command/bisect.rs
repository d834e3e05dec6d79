//! `recheck` under `git bisect run`.

use crate::Folder;

const CRASH: &str = "kill -SEGV $$";

#[test]
fn a_build_that_does_not_tell_is_skipped_and_a_mistake_ends_the_search() {
    let folder = Folder::with_compiler(CRASH);
    folder.run(&format!("{} --out out -- sh cc.sh", crate::compiler::HUNT));
    let status = |words: &str| folder.run(&format!("recheck {words}")).status.unwrap();
    for (command, plain, broken_by, fixed_by) in [
        ("out -- sh cc.sh", 1, 1, 0),
        ("out -- true", 0, 0, 1),
        ("out -- false", 1, 125, 125),
        ("out -- ./not-built", 3, 125, 125),
        ("elsewhere -- true", 2, 128, 128),
        ("out --mistyped -- true", 2, 128, 128),
    ] {
        let statuses =
            ["", "--bisect", "--bisect=fix"].map(|it| status(&format!("{it} {command}")));
        assert_eq!(statuses, [plain, broken_by, fixed_by], "{command}");
    }
}
