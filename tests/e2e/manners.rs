//! What scripts and people can count on in every subcommand.

use crate::sandbox::{Sandbox, assert_mentions};
use serde_json::Value;

const SUBCOMMANDS: [&str; 9] = [
    "info",
    "selftest",
    "run",
    "build",
    "inspect",
    "cache",
    "which",
    "completions",
    "trace",
];

#[test]
fn help_has_examples_and_completions_know_every_subcommand() {
    let sandbox = Sandbox::bare();
    for name in SUBCOMMANDS.iter().chain(&[""]) {
        let help = sandbox.gpushim(&format!("{name} --help")).succeeds().stdout;
        assert_mentions(help, &["Examples:", &format!("  gpushim {name}")]);
    }
    for shell in ["bash", "zsh", "fish"] {
        assert_mentions(
            sandbox
                .gpushim(&format!("completions {shell}"))
                .succeeds()
                .stdout,
            &SUBCOMMANDS,
        );
    }
}

#[test]
fn wrong_usage_exits_2_and_prints_no_result() {
    let sandbox = Sandbox::bare();
    for line in [
        "",
        "launch",
        "run k.cu k",
        "which gcc",
        "which ptxas --min-version new",
        "build k.cu",
    ] {
        assert_eq!(sandbox.gpushim(line).fails(2, &[]).stdout, "");
    }
}

#[test]
fn info_has_the_promised_fields_with_no_gpu() {
    let (info, cuda) = Sandbox::bare().info("cuda");
    assert_eq!(info["selected"], "cpu:0");
    assert_eq!(
        (&info["devices"][0]["id"], &info["devices"][0]["arch"]),
        (&"cpu:0".into(), &std::env::consts::ARCH.into())
    );
    assert!(info["devices"][0]["name"].is_string());
    for unknown in ["library", "driver_version", "runtime_version"] {
        assert_eq!(cuda.get(unknown), Some(&Value::Null));
    }
    assert_mentions(&cuda["reason"], &["install NVIDIA's driver"]);
}

#[test]
fn info_works_when_settings_are_wrong() {
    let sandbox = Sandbox::bare()
        .with("GPUSHIM_DEVICE", "cuda")
        .with("GPUSHIM_PROBE_TIMEOUT", "soon")
        .with("GPUSHIM_LOG", "a=b=c");
    let outcome = sandbox.gpushim("info").succeeds();
    assert_mentions(
        outcome.stdout,
        &["selected: none", "GPUSHIM_DEVICE=\"cuda\""],
    );
    assert_mentions(outcome.stderr, &["GPUSHIM_PROBE_TIMEOUT", "GPUSHIM_LOG"]);
}

#[test]
fn a_failure_with_json_is_one_value_too() {
    let outcome = Sandbox::bare()
        .gpushim("which nvcc --json")
        .fails(1, &["nvcc"]);
    assert_mentions(
        &serde_json::from_str::<Value>(&outcome.stdout).unwrap()["error"],
        &["nvcc"],
    );
}

#[test]
fn what_a_kernel_prints_stays_out_of_the_json() {
    let sandbox = Sandbox::with_compiler();
    let line = "run k.cu greet --grid 1 --block 1 i32:-7";
    assert!(
        sandbox
            .gpushim(line)
            .succeeds()
            .stdout
            .starts_with("hello -7\n")
    );
    let outcome = sandbox.gpushim_with(line, ["--json"]);
    assert_eq!(outcome.stderr, "hello -7\n");
    assert_eq!(outcome.json()["device"], "cpu:0");
}

#[test]
fn logs_go_to_standard_error_and_a_pipe_gets_no_colour() {
    let sandbox = Sandbox::bare().with("GPUSHIM_LOG", "debug");
    let outcome = sandbox.gpushim("selftest").succeeds();
    assert_mentions(&outcome.stderr, &["DEBUG", "probed"]);
    assert!(
        !outcome.stdout.contains("DEBUG") && !(outcome.stdout + &outcome.stderr).contains('\x1b')
    );
    let coloured = sandbox.with("CLICOLOR_FORCE", "1").gpushim("selftest");
    assert!(coloured.stdout.contains('\x1b'));
}
