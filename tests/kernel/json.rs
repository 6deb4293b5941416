use serde_json::json;

use crate::common::Project;

#[test]
fn whatever_would_lose_data_is_an_error_that_names_the_place() {
    let project = Project::new();
    for (value, problem) in [
        ("{ work = { [1] = 'a', [5] = 'b' } }", "value.work as JSON: it is a list with no item 2"),
        ("{ 1, 2, x = 3 }", "mixes list items with the key `x`"),
        ("{ 1, nil, 3 }", "no item 2"),
        ("{ n = { 0 / 0 } }", "value.n[1] as JSON"),
        ("{ math.huge }", "it is inf"),
        ("{ f = print }", "it is a function"),
        ("'\\xff'", "not UTF-8"),
        ("(function() local t = {} t.t = t return t end)()", "contains itself"),
    ] {
        project.lua(&format!("wf.json.encode({value})")).code(1).says(problem);
    }
}

#[test]
fn empty_lists_nulls_and_whole_numbers_keep_their_meaning() {
    let body = r#"local decoded = wf.json.decode('{"a": null, "b": [], "c": [1, null]}')
        return { decoded.a == nil, decoded, wf.json.array(), {}, 200000 * 0.9, { x = wf.json.null } }"#;
    let output = Project::new().lua(body).code(0);
    assert_eq!(output.result(), json!([true, { "b": [], "c": [1, null] }, [], {}, 180_000, { "x": null }]));
    assert!(!output.stdout.contains("180000.0"));
}

#[test]
fn yaml_templates_and_patterns() {
    let body = r#"return {
        wf.yaml.decode("plan: 02\nwave: 3\nok: no\n"),
        wf.render("{% for n in names %}<{{ n }}>{% endfor %}", { names = { "a&b", "{{ c }}" } }),
        select(2, pcall(wf.render, "{{ typo }}", {})).kind,
        wf.re.find("x ab=12", "(\\w+)=(\\d+)")[2],
        wf.text.head("héllo", 2),
    }"#;
    let expected = json!([{ "plan": "02", "wave": 3, "ok": "no" }, "<a&b><{{ c }}>", "api", "12", "h…"]);
    assert_eq!(Project::new().lua(body).code(0).result(), expected);
}
