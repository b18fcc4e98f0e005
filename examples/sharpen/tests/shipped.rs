//! Runs the program as a stranger would: one file, with no compiler and nothing in `PATH`.

use gpushim_fakes::{Action, Device, Fault, Setup};
use png::{BitDepth, ColorType};
use sharpen::Picture;
use std::ffi::OsString;
use std::fs;
use std::io::Cursor;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

/// Neither is a multiple of the tile.
const WIDTH: i64 = 75;
const HEIGHT: i64 = 37;

#[derive(Clone, Copy)]
struct Kind(ColorType, BitDepth);

const RGBA: Kind = Kind(ColorType::Rgba, BitDepth::Eight);

impl Kind {
    fn white(self) -> i64 {
        (1 << self.1 as u32) - 1
    }

    /// Rings, which have both slopes and sharp edges.
    fn original(self, x: i64, y: i64, channel: i64) -> i64 {
        let (x, y) = (x.clamp(0, WIDTH - 1), y.clamp(0, HEIGHT - 1));
        (x * x + y * y + 150 * channel) % 600 * self.white() / 599
    }

    fn sharpened(self, x: i64, y: i64, channel: i64) -> i64 {
        let value = self.original(x, y, channel);
        if matches!(
            (self.0, channel),
            (ColorType::Rgba, 3) | (ColorType::GrayscaleAlpha, 1)
        ) {
            return value;
        }
        let taps = || (-2..).zip([1, 4, 6, 4, 1]);
        let row = |y| taps().map(move |(dx, weight)| weight * self.original(x + dx, y, channel));
        let blurred: i64 = taps()
            .map(|(dy, weight)| weight * row(y + dy).sum::<i64>())
            .sum();
        (value + (value * 256 - blurred) / 256 * 150 / 100).clamp(0, self.white())
    }

    fn png(self, sample: fn(Self, i64, i64, i64) -> i64) -> Vec<u8> {
        let channels = self.0.samples() as i64;
        let mut bytes = Vec::new();
        for index in 0..WIDTH * HEIGHT * channels {
            let pixel = index / channels;
            let value = sample(self, pixel % WIDTH, pixel / WIDTH, index % channels);
            bytes.extend(&value.to_be_bytes()[8 - self.1 as usize / 8..]);
        }
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, WIDTH as u32, HEIGHT as u32);
        encoder.set_color(self.0);
        encoder.set_depth(self.1);
        encoder
            .write_header()
            .unwrap()
            .write_image_data(&bytes)
            .unwrap();
        file
    }
}

/// The program. `GPUSHIM_TEST_SHARPEN` names it where these tests were copied to another machine.
fn program() -> OsString {
    std::env::var_os("GPUSHIM_TEST_SHARPEN").unwrap_or(env!("CARGO_BIN_EXE_sharpen").into())
}

/// A machine that has no driver but one that a test adds.
fn with_no_driver(program: impl Into<OsString>) -> Command {
    let mut command = Command::new(program.into());
    command.env_clear().env("PATH", "");
    command.env("GPUSHIM_CUDA_LIBRARY", "/absent/libcuda.so.1");
    command.env("GPUSHIM_HIP_LIBRARY", "/absent/libamdhip64.so");
    command
}

/// Runs `command in.png out.png` in a folder of its own.
fn run(command: &mut Command, input: &[u8]) -> (Option<i32>, String, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.png"), input).unwrap();
    let output = command
        .args(["in.png", "out.png"])
        .current_dir(&folder)
        .output()
        .unwrap();
    (
        output.status.code(),
        String::from_utf8(output.stderr).unwrap(),
        folder,
    )
}

/// Checks every sample against the reference, and returns what the program said.
#[track_caller]
fn assert_sharpens(command: &mut Command, kind: Kind, device: &str) -> String {
    let (code, said, folder) = run(command, &kind.png(Kind::original));
    assert_eq!(code, Some(0), "{said}");
    let using = format!("using {device}");
    assert!(said.lines().any(|line| line.starts_with(&using)), "{said}");
    let decode = |file| Picture::decode(Cursor::new(file)).unwrap();
    let picture = decode(fs::read(folder.path().join("out.png")).unwrap());
    assert!(picture == decode(kind.png(Kind::sharpened)));
    assert!(picture != decode(kind.png(Kind::original)));
    said
}

fn every_kind() -> impl Iterator<Item = Kind> {
    use ColorType::*;
    let depths = |color| [BitDepth::Eight, BitDepth::Sixteen].map(|depth| Kind(color, depth));
    [Grayscale, GrayscaleAlpha, Rgb, Rgba]
        .into_iter()
        .flat_map(depths)
}

#[test]
fn it_runs_with_no_gpu_and_no_compiler() {
    for kind in every_kind() {
        assert_sharpens(&mut with_no_driver(program()), kind, "cpu:0");
    }
}

#[test]
#[ignore = "needs a GPU, and a build with its compiler"]
fn needs_gpu_it_gives_the_same_picture() {
    for kind in [RGBA, Kind(ColorType::Grayscale, BitDepth::Sixteen)] {
        let mut command = Command::new(program());
        command.env("PATH", "").env("GPUSHIM_DEVICE", "gpu");
        print!("{}", assert_sharpens(&mut command, kind, ""));
    }
}

#[test]
fn it_runs_where_no_folder_can_be_written() {
    let folders = ["TMPDIR", "HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR"];
    let unwritable = folders.map(|name| (name, Path::new("/proc")));
    assert_sharpens(with_no_driver(program()).envs(unwritable), RGBA, "cpu:0");
}

#[test]
#[ignore = "needs unshare and user namespaces"]
fn it_runs_where_temporary_folders_are_read_only_or_noexec() {
    // The mounts are the child's own. Its working folder and the open program outlive them.
    let script = r#"set -e; options=$1; exec 3<"$2"; shift 2
        for folder in /tmp /var/tmp /dev/shm; do /bin/mount -ct tmpfs -o "$options" none $folder; done
        exec /proc/self/fd/3 "$@""#;
    for options in ["noexec", "ro"] {
        let mut command = with_no_driver("/usr/bin/unshare");
        command.args([
            "--map-root-user",
            "--mount",
            "/bin/sh",
            "-c",
            script,
            "sh",
            options,
        ]);
        assert_sharpens(command.arg(program()), RGBA, "cpu:0");
    }
}

#[test]
fn a_driver_that_crashes_or_a_gpu_with_no_image_is_passed_over() {
    let crashes = Setup::cuda().fault(Fault::new("cuInit", Action::Crash));
    let unforeseen = Setup::hip(6).devices([Device::new("Radeon", "gfx1030", 16)]);
    for (setup, reason) in [
        (crashes, "SIGSEGV"),
        (unforeseen, "no image for hip:0 (gfx1030"),
    ] {
        let driver = setup.install();
        let mut command = with_no_driver(program());
        command.env(driver.variable(), driver.library());
        let said = assert_sharpens(&mut command, RGBA, "cpu:0");
        assert!(said.contains(reason), "{said}");
    }
}

#[test]
#[ignore = "needs a build that found NVRTC and hipRTC, as in .ci/run"]
fn built_for_every_target_it_launches_on_each_vendor() {
    let bundle = sharpen::BUNDLE.bundle().unwrap();
    let targets: Vec<_> = bundle
        .images
        .iter()
        .map(|image| image.target.to_string())
        .collect();
    assert_eq!(targets, ["sm_90", "compute_75", "gfx942", "gfx1100", "cpu"]);
    for (setup, arch, launch) in [
        (Setup::cuda(), "sm_90", "cuLaunchKernelEx"),
        (Setup::cuda(), "sm_86", "cuLaunchKernelEx"),
        (
            Setup::hip(6),
            "gfx942:sramecc+:xnack-",
            "hipModuleLaunchKernel",
        ),
        (Setup::hip(7), "gfx1100", "hipModuleLaunchKernel"),
    ] {
        let driver = setup.devices([Device::new("GPU", arch, 16)]).install();
        let mut command = with_no_driver(program());
        command.env(driver.variable(), driver.library());
        let (code, said, _) = run(&mut command, &RGBA.png(Kind::original));
        assert_eq!(code, Some(0), "{said}");
        assert_eq!(driver.exit_report().count(launch), 1, "{arch}: {said}");
    }

    let too_old = Setup::cuda()
        .version(11, 8)
        .devices([Device::new("GPU", "sm_86", 16)])
        .install();
    let mut command = with_no_driver(program());
    command.env(too_old.variable(), too_old.library());
    let said = assert_sharpens(&mut command, RGBA, "cpu:0");
    assert!(
        said.contains("not using cuda:0") && said.contains("11.8"),
        "{said}"
    );
}

#[test]
fn a_bad_picture_is_an_error_and_writes_nothing() {
    let whole = RGBA.png(Kind::original);
    for input in [
        &b""[..],
        b"GIF89a, and so no PNG",
        &whole[..whole.len() / 2],
    ] {
        let (code, said, folder) = run(&mut with_no_driver(program()), input);
        assert_eq!(code, Some(1));
        assert!(
            said.starts_with("error: cannot read in.png as a PNG: "),
            "{said}"
        );
        assert!(!folder.path().join("out.png").exists());
    }
    assert_eq!(
        with_no_driver(program()).output().unwrap().status.code(),
        Some(2)
    );
}
