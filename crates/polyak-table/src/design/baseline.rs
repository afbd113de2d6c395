//! Baselines that were chosen.

use super::kind::{Kind, Lookup};
use crate::cell::Label;
use crate::error::{ErrorKind, Result, quoted, suggestion};
use crate::message::{Setting, message};
use crate::rows::{Plan, Purpose};

/// Moves each chosen level to the front of its factor.
pub(super) fn put_first(plan: &Plan, kinds: &mut [Kind]) -> Result<()> {
    for (name, level) in plan.model.baselines() {
        let refuse = |problem: String| {
            let name = quoted(name);
            ErrorKind::Setting.because(message!(
                "{} is given for {name}, but {problem}",
                Setting::Baseline
            ))
        };
        let meant = plan
            .variables
            .iter()
            .zip(&mut *kinds)
            .filter(|(variable, _)| variable.answers_to(name));
        // A column may stand both in factor() and as a number.
        let mut is_factor = false;
        for (_, kind) in meant {
            let position = Lookup::new(kind).level(&Label::plain(level), Purpose::Predict);
            let Kind::Factor {
                levels, spellings, ..
            } = kind
            else {
                continue;
            };
            let position = position.ok_or_else(|| {
                let help = suggestion(level, levels.iter().map(String::as_str), "levels");
                refuse(format!(
                    "no used row has the level {}; {help}",
                    quoted(level)
                ))
            })?;
            for list in [levels].into_iter().chain(spellings) {
                list[..=position].rotate_right(1);
            }
            is_factor = true;
        }
        if !is_factor {
            return Err(refuse(format!(
                "it holds numbers; to make them levels, write factor({name})"
            )));
        }
    }
    Ok(())
}
