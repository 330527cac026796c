//! Sections that have the same keys and few different values, so that most lines have a look-alike.

use fastrand::Rng;

use super::editor::seeds;
use super::*;

const KEYS: [&str; 3] = ["timeout", "retries", "port"];
const VALUES: u8 = 4;
const HISTORIES: u64 = 3000;
/// How a section begins, sets a key, and ends.
const FORMS: [[&str; 3]; 3] =
    [["[N]\n", "K = V\n", "\n"], ["N:\n", "  K: V\n", ""], ["fn N() {\n", "    self.K = V;\n", "}\n\n"]];

/// The value of each key, if the section is there.
type Section = Option<[u8; KEYS.len()]>;
type Values = Vec<Section>;

fn section(rng: &mut Rng) -> Section {
    Some(KEYS.map(|_| rng.u8(..VALUES)))
}

fn written([head, line, end]: [&str; 3], values: &Values) -> String {
    let mut text = String::new();
    for (number, section) in values.iter().enumerate() {
        let Some(section) = section else { continue };
        text += &head.replace('N', &format!("part{number}"));
        for (key, value) in KEYS.iter().zip(section) {
            text += &line.replace('K', key).replace('V', &value.to_string());
        }
        text += end;
    }
    text
}

/// The side may add or remove the section `own`.
fn edited(values: &Values, own: usize, rng: &mut Rng) -> Values {
    let mut values = values.clone();
    for _ in 0..rng.usize(1..=5) {
        if let Some(Some(section)) = rng.choice(&mut values) {
            section[rng.usize(..KEYS.len())] = rng.u8(..VALUES);
        }
    }
    if rng.bool() {
        values[own] = if values[own].is_some() { None } else { section(rng) };
    }
    values
}

/// `None` if both have changed it in different ways.
fn either<T: PartialEq>(old: T, first: T, second: T) -> Option<T> {
    if first == old {
        Some(second)
    } else if second == old || second == first {
        Some(first)
    } else {
        None
    }
}

fn combined(base: &Values, [first, second]: &[Values; 2]) -> Option<Values> {
    let both = |number: usize| match [base[number], first[number], second[number]] {
        [Some(old), Some(first), Some(second)] => {
            let values = (0..KEYS.len()).map(|key| either(old[key], first[key], second[key]));
            Some(values.collect::<Option<Vec<u8>>>()?.try_into().ok())
        }
        [old, first, second] => either(old, first, second),
    };
    (0..base.len()).map(both).collect()
}

#[test]
fn each_value_lands_in_its_own_section_or_is_an_overlap() {
    let mut needless = 0;
    for seed in seeds(HISTORIES) {
        let rng = &mut Rng::with_seed(seed);
        let form = FORMS[rng.usize(..FORMS.len())];
        let mut base: Values = (0..rng.usize(4..=6)).map(|_| section(rng)).collect();
        // They are apart, since two sections that are added in one place may come in either order.
        let own = [rng.usize(..2), rng.usize(3..base.len())];
        for absent in own.into_iter().filter(|_| rng.bool()) {
            base[absent] = None;
        }
        let mut sides = own.map(|own| edited(&base, own, rng));
        rng.shuffle(&mut sides);
        let [old, first, second] = [&base, &sides[0], &sides[1]].map(|values| written(form, values));
        let saved = merge(old.as_bytes(), first.as_bytes(), second.as_bytes());
        let wanted = combined(&base, &sides).map(|values| written(form, &values));
        if saved.collisions.is_empty() {
            assert_eq!(
                Some(show(saved.after.bytes())),
                wanted,
                "seed {seed}: {old:?}\n{first:?}\n{second:?}"
            );
        } else {
            needless += usize::from(wanted.is_some());
        }
    }
    assert!(needless <= seeds(HISTORIES).count() / 500, "{needless} needless overlaps");
}

#[test]
fn a_value_stays_with_its_section_when_that_changes_places() {
    for seed in seeds(HISTORIES) {
        let rng = &mut Rng::with_seed(seed);
        let form = FORMS[rng.usize(..FORMS.len())];
        let base: Values = (0..rng.usize(2..=5)).map(|_| section(rng)).collect();
        let mut changed = base.clone();
        changed[rng.usize(..base.len())].as_mut().unwrap()[rng.usize(..KEYS.len())] = VALUES;
        let mut order = Vec::from_iter(0..base.len());
        order.swap(rng.usize(..base.len()), rng.usize(..base.len()));
        let reordered = |values: &Values| {
            let only = |wanted| Vec::from_iter((0..values.len()).map(|n| values[n].filter(|_| n == wanted)));
            String::from_iter(order.iter().map(|&number| written(form, &only(number))))
        };
        let mut sides = [written(form, &changed), reordered(&base)];
        rng.shuffle(&mut sides);
        let saved = merge(written(form, &base).as_bytes(), sides[0].as_bytes(), sides[1].as_bytes());
        let got = show(saved.after.bytes());
        assert_eq!(got, reordered(&changed), "seed {seed}: {sides:?}");
    }
}
