//! The two hash tables by which the loader finds a symbol: `DT_GNU_HASH`, and the older `DT_HASH`.

use crate::{number, rest};
use core::ops::Range;

/// One file's hash table. Each slice runs to the end of its segment.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Hashes<'a> {
    is_gnu: bool,
    bucket_count: usize,
    buckets: &'a [u8],
    chains: &'a [u8],
    /// The index of the first symbol that has an entry in `chains`.
    first: usize,
    /// The number of entries that `chains` can have.
    capacity: usize,
}

/// Returns the hash of a name in a GNU table.
pub(crate) fn gnu_hash(name: &[u8]) -> usize {
    name.iter().fold(5381_u32, |hash, byte| hash.wrapping_mul(33).wrapping_add(u32::from(*byte))) as usize
}

fn sysv_hash(name: &[u8]) -> usize {
    let step = |hash: u32, byte: &u8| {
        let hash = (hash << 4).wrapping_add(u32::from(*byte));
        (hash ^ (hash >> 24 & 0xf0)) & 0x0fff_ffff
    };
    name.iter().fold(0, step) as usize
}

impl<'a> Hashes<'a> {
    pub fn gnu(table: &'a [u8]) -> Self {
        let bloom_words = number::<4>(table, 8);
        let buckets = rest(table, 16 + bloom_words * 8);
        let bucket_count = number::<4>(table, 0).min(buckets.len() / 4);
        let chains = rest(buckets, bucket_count * 4);
        Self { is_gnu: true, bucket_count, buckets, chains, first: number::<4>(table, 4), capacity: chains.len() / 4 }
    }

    pub fn sysv(table: &'a [u8]) -> Self {
        let buckets = rest(table, 8);
        let bucket_count = number::<4>(table, 0).min(buckets.len() / 4);
        let chains = rest(buckets, bucket_count * 4);
        let capacity = number::<4>(table, 4).min(chains.len() / 4);
        Self { is_gnu: false, bucket_count, buckets, chains, first: 0, capacity }
    }

    /// Returns a measure of the number of symbols.
    pub fn size(&self) -> usize {
        self.bucket_count
    }

    /// Returns the indices of the symbols that the table has.
    pub fn indices(&self) -> Range<usize> {
        if !self.is_gnu {
            return 0..self.capacity;
        }
        // The symbols are sorted by bucket, so they end with the chain of the last bucket that has one.
        let mut end = self.first;
        if let Some(bucket) = (0..self.bucket_count).rfind(|bucket| number::<4>(self.buckets, bucket * 4) != 0) {
            self.find_in_bucket(bucket, &mut |index| {
                end = index + 1;
                false
            });
        }
        self.first..end
    }

    /// Returns a symbol's GNU hash if the table stores it. Its lowest bit is not that of the hash.
    pub fn stored(&self, index: usize) -> Option<usize> {
        let position = index.checked_sub(self.first).filter(|_| self.is_gnu)?;
        Some(number::<4>(self.chains, position * 4))
    }

    /// Returns false if no symbol has this GNU hash, whose lowest bit is ignored. This reads no name.
    pub fn may_have(&self, hash: usize) -> bool {
        !self.is_gnu || self.find_hash(hash & !1, &mut |_| true) || self.find_hash(hash | 1, &mut |_| true)
    }

    /// Returns whether `accept` is true for one of the symbols that may have this name.
    pub fn find(&self, name: &[u8], accept: &mut dyn FnMut(usize) -> bool) -> bool {
        if self.is_gnu {
            return self.find_hash(gnu_hash(name), accept);
        }
        self.bucket_count != 0 && self.find_in_bucket(sysv_hash(name) % self.bucket_count, accept)
    }

    fn find_hash(&self, hash: usize, accept: &mut dyn FnMut(usize) -> bool) -> bool {
        let mut accept = |index| self.stored(index).is_some_and(|stored| stored | 1 == hash | 1) && accept(index);
        self.bucket_count != 0 && self.find_in_bucket(hash % self.bucket_count, &mut accept)
    }

    fn find_in_bucket(&self, bucket: usize, accept: &mut dyn FnMut(usize) -> bool) -> bool {
        let mut index = number::<4>(self.buckets, bucket * 4);
        // The limit ends the chains of a damaged file, which may be circles or have no last entry.
        let mut steps = self.capacity.min(4096);
        while steps > 0 && index != 0 && index >= self.first {
            if accept(index) {
                return true;
            }
            let entry = number::<4>(self.chains, (index - self.first) * 4);
            index = match self.is_gnu {
                true if entry & 1 == 1 => 0,
                true => index + 1,
                false => entry,
            };
            steps -= 1;
        }
        false
    }
}
