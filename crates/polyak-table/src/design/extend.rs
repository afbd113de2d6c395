//! A design with one more level.

use super::coding::Factor;
use super::{Design, Findings, Kind, Order};
use crate::cell::Label;
use crate::cell::advice::is_marker;
use crate::error::{Error, Result};
use crate::notice::Notice;
use crate::rows::marker_notice;

impl Design {
    /// The position of each of this design's columns in `enlarged`, which is what it became in a
    /// stream that is [admitting levels](crate::Stream::admitting_levels).
    ///
    /// On this design's rows those columns keep their values, and all the others are zero.
    ///
    /// # Errors
    ///
    /// If `enlarged` is not this design with more levels and the same baselines.
    pub fn positions_in(&self, enlarged: &Self) -> Result<Vec<usize>> {
        let theirs = self.levels_in(enlarged)?;
        let keeps_baseline = |levels: &Vec<usize>| levels.first().is_none_or(|&level| level == 0);
        if self.contrasts() != enlarged.contrasts() || !theirs.iter().all(keeps_baseline) {
            return Err(Error::data("the enlarged design has other baselines"));
        }
        let mut positions = Vec::from_iter(self.has_intercept().then_some(0));
        for (ours, coding) in self.0.codings.iter().zip(&enlarged.0.codings) {
            positions.extend((0..ours.columns.len()).map(|index| {
                coding.position(ours.column(index).map(|(slot, factor)| match factor {
                    Factor::Level(level) => Factor::Level(theirs[slot][level]),
                    number => number,
                }))
            }));
        }
        Ok(positions)
    }

    /// Whether `slot` is a factor of the right-hand side whose levels were not declared.
    pub(crate) fn may_grow(&self, slot: usize) -> bool {
        slot > 0 && self.0.plan.variables[slot].declared.is_none()
    }

    /// The design in which `label`, met at `place`, is a level too. The baseline stays.
    pub(crate) fn with_level(&self, slot: usize, label: &Label, place: &str) -> Result<Self> {
        let (mut kinds, mut notices) = (self.kinds().to_vec(), self.notices().to_vec());
        let column = self.0.plan.variables[slot].title();
        if let Kind::Factor {
            order,
            levels,
            spellings,
        } = &mut kinds[slot]
        {
            let mut name = match order {
                Order::Value => label.canonical().into_owned(),
                Order::Bytes | Order::Given => label.text.clone(),
            };
            // Codes that are equal as numbers are named by their spellings.
            if let Some(spellings) = spellings
                && let Some(twin) = levels
                    .iter()
                    .position(|level| Label::plain(level).canonical() == name)
            {
                (levels[twin], name) = (spellings[twin].clone(), label.spelling().into_owned());
                let message = format!(
                    "{place}, column {column}: the new level {name} is equal as a number to the level {}, \
                     and was kept apart from it. If they are one, spell them alike.",
                    levels[twin]
                );
                Notice::new("similar-codes", message).add_to(&mut notices);
            }
            let comes_first =
                |level: &&String| match (*order, Label::plain(level).number(), label.number()) {
                    (Order::Bytes, ..) => **level < name,
                    (Order::Value, Some(theirs), Some(ours)) => theirs <= ours,
                    _ => true,
                };
            let position = 1 + levels[1..].iter().take_while(comes_first).count();
            levels.insert(position, name);
            if let Some(spellings) = spellings {
                spellings.insert(position, label.spelling().into_owned());
            }
        }
        if is_marker(&label.text) {
            marker_notice(place, column, &label.text, "a new level").add_to(&mut notices);
        }
        let findings = Findings {
            kinds,
            bases: self.bases().to_vec(),
            contrasts: Some(self.contrasts()),
            notices,
        };
        Self::new(self.model(), self.dot(), self.edition(), findings)
    }
}
