//! Checks the settings, alone and together.

use polyak_table::{Formula, Model};

use crate::error::{Error, Result};
use crate::family::{Family, Parameter};
use crate::settings::choices::IntervalKind;
use crate::settings::list::Settings;
use crate::settings::method::Method;
use crate::settings::options::{MAX_REPLICAS, Options};

const MAX_THREADS: usize = 1024;

impl Settings {
    pub(crate) fn check(mut self) -> Result<Options> {
        let interval = self.interval();
        self.check_combinations(interval)?;
        self.check_counts()?;
        interval.check(self.level, self.replicas)?;
        let model = self.model()?;
        self.formula = model.formula().to_string();
        self.filter = model.filter_expression().map(Into::into);
        self.interval = Some(interval);
        self.replicas = interval.of_replicas().map_or(0, |_| self.replicas);
        let options = Options {
            settings: self,
            model,
        };
        options.schedule()?;
        options.objective()?;
        options.check_model()?;
        if options.plain().is_some() {
            options.check_method(Method::Plain)?;
        }
        Ok(options)
    }

    fn model(&self) -> Result<Model> {
        let outcome = self.family.rules().properties().outcome;
        let mut model = Model::new(Formula::parse(&self.formula)?).outcome(outcome);
        if let Some(column) = &self.cluster {
            model = model.cluster(column);
        }
        if let Some(column) = &self.weights {
            model = model.weights(column);
        }
        if let Some(column) = &self.second_cluster {
            model = model.second_cluster(column);
        }
        if let Some(column) = &self.frequency {
            model = model.frequency(column);
        }
        if let Some(condition) = &self.filter {
            model = model.filter(condition)?;
        }
        if self.margins {
            model = model.with_slopes();
        }
        for (factor, level) in &self.baselines {
            model = model.baseline(factor, level);
        }
        for (factor, levels) in &self.levels {
            model = model.levels(factor, levels);
        }
        Ok(model)
    }

    fn check_combinations(&self, interval: IntervalKind) -> Result<()> {
        let family = self.family;
        let message = if self.tau.is_some() && family.parameter() != Parameter::Tau {
            format!("tau belongs to the quantile family, but the family is {family}")
        } else if self.threshold.is_some() && family.parameter() != Parameter::Threshold {
            format!("threshold belongs to the huber family, but the family is {family}")
        } else if self.power.is_some() && family.parameter() != Parameter::Power {
            format!("power belongs to the tweedie family, but the family is {family}")
        } else if self.second_cluster.is_some() && self.cluster.is_none() {
            "a second cluster column needs a first".into()
        } else if self.second_cluster.is_some() && self.second_cluster == self.cluster {
            "the two cluster columns are the same; give it once".into()
        } else if self.dependent && (self.cluster.is_some() || self.plain.is_some()) {
            let other = if self.plain.is_some() {
                "plain"
            } else {
                "cluster"
            };
            format!("dependent and {other} do not go together; leave out one of the two")
        } else if self.dependent && interval == IntervalKind::Sandwich {
            "the sandwich interval takes rows as independent, so it cannot be used with dependent; \
             use the normal, basic or percentile interval"
                .into()
        } else if self.weights.is_some() && self.plain.is_some() {
            "plain is the paper's algorithm, which has no weights; leave out one of the two".into()
        } else {
            return Ok(());
        };
        Err(Error::usage(message))
    }

    fn check_counts(&self) -> Result<()> {
        if self.replicas > MAX_REPLICAS {
            return Err(Error::usage(format!(
                "replicas is {}, but must be at most {MAX_REPLICAS}",
                self.replicas
            )));
        }
        match self.threads {
            Some(threads) if !(1..=MAX_THREADS).contains(&threads) => Err(Error::usage(format!(
                "threads is {threads}, but must be from 1 to {MAX_THREADS}"
            ))),
            _ => Ok(()),
        }
    }
}

impl Options {
    /// The checks that need the parsed formula.
    fn check_model(&self) -> Result<()> {
        let (family, absorbs, repeats) =
            (self.family(), self.absorbs(), self.model.has_frequencies());
        let message = if absorbs && family.rules().properties().absorbing.is_none() {
            let instead = match family.shape().is_smooth() && family.ratio_name().is_some() {
                true => "use the poisson family, which estimates the same log mean, or put",
                false => "put",
            };
            format!(
                "effects can be absorbed in linear, logistic and poisson fits, but the family is {family}; {instead} the factors before the bar, as terms"
            )
        } else if absorbs && self.dependent() {
            "absorbed effects sort the rows by level, so they cannot be used with dependent; cluster by the unit that is followed through time".into()
        } else if absorbs && repeats {
            "effects cannot be absorbed from rows that stand for many, since a level's one row may hold many observations; put the factors before the bar, or give the counts as weights, with clusters".into()
        } else if absorbs && self.settings.margins && family == Family::Logistic {
            "margins depend on the absorbed effects, which a logistic fit estimates with a bias; use the linear family, whose coefficients are effects on the probability".into()
        } else if repeats && !family.shape().is_smooth() {
            format!(
                "the {family} family measures its errors on single residuals, so it takes no frequency; repeat the rows instead"
            )
        } else if repeats && self.dependent() {
            "dependent rows are single observations in time order, so they take no frequency; give the counts as weights".into()
        } else {
            return Ok(());
        };
        Err(Error::usage(message))
    }
}
