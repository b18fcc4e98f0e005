//! What becomes of the user's files.

use crate::npy;
use crate::sandbox::Sandbox;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

#[test]
fn a_failure_leaves_every_file_as_it_was() {
    let sandbox = Sandbox::with_compiler();
    sandbox.write("x.npy", npy::floats(&[1.0, 2.0]));
    sandbox.write("cut.npy", &npy::floats(&[1.0, 2.0])[..75]);
    sandbox.write("old.gpushim", "an earlier build");
    sandbox.write("bad.cu", "__global__ void k() { oops }");
    let before = sandbox.files();
    let launch = |rest| format!("run --grid 1 --block 1 k.cu {rest}");
    for (line, code, words) in [
        (launch("refuse inout:x.npy"), 1, "x[1] < 0"),
        (
            launch("stray inout:x.npy i64:0x100000000000000"),
            1,
            "outside a buffer",
        ),
        (
            launch("stray inout:x.npy i64:2"),
            1,
            "past the end of argument 1, an array of 2 f32",
        ),
        (
            launch("stray inout:x.npy i64:-1"),
            1,
            "before the start of argument 1",
        ),
        (
            launch("copy inout:x.npy out:y.npy:u8:7 i32:8"),
            1,
            "past the end of argument 2",
        ),
        (launch("twice in:cut.npy out:x.npy:f32:2"), 1, "cut.npy"),
        (
            launch("twice inout:x.npy out:gone/y.npy:f32:2"),
            1,
            "gone/y.npy",
        ),
        (
            launch("twice inout:x.npy out:/dev/full:f32:2"),
            1,
            "No space",
        ),
        (
            launch("twice inout:x.npy out:./x.npy:f32:2"),
            2,
            "two arguments",
        ),
        (launch("twice in:x.npy out:new/:f32:2"), 1, "names no file"),
        (
            launch("twice in:x.npy out:x.npy/:f32:2"),
            1,
            "names no file",
        ),
        (launch("twice in:x.npy out:k.cu:f32:2"), 2, "kernel's file"),
        ("build bad.cu -o old.gpushim --target cpu".into(), 1, "oops"),
        (
            "build k.cu -o old.gpushim --target cpu --kernel absent".into(),
            1,
            "absent",
        ),
        (
            "build k.cu -o old.gpushim --target pentium".into(),
            2,
            "sm_90",
        ),
        ("build k.cu -o ./k.cu --target cpu".into(), 2, "source file"),
    ] {
        sandbox.gpushim(&line).fails(code, &[words]);
        assert!(sandbox.files() == before, "{line}");
    }
}

#[test]
fn repeats_start_from_the_same_data_and_leave_the_result_of_one() {
    let sandbox = Sandbox::with_compiler();
    sandbox
        .gpushim("run k.cu append --grid 1 --block 1 --repeat 5 out:n.npy:i32:1 out:list.npy:i32:2")
        .succeeds();
    assert_eq!(
        (
            sandbox.array::<i32>("n.npy"),
            sandbox.array::<i32>("list.npy")
        ),
        (vec![1], vec![7, 0])
    );
}

#[test]
fn a_link_stays_a_link_and_rights_are_kept() {
    let sandbox = Sandbox::with_compiler();
    sandbox.write("data/x.npy", npy::floats(&[1.0]));
    symlink("data/x.npy", sandbox.path("x.npy")).unwrap();
    let set_mode =
        |mode| fs::set_permissions(sandbox.path("x.npy"), PermissionsExt::from_mode(mode)).unwrap();
    let add = || sandbox.gpushim("run k.cu add --grid 1 --block 1 f32:1 inout:x.npy");
    set_mode(0o640);
    add().succeeds();
    assert!(sandbox.path("x.npy").is_symlink());
    assert_eq!(
        sandbox
            .path("x.npy")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o640
    );
    set_mode(0o440);
    add().fails(1, &["read-only"]);
    assert_eq!(sandbox.array::<f32>("data/x.npy"), [2.0]);
}
