//! Differences, and the budget that bounds them.

use fastrand::Rng;

use crate::merge::budget::Budget;
use crate::merge::{Differ, Pieces, Text, distance, myers};

fn noise(rng: &mut Rng, len: usize) -> Vec<u8> {
    (0..len).map(|_| b"ab,\n"[rng.usize(..4)]).collect()
}

fn longest_common_subsequence(old: &[u8], new: &[u8]) -> usize {
    let mut row = vec![0; new.len() + 1];
    for a in old {
        let above = row.clone();
        for (j, b) in new.iter().enumerate() {
            row[j + 1] = if a == b { above[j] + 1 } else { row[j].max(above[j + 1]) };
        }
    }
    row[new.len()]
}

#[test]
fn myers_finds_a_shortest_script_in_one_round_and_a_close_one_in_several() {
    for (seeds, most, tolerance) in [(0..2000, 30, 0), (0..5, 3000, 30)] {
        for seed in seeds {
            let mut rng = Rng::with_seed(seed);
            let [old, new] = [rng.usize(..most), rng.usize(..most)].map(|len| noise(&mut rng, len));
            let chain = myers::chain(&old, &new, &Budget::new(usize::MAX)).unwrap();
            assert!(chain.is_sorted_by(|a, b| a.old_end() <= b.old && a.new_end() <= b.new), "seed {seed}");
            assert!(chain.iter().all(|run| old[run.old..run.old_end()] == new[run.new..run.new_end()]));
            let common: usize = chain.iter().map(|run| run.len).sum();
            assert!(common + tolerance * most / 100 >= longest_common_subsequence(&old, &new), "seed {seed}");
        }
    }
}

#[test]
fn any_budget_gives_a_right_script_and_none_gives_one_block() {
    let mut rng = Rng::with_seed(1);
    let [old, new] = [(); 2].map(|()| noise(&mut rng, 20_000));
    let lengths = [0, 1 << 10, 1 << 16, 1 << 20, 1 << 24].map(|steps| {
        let script = Differ::with_steps(steps).script(&old, &new);
        let splices = script.iter().map(|edit| (edit.old.clone(), Text::unwritten(&new[edit.new.clone()])));
        assert!(Text::unwritten(&old).spliced(splices).bytes() == new, "{steps} steps");
        script.len()
    });
    assert_eq!(lengths[0], 2, "one removal and one insertion");
    assert!(lengths[4] > 500, "{lengths:?}");
}

#[test]
fn the_budget_suffices_for_every_line_of_the_largest_file() {
    const LINES: usize = 110_000;
    let text = |word: &str| {
        (0..LINES).map(|n| format!("{word} value{n} = compute({n}, limit)\n")).collect::<String>()
    };
    let [old, new] = ["let", "const"].map(text);
    assert!(new.len() > 4 << 20);
    assert_eq!(Differ::new().script(old.as_bytes(), new.as_bytes()).len(), LINES);
}

#[test]
fn the_distance_counts_the_lines_that_only_one_side_has() {
    for seed in 0..2000 {
        let mut rng = Rng::with_seed(seed);
        let texts =
            [(); 2].map(|()| (0..rng.usize(..12)).map(|_| format!("{}\n", rng.u8(..4))).collect::<String>());
        let surplus = |line| texts[0].matches(line).count().abs_diff(texts[1].matches(line).count());
        let [a, b] = [&texts[0], &texts[1]].map(|text| Pieces::lines(text.as_bytes()).items);
        assert_eq!(distance(a, b), ['0', '1', '2', '3'].map(surplus).iter().sum::<usize>(), "seed {seed}");
    }
}
