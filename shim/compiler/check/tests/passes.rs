//! Each pass, as text in and text out. `shim/cli/tests/check` runs what they make.

use gpushim_ir::Module;
use gpushim_lower::{Error, Program, cpu};

const LINES: &str = r#"
!1 = distinct !DISubprogram(name: "k", file: !2, line: 1)
!2 = !DIFile(filename: "k.cu", directory: ".")
"#;

fn prepared(body: &str) -> String {
    let text =
        format!("define void @k(ptr %p, i64 %i) !dbg !1 {{\nentry:\n{body}\nret void\n}}\n{LINES}");
    let mut module = Module::parse(&text).unwrap();
    gpushim_check::prepare(&mut module).unwrap();
    String::from_iter(
        module.functions["k"]
            .instructions()
            .map(|line| format!("{line}\n")),
    )
}

fn instrumented(body: &str) -> String {
    let text = format!(
        "define ptx_kernel void @k(ptr %in, ptr %out, i1 %c) {{\nentry:\n{body}\nret void\n}}\n"
    );
    let module = Module::parse(&text).unwrap();
    let mut program = Program::new::<Error>(module, |_| true, |_| unreachable!()).unwrap();
    cpu::retarget(&mut program).unwrap();
    let mut module = cpu::portable(&program, "mcount").unwrap().module;
    gpushim_check::instrument(&mut module, &program).unwrap();
    module.to_string()
}

#[test]
fn subscripts_are_hidden_and_members_are_not() {
    for (step, is_hidden) in [
        ("float, ptr %p, i64 %i", true),
        ("inbounds [4 x i32], ptr %p, i64 0, i64 %i", true),
        ("inbounds [4 x i32], ptr %p, i64 0, i64 4", true),
        ("inbounds [4 x i32], ptr %p, i64 0, i64 3", false),
        ("inbounds { i32, i32 }, ptr %p, i32 0, i32 1", false),
        ("inbounds i8, ptr %p, i64 8", false),
    ] {
        let text = prepared(&format!("%q = getelementptr {step}"));
        assert_eq!(
            text.contains("%q = call ptr @gpushim_marker.keep"),
            is_hidden,
            "{text}"
        );
        assert_eq!(text.contains("inbounds"), !is_hidden, "{text}");
    }
}

#[test]
fn only_what_the_source_leaves_unset_is_filled() {
    let start = "call void @llvm.lifetime.start.p0(i64 4, ptr %x)";
    for (ty, first_use, fillings) in [
        ("i32", "store i32 1, ptr %x", 0),
        ("i32", "%v = load i32, ptr %x", 1),
        ("{ float, [3 x i8], i32 }", "", 2),
    ] {
        let text = prepared(&format!("%x = alloca {ty}\n{start}\n{first_use}"));
        assert_eq!(text.matches("marker.unset").count(), fillings, "{text}");
    }
}

#[test]
fn only_what_a_kernel_may_write_is_watched() {
    for (body, parameters, all) in [
        ("%v = load i32, ptr %in\nstore i32 %v, ptr %out", 1, 0),
        (
            "%to = select i1 %c, ptr %in, ptr %out\nstore i32 0, ptr %to",
            2,
            0,
        ),
        ("%to = load ptr, ptr %in\nstore i32 0, ptr %to", 0, 1),
    ] {
        let text = instrumented(body);
        let written = |what: &str| {
            let calls = text
                .lines()
                .filter(|line| line.contains(&format!("call void @gpushim_check_add_{what}")));
            calls.filter(|line| line.ends_with("i32 1)")).count()
        };
        assert_eq!(
            (written("parameter"), written("kernel")),
            (parameters, all),
            "{text}"
        );
    }
}
