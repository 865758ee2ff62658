//! One product, with its options.

use ptxkit::matrix::Half;
use ptxkit::tensor::TensorElement;
use ptxkit_gemm::{Activation, Epilogue, Fused, FusedArguments};
use ptxkit_host::{Argument, Error, View, ViewMut};

use super::job::Job;
use super::{Gemm, Layout, Plan};

/// A product that is ready to [`run`](Self::run). [`Gemm::product`] makes one, and has an example.
///
/// Each item of C is the activation of (its sum × its scales + its bias), rounded once.
#[derive(Debug)]
#[must_use = "nothing is queued before `run`"]
pub struct Product<'a, A: TensorElement, B: TensorElement, C: Half> {
    pub(super) gemm: &'a Gemm,
    pub(super) a: View<'a, A>,
    pub(super) b: View<'a, B>,
    pub(super) c: ViewMut<'a, C>,
    pub(super) layout: Layout,
    pub(super) options: Options<'a, C>,
}

#[derive(Debug)]
pub(super) struct Options<'a, C: Half> {
    scales: Option<[View<'a, f32>; 2]>,
    bias: Option<View<'a, C>>,
    activation: Activation,
    pub is_fast: bool,
    pub plan: Option<Plan>,
    pub scratch: Option<ViewMut<'a, u8>>,
}

impl<C: Half> Options<'_, C> {
    pub fn none() -> Self {
        Self {
            scales: None,
            bias: None,
            activation: Activation::Identity,
            is_fast: false,
            plan: None,
            scratch: None,
        }
    }
}

impl<'a, A: TensorElement, B: TensorElement, C: Half> Product<'a, A, B, C> {
    /// Multiplies each sum by a scale of A and one of B. Each is one number, or one for each of its factor's rows:
    /// M of them for A, and N for B. All products of a batch share them.
    #[doc(alias("alpha", "scaled_mm"))]
    pub fn scales(
        mut self,
        of_a: impl Into<View<'a, f32>>,
        of_b: impl Into<View<'a, f32>>,
    ) -> Self {
        self.options.scales = Some([of_a.into(), of_b.into()]);
        self
    }

    /// Adds one of these N items to each column.
    pub fn bias(mut self, bias: impl Into<View<'a, C>>) -> Self {
        self.options.bias = Some(bias.into());
        self
    }

    /// Applies this function last.
    pub fn activation(mut self, activation: Activation) -> Self {
        self.options.activation = activation;
        self
    }

    /// Lets the tensor cores of sm_90 keep the running sums of fp8 products, of which they hold only about 14 bits.
    /// That is faster, and its error grows with K. Without it, each 128 products are added to an `f32`.
    #[doc(alias = "use_fast_accum")]
    pub fn fast_accumulation(mut self) -> Self {
        self.options.is_fast = true;
        self
    }

    /// Takes its scratch memory from here, and so allocates nothing. The memory may hold anything, and have any
    /// alignment. It needs [`scratch_bytes`](Self::scratch_bytes).
    pub fn scratch(mut self, memory: impl Into<ViewMut<'a, u8>>) -> Self {
        self.options.scratch = Some(memory.into());
        self
    }

    /// Uses one of [`plans`](Self::plans) in place of the first.
    pub fn plan(mut self, plan: Plan) -> Self {
        self.options.plan = Some(plan);
        self
    }

    /// The ways to compute it, with the one that is expected to be fastest first. They depend only on the layout, the
    /// types, the loaded kernels and the card's multiprocessors. There are none if C is empty.
    pub fn plans(&self) -> Result<Vec<Plan>, Error> {
        self.plans_with::<Fused<C>>()
    }

    /// [`plans`](Self::plans) for [`run_with`](Self::run_with).
    pub fn plans_with<E: 'static>(&self) -> Result<Vec<Plan>, Error> {
        let mut plans: Vec<Plan> = Job::<A, B, C, E>::new(self)?.plans().collect();
        plans.sort_by(|one, other| one.cost.total_cmp(&other.cost));
        Ok(plans)
    }

    /// The scratch memory that [`run`](Self::run) needs: 256 KiB at most for each multiprocessor, and a copy of each
    /// factor that cannot be read in place.
    pub fn scratch_bytes(&self) -> Result<usize, Error> {
        self.scratch_bytes_with::<Fused<C>>()
    }

    /// [`scratch_bytes`](Self::scratch_bytes) for [`run_with`](Self::run_with).
    pub fn scratch_bytes_with<E: 'static>(&self) -> Result<usize, Error> {
        Job::<A, B, C, E>::new(self)?.scratch_bytes(self.options.plan)
    }

    /// Queues the product.
    ///
    /// # Errors
    /// [`Error::Launch`], naming the matrix and the [rule](Layout) that it breaks, or the kernel that is missing.
    /// Nothing has then been written.
    pub fn run(mut self) -> Result<(), Error> {
        let job = Job::<A, B, C, Fused<C>>::new(&self)?;
        let [m, n, _] = job.layout.extents.map(|extent| extent as usize);
        let Options { scales, bias, activation, .. } = self.options;
        for (name, scales, rows) in scales.iter().flat_map(|&[a, b]| [("A", a, m), ("B", b, n)]) {
            if scales.len() != 1 && scales.len() != rows {
                let len = scales.len();
                return Err(Error::Launch(format!(
                    "{name} has {len} scales: give 1, or one for each of its {rows} rows"
                )));
            }
        }
        if let Some(len) = bias.map(View::len).filter(|&len| len != n) {
            return Err(Error::Launch(format!(
                "the bias has {len} items: give one for each of C's {n} columns"
            )));
        }
        let device = self.gemm.stream.device();
        // SAFETY: neither has an item.
        let (no_scales, no_bias) =
            unsafe { (View::from_raw(device, 0, 0), View::from_raw(device, 0, 0)) };
        let [row_scales, column_scales] = scales.unwrap_or([no_scales; 2]);
        let fields = FusedArguments {
            row_scales,
            column_scales,
            bias: bias.unwrap_or(no_bias),
            activation: activation as u32,
        };
        job.run(&mut self, Fused::<C>::argument(fields))
    }

    /// Queues the product with your own epilogue, in place of scales, a bias and an activation. Its kernels come from
    /// [`Gemm::with_instances`].
    ///
    /// # Errors
    /// As for [`run`](Self::run), and if one of those three was asked for.
    pub fn run_with<E: Epilogue>(
        mut self,
        epilogue: impl Argument<E> + Clone,
    ) -> Result<(), Error> {
        let Options { scales, bias, activation, .. } = self.options;
        if scales.is_some() || bias.is_some() || activation != Activation::Identity {
            let why = "`run_with` takes no scales, bias or activation: apply them in the epilogue";
            return Err(Error::Launch(why.to_owned()));
        }
        Job::<A, B, C, E>::new(&self)?.run(&mut self, epilogue)
    }
}
