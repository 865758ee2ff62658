//! Runs the lesson in `kernels/src/sample_and_route.rs`: the two steps of a language model that sort.

use ptxkit_algorithms::Direction::{Ascending, Descending};
use ptxkit_algorithms::Split::{Rows, Whole};
use ptxkit_algorithms::{Algorithms, Even, Prefix, Sum};
use ptxkit_host::{Buffer, Device, Error, Launch, Module, include_kernels};
use ptxkit_tour_kernels::sample_and_route::{JOBS, Request, normalise_gates, pick_from_nucleus};

const VOCABULARY: usize = 5003;
const TOKENS: usize = 50;
const EXPERTS: usize = 60;
/// The experts for each token. So a token has this many slots.
const CHOSEN: usize = 4;

struct Model {
    module: Module,
    algorithms: Algorithms,
}

struct Routes {
    /// The weight of each slot.
    gates: Buffer<f32>,
    /// The slots of expert `e` are `slots[offsets[e]..offsets[e + 1]]`.
    offsets: Buffer<u64>,
    slots: Buffer<u32>,
}

impl Model {
    /// One token for each row of logits.
    fn sample(
        &self,
        logits: &Buffer<f32>,
        requests: &Buffer<Request>,
    ) -> Result<Buffer<u32>, Error> {
        let (sorted, tokens) = self.algorithms.argsort(logits, Rows(VOCABULARY), Descending)?;
        let mut picked = self.algorithms.device().alloc(requests.len())?;
        let arguments = (&sorted, &tokens, VOCABULARY, requests, &mut picked);
        // SAFETY: there is one block for each request.
        unsafe {
            self.module.launch(
                pick_from_nucleus,
                Launch::blocks(requests.len() as u32),
                arguments,
            )?
        };
        Ok(picked)
    }

    fn route(&self, scores: &Buffer<f32>) -> Result<Routes, Error> {
        let (mut gates, experts) = self.algorithms.top_k(scores, EXPERTS, CHOSEN)?;
        let launch = Launch::threads(scores.len() / EXPERTS);
        // SAFETY: the grid has one dimension.
        unsafe { self.module.launch(normalise_gates, launch, (CHOSEN, &mut gates))? };

        // The last bin stays empty, so its offset is the end of the last expert's slots.
        let mut offsets =
            self.algorithms.histogram(&experts, Even { start: 0, width: 1 }, EXPERTS + 1)?;
        self.algorithms.scan_in_place(&mut offsets, Whole, Sum, Prefix::Exclusive)?;
        // An expert's number fits a byte, so the sort takes one pass.
        let (_, slots) = self.algorithms.argsort(&experts, Whole, Ascending.bits(0..8))?;
        Ok(Routes { gates, offsets, slots })
    }
}

/// The indices of a row, from that of the greatest value.
fn ranking(row: &[f32]) -> Vec<usize> {
    let mut indices = Vec::from_iter(0..row.len());
    indices.sort_by(|&a, &b| row[b].total_cmp(&row[a]));
    indices
}

fn sample_on_the_host(logits: &[f32], request: Request) -> u32 {
    let tokens = ranking(logits);
    let sums = Vec::from_iter(tokens.iter().scan(0.0, |sum, &token| {
        *sum += f64::from(logits[token] / request.temperature).exp();
        Some(*sum)
    }));
    let reach =
        |share: f32, of: usize| sums.partition_point(|&sum| sum < f64::from(share) * sums[of]);
    tokens[reach(request.uniform, reach(request.top_p, sums.len() - 1))] as u32
}

fn check_routes(routes: &Routes, scores: &[f32]) -> Result<(), Error> {
    let (gates, offsets, slots) =
        (routes.gates.to_vec()?, routes.offsets.to_vec()?, routes.slots.to_vec()?);
    let mut expected = vec![Vec::new(); EXPERTS];
    for (token, row) in scores.chunks(EXPERTS).enumerate() {
        let best = &ranking(row)[..CHOSEN];
        let total: f32 = best.iter().map(|&expert| row[expert].exp()).sum();
        for (slot, &expert) in (token * CHOSEN..).zip(best) {
            assert!((gates[slot] - row[expert].exp() / total).abs() < 1e-5);
            expected[expert].push(slot as u32);
        }
    }
    assert!(
        offsets.windows(2).map(|ends| &slots[ends[0] as usize..ends[1] as usize]).eq(&expected)
    );
    Ok(())
}

fn main() -> Result<(), Error> {
    let device = Device::new()?;
    let module = device.load(&include_kernels!("ptxkit-tour-kernels"))?;
    // SAFETY: the module and the list come from one crate.
    let algorithms = unsafe { Algorithms::new(&device)?.with_instances(&module, JOBS) };
    let model = Model { module, algorithms };
    let mut rng = fastrand::Rng::with_seed(1);
    let mut draw = |len: usize| Vec::from_iter((0..len).map(|_| -2.0 * (1.0 - rng.f32()).ln()));

    let requests = [(1.0, 0.9, 0.7), (2.0, 0.5, 0.95), (0.5, 0.01, 0.5)]
        .map(|(temperature, top_p, uniform)| Request { temperature, top_p, uniform });
    let logits = draw(requests.len() * VOCABULARY);
    let picked = model.sample(&device.upload(&logits)?, &device.upload(&requests)?)?.to_vec()?;
    let expected =
        logits.chunks(VOCABULARY).zip(requests).map(|(row, it)| sample_on_the_host(row, it));
    assert_eq!(picked, Vec::from_iter(expected));

    let scores = draw(TOKENS * EXPERTS);
    check_routes(&model.route(&device.upload(&scores)?)?, &scores)?;
    println!(
        "Drew {picked:?}, and routed {TOKENS} tokens to {EXPERTS} experts, on {}",
        device.name()
    );
    Ok(())
}
