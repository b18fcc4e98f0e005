//! nvcc's command line, as a list of flags under their long names.

use anyhow::{Context, Result, bail, ensure};
use std::collections::VecDeque;
use std::fs;

/// Each is `long/short`, then `=` if it takes a value, or `,` if a list of them.
const HONOURED: &str = "\
    compile/c device-c/dc device-w/dw device-link/dlink link lib run cuda ptx cubin preprocess/E \
    generate-dependencies/M generate-nonsystem-dependencies/MM \
    generate-dependencies-with-compile/MD generate-nonsystem-dependencies-with-compile/MMD \
    dependency-output/MF= generate-dependency-targets/MP dependency-target-name/MT= \
    output-file/o= output-directory/odir= run-args, x= std= machine/m= m64 \
    pre-include/include, define-macro/D, undefine-macro/U, include-path/I, system-include/isystem, \
    library/l, library-path/L, shared cudart= no-device-link/nodlink relocatable-device-code/rdc= \
    compiler-bindir/ccbin= archiver-binary/arbin= compiler-options/Xcompiler, \
    linker-options/Xlinker, archive-options/Xarchive, ptxas-options/Xptxas, \
    forward-unknown-to-host-compiler forward-unknown-to-host-linker forward-unknown-opts \
    debug/g device-debug/G dopt= generate-line-info/lineinfo optimize/O= profile/pg \
    ftemplate-backtrace-limit= ftemplate-depth= no-exceptions/noeh \
    gpu-architecture/arch= gpu-code/code, generate-code/gencode= maxrregcount= \
    use_fast_math ftz= prec-div= prec-sqrt= fmad= default-stream= resource-usage/res-usage \
    extended-lambda expt-extended-lambda expt-relaxed-constexpr \
    disable-warnings/w Wno-deprecated-declarations Wreorder \
    list-gpu-code/code-ls list-gpu-arch/arch-ls options-file/optf, verbose/v help/h version/V \
    install-toolkit= check";

/// These steer nvcc's own messages, files and optimiser, and change no result.
const WITHOUT_EFFECT: &str = "\
    allow-unsupported-compiler cudadevrt= objdir-as-tempdir/objtemp use-local-env \
    optimization-info/opt-info, Ofast-compile/Ofc= dlink-time-opt/dlto lto gen-opt-lto \
    nvlink-options/Xnvlink, Xcudafe, Xfatbin, Xcicc, static-global-template-stub= \
    device-entity-has-hidden-visibility= threads/t= split-compile= split-compile-extended= \
    fmax-errors= keep keep-dir= save-temps time= extra-device-vectorization \
    keep-device-functions source-in-ptx/src-in-ptx restrict Werror, Wconversion \
    Wdefault-stream-launch Wmissing-launch-bounds Wext-lambda-captures-this \
    Wno-deprecated-gpu-targets no-compress compress-mode= display-error-number/err-no \
    no-display-error-number/no-err-no diag-error, diag-suppress, diag-warn, \
    brief-diagnostics/brief-diag= jump-table-density/jtd= frandom-seed= jobserver";

/// Listed so that they are not taken for the host compiler's.
const REFUSED: &str = "\
    fatbin optix-ir ltoir dryrun clean-targets/clean entries/e, relocatable-link/r \
    extensible-whole-program/ewp no-align-double host-linker-script/hls= stdlib= \
    target-directory/target-dir= libdevice-directory/ldir= relocatable-ptx/reloc-ptx \
    fdevice-syntax-only fdevice-sanitize= device-stack-protector= enable-tile";

/// The flags whose value may follow their letter at once.
const JOINED: [&str; 7] = ["D", "I", "L", "O", "U", "l", "o"];

const MAX_OPTIONS_FILES: usize = 1000;

#[derive(Debug, PartialEq)]
pub enum Word {
    /// A long name, and one value, or an empty one.
    Flag(&'static str, String),
    File(String),
    Unknown(String),
}

#[derive(Clone, Copy)]
struct Flag {
    long: &'static str,
    short: &'static str,
    takes: Option<char>,
    table: &'static str,
}

fn all() -> impl Iterator<Item = Flag> {
    let flag = |table, entry: &'static str| {
        let names = entry.trim_end_matches(['=', ',']);
        let (long, short) = names.split_once('/').unwrap_or((names, names));
        let takes = entry[names.len()..].chars().next();
        Flag {
            long,
            short,
            takes,
            table,
        }
    };
    let tables = [HONOURED, WITHOUT_EFFECT, REFUSED].into_iter();
    tables.flat_map(move |table| table.split(' ').map(move |entry| flag(table, entry)))
}

/// The flag that an argument names, and the value in it.
fn recognise(argument: &str) -> Option<(Flag, Option<&str>)> {
    let (name, value) = match argument.split_once('=') {
        Some((name, value)) => (name, Some(value)),
        None => (argument, None),
    };
    let bare = name.strip_prefix("--").unwrap_or(&name[1..]);
    if let Some(flag) = all().find(|flag| [flag.long, flag.short].contains(&bare)) {
        return Some((flag, value));
    }
    let (letter, value) = argument[1..].split_at_checked(1)?;
    let is_joined = JOINED.contains(&letter) || letter == "t" && value.parse::<u32>().is_ok();
    let flag = all().find(|flag| is_joined && flag.short == letter)?;
    Some((flag, Some(value)))
}

/// Reads options files in place, and gives a flag once for each value in its list.
pub fn read(arguments: Vec<String>) -> Result<Vec<Word>> {
    let (mut pending, mut words, mut files) = (VecDeque::from(arguments), Vec::new(), 0);
    while let Some(mut argument) = pending.pop_front() {
        if let Some(path) = argument.strip_prefix('@') {
            argument = format!("--options-file={path}");
        }
        if !argument.starts_with('-') {
            words.extend((!argument.is_empty()).then_some(Word::File(argument)));
            continue;
        }
        let Some((flag, value)) = recognise(&argument) else {
            words.push(Word::Unknown(argument));
            continue;
        };
        ensure!(
            flag.table != REFUSED,
            "nvcc's `{argument}` is not supported"
        );
        let value = match (flag.takes, value) {
            (None, Some(_)) => bail!("`{argument}`: this flag takes no value"),
            (None, None) => String::new(),
            (_, Some(value)) => value.into(),
            // g++'s `-Werror` takes none.
            _ if flag.long == "Werror" && pending.front().is_none_or(|next| !is_warning(next)) => {
                continue;
            }
            _ => (pending.pop_front()).with_context(|| format!("`{argument}` needs a value"))?,
        };
        let values = match flag.takes {
            Some(',') => list(&value),
            _ => vec![value],
        };
        if flag.long == "options-file" {
            for path in values.iter().rev() {
                files += 1;
                ensure!(files <= MAX_OPTIONS_FILES, "{path} leads back to itself");
                let text = fs::read_to_string(unquoted(path));
                let text = text.with_context(|| format!("cannot read the options file {path}"))?;
                for word in shell_words(&text)?.into_iter().rev() {
                    pending.push_front(word);
                }
            }
        } else if flag.table == HONOURED {
            words.extend(values.into_iter().map(|value| Word::Flag(flag.long, value)));
        }
    }
    Ok(words)
}

fn is_warning(word: &str) -> bool {
    !word.starts_with('-') && !word.contains('.')
}

/// Splits at commas, but not within quotes or brackets, nor after a backslash.
pub fn list(text: &str) -> Vec<String> {
    let (mut items, mut item) = (Vec::new(), String::new());
    let (mut is_quoted, mut depth) = (false, 0);
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' if characters.next_if_eq(&',').is_some() => item.push(','),
            '\\' => item.extend(['\\'].into_iter().chain(characters.next())),
            ',' if !is_quoted && depth <= 0 => items.push(std::mem::take(&mut item)),
            _ => {
                is_quoted ^= character == '"';
                if !is_quoted {
                    depth +=
                        i32::from("([".contains(character)) - i32::from(")]".contains(character));
                }
                item.push(character);
            }
        }
    }
    items.push(item);
    items.retain(|item| !item.is_empty());
    items
}

/// nvcc hands its values to a shell, so builds quote them.
pub fn unquoted(text: &str) -> &str {
    let inner = text
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    inner.unwrap_or(text)
}

/// Splits text as a shell would. Nothing is expanded.
pub fn shell_words(text: &str) -> Result<Vec<String>> {
    let lines = text.replace("\r\n", "\n").replace('\r', "\n");
    shlex::split(lines.trim_start_matches('\u{feff}'))
        .with_context(|| format!("a quote is not closed in `{}`", text.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(line: &str) -> Vec<String> {
        let show = |word| match word {
            Word::Flag(name, value) => format!("{name}:{value}"),
            Word::File(name) => name,
            Word::Unknown(name) => format!("?{name}"),
        };
        let words = read(shell_words(line).unwrap()).unwrap();
        words.into_iter().map(show).collect()
    }

    #[test]
    fn a_flag_has_all_of_nvccs_spellings() {
        for line in [
            "-Ia",
            "-I a",
            "-I=a",
            "--include-path a",
            "--include-path=a",
        ] {
            assert_eq!(flags(line), ["include-path:a"], "{line}");
        }
        assert_eq!(
            flags("-lib -libverbs -lineinfo -march=native -t4 -Werror a.cu -Werror reorder -DA=1"),
            [
                "lib:",
                "library:ibverbs",
                "generate-line-info:",
                "?-march=native",
                "a.cu",
                "define-macro:A=1"
            ]
        );
    }

    #[test]
    fn lists_split_at_bare_commas_only() {
        assert_eq!(
            list(r#",A=1,B="x,\",y",C=a\,b,F(a,b)=a"#),
            ["A=1", r#"B="x,\",y""#, "C=a,b", "F(a,b)=a"]
        );
    }

    #[test]
    fn options_files_are_read_in_place_and_cannot_loop() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("flags").display().to_string();
        for text in ["-I'a b'\n-c", "\u{feff}-I'a b' \\\r\n-c\r\n", "-I'a b'\r-c"] {
            fs::write(&path, text).unwrap();
            let expected = ["x.cu", "include-path:a b", "compile:", "y.cu"];
            assert_eq!(flags(&format!("x.cu -optf {path} y.cu")), expected);
        }
        fs::write(&path, format!("--options-file {path}")).unwrap();
        assert!(read(vec![format!("@{path}")]).is_err());
    }

    #[test]
    fn no_name_is_listed_twice() {
        let mut names = std::collections::HashSet::new();
        for flag in all() {
            assert!(names.insert(flag.long), "{}", flag.long);
            assert!(
                flag.short == flag.long || names.insert(flag.short),
                "{}",
                flag.short
            );
        }
    }
}
