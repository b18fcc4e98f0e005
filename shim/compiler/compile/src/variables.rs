//! Whether an instance of a template can be compiled apart from the rest of its module.

use crate::compiler::on_large_stack;
use crate::front::{Clang, Unit};
use crate::{Compiler, Error, amd, cpu};
use gpushim_bundle::{Source, Target};
use gpushim_ir::Module;
use gpushim_lower::SHARED_SPACE;

/// Whether any code that the kernel `instance` leads to names a `__device__` or `__constant__`
/// variable. It needs clang, for NVIDIA too.
pub fn uses_variables(source: &Source, instance: &str, target: &Target) -> Result<bool, Error> {
    let mut source = source.clone().kernel(instance);
    let backend = match target {
        Target::Gfx(gfx) => amd::backend(gfx, amd::asks_for_native_warp(&source)),
        _ => cpu::backend(false),
    };
    if let Target::Sm(sm) | Target::Compute(sm) = target {
        source.cuda_arch = Some(10 * sm.number);
    }
    source.validate()?;
    on_large_stack(|| {
        let clang = Clang::find(&Compiler::new())?;
        let unit = Unit::new(&clang, &source)?;
        let kernels = unit.lower(&backend)?.names;
        let module = Module::parse(&unit.read("source.ll")?).map_err(gpushim_lower::Error::from)?;
        let is_variable = |name: &String| {
            module.globals.get(name).is_some_and(|global| {
                let may_change = global.is_set_outside || !global.is_constant;
                may_change && global.value.is_some() && global.space != SHARED_SPACE
            })
        };
        // A kernel that was not found is not known to use none.
        Ok(kernels.is_empty()
            || module
                .reachable(kernels.into_keys())
                .iter()
                .any(is_variable))
    })
}
