use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Context, Effort, Outcome, Report, Result, Run};

type Experiment = dyn Fn(&Context) -> Result<Outcome>;

/// A page of its own for claims that are read together, such as a comparison of methods.
#[derive(Debug, PartialEq, Eq)]
pub struct Topic {
    /// The page's file name, without `.html`.
    pub name: &'static str,
    /// Its title.
    pub title: &'static str,
    /// The paragraphs that open it.
    pub introduction: &'static [&'static str],
}

/// A statement, and the experiment that could refute it.
pub struct Claim {
    id: String,
    statement: String,
    slow: bool,
    /// The title and sentence of a main result.
    headline: Option<(&'static str, &'static str)>,
    /// A page, and the claim's heading there.
    topic: Option<(&'static Topic, &'static str)>,
    experiment: Box<Experiment>,
}

impl Claim {
    /// A claim that every effort runs. Its id starts with its group.
    pub fn new(
        id: impl Into<String>,
        statement: impl Into<String>,
        experiment: impl Fn(&Context) -> Result<Outcome> + 'static,
    ) -> Self {
        Self {
            id: id.into(),
            statement: statement.into(),
            slow: false,
            headline: None,
            topic: None,
            experiment: Box::new(experiment),
        }
    }

    /// Leaves the claim out of quick runs.
    pub(crate) fn slow(self) -> Self {
        Self { slow: true, ..self }
    }

    /// Makes it a main result: the page opens with this title and sentence, and its first figure.
    #[must_use]
    pub fn main_result(self, title: &'static str, sentence: &'static str) -> Self {
        let headline = Some((title, sentence));
        Self { headline, ..self }
    }

    /// Shows its statement, and its own figures, tables and notes, on a topic's page too.
    #[must_use]
    pub fn shown_on(self, topic: &'static Topic, heading: &'static str) -> Self {
        let topic = Some((topic, heading));
        Self { topic, ..self }
    }

    /// The title and sentence that it has if it is a main result.
    pub fn headline(&self) -> Option<(&'static str, &'static str)> {
        self.headline
    }

    /// The topic whose page shows it, and its heading there.
    pub fn topic(&self) -> Option<(&'static Topic, &'static str)> {
        self.topic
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
