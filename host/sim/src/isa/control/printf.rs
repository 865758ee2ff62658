//! Walks a `vprintf` format, and fetches each value from the kernel's buffer.

use fish_printf::{Arg, printf_c_locale};

use crate::limits;
use crate::machine::{Checked, Executor};

/// Bounds a width or a precision, which would otherwise be an allocation of any size.
const WIDEST: i64 = 1 << 12;

/// The text, and the count of values that it took.
pub fn format(
    executor: &mut Executor,
    lane: usize,
    format: &str,
    values: u64,
) -> Checked<(String, u32)> {
    let mut printer = Printer { executor, lane, rest: format, next_value: values, count: 0 };
    let mut text = String::new();
    while let Some((before, after)) = printer.rest.split_once('%')
        && text.len() <= limits::OUTPUT_BYTES
    {
        text += before;
        printer.rest = after;
        if !printer.convert(&mut text)? {
            // What is not a conversion is printed as it stands.
            text.push('%');
            printer.rest = after;
        }
    }
    Ok((text + printer.rest, printer.count))
}

struct Printer<'a, 'machine> {
    executor: &'a mut Executor<'machine>,
    lane: usize,
    rest: &'a str,
    next_value: u64,
    count: u32,
}

impl<'a> Printer<'a, '_> {
    fn take_while(&mut self, accept: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) =
            self.rest.split_at(self.rest.find(|c| !accept(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn eat(&mut self, symbol: char) -> bool {
        self.rest.strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    /// Each value lies at the next multiple of its size.
    fn value(&mut self, size: u8) -> Checked<u64> {
        let address = self.next_value.checked_next_multiple_of(size.into()).unwrap_or(u64::MAX);
        self.next_value = address.wrapping_add(size.into());
        self.count += 1;
        self.executor.load_for_host(self.lane, address, size)
    }

    fn number(&mut self) -> Checked<Option<i64>> {
        let number = if self.eat('*') {
            Some((self.value(4)? as i32).into())
        } else {
            self.take_while(|c| c.is_ascii_digit()).parse::<i64>().ok()
        };
        Ok(number.map(|number| number.clamp(-WIDEST, WIDEST)))
    }

    /// Prints what follows a `%`, and tells whether it was a conversion.
    fn convert(&mut self, text: &mut String) -> Checked<bool> {
        let mut specifier = format!("%{}", self.take_while(|c| "-+ #0".contains(c)));
        if let Some(width) = self.number()? {
            specifier += &width.to_string();
        }
        let precision =
            if self.eat('.') { u64::try_from(self.number()?.unwrap_or(0)).ok() } else { None };
        if let Some(precision) = precision {
            specifier += &format!(".{precision}");
        }
        let bits = match self.take_while(|c| "hlLzjt".contains(c)) {
            "hh" => 8,
            "h" => 16,
            "" => 32,
            _ => 64,
        };
        let size = if bits == 64 { 8 } else { 4 };
        let spare = 64 - bits;
        let Some(conversion) = self.rest.chars().next() else { return Ok(false) };
        self.eat(conversion);
        let argument = match conversion {
            '%' => {
                text.push('%');
                return Ok(true);
            }
            'd' | 'i' => Arg::SInt((self.value(size)? << spare) as i64 >> spare, bits),
            'u' | 'o' | 'x' | 'X' => Arg::UInt(self.value(size)? << spare >> spare),
            'c' => Arg::UInt(self.value(4)? & 0xff),
            'p' => Arg::UInt(self.value(8)?),
            'a' | 'A' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G' => {
                Arg::Float(f64::from_bits(self.value(8)?))
            }
            's' => {
                let address = self.value(8)?;
                let string =
                    self.executor.load_string(self.lane, address, precision.unwrap_or(u64::MAX))?;
                Arg::String(string.unwrap_or_else(|| "(null)".to_owned()))
            }
            _ => return Ok(false),
        };
        specifier.push(conversion);
        Ok(printf_c_locale(text, specifier.as_str(), &mut [argument]).is_ok())
    }
}
