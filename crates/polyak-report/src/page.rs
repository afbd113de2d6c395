//! Self-contained HTML pages.

use crate::markup::Element;
use crate::{Figure, Mark, Table};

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
            .children(opening.iter().map(Section::html))
            .children(index)
            .children(rest.iter().map(Section::html));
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

/// A part of a [`Page`]. Its contents appear in the order they were added.
#[derive(Clone, Debug)]
pub struct Section {
    title: String,
    id: String,
    mark: Option<Mark>,
    summary: String,
    blocks: Vec<Element>,
}

impl Section {
    /// An empty section. An empty title gives no heading.
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            id: String::new(),
            mark: None,
            summary: String::new(),
            blocks: Vec::new(),
        }
    }

    /// Sets the anchor that links can point to.
    #[must_use]
    pub fn id(self, id: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            ..self
        }
    }

    /// Sets the verdict beside the heading.
    #[must_use]
    pub fn mark(self, mark: Mark) -> Self {
        Self {
            mark: Some(mark),
            ..self
        }
    }

    /// Sets the line shown under the heading and in the index.
    #[must_use]
    pub fn summary(self, summary: impl Into<String>) -> Self {
        Self {
            summary: summary.into(),
            ..self
        }
    }

    /// Adds a paragraph.
    #[must_use]
    pub fn paragraph(self, text: impl AsRef<str>) -> Self {
        self.block(Element::new("p").text(text.as_ref()))
    }

    /// Adds preformatted text, such as a command.
    #[must_use]
    pub fn code(self, text: impl AsRef<str>) -> Self {
        self.block(Element::new("pre").text(text.as_ref()))
    }

    /// Adds a paragraph that stands out in the mark's colour.
    #[must_use]
    pub fn note(self, mark: Mark, text: impl AsRef<str>) -> Self {
        self.block(
            Element::new("p")
                .set("class", format_args!("note {}", mark.word()))
                .text(text.as_ref()),
        )
    }

    /// Adds a list of names and their values.
    #[must_use]
    pub fn facts(
        self,
        facts: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Self {
        let items = facts.into_iter().flat_map(|(name, value)| {
            [
                Element::new("dt").text(name.as_ref()),
                Element::new("dd").text(value.as_ref()),
            ]
        });
        self.block(Element::new("dl").children(items))
    }

    /// Adds a table.
    #[must_use]
    pub fn table(self, table: &Table) -> Self {
        self.block(
            Element::new("div")
                .set("class", "table")
                .child(table.html()),
        )
    }

    /// Adds a figure. Figures that follow one another stand side by side where there is room.
    #[must_use]
    pub fn figure(self, figure: impl Into<Figure>) -> Self {
        self.block(figure.into().html())
    }

    fn block(mut self, block: Element) -> Self {
        self.blocks.push(block);
        self
    }

    fn entry(&self) -> Element {
        let link = Element::new("a")
            .set("href", format_args!("#{}", self.id))
            .text(&self.title);
        Element::new("tr")
            .child(Element::new("td").children(self.mark.map(Mark::badge)))
            .child(Element::new("td").child(link))
            .child(Element::new("td").text(&self.summary))
    }

    fn html(&self) -> Element {
        let heading = Element::new("h2")
            .children(self.mark.map(Mark::badge))
            .text(&self.title);
        Element::new("section")
            .set("id", &self.id)
            .children((!self.title.is_empty()).then_some(heading))
            .children(aside(&self.summary))
            .children(self.blocks.iter().cloned())
            .markup("\n")
    }
}

fn aside(text: &str) -> Option<Element> {
    (!text.is_empty()).then(|| Element::new("p").set("class", "aside").text(text))
}
