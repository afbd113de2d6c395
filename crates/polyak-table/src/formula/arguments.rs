//! Matches a call's arguments to its parameters, as R does.

use super::syntax::{Fault, Form, Tree};
use crate::error::{quoted, suggestion};

/// The argument for each of the `parameters`: by name, and then by position among the rest.
pub(super) fn bind<'a, const N: usize>(
    function: &str,
    parameters: [&str; N],
    arguments: &'a [Tree],
) -> Result<[Option<&'a Tree>; N], Fault> {
    let mut bound = [None; N];
    for argument in arguments {
        let Form::Named(name, value) = &argument.form else {
            continue;
        };
        let problem = match parameters.iter().position(|known| known == name) {
            Some(position) if bound[position].replace(&**value).is_none() => continue,
            Some(_) => format!("{name} is given twice"),
            None => format!(
                "{function}() has no argument {}; {}",
                quoted(name),
                suggestion(name, parameters, "arguments")
            ),
        };
        return Err(Fault::new(argument.at, problem));
    }
    for argument in arguments
        .iter()
        .filter(|tree| !matches!(tree.form, Form::Named(..)))
    {
        let free = bound
            .iter_mut()
            .find(|place| place.is_none())
            .ok_or_else(|| {
                let known = parameters.join(", ");
                Fault::new(
                    argument.at,
                    format!("{function}() takes no more arguments than {known}"),
                )
            })?;
        *free = Some(argument);
    }
    Ok(bound)
}

/// The items of `c(...)`, or else `tree` alone.
pub(super) fn items(tree: &Tree) -> &[Tree] {
    tree.arguments_of("c").unwrap_or(std::slice::from_ref(tree))
}
