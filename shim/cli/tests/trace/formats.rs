//! What scripts rely on: a run still gives all that it gave when the samples were stored.

use crate::reports::{LAUNCH, with_kernel};
use crate::*;

/// The fields that keep only their type from one run to the next. So does any address.
const VARYING: [&str; 5] = ["pid", "tid", "ts", "dur", "notes"];

/// Whether `now` has all that `then` has. It may have more, in any order.
fn keeps(now: &Value, then: &Value, field: &str) -> bool {
    let varies = VARYING.contains(&field) || field.ends_with("_ns");
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => (then.iter())
            .all(|(field, then)| now.get(field).is_some_and(|now| keeps(now, then, field))),
        (Value::Array(now), Value::Array(then)) if !then.iter().any(Value::is_number) => {
            (then.iter()).all(|then| now.iter().any(|now| keeps(now, then, field)))
        }
        (Value::Number(now), Value::Number(then)) if varies => now.is_u64() == then.is_u64(),
        (Value::String(now), Value::String(then)) => {
            let prefix = then.find("0x").map(|at| &then[..at + 2]);
            varies || now == then || prefix.is_some_and(|prefix| now.starts_with(prefix))
        }
        _ => now == then,
    }
}

fn read(path: PathBuf) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

#[test]
fn the_flags_and_both_formats_keep_version_1() {
    let steps = [
        "cuMemAlloc_v2 &a 1000",
        "cuMemAlloc_v2 &b 3000",
        "cuMemAlloc_v2 &d 10",
        "cuMemAlloc_v2 &d 2000000",
        "cuMemcpyHtoD_v2 a @ 100",
        "cuMemsetD32_v2 a 0 10",
        LAUNCH,
        "cuStreamSynchronize s",
        "cuMemFree_v2 b",
        "cuMemFree_v2 1",
    ];
    let options = "--output timeline.json --quiet --log --log-file log --filter cuMem*,!*Free \
        --errors-only --device-times --save-modules modules --memory-limit 1MiB \
        --fail cuMemAlloc:3:999 --fail cuInit:2";
    let options: Vec<_> = options.split(' ').collect();
    let traced = trace(&options, &with_kernel(&cuda(), &steps));
    assert!(traced.status.success(), "{}", traced.stderr);
    let log = fs::read_to_string(traced.folder.path().join("log")).unwrap();
    assert_eq!(log.lines().count(), 2, "{log}");

    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/trace/samples/version-1");
    for name in ["summary.json", "timeline.json"] {
        let now = read(traced.folder.path().join(name));
        assert!(keeps(&now, &read(samples.join(name)), ""), "{now:#}");
    }
}

#[test]
fn a_field_may_be_added_but_not_lost_or_changed() {
    let then = serde_json::json!({"calls": [{"count": 1, "max_ns": 5, "grid": [1, 2]}]});
    for (now, is_kept) in [
        (
            r#"{"count": 1, "max_ns": 6, "grid": [1, 2], "new": 0}"#,
            true,
        ),
        (r#"{"count": 2, "max_ns": 5, "grid": [1, 2]}"#, false),
        (r#"{"count": 1, "max_ns": "5", "grid": [1, 2]}"#, false),
        (r#"{"count": 1, "max_ns": 5, "grid": [2, 1]}"#, false),
        (r#"{"count": 1, "grid": [1, 2]}"#, false),
    ] {
        let now = serde_json::from_str(&format!(r#"{{"calls": [{now}]}}"#)).unwrap();
        assert_eq!(keeps(&now, &then, ""), is_kept, "{now}");
    }
}
