use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Context, Effort, Outcome, Report, Result, Run};

type Experiment = dyn Fn(&Context) -> Result<Outcome>;

/// A statement, and the experiment that could refute it.
pub struct Claim {
    id: String,
    statement: String,
    slow: bool,
    experiment: Box<Experiment>,
}

impl Claim {
    pub(crate) fn new(
        id: impl Into<String>,
        statement: impl Into<String>,
        experiment: impl Fn(&Context) -> Result<Outcome> + 'static,
    ) -> Self {
        Self {
            id: id.into(),
            statement: statement.into(),
            slow: false,
            experiment: Box::new(experiment),
        }
    }

    /// Leaves the claim out of quick runs.
    pub(crate) fn slow(self) -> Self {
        Self { slow: true, ..self }
    }

    /// Its id, such as `bootstrap/lemma-12`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// What it says, and in what setting.
    pub fn statement(&self) -> &str {
        &self.statement
    }

    /// Whether a run of this effort includes it.
    pub fn runs_at(&self, effort: Effort) -> bool {
        !(self.slow && effort == Effort::Quick)
    }

    /// Runs the experiment and judges it. An error or a panic gives a failed report.
    pub fn verify(&self, run: &Run) -> Report {
        let attempt = || (self.experiment)(&run.context(&self.id))?.judge();
        match catch_unwind(AssertUnwindSafe(attempt)) {
            Ok(Ok(report)) => report,
            Ok(Err(error)) => Report::broken(error.to_string()),
            Err(panic) => {
                let owned = panic.downcast_ref::<String>().map(String::as_str);
                let message = owned.or(panic.downcast_ref::<&str>().copied());
                Report::broken(format!("panicked: {}", message.unwrap_or("no message")))
            }
        }
    }

    /// Orders `lemma-2` before `lemma-10`.
    pub(crate) fn sort_key(&self) -> Vec<String> {
        let pad = |part: &str| match part.parse::<u32>() {
            Ok(number) => format!("{number:010}"),
            Err(_) => part.to_owned(),
        };
        self.id.split(['/', '-']).map(pad).collect()
    }
}
