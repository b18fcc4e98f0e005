//! What a case is, and how one ends.

use crate::Rig;
use gpushim::{Error, ErrorKind};

/// One check that every device must pass.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    path: &'static str,
    pub(crate) run: fn(&Rig) -> Outcome,
    pub(crate) alone: bool,
    pub(crate) faulting: bool,
}

/// Lists functions as cases. `name => alone` and `name => faulting` mark one as such.
#[macro_export]
macro_rules! cases {
    ($($name:ident $(=> $mark:ident)?),* $(,)?) => {
        &[$($crate::Case::new(concat!(module_path!(), "::", stringify!($name)), $name)$(.$mark())?),*]
    };
}

impl Case {
    /// A case for the function at `path`; see [`cases!`](crate::cases!).
    pub const fn new(path: &'static str, run: fn(&Rig) -> Outcome) -> Self {
        Self {
            path,
            run,
            alone: false,
            faulting: false,
        }
    }

    /// It needs a process of its own: it forks, or changes something for good.
    #[must_use]
    pub const fn alone(mut self) -> Self {
        self.alone = true;
        self
    }

    /// It makes a kernel fault or a driver call fail on purpose, which a sanitizer would report.
    /// It gets a process of its own too.
    #[must_use]
    pub const fn faulting(mut self) -> Self {
        self.faulting = true;
        self.alone()
    }

    /// Its module and function, as in `memory::copies`.
    pub fn name(&self) -> &'static str {
        let within_crate = self.path.split_once("::").map_or(self.path, |path| path.1);
        within_crate.trim_start_matches("cases::")
    }

    /// Whether it is marked [`alone`](Case::alone).
    pub fn is_alone(&self) -> bool {
        self.alone
    }

    /// Whether it is marked [`faulting`](Case::faulting).
    pub fn is_faulting(&self) -> bool {
        self.faulting
    }
}

/// Why a case ended early.
#[derive(Debug)]
pub enum Stop {
    /// It cannot run here, for this reason.
    Skip(String),
    /// A call failed.
    Error(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

/// How a case, or a step of one, ends if no assertion fails.
pub type Outcome<T = ()> = Result<T, Stop>;

/// Shows the case as ignored.
pub fn skip<T>(reason: impl Into<String>) -> Outcome<T> {
    Err(Stop::Skip(reason.into()))
}

/// The error of a call that must fail with `kind`. Any other error ends the case.
#[track_caller]
pub fn expect_error<T>(result: Result<T, impl Into<Stop>>, kind: ErrorKind) -> Outcome<Error> {
    match result.map_err(Into::into) {
        Ok(_) => panic!("the call succeeded, and should have failed with {kind:?}"),
        Err(Stop::Error(error)) if error.kind() == kind => Ok(error),
        Err(stop) => Err(stop),
    }
}
