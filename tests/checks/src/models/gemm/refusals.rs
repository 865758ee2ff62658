//! Each bad product is named, and writes nothing.

use anyhow::{Result, ensure};
use ptxkit::math::{Bf16, E5M2};
use ptxkit_algorithms::gemm::Layout;

use super::load;
use crate::Rig;
use crate::check::checks;
use crate::compare::refused;

checks![bad_layouts, bad_options];

fn bad_layouts(rig: &Rig) -> Result<()> {
    let gemm = load(rig)?;
    let items = rig.zeroed::<Bf16>(256)?;
    let all = items.as_view();
    let square = Layout::new([16; 3]);
    let pair = Layout::new([8; 3]).batches(2);
    let mut c = rig.output::<Bf16>(256)?;
    for (a, layout, words) in [
        (all, square.strides([16, 8, 16]), "B, of 16 × 16, has a stride of 8 items, so"),
        (all, square.strides([16, 16, 0]), "rows overlap"),
        (all, square.strides([usize::MAX, 16, 16]), "the limit is 2^39"),
        (
            all,
            Layout::new([8, 4, 2]).a_transposed().strides([4, 2, 4]),
            "A, of 2 × 8, has a stride of 4",
        ),
        (items.slice(8..), square, "takes 256 items, and its buffer has 248"),
        (all, Layout::new([32, 16, 8]), "C, of 32 × 16, takes 512 items"),
        (all, square.batches(2), "A, of 16 × 16, takes 512 items"),
        (all, pair.batch_strides([0, 0, 63]), "C, of 8 × 8, has a batch stride of 63 items"),
        (all, pair.batch_strides([0, 0, 0]), "its matrices overlap"),
        (all, pair.batch_strides([usize::MAX, 0, 64]), "the limit is 2^39"),
        (all, pair.batches(usize::MAX), "the batches must be at most"),
        (all, Layout::new([1, 1, 1 << 31]), "must be at most 2147483136"),
        (all, Layout::new([usize::MAX; 3]), "must be at most"),
    ] {
        refused(gemm.multiply(a, all, &mut c, layout), words)?;
    }
    ensure!(
        c.to_vec()?.iter().all(|item| item.to_bits() == 0xa5a5),
        "a refused product wrote to C"
    );
    // As the heads of a layer lie.
    Ok(gemm.multiply(all, all, &mut c, pair.strides([8, 8, 16]).batch_strides([64, 64, 8]))?)
}

fn bad_options(rig: &Rig) -> Result<()> {
    let gemm = load(rig)?;
    let (items, bytes, scales) =
        (rig.zeroed::<Bf16>(64)?, rig.zeroed::<E5M2>(64)?, rig.zeroed::<f32>(3)?);
    let (mut c, mut scratch) = (rig.output::<Bf16>(64)?, rig.output::<u8>(8)?);
    let shape = [2, 4, 5];
    refused(
        gemm.product(&items, &items, &mut c, shape).bias(&items).run(),
        "the bias has 64 items",
    )?;
    refused(
        gemm.product(&items, &items, &mut c, shape).scales(&scales, &scales).run(),
        "A has 3 scales",
    )?;
    refused(
        gemm.product(&items, &items, &mut c, shape)
            .scales(scales.slice(..2), scales.slice(..0))
            .run(),
        "B has 0 scales",
    )?;
    refused(
        gemm.product(&items, &items, &mut c, shape).scratch(&mut scratch).run(),
        "size it with `Product::scratch_bytes`",
    )?;
    refused(gemm.product(&bytes, &bytes, &mut c, shape).run(), "no kernel is loaded for")?;
    if rig.has("90a") {
        let other = gemm
            .on(&rig.device.main_stream())
            .without_wgmma()
            .product(&items, &items, &mut c, shape)
            .plans()?[0];
        refused(
            gemm.product(&items, &items, &mut c, shape).plan(other).run(),
            "this plan is of another product",
        )?;
    }
    ensure!(
        c.to_vec()?.iter().all(|item| item.to_bits() == 0xa5a5),
        "a refused product wrote to C"
    );
    Ok(())
}
