//! The main way to AMD: the front end's IR, clang's code generator and lld. It needs no ROCm.

use super::generate::{self, Attempt};
use crate::front::{Clang, Unit};
use crate::{Compiled, Error};
use gpushim_bundle::{Gfx, Source};
use gpushim_lower::amd;

/// `UnknownTarget` and `MissingTool` mean that hipRTC may do.
pub fn compile(clang: &Clang, source: &Source, gfx: &Gfx, native_warp: bool) -> Attempt {
    let name = format!("clang {}", clang.version());
    tracing::info!("compiling {} for {gfx} with {name}", source.name);
    let unit = Unit::new(clang, source)?;
    let command = || {
        let mut command = clang.command();
        command.args([
            "--target=amdgcn-amd-amdhsa",
            "-nogpulib",
            &format!("-mcpu={gfx}"),
        ]);
        command.args(generate::options(gfx));
        command
    };
    let about_tools = |error| match error {
        Error::Rejected { log, .. }
            if log.contains("invalid target ID") || log.contains("unknown target CPU") =>
        {
            Error::UnknownTarget(format!("{name} does not know {gfx}"))
        }
        Error::Rejected { log, .. } if log.contains("No available targets") => {
            Error::MissingTool(format!("{name} was built without AMD's chips"))
        }
        Error::Rejected { log, .. }
            if log.contains("unable to execute command: ") && !log.contains("Stack dump") =>
        {
            let major = clang
                .version()
                .split('.')
                .next()
                .unwrap_or_default()
                .to_owned();
            Error::MissingTool(format!(
                "{name} has no lld to link with: `apt install lld-{major}`, or conda-forge's `lld`"
            ))
        }
        other => other,
    };

    let mut lowered = unit.lower(&generate::backend(gfx, native_warp))?;
    let program = &mut lowered.program;
    amd::retarget(program, generate::code_object_version(gfx));
    if unit.source.fast_math {
        amd::flush_subnormals(program);
    }
    amd::prepare(&mut program.module)?;
    // Products are fused in scalar code, as for the CPU. The last step vectorises.
    let scalar = ["-fno-vectorize", "-fno-slp-vectorize"];
    let optimised = match unit.optimise(program, command().args(scalar)) {
        // What the lowering lacks may be AMD's own assembly or library.
        Err(Error::Rejected { compiler, log }) if compiler != name => {
            return Err(Error::Rejected { compiler, log });
        }
        optimised => optimised,
    };
    let generate = |()| {
        let module = &mut lowered.program.module;
        amd::finish(module, generate::lanes(gfx))?;
        unit.stage.write("final.ll", module.to_string())?;
        if let Some(zig) = clang.zig() {
            unit.run(command().args(["-c", "final.ll"]))?;
            let files = ["final.o", "-o", "kernels.co"];
            clang.run_tool(zig.linker().args(files), &unit.stage)?;
        } else {
            unit.run(command().args(["final.ll", "-o", "kernels.co"]))?;
        }
        let code = std::fs::read(unit.stage.path("kernels.co"))?;
        let mut image = generate::image(code, gfx, &name)?;
        for (symbol, names) in &lowered.names {
            names
                .iter()
                .for_each(|name| image.contents.alias(name, symbol));
        }
        Ok(Compiled::new(image, lowered.included, lowered.log))
    };
    Ok(optimised.and_then(generate).map_err(about_tools))
}
