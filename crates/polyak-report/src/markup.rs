//! HTML and SVG elements. Text and attributes enter only through here, and are escaped on entry.

use std::fmt::{self, Display};

use crate::printable;

#[derive(Clone, Debug)]
pub(crate) struct Element {
    name: &'static str,
    attributes: String,
    content: String,
}

impl Element {
    pub(crate) fn new(name: &'static str) -> Self {
        Self {
            name,
            attributes: String::new(),
            content: String::new(),
        }
    }

    pub(crate) fn set(mut self, name: &'static str, value: impl Display) -> Self {
        self.attributes += &format!(" {name}=\"{}\"", escape(&value.to_string()));
        self
    }

    /// Sets lengths, to a tenth of a pixel.
    pub(crate) fn at<const N: usize>(self, lengths: [(&'static str, f64); N]) -> Self {
        lengths.into_iter().fold(self, |element, (name, length)| {
            element.set(name, format_args!("{length:.1}"))
        })
    }

    pub(crate) fn text(mut self, text: &str) -> Self {
        self.content += &escape(text);
        self
    }

    pub(crate) fn child(self, child: Element) -> Self {
        self.children([child])
    }

    pub(crate) fn children(mut self, children: impl IntoIterator<Item = Element>) -> Self {
        for child in children {
            self.content += &child.to_string();
        }
        self
    }

    /// Adds markup that this crate wrote itself.
    pub(crate) fn markup(mut self, markup: &str) -> Self {
        self.content += markup;
        self
    }
}

impl Display for Element {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            name,
            attributes,
            content,
        } = self;
        write!(out, "<{name}{attributes}>{content}</{name}>")
    }
}

fn escape(text: &str) -> String {
    let lines: Vec<_> = text.split('\n').map(printable).collect();
    html_escape::encode_double_quoted_attribute(&lines.join("\n")).into_owned()
}
