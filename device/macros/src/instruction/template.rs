//! The PTX text of a declaration: `fence{O:.sc|.acq_rel}.gpu;`, `mov.u32 {0}, {value};`.

use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone)]
pub enum Piece {
    Text(String),
    /// A parameter or a const generic by name, or a result by position. `{name as v2.b32}` gives its
    /// registers, where its Rust type does not. `{T.NAME}` is the associated constant `T::NAME`.
    Operand {
        name: String,
        registers: Option<String>,
    },
    /// A generic parameter, and what each of its values stands for here.
    Choice {
        parameter: String,
        options: Vec<Alternative>,
    },
}

/// The key of the alternative that serves every value which the others do not name.
const OTHERS: &str = "*";

#[derive(Clone)]
pub struct Alternative {
    /// The spellings of the types, or the values of the constant, that pick it. The text is its own
    /// key, unless `key,key=` leads.
    keys: Vec<String>,
    pieces: Vec<Piece>,
}

fn chosen<'a>(options: &'a [Alternative], key: &str) -> Option<&'a Alternative> {
    let named = |key: &str| options.iter().find(|option| option.keys.iter().any(|own| own == key));
    named(key).or_else(|| named(OTHERS))
}

/// One value for each generic parameter.
#[derive(Clone, Default)]
pub struct Form {
    keys: Vec<(String, String)>,
    /// The template with these values put in. It has no choices.
    pub pieces: Vec<Piece>,
}

impl Form {
    pub fn key(&self, parameter: &str) -> Option<&str> {
        self.keys.iter().find(|(name, _)| name == parameter).map(|(_, key)| key.as_str())
    }

    fn put_in(&mut self, pieces: &[Piece]) {
        for piece in pieces {
            let Piece::Choice { parameter, options } = piece else {
                self.pieces.push(piece.clone());
                continue;
            };
            let option = self.key(parameter).and_then(|key| chosen(options, key));
            self.put_in(&option.expect("`parse` has found an alternative for each key").pieces);
        }
    }
}

pub struct Template {
    pieces: Vec<Piece>,
    /// Each parameter, with every key that one of its choices names.
    pub parameters: Vec<(String, Vec<String>)>,
}

/// Reads pieces up to the end of the text or, inside a choice, of the alternative.
fn parse_pieces(text: &mut &str, in_choice: bool) -> Result<Vec<Piece>, String> {
    let mut pieces = Vec::new();
    loop {
        let end = text.find(|next| next == '{' || in_choice && matches!(next, '|' | '}'));
        let (literal, rest) = text.split_at(end.unwrap_or(text.len()));
        pieces.push(Piece::Text(literal.to_owned()));
        *text = rest;
        let Some(inside) = rest.strip_prefix('{') else { return Ok(pieces) };
        let (name, rest) = inside.split_at(inside.find([':', '}']).ok_or("a `{` is not closed")?);
        *text = rest;
        if let Some(rest) = rest.strip_prefix('}') {
            let (name, registers) =
                name.split_once(" as ").map_or((name, None), |(a, b)| (a, Some(b)));
            pieces.push(Piece::Operand {
                name: name.to_owned(),
                registers: registers.map(str::to_owned),
            });
            *text = rest;
            continue;
        }
        let mut options = Vec::new();
        while let Some(rest) = text.strip_prefix([':', '|']) {
            let literal = &rest[..rest.find(['{', '|', '}']).ok_or("a `{` is not closed")?];
            let (keys, skipped) =
                literal.split_once('=').map_or((literal, 0), |(keys, _)| (keys, keys.len() + 1));
            *text = &rest[skipped..];
            let keys = keys.split(',').map(str::to_owned).collect();
            options.push(Alternative { keys, pieces: parse_pieces(text, true)? });
        }
        *text = text.strip_prefix('}').ok_or("a `{` is not closed")?;
        pieces.push(Piece::Choice { parameter: name.to_owned(), options: fill_in(options)? });
    }
}

/// Replaces each `..` with the numbers between its neighbours, in the steps of the two before it.
fn fill_in(mut options: Vec<Alternative>) -> Result<Vec<Alternative>, String> {
    while let Some(gap) = options.iter().position(|option| option.keys == [".."]) {
        let number = |index: usize| options.get(index)?.keys.concat().parse::<usize>().ok();
        let around = [gap.wrapping_sub(2), gap.wrapping_sub(1), gap + 1].map(number);
        let (last, step, end) = match around {
            [Some(a), Some(b), Some(end)] if a < b && b < end && (end - b) % (b - a) == 0 => {
                (b, b - a, end)
            }
            _ => {
                return Err(
                    "a `..` needs numbers in even steps around it, as in `8|16|..|256`".into()
                );
            }
        };
        let between = (last + step..end).step_by(step).map(|number| Alternative {
            keys: vec![number.to_string()],
            pieces: vec![Piece::Text(number.to_string())],
        });
        options.splice(gap..=gap, between);
    }
    Ok(options)
}

/// Every choice, nested ones too, with its parameter.
fn choices(pieces: &[Piece]) -> Vec<(&str, &[Alternative])> {
    let mut found = Vec::new();
    for piece in pieces {
        if let Piece::Choice { parameter, options } = piece {
            found.push((parameter.as_str(), options.as_slice()));
            found.extend(options.iter().flat_map(|option| choices(&option.pieces)));
        }
    }
    found
}

fn parameters(pieces: &[Piece]) -> Result<Vec<(String, Vec<String>)>, String> {
    let choices = choices(pieces);
    let mut parameters = BTreeMap::<&str, BTreeSet<&str>>::new();
    for (name, options) in &choices {
        let keys = options.iter().flat_map(|option| &option.keys).map(String::as_str);
        parameters.entry(name).or_default().extend(keys.filter(|key| *key != OTHERS));
    }
    for (name, options) in &choices {
        if let Some(key) = parameters[name].iter().find(|key| chosen(options, key).is_none()) {
            return Err(format!(
                "a choice of `{name}` has nothing for `{key}`: add `{key}=text`, or `*=text` for all others"
            ));
        }
    }
    let owned = |(name, keys): (&str, BTreeSet<&str>)| {
        (name.to_owned(), keys.into_iter().map(str::to_owned).collect())
    };
    Ok(parameters.into_iter().map(owned).collect())
}

fn show(pieces: &[Piece]) -> String {
    let one = |piece: &Piece| match piece {
        Piece::Text(text) => text.clone(),
        Piece::Operand { name, .. } if name == "0" => "result".to_owned(),
        Piece::Operand { name, .. } if name.parse::<u32>().is_ok() => format!("result.{name}"),
        Piece::Operand { name, .. } => name.clone(),
        Piece::Choice { options, .. } => {
            let mut texts: Vec<String> =
                options.iter().map(|option| show(&option.pieces)).collect();
            texts.dedup();
            if texts.len() == 1 { texts.concat() } else { format!("{{{}}}", texts.join("|")) }
        }
    };
    pieces.iter().map(one).collect()
}

impl Template {
    pub fn parse(mut text: &str) -> Result<Self, String> {
        let pieces = parse_pieces(&mut text, false)?;
        Ok(Self { parameters: parameters(&pieces)?, pieces })
    }

    /// What the docs show for this key of a parameter.
    pub fn spelling(&self, parameter: &str, key: &str) -> Option<String> {
        let (_, keys) = self.parameters.iter().find(|(name, _)| name == parameter)?;
        let (_, options) =
            choices(&self.pieces).into_iter().find(|(name, _)| *name == parameter)?;
        let option = chosen(options, key).filter(|_| keys.iter().any(|known| known == key))?;
        Some(show(&option.pieces))
    }

    /// Every form, the last parameter varying fastest, as `form_index` in the device crate counts.
    pub fn forms(&self) -> Vec<Form> {
        let mut forms = vec![Form::default()];
        for (name, keys) in &self.parameters {
            let mut longer = Vec::new();
            for form in &forms {
                for key in keys {
                    let mut form = form.clone();
                    form.keys.push((name.clone(), key.clone()));
                    longer.push(form);
                }
            }
            forms = longer;
        }
        forms.iter_mut().for_each(|form| form.put_in(&self.pieces));
        forms
    }

    /// The instruction as the docs show it.
    pub fn syntax(&self) -> String {
        show(&self.pieces)
    }

    /// What someone who knows PTX would search the docs for.
    pub fn search_name(&self) -> String {
        let syntax = self.syntax();
        match syntax.split_once('%') {
            Some((_, register)) => format!("%{}", register.trim_end_matches(';')),
            None => syntax.split([' ', '{', ';']).next().unwrap_or_default().to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn alternatives_go_by_their_keys_in_any_order() {
        for operand in ["{H:=|.hint=, {policy}}", "{H:.hint=, {policy}|*=}"] {
            let text = format!("ld{{H:|.hint}}{{N:1=|2,4=.v}} {{0}}, [{{at}}]{operand};");
            let forms = Template::parse(&text).unwrap().forms();
            let texts: Vec<String> = forms.iter().map(|form| show(&form.pieces)).collect();
            assert_eq!(texts.len(), 6);
            assert_eq!(texts[0], "ld result, [at];");
            assert_eq!(texts[5], "ld.hint.v result, [at], policy;");
            assert_eq!(forms[1].key("N"), Some("2"));
        }
    }

    #[test]
    fn two_dots_go_on_in_the_last_step() {
        assert_eq!(Template::parse("n{N:8|16|32|..|80}").unwrap().syntax(), "n{8|16|32|48|64|80}");
        for uneven in
            ["{N:8|..|32}", "{N:8|16|..}", "{N:8|16|..|36}", "{N:8|8|..|16}", "{N:a|b|..|e}"]
        {
            assert!(Template::parse(uneven).err().unwrap().contains("even steps"), "{uneven}");
        }
    }

    #[test]
    fn a_choice_must_serve_every_key() {
        let error = Template::parse("{H:a|b}{H:a=c}").err().unwrap();
        assert!(error.contains("nothing for `b`"), "{error}");
        assert!(Template::parse("{H:a|b").is_err());
    }
}
