use crate::layout::{Layout, assert_lost, paths};
use gpushim_locate::trust::{Untrusted, check};
use gpushim_locate::{Tool, Vendor};
use std::os::unix::fs::chown;
use std::path::PathBuf;

#[test]
fn a_sticky_folder_is_fine_only_as_a_parent() {
    let layout = Layout::new();
    let (inside, direct) = (
        layout.file("tmp/mine/code", ""),
        layout.file("tmp/code", ""),
    );
    layout.chmod("tmp", 0o1777);
    check(&inside).unwrap();
    check(layout.path("tmp/mine")).unwrap();
    assert!(matches!(check(direct), Err(Untrusted::Writable(_))));
    assert!(matches!(
        check(layout.path("tmp")),
        Err(Untrusted::Writable(_))
    ));
    layout.chmod("tmp", 0o777);
    assert!(matches!(check(inside), Err(Untrusted::Writable(path)) if path == layout.path("tmp")));
}

#[test]
fn both_ends_of_a_link_count() {
    let layout = Layout::new();
    let from_open = layout.link("open/link", layout.file("safe/code", ""));
    let to_open = layout.link("safe/link", layout.file("open/code", ""));
    layout.chmod("open", 0o777);
    check(layout.path("safe/code")).unwrap();
    assert!(check(from_open).is_err() && check(to_open).is_err());
    layout.chmod("safe/code", 0o666);
    assert!(check(layout.path("safe/code")).is_err());
}

#[test]
fn another_users_folder_is_not_trusted() {
    let layout = Layout::new();
    let code = layout.file("theirs/code", "");
    // Only root can give a folder away; for anyone else it stays their own.
    let given_away = chown(layout.path("theirs"), Some(4242), None).is_ok();
    assert_eq!(
        matches!(check(code), Err(Untrusted::ForeignOwner(_, 4242))),
        given_away
    );
}

#[test]
fn an_open_folder_is_used_only_when_named() {
    let layout = Layout::new();
    let driver = layout.library("opt/rocm/lib/libamdhip64.so.6");
    layout.chmod("opt/rocm", 0o777);
    let machine = layout.machine();
    assert_lost(
        &machine.drivers(Vendor::Hip).first().unwrap_err().lost,
        &driver,
        "other users",
    );
    assert_lost(
        &machine.find(Tool::Hiprtc).unwrap_err().lost,
        &driver,
        "other users",
    );
    let machine = machine.with_variable("GPUSHIM_ROCM_ROOT", layout.path("opt/rocm"));
    assert_eq!(machine.find(Tool::Hiprtc).unwrap().path, driver);
    assert_eq!(paths(machine.drivers(Vendor::Hip)), [driver]);
}

#[test]
fn relative_entries_of_a_search_path_are_ignored() {
    let layout = Layout::new();
    layout.library("bin/libcuda.so.1");
    layout.ptxas(".", "12.4.1");
    let up: PathBuf = std::env::current_dir()
        .unwrap()
        .iter()
        .map(|_| "..")
        .collect();
    let relative = up.join(layout.path("bin").strip_prefix("/").unwrap());
    assert!(relative.join("libcuda.so.1").exists());
    let machine = layout
        .machine()
        .with_variable("LD_LIBRARY_PATH", &relative)
        .with_variable("PATH", &relative);
    assert!(machine.drivers(Vendor::Cuda).first().is_err());
    assert!(machine.find(Tool::Ptxas).is_err());
}
