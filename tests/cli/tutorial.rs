//! Runs the commands of the guides, and holds them to the output that they show.

use crate::harness::Lab;

#[test]
fn the_tutorial_works_as_written() {
    follow(include_str!("../../docs/tutorial.md"));
}

#[test]
fn the_guide_to_nested_graphs_works_as_written() {
    follow(include_str!("../../docs/nested.md"));
}

#[test]
fn the_guide_to_keeping_links_right_works_as_written() {
    follow(include_str!("../../docs/upkeep.md"));
}

#[test]
fn the_guide_to_wrong_results_works_as_written() {
    follow(include_str!("../../docs/hints.md"));
}

fn follow(guide: &str) {
    let lab = Lab::new();
    let blocks = guide.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    let (mut printed, mut compared) = (String::new(), 0);
    for (language, text) in blocks {
        if language == "sh" {
            let outcome = lab.run(&format!("set -e\n{text}"));
            assert_eq!(outcome.status, Some(0), "{text}\n{}", outcome.err);
            printed = outcome.out + &outcome.err;
        } else if language == "text" {
            text.lines().for_each(|line| assert!(printed.contains(line), "{line:?} is not in:\n{printed}"));
            compared += 1;
        }
    }
    assert!(compared >= 3);
}
