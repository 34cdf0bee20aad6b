//! Works out the strides that the compiled code assumes for an input.

use super::Argument;

/// Returns the strides that the code needs, and a dimension in which the tensor has another, if there is one. `known`
/// gives each stride that the package states. The stride of a dimension of size 1 never matters.
pub fn mismatch(given: &Argument, known: &dyn Fn(usize) -> Option<i64>) -> Option<(Vec<i64>, usize)> {
    let rank = given.sizes.len();
    let differs = |index: usize, wanted: Option<i64>| given.sizes[index] > 1 && wanted != Some(given.strides[index]);
    if !(0..rank).any(|index| differs(index, known(index))) {
        return None;
    }

    let wanted = completed(given.sizes, known);
    let dimension = (0..rank).find(|index| differs(*index, Some(wanted[*index])))?;
    Some((wanted, dimension))
}

/// Older releases state only the strides that are constant. Each other one gets the next free place in a dense tensor,
/// from the last dimension to the first, as in a row-major or a channels-last tensor.
fn completed(sizes: &[i64], known: &dyn Fn(usize) -> Option<i64>) -> Vec<i64> {
    let stated: Vec<_> = (0..sizes.len()).map(known).collect();
    let mut strides: Vec<_> = stated.iter().map(|stride| stride.unwrap_or(0)).collect();
    let mut is_placed = vec![false; sizes.len()];
    let mut next = 1i64;
    for index in (0..sizes.len()).rev().filter(|index| stated[*index].is_none()) {
        // A stated dimension lies inside this one if it comes later, or if this one has no room beneath it.
        while let Some(inner) = (0..sizes.len()).find(|other| {
            let is_inside = |stride| *other > index || stride < next.saturating_mul(sizes[index]);
            !is_placed[*other] && sizes[*other] > 1 && stated[*other].is_some_and(is_inside)
        }) {
            is_placed[inner] = true;
            next = next.max(strides[inner].saturating_mul(sizes[inner]));
        }
        strides[index] = next;
        next = next.saturating_mul(sizes[index]);
    }
    strides
}

/// Returns true only if no two elements of such a tensor have the same address.
pub fn is_without_overlap(sizes: &[i64], strides: &[i64]) -> bool {
    let steps = || sizes.iter().zip(strides).enumerate().filter(|(_, (size, _))| **size > 1);
    steps().all(|(index, (_, stride))| {
        let inner = steps().filter(|(other, (_, smaller))| (*smaller, *other) < (stride, index));
        let reach = inner.fold(0i64, |sum, (_, (size, step))| sum.saturating_add((size - 1).saturating_mul(*step)));
        *stride > 0 && *stride > reach
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use std::collections::HashSet;

    fn wanted(sizes: &[i64], strides: &[i64], known: &[Option<i64>]) -> Option<Vec<i64>> {
        let given = Argument { dtype: "", sizes, strides, offset: 0 };
        mismatch(&given, &|index| known[index]).map(|(strides, _)| strides)
    }

    #[test]
    fn a_stride_that_is_not_stated_is_still_checked() {
        let row_major = [None, None, None, Some(1)];
        assert_eq!(wanted(&[2, 3, 4, 5], &[60, 20, 5, 1], &row_major), None);
        assert_eq!(wanted(&[2, 3, 4, 5], &[60, 5, 15, 1], &row_major), Some(vec![60, 20, 5, 1]));
        let channels_last = [None, Some(1), None, Some(3)];
        assert_eq!(wanted(&[2, 3, 4, 5], &[60, 1, 15, 3], &channels_last), None);
        assert_eq!(wanted(&[2, 3, 4, 5], &[60, 20, 5, 1], &channels_last), Some(vec![60, 1, 15, 3]));
        assert_eq!(wanted(&[3, 5, 8], &[40, 8, 1], &[Some(8), None, Some(1)]), Some(vec![8, 24, 1]));
        assert_eq!(wanted(&[3, 8], &[1, 3], &[Some(1), None]), None);
        assert_eq!(wanted(&[2, 4, 10], &[80, 20, 1], &[None, Some(20), Some(1)]), None);
        assert_eq!(wanted(&[2, 4, 5], &[40, 5, 1], &[Some(40), None, Some(1)]), None);
        assert_eq!(wanted(&[1, 5], &[99, 1], &[Some(20), Some(1)]), None);
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn a_layout_without_overlap_has_an_address_for_each_element(sizes in [1..4i64, 1..4, 1..4], strides in [-1..14i64, 0..14, 0..14]) {
            let offsets = |dimension: usize| (0..sizes[dimension]).map(move |index| index * strides[dimension]);
            let addresses = offsets(0).flat_map(|a| offsets(1).flat_map(move |b| offsets(2).map(move |c| a + b + c)));
            let is_distinct = addresses.collect::<HashSet<_>>().len() as i64 == sizes.iter().product();
            assert!(is_distinct || !is_without_overlap(&sizes, &strides));
        }
    }
}
