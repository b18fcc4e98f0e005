use crate::{LINES, assert_holds, assert_lacks, code, finished, kernel, lowered, parsed};
use gpushim_ir::Module;
use gpushim_lower::{Error, Program};

/// The lowered module, and the CUDA that it asked for.
fn translated(body: &str) -> (Module, String) {
    let mut cuda = String::new();
    let program = Program::new(
        parsed(&kernel("k", body)),
        |_| true,
        |library| {
            cuda = library.into();
            Ok::<_, Error>("define void @__gpushim_translated_0() {\nret void\n}".into())
        },
    );
    (program.unwrap().module, cuda)
}

#[test]
fn equal_statements_share_a_function_and_an_immediate_is_part_of_it() {
    let add = |result, immediate| {
        format!(
            "%{result} = call i32 asm \"add.u32 $0, $1, $2;\", \"=r,r,n\"(i32 %n, i32 {immediate})\n"
        )
    };
    let (module, cuda) = translated(&[add("a", 1), add("b", 1), add("c", 2)].concat());
    let [first, second] = [0, 1].map(|n| format!("@__gpushim_translated_{n}.adapter(i32 %n"));
    assert_holds(&code(&module, "k"), &[&first, &first, &second]);
    assert_eq!(cuda.matches("extern \"C\"").count(), 2);
    assert_holds(
        &code(&module, "__gpushim_translated_0.adapter"),
        &[
            "@__gpushim_translated_0(ptr %out0, i32 %in0)",
            "ret i32 %got0",
        ],
    );
    assert!(module.functions["__gpushim_translated_0"].is_defined());
}

#[test]
fn several_outputs_come_back_as_a_struct() {
    let (module, _) =
        translated("%r = call { i16, i16 } asm \"mov.b32 {$0, $1}, $2;\", \"=h,=h,r\"(i32 %n)");
    assert_holds(
        &code(&module, "__gpushim_translated_0.adapter"),
        &[
            "(ptr %out0, ptr %out1, i32 %in0)",
            "i16 %got0, 0",
            "i16 %got1, 1",
            "ret { i16, i16 } %all1",
        ],
    );
}

#[test]
fn intrinsics_and_math_call_the_include_tree() {
    for (line, wanted) in [
        ("frem float 1.0, 2.0", "*out = fmodf(x, y);"),
        ("call double @llvm.sin.f64(double 1.0)", "*out = sin(x);"),
        ("call i32 @llvm.nvvm.read.ptx.sreg.laneid()", "lane"),
    ] {
        let (module, cuda) = translated(&format!("%r = {line}"));
        assert_holds(&cuda, &["#include <gpushim/ptx.h>", wanted]);
        assert_holds(&code(&module, "k"), &["@__gpushim_translated_0.adapter("]);
    }
    let plain = "%r = call float @llvm.sqrt.f32(float 2.0)";
    assert_holds(&code(&lowered(&kernel("k", plain)).module, "k"), &[plain]);
}

#[test]
fn what_has_no_translation_is_an_error_at_its_line() {
    for (line, why) in [
        (
            "call void asm \"frobnicate;\", \"\"()",
            "cannot translate `frobnicate",
        ),
        (
            "%r = frem half 0xH3C00, 0xH3C00",
            "takes only `float` and `double`",
        ),
        (
            "call void asm \"\", \"*m\"(ptr elementtype(i32) %p)",
            "operand in memory",
        ),
    ] {
        let program = lowered(&(kernel("k", &format!("{line}, !dbg !3")) + LINES));
        // clang would refuse the module, and the user would never see the reason.
        assert_lacks(&code(&program.module, "k"), &["elementtype", "asm"]);
        assert_holds(&finished(program).unwrap_err(), &["a.cu:7: error: ", why]);
    }
}
