//! Slices, whose methods call the compiler's built-in functions.

use crate::probes;

fn changed<T: Copy, const N: usize>(mut items: [T; N], change: impl FnOnce(&mut [T])) -> [T; N] {
    change(&mut items);
    items
}

probes! {
    of_slices |a, b| {
        let (left, right) = (a.to_le_bytes().map(|byte| byte % 3), b.to_le_bytes().map(|byte| byte % 3));
        let some = &left[..a as usize % 5];
        let others = &right[..b as usize % 5];
        let at = a as usize % 30;
        let len = b as usize % 40;
        let words: [u32; 70] = core::array::from_fn(|index| ((a ^ b) >> index) as u32 % 1000);
    }
    (some == others, some.cmp(others), left.cmp(&right), left.starts_with(others), left.ends_with(others));
    (words[at..][..len] == words[..len], words[at..].cmp(&words[len..]));
    @stock(true) (left.contains(&(b as u8 % 4)), words.iter().position(|&word| word < b as u32 % 100));
    changed(words, <[u32]>::sort_unstable);
    changed(words, |words| words.sort_unstable_by_key(|&word| (word % 7, word)));
    changed(words, <[u32]>::sort_unstable).partition_point(|&word| word < b as u32 % 1000);
    changed(words, |words| _ = words.select_nth_unstable(len))[len];
    changed(words, |words| words.copy_within(at..at + len, b as usize % 29));
    changed(words, |words| words.rotate_left(len));
    changed(words, |words| words[at..].reverse());
    changed(left, |bytes| bytes[at / 2..].fill(b as u8));
    changed(left, |bytes| bytes[..others.len()].copy_from_slice(others));
    words.chunks(at + 1).map(|chunk| chunk.iter().sum::<u32>()).max();
    // A pass of LLVM's back end, if it runs, takes the constants out of these indices wrongly.
    [a < b, a >= b].map(|is_back| unsafe { *words.as_ptr().add(2).sub(is_back.into()) });
    [3, 5].map(|step| words[usize::from((a as u8 | 0xc0).wrapping_add(step)) % 256 / 4]);
    changed(*words.first_chunk::<24>().expect("it has 70"), <[u32]>::sort_unstable);
    words.windows(3).step_by(at + 1).filter(|three| three.is_sorted()).count();
}
