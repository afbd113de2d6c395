//! Self-contained HTML pages.

use crate::markup::Element;
use crate::section::{Section, aside};

const HEAD: &str = concat!(
    r#"<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">"#,
    r#"<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"#,
    "<style>",
    include_str!("page.css"),
    "</style>",
);

/// One HTML file that holds its own figures and styles, runs no script and fetches nothing.
#[derive(Clone, Debug)]
pub struct Page {
    title: String,
    subtitle: String,
    contents: bool,
    sections: Vec<Section>,
}

impl Page {
    /// An empty page.
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            subtitle: String::new(),
            contents: false,
            sections: Vec::new(),
        }
    }

    /// Sets the line under the title.
    #[must_use]
    pub fn subtitle(self, subtitle: impl Into<String>) -> Self {
        Self {
            subtitle: subtitle.into(),
            ..self
        }
    }

    /// Puts a linked index, with marks and summaries, before the first section that has a title.
    #[must_use]
    pub fn contents(self) -> Self {
        Self {
            contents: true,
            ..self
        }
    }

    /// Adds a section.
    #[must_use]
    pub fn section(mut self, mut section: Section) -> Self {
        if section.id.is_empty() {
            section.id = format!("section-{}", self.sections.len() + 1);
        }
        self.sections.push(section);
        self
    }

    /// The whole document.
    pub fn to_html(&self) -> String {
        let untitled = self
            .sections
            .iter()
            .take_while(|section| section.title.is_empty())
            .count();
        let (opening, rest) = self.sections.split_at(untitled);
        let entries = rest
            .iter()
            .filter(|section| !section.title.is_empty())
            .map(Section::entry);
        let index = self
            .contents
            .then(|| Element::new("nav").child(Element::new("table").children(entries)));
        let header = Element::new("header")
            .child(Element::new("h1").text(&self.title))
            .children(aside(&self.subtitle));
        let main = Element::new("main")
            .child(header)
            .children(opening.iter().map(|section| section.html("h2")))
            .children(index)
            .children(rest.iter().map(|section| section.html("h2")));
        let head = Element::new("head")
            .markup(HEAD)
            .child(Element::new("title").text(&self.title));
        let html = Element::new("html")
            .set("lang", "en")
            .child(head)
            .child(Element::new("body").child(main));
        format!("<!DOCTYPE html>\n{html}\n")
    }
}
