//! Two plain attention kernels on the tile API, against a reference in `f64`.

use anyhow::{Context, Result};
use ptxkit::math::{Bf16, F16};
use ptxkit::matrix::Half;
use ptxkit_check_kernels::matrix::attention::{Shape, TILE, warpgroups, warps};
use ptxkit_host::{Buffer, Launch, Tensor, TensorMut};

use crate::Rig;
use crate::check::checks;
use crate::models::attention::tensor::judge;
use crate::models::gemm::number::{Number, normal};

checks![by_warps, by_warpgroups @ 90a];

/// `run` fills the output from Q, K and V.
fn check<T: Number + Half>(
    rig: &Rig,
    dimension: usize,
    run: impl Fn(Shape, &[Buffer<T>; 3], &mut Buffer<T>) -> Result<()>,
) -> Result<()> {
    let (queries, keys) = rig.scaled((333, 500), (70, 140));
    let scale = (dimension as f64).sqrt().recip();
    let shape = Shape {
        queries: queries as u32,
        keys: keys as u32,
        q_heads: 4,
        kv_heads: 2,
        scale: (scale * std::f64::consts::LOG2_E) as f32,
    };
    let mut rng = rig.rng();
    let [q, k, v] = [4 * queries, 2 * keys, 2 * keys]
        .map(|heads| Vec::from_iter((0..heads * dimension).map(|_| T::nearest(normal(&mut rng)))));
    let mut output = rig.output(q.len())?;
    run(shape, &[rig.upload(&q)?, rig.upload(&k)?, rig.upload(&v)?], &mut output)?;

    for (index, (query, found)) in
        q.chunks(dimension).zip(output.to_vec()?.chunks(dimension)).enumerate()
    {
        let (token, head) = (index / 4, index % 4);
        let seen = (0..=token + keys - queries).map(|key| {
            [&k, &v].map(|items| &items[(2 * key + head / 2) * dimension..][..dimension])
        });
        judge(query, seen, scale, (found, None))
            .with_context(|| format!("in head {head} of query {token}"))?;
    }
    Ok(())
}

fn launch<Memory>(shape: Shape, queries: u32) -> Launch {
    Launch::blocks((shape.queries.div_ceil(queries), shape.q_heads))
        .dynamic_shared(size_of::<Memory>() as u32)
}

fn by_warps(rig: &Rig) -> Result<()> {
    check(rig, 128, |shape, [q, k, v], output| {
        rig.launch(
            warps::attention_by_warps::<Bf16, 128>,
            launch::<warps::Memory<Bf16, 128>>(shape, TILE),
            (shape, q, k, v, output),
        )?;
        Ok(())
    })?;
    check(rig, 64, |shape, [q, k, v], output| {
        rig.launch(
            warps::attention_by_warps::<F16, 64>,
            launch::<warps::Memory<F16, 64>>(shape, TILE),
            (shape, q, k, v, output),
        )?;
        Ok(())
    })
}

fn by_warpgroups(rig: &Rig) -> Result<()> {
    check(rig, 128, |shape, [q, k, v], output| {
        let [of_queries, of_keys] =
            [[shape.queries, shape.q_heads, 128], [shape.keys, shape.kv_heads, 128]]
                .map(|it| it.map(|extent| extent as usize));
        let (q, k, v) = (
            Tensor::new(q.as_view(), of_queries)?,
            Tensor::new(k.as_view(), of_keys)?,
            Tensor::new(v.as_view(), of_keys)?,
        );
        let mut output = TensorMut::new(output.as_view_mut(), of_queries)?;
        rig.launch(
            warpgroups::attention_by_warpgroups,
            launch::<warpgroups::Memory>(shape, 2 * TILE),
            (shape, &q, &k, &v, &mut output),
        )?;
        Ok(())
    })
}
