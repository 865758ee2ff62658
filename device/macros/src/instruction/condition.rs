//! Picks out some forms of an instruction, for `except` and for `ptx = .. if`.

use super::template::{Form, Template};

/// Holds for a form in which each of these parameters has one of its keys. It is written as
/// `R:.rz|.rm T:.f16`, and an empty one always holds.
pub struct Condition {
    terms: Vec<(String, Vec<String>)>,
    /// The condition as the docs show it.
    pub description: String,
}

impl Condition {
    pub fn parse(text: &str, template: &Template) -> Result<Self, String> {
        let mut terms = Vec::new();
        let mut described = Vec::new();
        for term in text.split_whitespace() {
            let (parameter, keys) = term
                .split_once(':')
                .ok_or_else(|| format!("write `{term}` as `PARAMETER:key|key`"))?;
            let spell = |key: &str| match template.spelling(parameter, key) {
                Some(spelling) => Ok(format!("`{spelling}`")),
                None => {
                    Err(format!("the text has no choice of `{parameter}` with the key `{key}`"))
                }
            };
            let spellings = keys.split('|').map(spell).collect::<Result<Vec<_>, _>>()?;
            described.push(format!("`{parameter}` as {}", spellings.join(" or ")));
            terms.push((parameter.to_owned(), keys.split('|').map(str::to_owned).collect()));
        }
        Ok(Self { terms, description: described.join(", and ") })
    }

    pub fn holds(&self, form: &Form) -> bool {
        let has_key = |(parameter, keys): &(String, Vec<String>)| {
            keys.iter().any(|key| form.key(parameter) == Some(key))
        };
        self.terms.iter().all(has_key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_matched_whole_and_must_exist() {
        let template = Template::parse("add{R:.rn|.rz}{T:.f16|.f16x2|.bf16};").unwrap();
        let count = |text| {
            let condition = Condition::parse(text, &template)?;
            Ok::<_, String>(template.forms().iter().filter(|form| condition.holds(form)).count())
        };
        assert_eq!(["", "T:.f16", "R:.rz T:.f16|.bf16"].map(count), [Ok(6), Ok(2), Ok(2)]);
        assert!(["T:f16", "U:.f16", ".f16"].map(count).iter().all(Result::is_err));
    }
}
