//! A table's column names.

use std::collections::{HashMap, HashSet};

use super::folder::FolderColumn;
use crate::cell::tidy;
use crate::error::{ErrorKind, Result, quoted, suggestion};
use crate::formula::Formula;
use crate::message::{Message, Setting, message};
use crate::model::combined;
use crate::notice::Notice;

/// A name without regard to padding or letter case.
pub(crate) fn folded(name: &str) -> String {
    tidy(name).to_lowercase()
}

#[derive(Debug)]
pub(crate) struct Header {
    /// What messages call the file or frame.
    pub(crate) source: String,
    /// The table's own columns, and then those that its folders give it.
    pub(crate) names: Vec<String>,
    /// The values of the latter.
    pub(super) folder_values: Vec<String>,
    /// The positions of an index, and of others that `.` leaves out whatever their names.
    pub(super) not_variables: HashSet<usize>,
    /// The positions of each name, in lower case.
    positions: HashMap<String, Vec<usize>>,
    /// Ends the message for a missing column, if the header itself is in doubt.
    pub(super) doubt: Message,
    pub(crate) notices: Vec<Notice>,
    /// If rows under the header look like more of it, how many, and the line after them.
    pub(super) label_rows: Option<(usize, u64)>,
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
            folder_values: Vec::new(),
            not_variables: HashSet::new(),
            notices: Vec::new(),
            label_rows: None,
        }
    }

    /// Adds the columns that the table does not have itself.
    pub(super) fn with(mut self, columns: &[FolderColumn]) -> Self {
        for column in columns {
            let position = self.names.len();
            let positions = self.positions.entry(folded(&column.name)).or_default();
            if positions.is_empty() {
                positions.push(position);
                self.names.push(tidy(&column.name).into_owned());
                self.folder_values.push(column.value.clone());
                self.not_variables
                    .extend((!column.varies).then_some(position));
            }
        }
        self
    }

    pub(super) fn own_names(&self) -> &[String] {
        &self.names[..self.names.len() - self.folder_values.len()]
    }

    /// Whether `.` stands for this column. Row numbers have no name, or the one that pandas, Dask
    /// or readr gives them.
    pub(crate) fn is_variable(&self, position: usize) -> bool {
        let name = self.names[position].as_str();
        !(self.not_variables.contains(&position)
            || ["", "__null_dask_index__", "Unnamed: 0", "...1"].contains(&name)
            || name.starts_with("__index_level_")
            || name.starts_with("Unnamed: 0."))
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

    /// The columns of a cluster: those that it combines, unless only the whole is a column.
    pub(crate) fn of_cluster<'a>(&self, name: &'a str) -> Vec<&'a str> {
        let (parts, has) = (combined(name), |name: &str| !self.matches(name).is_empty());
        if has(name) && !parts.iter().all(|part| has(part)) {
            vec![name]
        } else {
            parts
        }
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
