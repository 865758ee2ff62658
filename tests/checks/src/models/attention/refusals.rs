//! Each bad attention is named, and writes nothing.

use anyhow::{Result, ensure};
use ptxkit::math::Bf16;
use ptxkit_algorithms::attention::{Pages, Shape, Strides};
use ptxkit_host::{Buffer, Error};

use super::{both, load};
use crate::Rig;
use crate::check::checks;
use crate::compare::refused;

checks![bad_shapes, bad_pages, bad_offsets];

const SHAPE: Shape = Shape { batch: 2, heads: 2, key_heads: 1, queries: 4, keys: 8, dimension: 64 };
const LEN: usize = 1024;

fn require_untouched(output: &Buffer<Bf16>) -> Result<()> {
    ensure!(
        output.to_vec()?.iter().all(|item| item.to_bits() == 0xa5a5),
        "a refused attention wrote its output"
    );
    Ok(())
}

fn bad_shapes(rig: &Rig) -> Result<()> {
    let attention = load(rig)?;
    let (items, mut output, mut floats) =
        (rig.zeroed::<Bf16>(LEN + 1)?, rig.output::<Bf16>(LEN)?, rig.output::<f32>(15)?);
    for (shape, words) in [
        (Shape { dimension: 96, ..SHAPE }, "64 or 128 items, and has 96"),
        (Shape { key_heads: 3, ..SHAPE }, "multiple of the 3 heads"),
        (Shape { key_heads: 0, ..SHAPE }, "multiple of the 0 heads"),
        (Shape { keys: 9, ..SHAPE }, "K takes 1152 items"),
        (Shape { queries: usize::MAX, ..SHAPE }, "must be at most"),
        (Shape { batch: 1 << 29, heads: 1 << 29, queries: 1 << 29, ..SHAPE }, "the limit is 2^39"),
    ] {
        refused(attention.forward([&items; 3], &mut output, shape).run(), words)?;
    }
    let dense = SHAPE.heads_first();
    for (index, strides, words) in [
        (0, Strides { token: 68, ..dense[0] }, "Q has a stride of 68 items, but"),
        (2, Strides { batch: 1 << 39, ..dense[2] }, "V has a stride of 549755813888"),
        (3, Strides { head: 128, ..dense[3] }, "its heads overlap"),
        (3, Strides { batch: 0, ..dense[3] }, "its heads overlap"),
    ] {
        let mut all = dense;
        all[index] = strides;
        refused(attention.forward([&items; 3], &mut output, SHAPE).strides(all).run(), words)?;
    }
    refused(
        attention.forward([items.slice(1..); 3], &mut output, SHAPE).run(),
        "starts 2 bytes past",
    )?;
    refused(
        attention.forward([&items; 3], &mut output, SHAPE).log_sum_exp(&mut floats).run(),
        "takes 16 items",
    )?;
    for scale in [0.0, -1.0, f32::NAN, f32::INFINITY] {
        refused(
            attention.forward([&items; 3], &mut output, SHAPE).scale(scale).run(),
            "must be positive and finite",
        )?;
    }
    require_untouched(&output)?;
    // All sequences may share their keys, as a tensor that PyTorch has expanded does.
    let shared = Strides { batch: 0, ..dense[1] };
    attention
        .forward([&items; 3], &mut output, SHAPE)
        .strides([dense[0], shared, shared, dense[3]])
        .run()?;
    ensure!(output.to_vec()?.iter().all(|item| item.to_f32() == 0.0), "the mean of zeros is not 0");
    Ok(())
}

fn bad_pages(rig: &Rig) -> Result<()> {
    let attention = load(rig)?;
    let (items, mut output, numbers) =
        (rig.zeroed::<Bf16>(LEN)?, rig.output::<Bf16>(LEN)?, rig.zeroed::<u32>(4)?);
    let good = Pages { table: numbers.as_view(), lengths: numbers.slice(..2), size: 4, count: 4 };
    for (pages, words) in [
        (Pages { size: 0, ..good }, "a page must have a token"),
        (Pages { size: usize::MAX, ..good }, "must each be at most"),
        (Pages { size: 3, ..good }, "give 3 for each of the 2 sequences"),
        (Pages { lengths: good.table, ..good }, "there are 4 lengths"),
        (Pages { count: 5, ..good }, "K takes 1280 items"),
    ] {
        refused(attention.decode([&items; 3], &mut output, SHAPE, pages).run(), words)?;
    }
    let mut scratch = rig.output::<u8>(8)?;
    refused(
        attention.decode([&items; 3], &mut output, SHAPE, good).scratch(&mut scratch).run(),
        "size it with `Call::scratch_bytes`",
    )?;
    let [q, k, ..] = Shape { keys: 4, ..SHAPE }.heads_first();
    refused(
        attention
            .decode([&items; 3], &mut output, SHAPE, good)
            .strides([q, k, Strides { batch: 0, ..k }, q])
            .run(),
        "the same strides",
    )?;
    require_untouched(&output)
}

fn bad_offsets(rig: &Rig) -> Result<()> {
    let (items, mut output, good) =
        (rig.zeroed::<Bf16>(LEN)?, rig.output::<Bf16>(LEN)?, rig.upload(&[0, 1, 4])?);
    for attention in both(rig)? {
        refused(
            attention
                .forward([&items; 3], &mut output, SHAPE)
                .packed(&good, good.slice(1..), 4)
                .run(),
            "one more offset",
        )?;
        for (queries, keys, most) in [
            ([0, 3, 2], [0, 1, 4], 4),
            ([0, 1, 5], [0, 1, 4], 4),
            ([0, 1, 4], [0, 1, 4], 2),
            ([0, 1, 4], [0, 1, u32::MAX], 4),
        ] {
            let (queries, keys) = (rig.upload(&queries)?, rig.upload(&keys)?);
            attention
                .forward([&items; 3], &mut output, SHAPE)
                .packed(&queries, &keys, most)
                .run()?;
            let outcome = rig.device.synchronize();
            ensure!(
                matches!(outcome, Err(Error::BadData(why)) if why.contains("offsets")),
                "bad offsets gave {outcome:?}"
            );
        }
    }
    require_untouched(&output)
}
