//! From the folders of runs to figures.

use std::fs;

use serde_json::{Value, json};

use super::{Lab, column, edit, read};
use crate::support::{Browser, assert_has};

#[track_caller]
fn assert_close(row: &Value, fields: &str, expected: &Value) {
    assert_eq!(fields.split(' ').count(), expected.as_array().unwrap().len());
    for (field, expected) in fields.split(' ').zip(expected.as_array().unwrap()) {
        assert!(
            (row[field].as_f64().unwrap() - expected.as_f64().unwrap()).abs() < 1e-8,
            "{field} is not {expected} in {row}"
        );
    }
}

#[test]
fn the_figures_of_known_scores_are_those_of_scipy() {
    let known = read(concat!(env!("CARGO_MANIFEST_DIR"), "/src/experiment/stats/expected.json").as_ref());
    let (samples, table) = (
        &known["samples"][0],
        &known["tables"]
            .as_array()
            .unwrap()
            .iter()
            .find(|case| case["table"] == json!([[2, 3], [3, 2]]))
            .unwrap(),
    );
    let lab = Lab::new();
    lab.run("--task task.json --agents scripted:stub,scripted:stub --mode concurrent,sequential --repeat 5");
    for run in lab.runs() {
        let manifest = read(&run.join("manifest.json"));
        let (arm, index) =
            (usize::from(manifest["mode"] == "sequential"), manifest["repetition"].as_u64().unwrap() - 1);
        edit(&run.join("scores.json"), |scores| {
            scores["hidden_passed"] =
                ((samples[["a", "b"][arm]][index as usize].as_f64().unwrap() * 100.0).round() as u64).into();
            scores["hidden_total"] = 100.into();
            scores["regex"]["score"] = samples["b"][index as usize].clone();
            scores["syntax"]["score"] = samples["a"][index as usize].clone();
            scores["class"] =
                if index < table["table"][arm][0].as_u64().unwrap() { "abandoned" } else { "incomplete" }
                    .into();
        });
    }
    // With more time, this one is matched with no other.
    lab.run("--task task.json --agents scripted:stub --mode chatdev-style --budget 1h --repeat 2 --out more");

    let report = lab.report();
    assert_close(&report["summary"][0], "low high", &samples["interval"]);
    assert_close(&report["contrasts"][0], "t df p_welch low high", &samples["welch"]);
    assert_close(&report["spreads"][0], "ratio low high", &samples["spread_ratio"]);
    assert_close(&report["outcomes"][0], "low high", &table["wilson"]);
    assert_close(&report["abandonment"][0], "odds_ratio", &table["odds_ratio"]);
    assert_close(&report["abandonment"][0], "p_fisher", &table["fisher"]);
    assert_close(&report["pooled_abandonment"][0], "odds_ratio", &table["odds_ratio"]);
    assert_close(&report["agreement"][2], "pearson", &samples["pearson"]);
    assert_close(&report["team_size"][1], "size times_alone", &json!([2, 0.67 / 0.486]));
    assert!(!lab.run("report").contains("Too few"));

    let both = serde_json::from_str::<Value>(&lab.run("report runs more --json")).unwrap();
    assert_eq!(both["contrasts"], report["contrasts"]);
    assert_has(&both["notes"].to_string(), "Too few runs: fewer than 5 in 1 of 3 arms");
    assert_has(&both["notes"].to_string(), "No contrast for 1 of 3 arms");
    lab.run("report --html page.html");
    assert_eq!(
        fs::read_to_string(lab.path("page.html")).unwrap().matches("<circle").count(),
        2 * 10,
        "by mode and by size"
    );
}

#[test]
fn scripted_runs_are_labelled_in_every_row_and_never_meet_others() {
    let lab = Lab::new();
    lab.fake_claude("say done");
    lab.run("--task task.json --agents claude --agents scripted:stub --mode sequential --repeat 2");
    let report = lab.report();
    assert_eq!(column(&report["summary"], "source"), json!(["models", "scripted"]));
    assert_eq!(report["contrasts"], json!([]));
    assert_has(&lab.run("report"), "Scripted: 2 of 4 runs");
    assert_eq!(lab.run("report --csv").lines().filter(|line| line.starts_with("\"scripted\",")).count(), 2);
}

#[test]
fn text_stays_text() {
    let lab = Lab::new();
    fs::rename(lab.path("task.json"), lab.path("=1+<b>.json")).unwrap();
    let study = "--task =1+<b>.json --agents claude --mode sequential";
    lab.fake_claude(r"printf '<script>alert(1)</script>\033[2J\n' >&2; exit 1");
    assert!(!lab.refusal(study).contains('\x1b'));
    lab.fake_claude("say done");
    lab.run(study);
    lab.run("report --html page.html");
    let page = fs::read_to_string(lab.path("page.html")).unwrap();
    assert!(page.contains("&lt;script&gt;alert(1)") && !page.contains("<script") && !page.contains("<b>"));
    assert_has(&lab.run("report --csv=summary"), "\"models\",\"'=1+<b>\",");
    assert_eq!(lab.run("report runs --csv summary"), lab.run("report --csv=summary"));
    assert_eq!(lab.run("report --csv summary"), lab.run("report --csv=summary"));
    assert!(!lab.run("report").contains('\x1b'));
}

#[test]
fn a_reply_that_does_not_parse_is_a_missing_score_and_is_asked_again() {
    let lab = Lab::new();
    lab.run("--task task.json --agents scripted --mode sequential");
    assert_has(&lab.refusal("score --judge scripted"), "cannot judge");
    let marks = |mark| {
        format!(r#"say '{{\"coverage\":{mark},\"correctness\":{mark},\"quality\":{mark},\"tests\":{mark}}}'"#)
    };
    lab.fake_claude(&format!("case $* in *opus*) {} ;; *) say 'Quite good.' ;; esac", marks(0.75)));
    let panel = "score --judge claude-opus,claude-haiku";
    assert_has(
        &lab.run(panel),
        "claude:haiku gave no marks that parse; claude:opus gives 0.75 (model-labelled)",
    );
    assert_eq!(lab.report()["runs"][0]["judge_model_labelled"], 0.75);

    lab.fake_claude(&marks(0.25));
    lab.run(&format!("{panel} --again"));
    let report = lab.report();
    assert_eq!(column(&report["summary"], "metric"), json!(["hidden", "judge (model-labelled)"]));
    assert_eq!([&report["summary"][1]["mean"], &report["agreement"][0]["mean_distance"]], [0.5, 0.5]);
    assert_eq!(report["agreement"][0]["scorer_a"], "claude:haiku (model-labelled)");
}

#[test]
fn the_page_plots_judges_scores_with_their_spread_and_replaces_no_other_file() {
    let lab = Lab::new();
    lab.run("--task task.json --agents scripted:stub --mode sequential --repeat 3");
    let marks = r#"say "{\\\"coverage\\\":$m,\\\"correctness\\\":$m,\\\"quality\\\":$m,\\\"tests\\\":$m}""#;
    let count = lab.path("count");
    lab.fake_claude(&format!("echo >> {0}; m=0.$(($(wc -l < {0}) * 3)); {marks}", count.display()));
    lab.run("score --judge claude-opus");
    lab.run("report --metric judge --html page.html");
    let browser = Browser::start();
    browser.open(&format!("file://{}", lab.path("page.html").display()));
    browser.see("text=task: judges' score (model-labelled), by mode");
    let places =
        "new Set([...document.querySelectorAll('circle')].map((it) => it.getBoundingClientRect().x)).size";
    assert_eq!(browser.evaluate(places), "3");

    fs::write(lab.path("notes.txt"), "mine").unwrap();
    assert_has(&lab.refusal("report --html notes.txt"), "is there already");
    assert_eq!(fs::read_to_string(lab.path("notes.txt")).unwrap(), "mine");
}
