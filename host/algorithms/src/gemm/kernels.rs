//! The loaded kernels, by the types of their products.

use std::any::{TypeId, type_name};
use std::collections::HashMap;

use ptxkit_gemm::{Instances, Role};
use ptxkit_host::{Error, Module};

#[derive(Clone, Debug)]
pub struct Loaded {
    pub role: Role,
    pub module: Module,
    pub name: &'static str,
}

#[derive(Clone, Debug, Default)]
pub struct Kernels(HashMap<TypeId, Vec<Loaded>>);

impl Kernels {
    pub fn add(&mut self, module: &Module, instances: Instances) {
        // A module has only the kernels of its own architecture and features.
        for instance in instances.iter().filter(|instance| module.kernel(instance.name).is_ok()) {
            let loaded =
                Loaded { role: instance.role, module: module.clone(), name: instance.name };
            self.0.entry(instance.product).or_default().push(loaded);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Those of one product.
    pub fn of<A: 'static, B: 'static, C: 'static, E: 'static>(&self) -> Result<&[Loaded], Error> {
        let found = self.0.get(&TypeId::of::<(A, B, C, E)>()).map(Vec::as_slice);
        let is_whole = |all: &&[Loaded]| all.iter().any(|it| it.role == Role::Merge);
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
