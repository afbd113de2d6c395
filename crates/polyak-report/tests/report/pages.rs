use polyak_report::{Mark, Page, Section};

#[test]
fn a_folded_section_shows_its_heading_and_holds_its_anchor_inside() {
    let lemma = Section::new("Lemma <1>").id("one").mark(Mark::Pass);
    let lemma = lemma.summary("holds").folded().paragraph("proof");
    let card = Section::new("Card").link("a & b", "#one\"");
    let section = Section::new("Paper").cards([card]).subsection(lemma);
    let html = Page::new("").section(section).to_html().replace('\n', "");
    let expected = concat!(
        r#"<section id="section-1"><h2>Paper</h2><div class="cards"><section><h3>Card</h3>"#,
        r##"<p><a href="#one&quot;">a &amp; b</a></p></section></div>"##,
        r#"<details><summary><h3><span class="mark pass">pass</span>Lemma &lt;1&gt;</h3>"#,
        r#"<p class="aside">holds</p></summary><div id="one"><p>proof</p></div></details></section>"#,
    );
    assert!(html.contains(expected), "{html}");
}
