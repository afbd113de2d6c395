//! The parts of a page.

use crate::markup::Element;
use crate::{Figure, Mark, Table};

/// A part of a [`Page`](crate::Page). Its contents appear in the order they were added.
#[derive(Clone, Debug)]
pub struct Section {
    pub(crate) title: String,
    pub(crate) id: String,
    mark: Option<Mark>,
    summary: String,
    folded: bool,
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
            folded: false,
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

    /// Shows only the heading and the summary until the reader opens it, or follows a link into it.
    #[must_use]
    pub fn folded(self) -> Self {
        Self {
            folded: true,
            ..self
        }
    }

    /// Adds a section inside this one.
    #[must_use]
    pub fn subsection(self, section: Section) -> Self {
        self.block(section.html("h3"))
    }

    /// Adds sections that stand side by side where there is room.
    #[must_use]
    pub fn cards(self, sections: impl IntoIterator<Item = Section>) -> Self {
        let cards = sections.into_iter().map(|section| section.html("h3"));
        self.block(Element::new("div").set("class", "cards").children(cards))
    }

    /// Adds a link to an anchor, as `#id`, or to another page.
    #[must_use]
    pub fn link(self, text: impl AsRef<str>, target: impl AsRef<str>) -> Self {
        let link = Element::new("a").set("href", target.as_ref());
        self.block(Element::new("p").child(link.text(text.as_ref())))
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

    pub(crate) fn entry(&self) -> Element {
        let link = Element::new("a")
            .set("href", format_args!("#{}", self.id))
            .text(&self.title);
        Element::new("tr")
            .child(Element::new("td").children(self.mark.map(Mark::badge)))
            .child(Element::new("td").child(link))
            .child(Element::new("td").text(&self.summary))
    }

    pub(crate) fn html(&self, heading: &'static str) -> Element {
        let heading = Element::new(heading)
            .children(self.mark.map(Mark::badge))
            .text(&self.title);
        let head = (!self.title.is_empty()).then_some(heading);
        let head = head.into_iter().chain(aside(&self.summary));
        let anchored = |element: Element| match self.id.as_str() {
            "" => element,
            id => element.set("id", id),
        };
        let blocks = self.blocks.iter().cloned();
        let section = match self.folded {
            // A browser unfolds what hides a link's target, so the anchor goes inside.
            true => Element::new("details")
                .child(Element::new("summary").children(head))
                .child(anchored(Element::new("div")).children(blocks)),
            false => anchored(Element::new("section")).children(head.chain(blocks)),
        };
        section.markup("\n")
    }
}

pub(crate) fn aside(text: &str) -> Option<Element> {
    (!text.is_empty()).then(|| Element::new("p").set("class", "aside").text(text))
}
