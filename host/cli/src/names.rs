//! Kernels by the names that they have in their source.

use anyhow::{Result, bail};
use cpp_demangle::DemangleOptions;
use ptxkit_host::Signature;

const LISTED: usize = 40;

fn demangled(symbol: &str, options: DemangleOptions) -> String {
    let of_cpp = || {
        cpp_demangle::Symbol::new(symbol)
            .ok()?
            .demangle_with_options(&options.no_return_type())
            .ok()
    };
    let of_rust = rustc_demangle::try_demangle(symbol).ok().map(|name| format!("{name:#}"));
    of_rust.or_else(|| symbol.starts_with("_Z").then(of_cpp)?).unwrap_or_else(|| symbol.to_owned())
}

/// Without the parameters.
pub fn plain(symbol: &str) -> String {
    demangled(symbol, DemangleOptions::new().no_params())
}

/// One line for a kernel: its name, and the types of its parameters.
pub fn describe(kernel: &Signature) -> String {
    format!("{}({})", plain(&kernel.name), parameter_types(kernel))
}

pub fn parameter_types(signature: &Signature) -> String {
    let types = signature.parameters.iter().map(|parameter| match parameter.type_name {
        "b8" if parameter.size > 1 => format!("{} bytes", parameter.size),
        name => format!(".{name}"),
    });
    types.collect::<Vec<_>>().join(", ")
}

/// By its symbol, by its plain name, or by that name without the template's arguments.
pub fn find<'a>(kernels: &'a [Signature], name: &str) -> Result<&'a Signature> {
    let spellings: [fn(&str) -> String; 3] = [str::to_owned, plain, |symbol| {
        plain(symbol).split('<').next().unwrap_or_default().to_owned()
    }];
    let listed = |names: Vec<String>| match names.len().saturating_sub(LISTED) {
        _ if names.is_empty() => "none".to_owned(),
        0 => names.join(", "),
        rest => format!("{} and {rest} more", names[..LISTED].join(", ")),
    };
    for spell in spellings {
        let is_named =
            |kernel: &&Signature| spell(&kernel.name).replace(' ', "") == name.replace(' ', "");
        match Vec::from_iter(kernels.iter().filter(is_named))[..] {
            [] => {}
            [only] => return Ok(only),
            ref several => {
                let whole = |it: &&Signature| {
                    format!("`{}` for {}", it.name, demangled(&it.name, DemangleOptions::new()))
                };
                bail!(
                    "several kernels are named `{name}`: give {}",
                    listed(several.iter().map(whole).collect())
                );
            }
        }
    }
    bail!(
        "the module has no kernel `{name}`; it has {}",
        listed(kernels.iter().map(|it| format!("`{}`", plain(&it.name))).collect())
    )
}
