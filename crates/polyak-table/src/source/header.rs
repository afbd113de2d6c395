//! A table's column names.

use std::collections::HashMap;

use crate::cell::tidy;
use crate::error::{ErrorKind, Result, quoted, suggestion};
use crate::formula::Formula;
use crate::message::{Message, Setting, message};

/// A name without regard to padding or letter case.
pub(crate) fn folded(name: &str) -> String {
    tidy(name).to_lowercase()
}

#[derive(Debug)]
pub(crate) struct Header {
    /// What messages call the file or frame.
    pub(crate) source: String,
    pub(crate) names: Vec<String>,
    /// The positions of each name, in lower case.
    positions: HashMap<String, Vec<usize>>,
    /// Ends the message for a missing column, if the header itself is in doubt.
    pub(super) doubt: Message,
}

impl Header {
    pub(super) fn new(source: &str, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let names: Vec<_> = names
            .into_iter()
            .map(|name| tidy(name.as_ref()).into_owned())
            .collect();
        let mut positions = HashMap::<_, Vec<_>>::new();
        for (position, name) in names.iter().enumerate() {
            positions.entry(folded(name)).or_default().push(position);
        }
        Self {
            source: source.to_owned(),
            names,
            positions,
            doubt: Message::default(),
        }
    }

    /// The columns called `name`. Letter case matters only where it tells columns apart.
    pub(crate) fn matches(&self, name: &str) -> Vec<usize> {
        let name = tidy(name);
        let alike = self
            .positions
            .get(&folded(&name))
            .cloned()
            .unwrap_or_default();
        let exact: Vec<_> = alike
            .iter()
            .copied()
            .filter(|&at| self.names[at] == name)
            .collect();
        if exact.is_empty() { alike } else { exact }
    }

    /// The one column called `name`.
    pub(crate) fn find(&self, name: &str, formula: &Formula) -> Result<usize> {
        let (source, shown) = (&self.source, quoted(name));
        match self.matches(name)[..] {
            [position] => Ok(position),
            [first, second, ..] => Err(ErrorKind::Column.because(format!(
                "{source}: the name {shown} heads both column {} and column {}; rename one",
                first + 1,
                second + 1
            ))),
            [] => {
                let names = self.names.iter().map(String::as_str);
                let unquoted = names
                    .clone()
                    .find(|whole| whole.contains(name) && formula.spells_out(whole));
                let help = match unquoted {
                    Some(whole) => format!("put the name {} in `backquotes`", quoted(whole)).into(),
                    None if !name.is_ascii() => {
                        let near = suggestion(name, names, "columns");
                        message!(
                            "{near} (if the names look garbled, pass {})",
                            Setting::Encoding
                        )
                    }
                    None => suggestion(name, names, "columns").into(),
                };
                Err(formula.blame(
                    name,
                    message!("{source} has no column {shown}; {}{}", help, self.doubt),
                ))
            }
        }
    }
}
