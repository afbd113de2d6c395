//! Format 2 to the working types, and back.

use super::v2;
use crate::basis::{Basis, SplineBasis};
use crate::cell::{Label, Origin};
use crate::design::{Findings, Kind, Order};
use crate::edition::Edition;
use crate::error::{Error, Result};
use crate::message::Message;
use crate::stream::{Pilot, Stage};
use crate::survey::{Entry, Tally};
use crate::{Counts, Design, Formula, Model, Notice, Outcome, Stream, Survey};

/// Converts both ways between two enums whose variants have the same names and no fields.
macro_rules! mirror {
    ($name:ident: $($variant:ident),*) => {
        impl From<$name> for v2::$name {
            fn from(value: $name) -> Self {
                match value { $($name::$variant => Self::$variant),* }
            }
        }

        impl From<v2::$name> for $name {
            fn from(value: v2::$name) -> Self {
                match value { $(v2::$name::$variant => Self::$variant),* }
            }
        }
    };
}

mirror!(Outcome: Real, Binary, Count, Positive);
mirror!(Order: Bytes, Value, Given);
mirror!(Edition: First, Second);

fn each<T, U: From<T>>(items: impl IntoIterator<Item = T>) -> Vec<U> {
    items.into_iter().map(U::from).collect()
}

fn damaged(what: &str) -> Error {
    Error::data(format!("the saved {what}"))
}

impl From<&Model> for v2::Model {
    fn from(model: &Model) -> Self {
        let levels = model.declared_levels();
        Self {
            formula: model.formula().clone().into(),
            outcome: model.outcome_kind().into(),
            weights: model.weights_column().map(str::to_owned),
            cluster: model.cluster_column().map(str::to_owned),
            second_cluster: model.second_cluster_column().map(str::to_owned),
            frequency: model.frequency_column().map(str::to_owned),
            filter: model.filter_expression().map(str::to_owned),
            baselines: model
                .baselines()
                .map(|(factor, level)| (factor.to_owned(), level.to_owned()))
                .collect(),
            has_slopes: model.has_slopes(),
            levels: levels
                .map(|(factor, levels)| (factor.to_owned(), levels.to_vec()))
                .collect(),
        }
    }
}

impl TryFrom<v2::Model> for Model {
    type Error = Error;

    fn try_from(saved: v2::Model) -> Result<Self> {
        let model = Self::new(Formula::saved(&saved.formula)?).outcome(saved.outcome.into());
        let model = saved.weights.into_iter().fold(model, Self::weights);
        let model = saved.cluster.into_iter().fold(model, Self::cluster);
        let model = saved
            .second_cluster
            .into_iter()
            .fold(model, Self::second_cluster);
        let model = saved.frequency.into_iter().fold(model, Self::frequency);
        let model = saved
            .filter
            .iter()
            .try_fold(model, |model, condition| model.filter(condition))?;
        let model = saved
            .baselines
            .into_iter()
            .fold(model, |model, (factor, level)| {
                model.baseline(factor, level)
            });
        let model = if saved.has_slopes {
            model.with_slopes()
        } else {
            model
        };
        let declare = |model: Self, (factor, levels)| model.levels(factor, levels);
        Ok(saved.levels.into_iter().fold(model, declare))
    }
}

impl From<&Design> for v2::Design {
    fn from(design: &Design) -> Self {
        Self {
            model: design.model().into(),
            dot: design.dot().to_vec(),
            kinds: each(design.kinds().iter().cloned()),
            edition: design.edition().into(),
            contrasts: Some(design.contrasts()),
            notices: each(design.notices()),
            bases: design
                .bases()
                .iter()
                .map(|basis| basis.clone().map(Into::into))
                .collect(),
        }
    }
}

impl TryFrom<v2::Design> for Design {
    type Error = Error;

    fn try_from(saved: v2::Design) -> Result<Self> {
        let bases = saved
            .bases
            .into_iter()
            .map(|basis| basis.map(Basis::try_from).transpose());
        let findings = Findings {
            kinds: each(saved.kinds),
            bases: bases.collect::<Result<_>>()?,
            contrasts: saved.contrasts,
            notices: each(saved.notices),
        };
        Self::new(
            &saved.model.try_into()?,
            &saved.dot,
            saved.edition.into(),
            findings,
        )
    }
}

impl From<Basis> for v2::Basis {
    fn from(basis: Basis) -> Self {
        match basis {
            Basis::Scaled { centre, scale } => Self::Scaled { centre, scale },
            Basis::Powers(degree) => Self::Powers { degree },
            Basis::Orthogonal { first, steps } => Self::Orthogonal { first, steps },
            Basis::Spline(spline) => Self::Spline {
                degree: spline.degree,
                is_natural: spline.is_natural(),
                has_intercept: spline.has_intercept,
                knots: spline.inner_knots().to_vec(),
                boundary: spline.boundary(),
            },
        }
    }
}

impl TryFrom<v2::Basis> for Basis {
    type Error = Error;

    fn try_from(saved: v2::Basis) -> Result<Self> {
        let basis = match saved {
            v2::Basis::Scaled { centre, scale } => Some(Self::Scaled { centre, scale }),
            v2::Basis::Powers { degree } => Some(Self::Powers(degree)),
            v2::Basis::Orthogonal { first, steps } => Some(Self::Orthogonal { first, steps }),
            v2::Basis::Spline {
                degree,
                is_natural,
                has_intercept,
                knots,
                boundary,
            } => SplineBasis::new(degree, is_natural, has_intercept, knots, boundary)
                .map(Self::Spline),
        };
        basis
            .filter(Self::is_sound)
            .ok_or_else(|| damaged("constants of a basis are impossible"))
    }
}

impl From<Kind> for v2::Kind {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Number => Self::Number,
            Kind::Factor {
                order,
                levels,
                spellings,
            } => Self::Factor {
                order: order.into(),
                levels,
                spellings,
            },
        }
    }
}

impl From<v2::Kind> for Kind {
    fn from(kind: v2::Kind) -> Self {
        match kind {
            v2::Kind::Number => Self::Number,
            v2::Kind::Factor {
                order,
                levels,
                spellings,
            } => Self::Factor {
                order: order.into(),
                levels,
                spellings,
            },
        }
    }
}

impl From<&Notice> for v2::Notice {
    fn from(notice: &Notice) -> Self {
        Self {
            code: notice.code.clone(),
            with_flags: notice.message.flags.clone(),
            with_keywords: notice.message.keywords.clone(),
        }
    }
}

impl From<v2::Notice> for Notice {
    fn from(saved: v2::Notice) -> Self {
        Self {
            code: saved.code,
            message: Message {
                flags: saved.with_flags,
                keywords: saved.with_keywords,
            },
        }
    }
}

impl From<&Counts> for v2::Counts {
    fn from(counts: &Counts) -> Self {
        Self {
            used: counts.used,
            dropped: counts.dropped,
            filtered: counts.filtered,
            dropped_by: counts.dropped_by.clone(),
            notices: each(counts.notices()),
        }
    }
}

impl TryFrom<v2::Counts> for Counts {
    type Error = Error;

    fn try_from(saved: v2::Counts) -> Result<Self> {
        // More rows are counted on top of these, and must not overflow.
        if saved.used.max(saved.dropped).max(saved.filtered) >> 56 > 0 {
            return Err(damaged("count of rows is impossibly large"));
        }
        Ok(Self {
            used: saved.used,
            dropped: saved.dropped,
            filtered: saved.filtered,
            dropped_by: saved.dropped_by,
            notices: each(saved.notices),
        })
    }
}

impl From<&Entry> for v2::Entry {
    fn from(entry: &Entry) -> Self {
        let Entry { label, rows, place } = entry.clone();
        Self {
            label: v2::Label {
                text: label.text,
                number: label.number,
                rank: label.rank,
                is_string: label.origin == Origin::String,
                is_category: label.origin == Origin::Category,
            },
            rows,
            place,
        }
    }
}

impl From<v2::Entry> for Entry {
    fn from(v2::Entry { label, rows, place }: v2::Entry) -> Self {
        let origin = if label.is_category || label.rank.is_some() {
            Origin::Category
        } else if label.is_string {
            Origin::String
        } else {
            Origin::Cell
        };
        let label = Label {
            text: label.text,
            number: label.number,
            rank: label.rank,
            origin,
        };
        Self { label, rows, place }
    }
}

impl From<&Survey> for v2::Survey {
    fn from(survey: &Survey) -> Self {
        let tallies = survey.tallies.iter();
        Self {
            model: (&survey.model).into(),
            source: survey.source.clone(),
            dot: survey.dot.clone(),
            tallies: tallies.map(|tally| each(&tally.entries)).collect(),
            range: survey.range,
            counts: (&survey.counts).into(),
            edition: survey.edition.into(),
            has_no_markers: survey.has_no_markers,
        }
    }
}

impl TryFrom<v2::Survey> for Survey {
    type Error = Error;

    fn try_from(saved: v2::Survey) -> Result<Self> {
        let counts = Counts::try_from(saved.counts)?;
        let tally = |entries: Vec<v2::Entry>| {
            let rows = entries.iter().map(|entry| u128::from(entry.rows));
            let is_possible = rows.sum::<u128>() <= counts.used.into();
            let entries: Vec<Entry> = each(entries);
            let mut tally = Tally::default();
            if is_possible {
                tally.merge(&entries);
            }
            (tally.entries.len() == entries.len())
                .then_some(tally)
                .ok_or_else(|| damaged("labels are repeated, or outnumber the rows"))
        };
        let survey = Self {
            model: saved.model.try_into()?,
            source: saved.source,
            dot: saved.dot,
            tallies: saved
                .tallies
                .into_iter()
                .map(tally)
                .collect::<Result<_>>()?,
            range: saved.range,
            counts,
            edition: saved.edition.into(),
            has_no_markers: saved.has_no_markers,
        };
        let variables = survey.plan()?.map_or(0, |plan| plan.variables.len());
        if survey.tallies.len() != variables || variables == 0 && survey.counts.used > 0 {
            return Err(damaged("labels do not suit the formula"));
        }
        Ok(survey)
    }
}

impl From<&Stream> for v2::Stream {
    fn from(stream: &Stream) -> Self {
        Self(match &stream.stage {
            Stage::Pilot(pilot) => v2::Stage::Pilot {
                size: pilot.size,
                survey: (&pilot.survey).into(),
                rows: Vec::new(),
                row_bytes: pilot.rows.iter().flat_map(|x| x.to_le_bytes()).collect(),
            },
            Stage::Fixed(design, counts) => v2::Stage::Running {
                design: design.into(),
                counts: counts.into(),
            },
        })
    }
}

impl TryFrom<v2::Stream> for Stream {
    type Error = Error;

    fn try_from(saved: v2::Stream) -> Result<Self> {
        Ok(Self::at(match saved.0 {
            v2::Stage::Pilot {
                size,
                survey,
                rows,
                row_bytes,
            } => {
                let (numbers, rest) = row_bytes.as_chunks();
                let numbers = numbers.iter().copied().map(f64::from_le_bytes);
                let rows = rows.into_iter().map(f64::from_bits).chain(numbers);
                let pilot = Pilot {
                    size,
                    survey: survey.try_into()?,
                    rows: rows.collect(),
                };
                if !rest.is_empty() || !pilot.is_consistent()? {
                    return Err(damaged(
                        "rows of the pilot do not suit its counts and labels",
                    ));
                }
                Stage::Pilot(Box::new(pilot))
            }
            v2::Stage::Fixed(design, counts) | v2::Stage::Running { design, counts } => {
                Stage::Fixed(design.try_into()?, counts.try_into()?)
            }
        }))
    }
}
