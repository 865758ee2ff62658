//! The operands of one form of an instruction, and its text in `asm!`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{FnArg, Ident, Pat, ReturnType, Signature, Type};

use super::class::Class;
use super::template::{Form, Piece};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Input(Class),
    /// A `&mut` parameter, which the instruction reads and writes.
    Updated(Class),
    Output(Class),
    /// A const generic, or `T.NAME` for an associated constant.
    Constant,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Operand {
    /// As the template has it.
    name: String,
    role: Role,
}

/// The Rust code around the text of a form.
#[derive(Default)]
pub struct Plumbing {
    /// Splits the arguments into registers.
    pub before: TokenStream,
    /// Those of `asm!`, each with a comma after it.
    pub operands: TokenStream,
    /// Puts the results together, and ends with the function's value.
    pub after: TokenStream,
}

fn parameter<'a>(signature: &'a Signature, name: &str) -> Option<(&'a Ident, &'a Type)> {
    signature.inputs.iter().find_map(|input| match input {
        FnArg::Typed(typed) => match &*typed.pat {
            Pat::Ident(pattern) if pattern.ident == name => Some((&pattern.ident, &*typed.ty)),
            _ => None,
        },
        FnArg::Receiver(_) => None,
    })
}

fn results(signature: &Signature) -> Vec<&Type> {
    match &signature.output {
        ReturnType::Default => Vec::new(),
        ReturnType::Type(_, ty) => match &**ty {
            Type::Tuple(tuple) => tuple.elems.iter().collect(),
            single => vec![single],
        },
    }
}

impl Operand {
    fn find(
        signature: &Signature,
        form: &Form,
        name: &str,
        registers: Option<&str>,
    ) -> syn::Result<Self> {
        let class_of = |ty: &Type| {
            let class =
                registers.map_or_else(|| Class::of(ty, form), |r| Class::of_ptx_type(r, form));
            class.ok_or_else(|| {
                let cure = format!("write `{{{name} as b32}}` or the like");
                syn::Error::new_spanned(ty, format!("no register class for this type: {cure}"))
            })
        };
        let result = name.parse().ok().and_then(|at: usize| results(signature).get(at).copied());
        let role = match (result, parameter(signature, name)) {
            (Some(ty), _) => Role::Output(class_of(ty)?),
            (_, Some((_, ty @ Type::Reference(_)))) => Role::Updated(class_of(ty)?),
            (_, Some((_, ty))) => Role::Input(class_of(ty)?),
            _ if name.contains('.')
                || signature.generics.const_params().any(|one| one.ident == name) =>
            {
                Role::Constant
            }
            _ => {
                let message = format!("the PTX names `{name}`, but the function does not");
                return Err(syn::Error::new_spanned(signature, message));
            }
        };
        Ok(Self { name: name.to_owned(), role })
    }

    /// What its names in Rust and in PTX start with.
    fn stem(&self) -> String {
        match self.role {
            Role::Output(_) => format!("result{}", self.name),
            _ => self.name.replace('.', "_"),
        }
    }

    /// The text that stands for it. A class that `asm!` lacks goes through a temporary, for which
    /// this adds the PTX to `before` and `after`.
    fn spell(&self, before: &mut String, after: &mut String) -> String {
        let stem = self.stem();
        let (Role::Input(class) | Role::Updated(class) | Role::Output(class)) = self.role else {
            return format!("{{{stem}}}");
        };
        let names: Vec<String> = (0..class.count()).map(|i| format!("{{{stem}_{i}}}")).collect();
        let text = match class {
            Class::Vector { .. } | Class::Wide => format!("{{{{{}}}}}", names.join(", ")),
            _ => names.concat(),
        };
        let temporary = format!("%ptxkit_{stem}");
        let (kind, copy) = match self.role {
            Role::Input(Class::Predicate) => {
                ("pred", format!("setp.ne.b32 {temporary}, {text}, 0;"))
            }
            Role::Input(Class::GlobalPointer) => {
                ("b64", format!("cvta.to.global.u64 {temporary}, {text};"))
            }
            Role::Input(Class::Wide) => ("b128", format!("mov.b128 {temporary}, {text};")),
            Role::Output(Class::Predicate) => {
                ("pred", format!("selp.b32 {text}, 1, 0, {temporary};"))
            }
            Role::Output(Class::Wide) => ("b128", format!("mov.b128 {text}, {temporary};")),
            _ => return text,
        };
        *before += &format!(".reg .{kind} {temporary}; ");
        match self.role {
            Role::Output(_) => *after += &format!(" {copy}"),
            _ => *before += &format!("{copy} "),
        }
        temporary
    }

    fn connect(&self, signature: &Signature, plumbing: &mut Plumbing) {
        let Plumbing { before, operands, after } = plumbing;
        let stem = parameter(signature, &self.name)
            .map_or_else(|| format_ident!("{}", self.stem()), |(name, _)| name.clone());
        let (Role::Input(class) | Role::Updated(class) | Role::Output(class)) = self.role else {
            let path = self.name.split('.').map(|segment| format_ident!("{segment}"));
            return operands.extend(quote!(#stem = const #(#path)::*,));
        };
        let ((kind, ty), count) = (class.register(), class.count());
        let names: Vec<Ident> = (0..count).map(|i| format_ident!("{}_{i}", self.stem())).collect();
        let reinterpret = quote!(crate::raw::support::reinterpret);
        let direction = match self.role {
            Role::Input(Class::Predicate | Class::SmallCount) => {
                before.extend(quote!(let #(#names)* = u32::from(#stem);));
                quote!(in)
            }
            Role::Input(_) => {
                before.extend(quote!(let [#(#names),*]: [#ty; #count] = #reinterpret(#stem);));
                quote!(in)
            }
            Role::Updated(_) => {
                before.extend(quote!(let [#(mut #names),*]: [#ty; #count] = #reinterpret(*#stem);));
                after.extend(quote!(*#stem = #reinterpret([#(#names),*]);));
                quote!(inout)
            }
            _ => {
                before.extend(quote!(#(let #names: #ty;)*));
                after.extend(match class {
                    Class::Predicate => quote!(let #stem = #(#names)* != 0;),
                    _ => quote!(let #stem = #reinterpret([#(#names),*]);),
                });
                quote!(out)
            }
        };
        operands.extend(quote!(#(#names = #direction(#kind) #names,)*));
    }
}

/// A form's text in `asm!`, and the operands that it names.
pub fn spell(signature: &Signature, form: &Form) -> syn::Result<(String, Vec<Operand>)> {
    let mut text = String::new();
    let mut before = String::new();
    let mut after = String::new();
    let mut spelled: Vec<(Operand, String)> = Vec::new();
    for piece in &form.pieces {
        match piece {
            Piece::Text(literal) => text += literal,
            Piece::Operand { name, registers } => {
                let known = spelled.iter().position(|(operand, _)| operand.name == *name);
                if known.is_none() {
                    let operand = Operand::find(signature, form, name, registers.as_deref())?;
                    let spelling = operand.spell(&mut before, &mut after);
                    spelled.push((operand, spelling));
                }
                text += &spelled[known.unwrap_or(spelled.len() - 1)].1;
            }
            Piece::Choice { .. } => unreachable!("a form has no choices"),
        }
    }
    if !before.is_empty() {
        text = format!("{{{{ {before}{text}{after} }}}}");
    }
    Ok((text, spelled.into_iter().map(|(operand, _)| operand).collect()))
}

/// Assertions that each operand's type fills its registers, since the registers take any bytes.
pub fn size_checks(signature: &Signature, operands: &[Operand]) -> TokenStream {
    let check = |Operand { name, role }: &Operand| {
        let (ty, class) = match *role {
            Role::Input(class) | Role::Updated(class) => (parameter(signature, name)?.1, class),
            Role::Output(class) => (*results(signature).get(name.parse::<usize>().ok()?)?, class),
            Role::Constant => return None,
        };
        let ty = if let Type::Reference(reference) = ty { &reference.elem } else { ty };
        let bytes = class.bytes();
        Some(quote!(crate::raw::support::check_size(size_of::<#ty>(), #bytes);))
    };
    operands.iter().filter_map(check).collect()
}

pub fn plumbing(signature: &Signature, operands: &[Operand]) -> Plumbing {
    let mut plumbing = Plumbing::default();
    operands.iter().for_each(|operand| operand.connect(signature, &mut plumbing));
    // A result that this form does not give has a type with no bytes.
    let values = (0..results(signature).len()).map(|position| {
        let result = format_ident!("result{position}");
        match operands.iter().any(|operand| operand.name == position.to_string()) {
            true => quote!(#result),
            false => quote!(crate::raw::support::reinterpret(())),
        }
    });
    plumbing.after.extend(match values.collect::<Vec<_>>().as_slice() {
        [] => quote!(),
        [single] => quote!(#single),
        several => quote!((#(#several),*)),
    });
    plumbing
}
