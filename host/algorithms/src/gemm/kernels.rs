//! The loaded kernels, by the types of their products.

use std::any::{TypeId, type_name};
use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError};

use lru::LruCache;
use ptxkit_gemm::{Instances, Role};
use ptxkit_host::{Error, Module};

use super::plan::{Plan, Task};

#[derive(Clone, Debug)]
pub struct Loaded {
    pub role: Role,
    pub module: Module,
    pub name: &'static str,
}

/// Estimating every plan takes longer than a small product does, so this many choices are remembered.
const REMEMBERED: NonZeroUsize = NonZeroUsize::new(4096).unwrap();

/// The kernels of one product.
#[derive(Debug)]
pub struct Family {
    loaded: Vec<Loaded>,
    /// By the task, and by whether K may be cut.
    chosen: Mutex<LruCache<(Task, bool), Option<Plan>>>,
}

impl Family {
    pub fn roles(&self) -> impl Iterator<Item = Role> {
        self.loaded.iter().map(|it| it.role)
    }

    pub fn kernel(&self, role: Role) -> &Loaded {
        let found = self.loaded.iter().rfind(|it| it.role == role);
        found.expect("plans come from the kernels, and each product can merge")
    }

    /// The plan with the least estimate.
    pub fn best(&self, task: Task, may_slice: bool) -> Option<Plan> {
        let mut chosen = self.chosen.lock().unwrap_or_else(PoisonError::into_inner);
        *chosen.get_or_insert((task, may_slice), || {
            let plans = task.plans(self.roles()).filter(|plan| may_slice || plan.slices() == 1);
            plans.min_by(|one, other| one.cost.total_cmp(&other.cost))
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Kernels(HashMap<TypeId, Arc<Family>>);

impl Kernels {
    pub fn add(&mut self, module: &Module, instances: Instances) {
        // A module has only the kernels of its own architecture and features.
        for instance in instances.iter().filter(|instance| module.kernel(instance.name).is_ok()) {
            let mut loaded =
                self.0.get(&instance.product).map_or(Vec::new(), |it| it.loaded.clone());
            loaded.push(Loaded {
                role: instance.role,
                module: module.clone(),
                name: instance.name,
            });
            let chosen = LruCache::sparse(REMEMBERED).into();
            self.0.insert(instance.product, Arc::new(Family { loaded, chosen }));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Those of one product.
    pub fn of<A: 'static, B: 'static, C: 'static, E: 'static>(&self) -> Result<&Family, Error> {
        let found = self.0.get(&TypeId::of::<(A, B, C, E)>()).map(Arc::as_ref);
        let is_whole = |family: &&Family| family.roles().any(|role| role == Role::Merge);
        found.filter(is_whole).ok_or_else(|| {
            let [a, b, c, e] = [type_name::<A>(), type_name::<B>(), type_name::<C>(), type_name::<E>()];
            Error::Launch(format!(
                "no kernel is loaded for `{a}` × `{b}` into `{c}`, with the epilogue `{e}`: list that in \
                 `ptxkit_gemm::instances!` and call `with_instances`, or for a built-in one, turn on \
                 ptxkit-algorithms's feature `f16` or `fp8`. Products of fp8 need sm_89"
            ))
        })
    }
}
