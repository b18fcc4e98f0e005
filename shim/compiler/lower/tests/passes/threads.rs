use crate::{assert_holds, assert_lacks, call, code, finished, function, kernel, lowered};

const EXIT: &str = "call void @__gpushim_exit()";
const REGISTERS: &str = "%r = call ptr @__gpushim_ptx_registers()";

#[test]
fn all_between_a_kernel_and_its_threads_state_is_inlined() {
    for line in [EXIT, REGISTERS] {
        let text = [
            kernel("k", &(call("outer") + &call("other"))),
            function("outer", &call("inner")).replace(" {", " noinline {"),
            function("inner", line),
            function("other", ""),
        ];
        let module = lowered(&text.concat()).module;
        let has = |attribute| {
            ["k", "outer", "inner", "other"]
                .map(|name| module.functions[name].attributes.has(attribute))
        };
        assert_eq!(has("alwaysinline"), [false, true, true, false]);
        assert_eq!(has("noinline"), [false; 4]);
    }
}

#[test]
fn only_a_kernel_that_uses_partial_barriers_clears_them() {
    let body = "%x = alloca i32\ncall void asm \"bar.sync 1, 64;\", \"\"()";
    let library = "@__gpushim_ptx_barriers = addrspace(3) global i32 undef\n".to_owned()
        + &function("__gpushim_ptx_clear_barriers", "")
        + &function(
            "__gpushim_translated_0",
            &format!(
                "store i32 1, {}",
                crate::address(3, "__gpushim_ptx_barriers")
            ),
        );
    let module = crate::parsed(&(kernel("k", body) + &kernel("plain", "")));
    let program =
        gpushim_lower::Program::new(module, |_| true, |_| Ok::<_, gpushim_lower::Error>(library));
    let module = program.unwrap().module;
    assert_holds(
        &code(&module, "k"),
        &["alloca", "@__gpushim_ptx_clear_barriers()", ".adapter("],
    );
    assert_eq!(code(&module, "plain"), "ret void");
}

#[test]
fn an_exit_returns_from_the_kernel() {
    let text = kernel("k", &format!("store i8 1, ptr %p\n{EXIT}"));
    let text = text
        .replace("ret void", "unreachable")
        .replace(" {", " noreturn {");
    let module = finished(lowered(&text)).unwrap().module;
    assert_eq!(code(&module, "k"), "store i8 1, ptr %p\nret void");
    assert_lacks(&module.to_string(), &["noreturn"]);
}

#[test]
fn a_thread_has_one_set_of_registers_which_start_as_zero() {
    let body = format!("{REGISTERS}\n{}", REGISTERS.replace("%r", "%s"));
    assert_holds(
        &code(&finished(lowered(&kernel("k", &body))).unwrap().module, "k"),
        &[
            "%.registers = alloca [32 x i64]",
            "zeroinitializer, ptr %.registers",
            "%r = getelementptr i8, ptr %.registers",
            "%s = getelementptr i8, ptr %.registers",
        ],
    );
}

#[test]
fn a_function_that_cannot_be_inlined_is_an_error() {
    let text = kernel("k", &call("again")) + &function("again", &(call("again") + EXIT));
    assert_holds(
        &finished(lowered(&text)).unwrap_err(),
        &["`again` is recursive"],
    );
}
