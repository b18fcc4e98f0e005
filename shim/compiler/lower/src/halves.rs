//! Completes the arithmetic on halves that `gpushim/float16/native.h` writes.

use gpushim_ir::{Call, Cast, Function, Instruction, Module, Op, Opcode, Operand, Type, tokens};
use std::collections::HashSet;

/// The call, if this is the intrinsic `name` on a half or a vector of them.
pub(crate) fn intrinsic<'a>(instruction: &'a Instruction, name: &str) -> Option<&'a Call> {
    let call = instruction.call()?;
    let suffix = call.function()?.strip_prefix(name)?;
    (suffix.starts_with('.') && *call.result.scalar() == Type::Half).then_some(call)
}

/// Each operation's result goes through this.
pub(crate) const CANONICALIZE: &str = "llvm.canonicalize";

/// Makes NVIDIA's one NaN of any that arithmetic on halves gives, or that widening one does.
///
/// A value that only goes into more arithmetic is left alone, since its bits cannot be seen.
pub(crate) fn define_nans(module: &mut Module) {
    for function in module.functions.values_mut() {
        if !function
            .instructions()
            .any(|line| canonicalized(line).is_some())
        {
            continue;
        }
        let is_arithmetic = |line: &Instruction| {
            matches!(line.op, Op::Binary { .. } | Op::Other(Opcode::FCmp, _))
                || line
                    .callee()
                    .is_some_and(|name| name.starts_with("llvm.fma."))
        };
        let others = function.instructions().filter(|line| !is_arithmetic(line));
        let texts = others.flat_map(Instruction::values);
        let seen: HashSet<String> = texts
            .flat_map(|text| tokens(text).map(String::from))
            .collect();
        function.rewrite("canonical", |instruction, t| {
            let (value, nan) = canonicalized(instruction)?;
            let (result, ty) = (instruction.result.as_ref()?, &value.ty);
            if !seen.contains(result) {
                return Some(format!("{result} = bitcast {value} to {ty}"));
            }
            let (bool, nan) = (ty.with_scalar(Type::Int(1)), ty.splat(nan));
            Some(format!(
                "{t}.nan = fcmp uno {value}, {}\n\
                 {result} = select {bool} {t}.nan, {ty} {nan}, {value}",
                value.value
            ))
        });
    }
}

/// The operand, and NVIDIA's NaN of its type.
fn canonicalized(instruction: &Instruction) -> Option<(&Operand, &'static str)> {
    let value = instruction.call()?.arguments.first()?;
    let nan = match value.ty.scalar() {
        Type::Half => "0xH7FFF",
        Type::Float => "0x7FFFFFFFE0000000",
        _ => return None,
    };
    instruction
        .callee()?
        .starts_with(CANONICALIZE)
        .then_some((value, nan))
}

/// For a processor with no `fma` of halves, where LLVM would round to a float and then again.
///
/// The product is exact as a float. Knuth's two-sum finds the sum's error, and an inexact sum is
/// rounded to odd, after which the second rounding is right.
pub(crate) fn expand_fused(module: &mut Module) {
    for function in module.functions.values_mut() {
        function.rewrite("half", |instruction, t| {
            let [a, b, c] = &intrinsic(instruction, "llvm.fma")?.arguments[..] else {
                return None;
            };
            let (result, half) = (instruction.result.as_ref()?, &a.ty);
            let [float, int, bool] =
                [Type::Float, Type::Int(32), Type::Int(1)].map(|ty| half.with_scalar(ty));
            let (zero, top) = (float.splat("0.0"), int.splat(31));
            Some(format!(
                "{t}.a = fpext {a} to {float}\n\
                 {t}.b = fpext {b} to {float}\n\
                 {t}.c = fpext {c} to {float}\n\
                 {t}.product = fmul {float} {t}.a, {t}.b\n\
                 {t}.sum = fadd {float} {t}.product, {t}.c\n\
                 {t}.c_kept = fsub {float} {t}.sum, {t}.product\n\
                 {t}.product_kept = fsub {float} {t}.sum, {t}.c_kept\n\
                 {t}.c_lost = fsub {float} {t}.c, {t}.c_kept\n\
                 {t}.product_lost = fsub {float} {t}.product, {t}.product_kept\n\
                 {t}.error = fadd {float} {t}.product_lost, {t}.c_lost\n\
                 {t}.is_inexact = fcmp one {float} {t}.error, {zero}\n\
                 {t}.inexact = zext {bool} {t}.is_inexact to {int}\n\
                 {t}.sum_bits = bitcast {float} {t}.sum to {int}\n\
                 {t}.error_bits = bitcast {float} {t}.error to {int}\n\
                 {t}.signs = xor {int} {t}.sum_bits, {t}.error_bits\n\
                 {t}.opposed = lshr {int} {t}.signs, {top}\n\
                 {t}.too_large = and {int} {t}.opposed, {t}.inexact\n\
                 {t}.truncated = sub {int} {t}.sum_bits, {t}.too_large\n\
                 {t}.odd_bits = or {int} {t}.truncated, {t}.inexact\n\
                 {t}.odd = bitcast {int} {t}.odd_bits to {float}\n\
                 {result} = fptrunc {float} {t}.odd to {half}"
            ))
        });
    }
}

/// For AMD, where LLVM makes one instruction of a product and its rounding to a half. That
/// instruction adds +0, which turns -0 into +0.
pub(crate) fn round_apart(function: &mut Function) {
    function.rewrite("apart", |instruction, t| {
        let Op::Cast {
            op: Cast::FpTrunc,
            from,
            to,
            ..
        } = &instruction.op
        else {
            return None;
        };
        let (result, ty) = (instruction.result.as_ref()?, &from.ty);
        (*ty.scalar() == Type::Float && *to.scalar() == Type::Half).then(|| {
            format!(
                "{t} = call {ty} asm \"\", \"=v,0\"({from}) nounwind readnone\n\
                 {result} = fptrunc {ty} {t} to {to}"
            )
        })
    });
}
