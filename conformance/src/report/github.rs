//! The report for GitHub Actions: annotations, and a job summary.

use std::{env, fs, path::Path};

use minijinja::HtmlEscape;

use super::{Outcome, Report, terminal};
use crate::{conversation::notation::printable, judge::Status};

/// GitHub drops a step's summary that is over 1 MiB.
const SUMMARY_BYTES: usize = 900_000;

/// One cause that a reader should see.
struct Notice<'a> {
    is_warning: bool,
    title: String,
    message: String,
    /// A scenario file of the user's, and the line in it.
    place: Option<(String, u32)>,
    /// The first of the scenarios that have this cause.
    outcome: &'a Outcome,
}

/// The causes, with those that fail the run first, because GitHub shows only the first ten annotations of each kind.
fn notices(report: &Report) -> Vec<Notice<'_>> {
    let title = |what: &str, outcome: &Outcome, others: usize| match others {
        0 => format!("{what} in {}", outcome.scenario),
        _ => format!("{what} in {} and {others} more", outcome.scenario),
    };
    let causes = report.causes().into_iter().filter(|cause| cause.reported.known.is_none()).map(|cause| {
        let (outcome, found) = (cause.outcome, &cause.reported.finding);
        let file = cause.reported.step.as_ref().and_then(|(file, _)| workspace_path(Path::new(file)));
        Notice {
            is_warning: !cause.reported.gates,
            title: title(&found.rule, outcome, cause.others.len()),
            message: found.message.clone(),
            place: file.zip(found.line),
            outcome,
        }
    });
    let errors = report.reasons(Status::Error).into_iter().map(|group| ("error", group.outcomes));
    let drift = report.drift().into_iter().map(|group| ("snapshot drift", group.outcomes));
    let stale = report.stale().into_iter().map(|group| ("stale baseline", group.outcomes));
    let others = errors.chain(drift).chain(stale).map(|(what, outcomes)| Notice {
        is_warning: false,
        title: title(what, outcomes[0], outcomes.len() - 1),
        message: outcomes[0].note(),
        place: None,
        outcome: outcomes[0],
    });
    let mut notices: Vec<_> = causes.chain(others).collect();
    notices.sort_by_key(|notice| notice.is_warning);
    notices
}

/// A file's path from the workspace, which is where GitHub looks for an annotation's file whatever the step's folder.
fn workspace_path(file: &Path) -> Option<String> {
    let workspace = fs::canonicalize(env::var_os("GITHUB_WORKSPACE").unwrap_or(".".into())).ok()?;
    let file = file.canonicalize().ok().filter(|file| file.is_file())?;
    Some(file.strip_prefix(workspace).ok()?.to_str()?.to_owned())
}

/// Workflow commands, one a line.
pub(crate) fn annotations(report: &Report) -> String {
    let data = |text: &str| terminal::inert(&printable(text)).replace('%', "%25");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let command = |notice: &Notice| {
        let kind = if notice.is_warning { "warning" } else { "error" };
        let place = notice.place.as_ref().map(|(file, line)| format!(",file={},line={line}", property(file)));
        let reproduce = notice.outcome.reproduce.as_ref().map(|command| format!("%0AReproduce: {}", data(command)));
        let (title, message) = (property(&notice.title), data(&notice.message));
        format!("::{kind} title={title}{}::{message}{}\n", place.unwrap_or_default(), reproduce.unwrap_or_default())
    };
    notices(report).iter().map(command).collect()
}

/// The job summary. It has only HTML blocks, which end at a blank line, so no client's text is read as Markdown.
pub(crate) fn summary(report: &Report) -> String {
    let text = |text: &str| {
        text.lines().map(|line| HtmlEscape(&printable(line)).to_string()).collect::<Vec<_>>().join("&#10;")
    };
    let sign = |is_bad| if is_bad { '❌' } else { '✅' };
    let shard = report.shard.as_ref().map(|shard| format!(" (shard {})", shard.part)).unwrap_or_default();
    let (client, verdict) = (text(&report.client), report.verdict());
    let mut page = format!(
        "\n<h2>{} <code>{client}</code>: {verdict}{shard}</h2>\n<p>{}</p>\n<table>\n",
        sign(report.exit_code() != 0),
        report.protocol.title()
    );
    page.extend(
        report.totals().map(|(name, total)| format!("<tr><th align=\"left\">{name}</th><td>{total}</td></tr>\n")),
    );
    page.push_str("</table>\n\n");

    let fold = |sign: char, title: &str, body: &str| {
        format!(
            "<details><summary>{sign} <code>{}</code></summary><pre>{}</pre></details>\n\n",
            text(title),
            text(body)
        )
    };
    let notices = notices(report).into_iter().map(|notice| {
        fold(if notice.is_warning { '⚠' } else { sign(true) }, &notice.title, &terminal::details(notice.outcome))
    });
    let known = report.causes().into_iter().filter_map(|cause| {
        let title = format!("{}, known in {}", cause.reported.finding.rule, cause.others.len() + 1);
        let scenarios = [vec![cause.outcome.scenario.clone()], cause.others].concat().join("\n");
        Some(fold('📋', &title, &format!("{}\n\n{scenarios}", cause.reported.known.as_ref()?)))
    });
    let skips = report.reasons(Status::Skip).into_iter().map(|group| {
        let kind = group.outcomes[0].skip.map(|kind| kind.to_string()).unwrap_or_default();
        fold('⏭', &format!("{} {kind}: {}", group.outcomes.len(), group.key), &group.names().join("\n"))
    });
    for section in notices.chain(known).chain(skips) {
        if page.len() + section.len() > SUMMARY_BYTES {
            page.push_str("The rest does not fit here. It is in the step's log.\n");
            break;
        }
        page.push_str(&section);
    }
    page
}
