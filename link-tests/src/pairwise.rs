//! A short list of rows in which every two values of different axes meet.

use std::collections::BTreeSet;

/// Two axes, each with one of its values.
type Pair = [(usize, usize); 2];

fn pairs(row: &[usize]) -> impl Iterator<Item = Pair> {
    (0..row.len()).flat_map(move |a| (a + 1..row.len()).map(move |b| [(a, row[a]), (b, row[b])]))
}

fn all_rows(sizes: &[usize]) -> Vec<Vec<usize>> {
    let extend = |rows: Vec<Vec<usize>>, &size: &usize| {
        rows.iter().flat_map(|row| (0..size).map(move |value| [row, &[value][..]].concat())).collect()
    };
    sizes.iter().fold(vec![Vec::new()], extend)
}

/// Rows of value indices for axes of these sizes. Every pair that some `possible` row has is in one.
///
/// It is greedy and has no randomness, so cells keep their names from run to run.
pub fn cover(sizes: &[usize], possible: impl Fn(&[usize]) -> bool) -> Vec<Vec<usize>> {
    // A pair counts as possible if it is possible with every other axis at its first value, which is the default.
    let minimal = |pair: &Pair| {
        let mut row = vec![0; sizes.len()];
        pair.iter().for_each(|&(axis, value)| row[axis] = value);
        row
    };
    let axes = || (0..sizes.len()).flat_map(|a| (a + 1..sizes.len()).map(move |b| (a, b)));
    let every_pair = axes()
        .flat_map(|(a, b)| all_rows(&[sizes[a], sizes[b]]).into_iter().map(move |row| [(a, row[0]), (b, row[1])]));
    let mut open: BTreeSet<Pair> = every_pair.filter(|pair| possible(&minimal(pair))).collect();

    let mut rows = Vec::new();
    while let Some(seed) = open.first().copied() {
        let mut row = minimal(&seed);
        let free = (0..sizes.len()).filter(|axis| seed.iter().all(|(fixed, _)| fixed != axis));
        for axis in free.clone().chain(free) {
            // Ties are broken by a value that rotates with each row, so that no default is overused.
            let values = (0..sizes[axis]).map(|value| (value + rows.len()) % sizes[axis]);
            let choices =
                values.map(|value| [&row[..axis], &[value], &row[axis + 1..]].concat()).filter(|row| possible(row));
            row = choices.max_by_key(|row| pairs(row).filter(|pair| open.contains(pair)).count()).unwrap_or(row);
        }
        for pair in pairs(&row) {
            open.remove(&pair);
        }
        rows.push(row);
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn covers_every_possible_pair_with_few_possible_rows() {
        let (sizes, possible) = ([7, 6, 4, 3, 2, 2], |row: &[usize]| row[0] != 4 || (row[3] == 0 && row[4] == 0));
        let rows = cover(&sizes, possible);
        let pairs_of = |rows: &[Vec<usize>]| rows.iter().flat_map(|row| pairs(row)).collect::<BTreeSet<_>>();
        let all: Vec<_> = all_rows(&sizes).into_iter().filter(|row| possible(row)).collect();
        assert_eq!(pairs_of(&rows), pairs_of(&all));
        assert!(rows.len() < 50, "{} rows", rows.len());
    }
}
