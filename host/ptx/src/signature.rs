//! The headers of a module's kernels, without their bodies.

use crate::SyntaxError;
use crate::syntax::{self, Bounds, Source, Variable};

/// What a kernel asks of a launch.
///
/// ```
/// let kernels = ptxkit_ptx::signatures(".version 8.0 .entry tiles() .reqntid 16, 8 { ret; }")?;
/// assert_eq!(kernels[0].name, "tiles");
/// assert_eq!(kernels[0].required_block, Some([16, 8, 1]));
/// # Ok::<(), ptxkit_ptx::SyntaxError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Signature {
    /// The name after `.entry`.
    pub name: String,
    /// One for each `.param`.
    pub parameters: Vec<EntryParameter>,
    /// `.reqntid`: the only block shape allowed.
    pub required_block: Option<[u32; 3]>,
    /// `.maxntid`: its product bounds the threads of a block.
    pub maximum_block: Option<[u32; 3]>,
    /// `.reqnctapercluster`: the only cluster shape allowed.
    pub cluster: Option<[u32; 3]>,
    /// `.maxclusterrank`: the most blocks in a cluster.
    pub maximum_cluster_blocks: Option<u32>,
    /// `.explicitcluster`: the header or the launch must give a cluster shape.
    pub needs_cluster: bool,
}

/// One parameter of a kernel.
///
/// ```
/// let kernels = ptxkit_ptx::signatures(".version 8.0 .entry k(.param .align 4 .b8 rgb[12]) {}")?;
/// let rgb = &kernels[0].parameters[0];
/// assert_eq!((rgb.size, rgb.align, rgb.type_name), (12, 4, "b8"));
/// # Ok::<(), ptxkit_ptx::SyntaxError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EntryParameter {
    /// Its name in the PTX.
    pub name: String,
    /// In bytes.
    pub size: usize,
    /// In bytes.
    pub align: usize,
    /// Its type without the dot, such as `u64`; for an array, the type of an element.
    pub type_name: &'static str,
}

impl Signature {
    #[doc(hidden)]
    pub fn new<'a>(
        name: &str,
        parameters: impl IntoIterator<Item = &'a Variable>,
        bounds: &Bounds,
    ) -> Self {
        let describe = |variable: &Variable| EntryParameter {
            name: variable.name.clone(),
            size: variable.size as usize,
            align: variable.align as usize,
            type_name: variable.type_name,
        };
        Self {
            name: name.to_owned(),
            parameters: parameters.into_iter().map(describe).collect(),
            required_block: bounds.required_block,
            maximum_block: bounds.maximum_block,
            cluster: bounds.cluster,
            maximum_cluster_blocks: bounds.maximum_cluster_blocks,
            needs_cluster: bounds.needs_cluster,
        }
    }
}

/// Lists the kernels that a module defines, in order. Their bodies may hold anything.
///
/// # Errors
/// If the text does not start as PTX does, or a kernel's header is malformed.
pub fn signatures(ptx: &str) -> Result<Vec<Signature>, SyntaxError> {
    let text = Source::trim(ptx)?;
    let headers = syntax::kernel_headers(text).map_err(|malformed| malformed.into_error(text))?;
    Ok(headers.iter().map(|it| Signature::new(&it.name, &it.parameters, &it.bounds)).collect())
}
