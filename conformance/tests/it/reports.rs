//! The terminal, JUnit, GitHub and HTML reports. `packaging/tests/report.test.mjs` opens the last in a browser.

use regex::Regex;

use crate::{
    project::{Project, RUNNER},
    switchable::{RULE, assert_has, project},
};

const HOSTILE: &str = "::error::pwned\n</pre></failure><script>alert(1)</script>]]>\n\n\
    \u{1b}]0;title\u{7}\u{1b}[2J\0\u{202e}\u{ffff} ##[error]x 100%0A [a](b) `c`\r::warning::pwned\n";

/// Runs as on GitHub Actions, with every report.
fn on_github(project: &Project, more: &[&str]) -> String {
    let mut command = project.command(RUNNER);
    command.env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", project.path("summary.md"));
    command.args(["run", "./own", "--client=client.yaml", "--junit=junit.xml", "--html=report.html"]).args(more);
    String::from_utf8(command.assert().code(1).get_output().stdout.clone()).unwrap()
}

fn commands(printed: &str) -> Vec<&str> {
    printed.split(['\n', '\r']).filter(|line| line.trim_start().starts_with("::") || line.contains("##[")).collect()
}

#[test]
fn one_cause_is_reported_once() {
    let project = project();
    let printed = on_github(project.switch("faulty", true).write("summary.md", "earlier\n"), &[]);
    assert_eq!(printed.matches("\n  expected ").count(), 1, "{printed}");
    assert_has(&printed, "also in   own/risky\n");
    assert_has(&printed, "1 not applicable: the client does not advertise `fs.readTextFile` (own/reads)\n");
    let [annotation] = commands(&printed)[..] else { panic!("{printed}") };
    assert!(annotation.starts_with(&format!("::error title={RULE} in own/risky-too and 1 more")), "{annotation}");
    assert_has(annotation, "%0AReproduce: acp-conformance run ./own/risky-too.yaml --client client.yaml");

    let summary = project.read("summary.md");
    assert!(summary.starts_with("earlier\n\n<h2>❌ <code>client</code>: FAILED</h2>"), "{summary}");
    assert_eq!(summary.matches("<summary>❌").count(), 1);
    assert_eq!(commands(&on_github(&project, &["--no-github"])), [""; 0]);
    assert_eq!(project.read("summary.md"), summary);
}

#[test]
fn an_annotation_points_at_the_line_of_the_users_scenario() {
    let project = project();
    project.write("own/a,b.yaml", "steps:\n  - expect: session/prompt\n  - check: {value: 1, is: 2}\n  - end_turn\n");
    assert_has(&on_github(&project, &[]), "in own/a%2Cb,file=own/a%2Cb.yaml,line=3::");

    // GitHub takes the path from the workspace, which need not be the step's folder.
    let (folder, mut command) = (project.path(""), project.command(RUNNER));
    command.env("GITHUB_ACTIONS", "true").env("GITHUB_WORKSPACE", folder.parent().unwrap());
    let printed = command.args(["run", "./own/a,b.yaml", "--client=client.yaml"]).output().unwrap().stdout;
    let expected = format!(",file={}/own/a%2Cb.yaml,line=3::", folder.file_name().unwrap().display());
    assert_has(&String::from_utf8(printed).unwrap(), &expected);
}

#[test]
fn junit_fails_whenever_the_run_does() {
    let project = project();
    let totals = |args: &str, code| {
        project.judge(&format!("{args} --junit=out/junit.xml"), code);
        project.read("out/junit.xml").lines().nth(1).unwrap().replace("<testsuites name=\"acp-conformance\" ", "")
    };
    assert_eq!(totals("./own/reads.yaml", 3), r#"tests="2" skipped="1" failures="0" errors="1">"#);
    assert_eq!(totals("./own --snapshots=none", 1), r#"tests="4" skipped="1" failures="3" errors="0">"#);
    project.switch("faulty", true);
    assert_eq!(totals("./own", 1), r#"tests="4" skipped="1" failures="2" errors="0">"#);
    assert_eq!(totals("./own --baseline=b.yaml --update", 0), r#"tests="4" skipped="1" failures="0" errors="0">"#);
    project.switch("faulty", false);
    assert_eq!(totals("./own --baseline=b.yaml", 1), r#"tests="4" skipped="1" failures="2" errors="0">"#);
}

#[test]
fn hostile_text_stays_text() {
    let project = project();
    let profile = project.read("client.yaml").replacen('{', &format!("{{\"name\":{},", serde_json::json!(HOSTILE)), 1);
    project.write("client.yaml", profile.replace('\u{ffff}', "\\uffff")).write("faulty", HOSTILE);
    let printed = on_github(&project, &[]);
    for command in commands(&printed) {
        assert!(command.starts_with("::error title=stdio/") && !command.contains("##["), "{command}");
    }
    let [summary, junit, html] = ["summary.md", "junit.xml", "report.html"].map(|name| project.read(name));
    for text in [&printed, &summary, &junit, &html] {
        assert_has(text, "alert(1)");
        assert_eq!(text.chars().find(|&c| (c.is_control() && c != '\n') || c == '\u{202e}'), None);
    }
    for markup in [&summary, &junit, &html] {
        assert!(!markup.contains("<script>") && !markup.contains("]]>"), "{markup}");
    }
    assert!(!junit.contains('\u{ffff}'));
    // A line that begins with one of these tags is in an HTML block, where Markdown means nothing.
    let html_block = Regex::new("^(</?(h2|p|table|tr|details)>|$)").unwrap();
    assert_eq!(summary.lines().find(|line| !html_block.is_match(line)), None);
}

#[test]
fn a_long_conversation_is_cut_short() {
    let project = project();
    project.write("long.yaml", "steps: [{expect: session/prompt}, {echo: 500}, end_turn]");
    project.judge("long.yaml --json=report.json", 0);
    let timeline = project.json("report.json")["results"][0]["timeline"].to_string();
    assert_eq!(timeline.matches("rows left out").count(), 1);
    assert!(timeline.matches("session/update").count() < 60);
    assert_has(&timeline, "end_turn");
}
