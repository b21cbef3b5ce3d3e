//! The port report as text, with source lines and carets.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::report::{
    EntryPoint, ObstacleKind, Related, Report, Severity, Site, YieldPoint, YieldReason,
};

/// How much of a report to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Errors and warnings only, as a build shows them. The text is empty if there are none.
    Obstacles,
    /// Everything, with the obstacles last, and then a summary.
    Full,
}

impl Report {
    /// Renders the report. With `styled`, the text holds ANSI colours.
    pub fn render(&self, detail: Detail, styled: bool) -> String {
        let mut page = Page {
            renderer: if styled {
                Renderer::styled()
            } else {
                Renderer::plain()
            },
            text: String::new(),
        };
        if detail == Detail::Full {
            page.add_findings(self);
        }
        page.add_obstacles(self, detail);
        if detail == Detail::Full {
            page.text += &summary(self);
        }
        page.text
    }
}

struct Page {
    renderer: Renderer,
    text: String,
}

/// A place to underline, and the words beside the carets.
type Mark<'a> = (&'a Site, String);

impl Page {
    fn add_findings(&mut self, report: &Report) {
        let note = |name| Level::NOTE.with_name(name);
        for call in &report.libc_calls {
            let title = format!("`{}` is served by {}", call.name, call.served_by);
            let marks = call.sites.iter().map(|site| (site, String::new()));
            self.add(note("libc"), &title, marks, None);
        }
        for paths in report.exit_paths.chunk_by(|a, b| a.through == b.through) {
            let title = match &paths[0].through[..] {
                [] => "the job ends when `main` returns".into(),
                chain => format!("the job ends through `{}`", chain.join("` -> `")),
            };
            let marks = paths.iter().map(|path| (&path.site, String::new()));
            self.add(note("exit"), &title, marks, None);
        }
        let same_function = |a: &YieldPoint, b: &YieldPoint| a.site.function == b.site.function;
        for points in report.yield_points.chunk_by(same_function) {
            let function = points[0].site.function.as_deref().unwrap_or_default();
            let title = format!("{} in `{function}`", counted(points.len(), "yield point"));
            let marks = points.iter().map(|point| (&point.site, why(point)));
            self.add(note("yield"), &title, marks, None);
        }
        for cycle in &report.recursion {
            let title = match &cycle.functions[..] {
                [only] => format!("`{only}` calls itself"),
                several => format!("`{}` call each other", several.join("`, `")),
            };
            let caller = |site: &Site| format!("in `{}`", site.function.as_deref().unwrap_or("?"));
            let marks = cycle.calls.iter().map(|site| (site, caller(site)));
            self.add(note("recursion"), &title, marks, None);
        }
        for repair in &report.repairs {
            let marks = marks(Some(&repair.site), &repair.related);
            let footer = Some((Level::NOTE, repair.action.as_str()));
            self.add(note("repair"), &repair.message, marks, footer);
        }
    }

    fn add_obstacles(&mut self, report: &Report, detail: Detail) {
        // Nearly every simulation calls `sin`, and few would gain from a warning at each build.
        let is_shown = |kind| detail == Detail::Full || kind != ObstacleKind::MathsRounding;
        for (severity, level) in [
            (Severity::Warning, Level::WARNING),
            (Severity::Error, Level::ERROR),
        ] {
            for obstacle in report
                .obstacles
                .iter()
                .filter(|o| o.severity == severity && is_shown(o.kind))
            {
                let marks = marks(obstacle.site.as_ref(), &obstacle.related);
                let footer = Some((Level::HELP.with_name("hint"), obstacle.hint.as_str()));
                self.add(level.clone(), &obstacle.message, marks, footer);
            }
        }
    }

    fn add<'a>(
        &mut self,
        level: Level<'a>,
        title: &'a str,
        marks: impl Iterator<Item = Mark<'a>>,
        footer: Option<(Level<'a>, &'a str)>,
    ) {
        let marks: Vec<Mark> = marks.collect();
        let mut group = Group::with_title(level.primary_title(title));
        for line in marks.chunk_by(|(a, _), (b, _)| (&a.file, a.line) == (&b.file, b.line)) {
            let first = line[0].0;
            let annotations = line.iter().map(|(site, label)| {
                let label = (!label.is_empty()).then_some(label.as_str());
                AnnotationKind::Primary.span(byte_range(site)).label(label)
            });
            let snippet = Snippet::source(first.text.as_str())
                .path(first.file.as_str())
                .line_start(first.line as usize)
                .annotations(annotations);
            group = group.element(snippet);
        }
        if let Some((level, text)) = footer {
            group = group.element(level.message(text));
        }
        self.text += &self.renderer.render(&[group]);
        self.text += "\n\n";
    }
}

fn marks<'a>(site: Option<&'a Site>, related: &'a [Related]) -> impl Iterator<Item = Mark<'a>> {
    let related = related
        .iter()
        .map(|other| (&other.site, other.label.clone()));
    site.map(|site| (site, String::new()))
        .into_iter()
        .chain(related)
}

fn byte_range(site: &Site) -> std::ops::Range<usize> {
    let offset = |characters: u32| {
        let found = site.text.char_indices().nth(characters as usize);
        found.map_or(site.text.len(), |(offset, _)| offset)
    };
    let start = site.column.saturating_sub(1);
    offset(start)..offset(start + site.length)
}

fn why(point: &YieldPoint) -> String {
    let callee = point.callee.as_deref().unwrap_or_default();
    match point.reason {
        YieldReason::Explicit => "the program asks for it".into(),
        YieldReason::RecursiveCallee => format!("`{callee}` is recursive"),
        YieldReason::IndirectCall => "a call through a pointer".into(),
        YieldReason::LargeCallee => format!("`{callee}` is too large to inline"),
        YieldReason::YieldingCallee => format!("`{callee}` holds a yield point"),
        YieldReason::LoopHead => "this loop holds a yield point".into(),
    }
}

fn summary(report: &Report) -> String {
    let start = match &report.entry {
        Some(EntryPoint::Main(site)) => format!("starts at `main`, {}:{}\n", site.file, site.line),
        Some(EntryPoint::FuzzerHarness(site)) => {
            format!("is a libFuzzer harness, {}:{}\n", site.file, site.line)
        }
        None => "has no start\n".into(),
    };
    let counts = [
        counted(report.libc_calls.len(), "libc function"),
        counted(report.exit_paths.len(), "exit path"),
        counted(report.yield_points.len(), "yield point"),
        counted(report.recursion.len(), "recursion cycle"),
        counted(report.repairs.len(), "repair"),
        counted(report.count(Severity::Warning), "warning"),
        counted(report.count(Severity::Error), "error"),
    ];
    format!("the program {start}{}\n", counts.join(", "))
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
