//! Shows a finding in the manner of a rustc diagnostic.

use std::ops::Range;
use std::{fmt, fs};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::{Finding, Frame, Site};

/// A path in the PTX may name anything, so only plain files of a source's size are read.
const SOURCE_BYTES: u64 = 8 << 20;
const CALLERS_SHOWN: usize = 6;

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let title = Level::ERROR.primary_title(&self.message).id(self.kind.name());
        let mut group = Group::with_title(title);
        let mut notes = Vec::new();
        for (index, site) in self.sites.iter().enumerate() {
            let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            group = with_site(group, site, kind, &mut notes);
        }
        let group = group
            .elements(notes.into_iter().map(|note| Level::NOTE.message(note)))
            .elements(self.help.iter().map(|help| Level::HELP.message(one_line(help))));
        formatter.write_str(&printable(&Renderer::plain().render(&[group])))
    }
}

/// The text with its control characters escaped, but for line ends, so that it cannot steer a terminal.
#[doc(hidden)]
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter.is_control() && letter != '\n' {
            true => shown.extend(letter.escape_default()),
            false => shown.push(letter),
        }
    }
    shown
}

fn one_line(path: &str) -> String {
    path.replace('\n', "\\n")
}

fn with_site<'a>(
    mut group: Group<'a>,
    site: &'a Site,
    kind: AnnotationKind,
    notes: &mut Vec<String>,
) -> Group<'a> {
    let frame = site.user_frame().or(site.frames.first());
    if let Some(frame) = frame {
        let source = source_line(frame);
        let note = describe_context(site, frame, source.is_some());
        notes.extend(note.filter(|note| !notes.contains(note)));
        if let Some(line) = source {
            let annotation = kind.span(span_from(&line, frame.column)).label(&site.label);
            let snippet =
                Snippet::source(line).path(one_line(&frame.file)).line_start(frame.line as usize);
            return group.element(snippet.annotation(annotation));
        }
        let origin = Origin::path(one_line(&frame.file)).line(frame.line as usize);
        group = group.element(origin.char_column(frame.column.max(1) as usize));
    }
    if site.ptx_line == 0 {
        return group.element(Level::NOTE.no_name().message(&site.label));
    }
    let snippet = Snippet::source(&site.ptx_text).path("PTX").line_start(site.ptx_line as usize);
    group.element(snippet.annotation(kind.span(0..site.ptx_text.len()).label(&site.label)))
}

/// The instruction behind a source line, and the user's calls that led there.
fn describe_context(site: &Site, shown: &Frame, source_is_shown: bool) -> Option<String> {
    let mut callers = site.frames.iter().filter(|frame| !frame.is_library).skip(1).peekable();
    if site.ptx_line == 0 || !source_is_shown && callers.peek().is_none() {
        return None;
    }
    let Site { ptx_text, ptx_line, .. } = site;
    let mut note = format!("line {} runs `{ptx_text}` (PTX line {ptx_line})", shown.line);
    for caller in callers.by_ref().take(CALLERS_SHOWN) {
        note += &format!("\ncalled from {}", one_line(&caller.to_string()));
    }
    match callers.count() {
        0 => Some(note),
        rest => Some(format!("{note}\nand {rest} more callers")),
    }
}

fn source_line(frame: &Frame) -> Option<String> {
    let metadata = fs::metadata(&frame.file).ok()?;
    if !metadata.is_file() || !(1..=SOURCE_BYTES).contains(&metadata.len()) {
        return None;
    }
    let text = fs::read_to_string(&frame.file).ok()?;
    let line = text.lines().nth(frame.line.checked_sub(1)? as usize)?.trim_end();
    (!line.is_empty()).then(|| line.to_owned())
}

/// From the column to the end of the line, since `.loc` gives no end.
fn span_from(line: &str, column: u32) -> Range<usize> {
    let indent = line.len() - line.trim_start().len();
    let start = line.char_indices().nth(column.saturating_sub(1) as usize);
    start.map_or(indent, |(offset, _)| offset.max(indent))..line.len()
}
