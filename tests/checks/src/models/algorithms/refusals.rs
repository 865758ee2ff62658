//! Bad input, and the forms that allocate.

use anyhow::{Result, ensure};
use ptxkit_algorithms::{MAX_K, MAX_ROW_LEN, MAX_SORT_LEN, scratch};
use ptxkit_host::View;

use super::{Guarded, load};
use crate::Rig;
use crate::check::checks;
use crate::compare::refused;

checks![bad_input_is_named, one_line_forms];

fn bad_input_is_named(rig: &Rig) -> Result<()> {
    const LEN: usize = 1 << 16;
    let jobs = load(rig)?;
    let words = rig.zeroed::<u32>(LEN)?;
    let floats = rig.zeroed::<f32>(LEN)?;
    refused(jobs.top_k(&floats, 16, 17), "a row has only 16")?;
    refused(jobs.top_k(&floats, LEN, MAX_K + 1), "above the limit of 1024")?;
    refused(jobs.top_k(&floats, 1000, 1), "not whole rows")?;
    refused(jobs.top_k(&floats, 0, 0), "not whole rows")?;
    refused(jobs.top_k(&floats, MAX_ROW_LEN + 1, 1), "above the limit of 2147483648")?;
    refused(jobs.sort_pairs(&words, words.slice(1..)), "65536 keys and 65535 values")?;
    for len in [MAX_SORT_LEN + 1, (1 << 32) - 42] {
        // SAFETY: the length is refused before anything is read.
        let keys = unsafe { View::from_raw(&rig.device, words.address(), len) };
        refused(jobs.sort(keys), "above the limit")?;
    }

    let mut a = Guarded::new(&rig.device, 0, LEN)?;
    let mut b = rig.output::<u32>(LEN)?;
    let mut best = rig.output::<f32>(8)?;
    let mut memory = rig.output::<u8>(scratch::sort_pairs(LEN))?;
    refused(jobs.sum_into(&words, b.slice_mut(..0), &mut memory), "`total` has 0")?;
    refused(jobs.exclusive_scan_into(&words, b.slice_mut(1..), &mut memory), "`sums` has 65535")?;
    refused(jobs.sort_into(&words, b.slice_mut(1..), &mut memory), "`sorted` has 65535")?;
    refused(
        jobs.sort_pairs_into(&words, &words, a.view_mut(), b.slice_mut(1..), &mut memory),
        "`sorted_values`",
    )?;
    refused(
        jobs.top_k_into(&floats, LEN, 9, &mut best, a.view_mut(), &mut memory),
        "`values` has 8",
    )?;
    refused(
        jobs.top_k_into(&floats, LEN, 8, &mut best, b.slice_mut(..7), &mut memory),
        "`indices` has 7",
    )?;

    let short = memory.slice_mut(1..scratch::sum(LEN));
    refused(jobs.sum_into(&words, a.view_mut(), short), "`scratch::sum`")?;
    let short = memory.slice_mut(1..scratch::exclusive_scan(LEN));
    refused(jobs.exclusive_scan_into(&words, a.view_mut(), short), "`scratch::exclusive_scan`")?;
    let short = memory.slice_mut(1..scratch::sort(LEN));
    refused(jobs.sort_into(&words, a.view_mut(), short), "`scratch::sort`")?;
    let short = memory.slice_mut(1..);
    refused(
        jobs.sort_pairs_into(&words, &words, a.view_mut(), &mut b, short),
        "`scratch::sort_pairs`",
    )?;
    let short = memory.slice_mut(1..scratch::top_k(1, LEN, 8));
    refused(jobs.top_k_into(&floats, LEN, 8, &mut best, a.view_mut(), short), "`scratch::top_k`")?;
    ensure!(a.read()? == [0xa5a5_a5a5; LEN], "a job that was refused wrote to its output");
    Ok(())
}

/// One after another with no wait between, in scratch memory that grows and is used again.
fn one_line_forms(rig: &Rig) -> Result<()> {
    let jobs = load(rig)?;
    let keys = rig.upload(&[7_u32, 1, 7, 0])?;
    let sums = jobs.exclusive_scan(&keys)?;
    let (sorted, moved) = jobs.sort_pairs(&keys, &sums)?;
    let total = jobs.sum(&moved)?;
    let again = jobs.sort(&moved)?;
    let floats = rig.upload(&[1.0, 3.0, 2.0, -0.0, 0.0, -1.0])?;
    let (values, indices) = jobs.top_k(&floats, 3, 2)?;
    ensure!(sums.to_vec()? == [0, 7, 8, 15] && total.to_vec()? == [30]);
    ensure!(sorted.to_vec()? == [0, 1, 7, 7] && moved.to_vec()? == [15, 7, 0, 8]);
    ensure!(again.to_vec()? == [0, 7, 8, 15]);
    ensure!(values.to_vec()? == [3.0, 2.0, 0.0, 0.0] && indices.to_vec()? == [1, 2, 0, 1]);
    Ok(())
}
