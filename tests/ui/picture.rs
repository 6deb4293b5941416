//! The picture in the README: a real build in a real terminal, with a scripted agent. To make it anew:
//!
//!     WF_PICTURE=docs/tui.svg cargo test picture -- --ignored

use super::tmux::Terminal;
use crate::common::{Project, plan_of};

const COLUMNS: usize = 100;
const ROWS: usize = 30;
const CELL: (f64, f64) = (8.4, 16.0);
const MARGIN: f64 = 12.0;

const PHASES: [(&str, &str); 8] = [
    ("Ledger schema", ""),
    ("Money type", ""),
    ("Import from CSV", "1, 2"),
    ("Monthly report", "1, 2"),
    ("Currency conversion", "2"),
    ("Reconcile accounts", "3"),
    ("Command line", "4, 5, 6"),
    ("Manual", "7"),
];

const AGENT: &str = r#"
block() { echo '{"type":"assistant","message":{"content":['"$1"'],"usage":{"input_tokens":'$context'}}}'; }
text() { block '{"type":"text","text":"'"$1"'"}'; }
tool() { block '{"type":"tool_use","name":"'$1'","input":{"command":"'"$2"'"}}'; }
begin
case $WF_PHASE in
  3) context=131000; tool Read src/import.rs; tool Bash 'cargo test import'
     text 'A quoted comma splits the field, so the reader has to track quotes.'; tool Edit src/import.rs ;;
  4) context=74000; tool Grep 'fn balance'; tool Write src/report.rs
     text 'The totals match the fixture. Next, months with no entries.'; tool Bash 'cargo test report' ;;
  5) context=38000; text 'I will start from the Money type.'; tool Read src/money.rs; tool Write src/rates.rs ;;
  *) echo "$WF_PHASE" > "part-$WF_PHASE.rs"
     echo '{"type":"result","result":"'"$done"'","total_cost_usd":0.'$((WF_PHASE * 23 + 18))',"usage":{"input_tokens":212000}}'
     exit ;;
esac
sleep 1000"#;

#[test]
#[ignore = "needs tmux"]
fn three_lanes_each_have_a_panel_and_a_gauge() {
    let phase = |(at, (title, after))| {
        format!("### Phase {}: {title} [NOT STARTED]\ndependencies: [{after}]\n\n- [ ] Write it\n\n", at + 1)
    };
    let project = Project::with_plan(&plan_of(PHASES.into_iter().enumerate().map(phase)));
    project.fake_claude(AGENT).executable("../bin/cargo", "");
    let terminal = Terminal::run(&project, "wf build plan.md --jobs 3 --check 'cargo test' --tui");
    terminal.tmux(&["resize-window", "-x", &COLUMNS.to_string(), "-y", &ROWS.to_string()]);
    for expected in
        ["Edit src/import.rs", "Bash cargo test report", "Write src/rates.rs", "131k of 180k", "after 4,5,6"]
    {
        terminal.shows(expected);
    }
    if let Some(path) = std::env::var_os("WF_PICTURE") {
        std::fs::write(path, svg(&terminal.tmux(&["capture-pane", "-p", "-e", "-N"]))).unwrap();
    }
    terminal.press(&["C-c"]).exits(130);
}

#[derive(Default)]
struct Pen {
    colour: Option<usize>,
    /// The codes of bold, dim, underlined and reversed, where they are on.
    modes: Vec<usize>,
}

impl Pen {
    fn obey(&mut self, codes: &str) {
        let mut codes = codes.split(';').map(|code| code.parse().unwrap_or(0));
        while let Some(code) = codes.next() {
            match code {
                0 => *self = Self::default(),
                30..=37 => self.colour = Some(code - 30),
                38 => self.colour = codes.nth(1),
                39 => self.colour = None,
                _ => self.modes.push(code),
            }
        }
    }

    fn draw(&self, text: &str, column: usize, row: usize) -> String {
        const COLOURS: [&str; 8] =
            ["#484f58", "#ff7b72", "#56d364", "#e3b341", "#79c0ff", "#d2a8ff", "#56d4dd", "#e6edf3"];
        let (x, y) = (MARGIN + column as f64 * CELL.0, MARGIN + row as f64 * CELL.1);
        let width = text.chars().count() as f64 * CELL.0;
        let has = |mode| self.modes.contains(&mode);
        let fill = if has(2) { "#8b949e" } else { COLOURS[self.colour.unwrap_or(7)] };
        let highlight =
            format!(r##"<rect x="{x:.1}" y="{y}" width="{width:.1}" height="{}" fill="#30415c"/>"##, CELL.1);
        let looks = [(1, r#" font-weight="bold""#), (4, r#" text-decoration="underline""#)];
        let looks: String = looks.into_iter().filter_map(|(mode, look)| has(mode).then_some(look)).collect();
        let text = text.replace('&', "&amp;").replace('<', "&lt;").replace(' ', "\u{a0}");
        format!(
            "{}<text x=\"{x:.1}\" y=\"{}\" textLength=\"{width:.1}\" fill=\"{fill}\"{looks}>{text}</text>\n",
            if has(7) { &highlight } else { "" },
            y + 12.5,
        )
    }
}

/// Every run of text is pinned to its cells, so the picture holds in any monospaced font.
fn svg(capture: &str) -> String {
    let piece = regex::Regex::new(r"\x1b\[([0-9;]*)m|[ -~]+|─+|.").unwrap();
    let (mut pen, mut body) = (Pen::default(), String::new());
    for (row, line) in capture.lines().enumerate() {
        let mut column = 0;
        for found in piece.captures_iter(line) {
            match (found.get(1), &found[0]) {
                (Some(codes), _) => pen.obey(codes.as_str()),
                (None, text) => {
                    if !text.trim().is_empty() || pen.modes.contains(&7) {
                        body += &pen.draw(text, column, row);
                    }
                    column += text.chars().count();
                }
            }
        }
    }
    let (width, height) = (COLUMNS as f64 * CELL.0 + 2.0 * MARGIN, ROWS as f64 * CELL.1 + 2.0 * MARGIN);
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="'DejaVu Sans Mono',Menlo,Consolas,monospace" font-size="14">
<title>wf build with three lanes at work</title>
<rect width="100%" height="100%" rx="8" fill="#0d1117"/>
{body}</svg>
"##
    )
}
