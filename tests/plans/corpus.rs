//! Public plans, against their model-labelled answer keys.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::common::{Project, WORKER, shared};

struct Sample {
    path: PathBuf,
    key: Value,
}

fn samples() -> Vec<Sample> {
    let entries = |path: PathBuf| fs::read_dir(path).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = entries(shared().join("plans")).flat_map(entries).collect();
    files.sort();
    let sample = |file: &PathBuf| {
        let stem = file.to_str()?.strip_suffix(".expected.json")?;
        let path =
            [".md", ".json", ""].map(|end| PathBuf::from(format!("{stem}{end}"))).into_iter().find(|p| p.exists());
        Some(Sample { path: path.unwrap(), key: serde_json::from_slice(&fs::read(file).unwrap()).unwrap() })
    };
    let samples: Vec<_> = files.iter().filter_map(sample).collect();
    assert!(samples.len() >= 64, "found only {} plans", samples.len());
    samples
}

fn outline(project: &Project, path: &str) -> Value {
    project.wf(&["outline", path, "--json"]).code(0).result()
}

/// Where the outline differs from the key in these fields. A null in the key is not compared.
fn differences(outline: &Value, key: &Value, fields: &[&str]) -> Vec<String> {
    let (ours, theirs) = (outline["phases"].as_array().unwrap(), key["phases"].as_array().unwrap());
    if ours.len() != theirs.len() {
        return vec![format!("{} phases, not {}", ours.len(), theirs.len())];
    }
    let as_set = |value: &Value| {
        let mut value = value.clone();
        value.as_array_mut().into_iter().for_each(|ids| ids.sort_by_key(Value::to_string));
        value
    };
    let pairs = ours.iter().zip(theirs).flat_map(|pair| fields.iter().map(move |field| (pair, *field)));
    pairs
        .filter(|((ours, theirs), field)| !theirs[field].is_null() && as_set(&ours[field]) != as_set(&theirs[field]))
        .map(|((ours, theirs), field)| format!("{} {field}: {}, not {}", theirs["id"], ours[field], theirs[field]))
        .collect()
}

#[test]
#[ignore = "needs WF_SHARED"]
fn outlines_match_the_keys_and_no_mismatch_is_silent() {
    let (project, samples) = (Project::without_git(), samples());
    let (mut right, mut in_sections, mut right_in_sections) = (0, 0, 0);
    for Sample { path, key } in &samples {
        let outline = outline(&project, path.to_str().unwrap());
        let mut wrong = differences(&outline, key, &["id", "done", "tasks_total", "tasks_done"]);
        let edges = differences(&outline, key, &["depends_on"]);
        if key["note"].as_str().unwrap().starts_with("deps=section") {
            in_sections += 1;
            right_in_sections += usize::from(edges.is_empty());
        } else {
            wrong.extend(edges.clone());
        }
        right += usize::from(wrong.is_empty());
        if !wrong.is_empty() || !edges.is_empty() {
            println!("{}: {wrong:?} {edges:?}", path.display());
            assert!(!outline["warnings"][0].is_null(), "{} is misread in silence", path.display());
        }
    }
    // Past the harness's capture, so that the score shows in a passing run.
    let score = format!(
        "plans that match their keys: {right} of {}; dependency sections: {right_in_sections} of {in_sections}\n",
        samples.len()
    );
    std::io::Write::write_all(&mut std::io::stderr(), score.as_bytes()).unwrap();
    assert!(right + 2 >= samples.len());
}

/// The plans of a folder, each with the readings that a person would accept: how many units, and how many done.
fn everyday(folder: &str) -> Vec<Sample> {
    let folder = shared().join("plans").join(folder);
    let keys: Value = serde_json::from_slice(&fs::read(folder.join("keys.json")).unwrap()).unwrap();
    let sample = |(name, key): (&String, &Value)| Sample { path: folder.join(name), key: key.clone() };
    keys.as_object().unwrap().iter().map(sample).collect()
}

#[test]
#[ignore = "needs WF_SHARED"]
fn outlines_match_the_keys_of_everyday_plans() {
    let project = Project::without_git();
    for Sample { path, key } in everyday("small").into_iter().chain(everyday("everyday")) {
        let outline = outline(&project, path.to_str().unwrap());
        let phases = outline["phases"].as_array().unwrap();
        let reading = json!([phases.len(), phases.iter().filter(|phase| phase["done"] == true).count()]);
        assert!(key["readings"].as_array().unwrap().contains(&reading), "{}: {reading}", path.display());
    }
}

#[test]
#[ignore = "needs WF_SHARED"]
fn plans_read_the_same_however_they_are_saved() {
    type Resave = fn(&str) -> String;
    let forms: [(&str, Resave); 4] = [
        ("Windows", |text| format!("\u{feff}{}", text.replace("\r\n", "\n").trim_end().replace('\n', " \r\n"))),
        ("stars", |text| text.replace("- [ ]", "* [ ]").replace("- [x]", "+ [X]")),
        ("tabs", |text| text.replace("\n  - ", "\n\t- ").replace("\n    - ", "\n\t\t- ")),
        ("capitals", |text| {
            text.replace("# Phase", "# PHASE").replace("# Task", "# task").replace("[COMPLETE", "[Complete")
        }),
    ];
    let project = Project::without_git();
    for Sample { path, .. } in samples().into_iter().chain(everyday("everyday")).filter(|sample| sample.path.is_file())
    {
        let (name, text) =
            (format!("é dir/{}", path.file_name().unwrap().display()), fs::read_to_string(path).unwrap());
        let clean = outline(project.write(&name, &text), &name);
        for (form, resave) in forms {
            let resaved = outline(project.write(&name, resave(&text)), &name);
            let wrong = differences(&resaved, &clean, &["id", "done", "depends_on", "tasks_total", "tasks_done"]);
            assert!(wrong.is_empty(), "{name} with {form}: {wrong:?}");
        }
    }
}

#[test]
#[ignore = "needs WF_SHARED"]
fn every_plan_builds_to_the_end_or_pauses_for_a_person() {
    for Sample { path, .. } in samples() {
        let (project, name) = (Project::new(), path.file_name().unwrap().to_str().unwrap());
        assert!(project.command("cp").arg("-r").arg(&path).arg(".").status().unwrap().success());
        project.sh("chmod -R u+w .");
        // The commands in these plans are strangers', so none may be a check.
        project.commit().wf(&["build", name, "--dry-run"]).code(0).says("checks: none").never_says("check: ");
        let build = || project.wf(&["build", name, "--json", "--agent-cmd", WORKER, "--max-iterations", "0"]);
        let first = build();
        if first.status == Some(3) {
            first.reason("needs_input").says("is blocked");
            continue;
        }
        first.code(0);
        let phases = outline(&project, name)["phases"].take();
        let is_settled = |phase: &Value| phase["status"] == "done" || phase["status"] == "skipped";
        assert!(phases.as_array().unwrap().iter().all(is_settled), "{name}: {phases}");
        let head = project.sh("git rev-parse HEAD");
        build().code(0);
        assert_eq!(project.sh("git rev-parse HEAD; git status --short"), head, "{name}");
    }
}
