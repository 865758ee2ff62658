//! Video instructions, with modifiers and selectors drawn at random. It leaves out the scalar forms for which
//! ptxas departs from the ISA, which docs/simulator.md lists.

use fastrand::Rng;

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn types(rng: &mut Rng, count: usize) -> String {
    (0..count).map(|_| pick(rng, &[".u32", ".s32"])).collect()
}

fn comparison(rng: &mut Rng) -> String {
    types(rng, 2) + pick(rng, &[".eq", ".ne", ".lt", ".le", ".gt", ".ge"])
}

fn scalar(rng: &mut Rng, name: &str) -> String {
    const PARTS: [&str; 8] = [".b0", ".b1", ".b2", ".b3", ".h0", ".h1", "", ""];
    let (a, b, sign) = (pick(rng, &PARTS), pick(rng, &PARTS), types(rng, 1));
    let modifiers = match name {
        "vmad" => {
            let signs = [
                ["", "", "", ""],
                [".po", "", "", ""],
                ["", "-", "", ""],
                ["", "-", "-", "-"],
                ["", "", "", "-"],
            ];
            let [plus_one, x, y, z] = signs[rng.usize(..signs.len())];
            return format!("vmad{}{plus_one} d, {x}a{a}, {y}b{b}, {z}c", types(rng, 3));
        }
        "vset" => comparison(rng),
        "vshl" | "vshr" => format!("{}.u32{}", types(rng, 2), pick(rng, &[".clamp", ".wrap"])),
        _ if rng.bool() => {
            let (a, b) = (pick(rng, &PARTS[..6]), pick(rng, &PARTS[..6]));
            let second = pick(rng, &[".sat", ".sat.add", ".sat.min", ".sat.max"]);
            return format!(
                "{name}{}{second} d, a{a}, b{b}{}",
                sign.repeat(3),
                if second == ".sat" { "" } else { ", c" }
            );
        }
        "vmin" | "vmax" if rng.bool() => {
            return format!(
                "{name}{}{} d, a{a}, b{b}, c",
                sign.repeat(3),
                pick(rng, &[".min", ".max"])
            );
        }
        _ => types(rng, 3),
    };
    match rng.u8(..3) {
        0 => format!("{name}{modifiers} d, a{a}, b{b}"),
        1 => format!("{name}{modifiers}.add d, a{a}, b{b}, c"),
        _ => format!("{name}{modifiers} d{}, a{a}, b{b}, c", pick(rng, &PARTS[..5])),
    }
}

fn packed(rng: &mut Rng, name: &str, parts: u32) -> String {
    let letter = if parts == 2 { 'h' } else { 'b' };
    let mut selector = || match rng.bool() {
        true => format!(".{letter}{}", String::from_iter((0..parts).map(|_| rng.digit(2 * parts)))),
        false => String::new(),
    };
    let (a, b) = (selector(), selector());
    let written = rng.u32(1..1 << parts);
    let mask: String = (0..parts)
        .rev()
        .filter(|part| written >> part & 1 == 1)
        .map(|part| part.to_string())
        .collect();
    let modifiers = match name {
        "vset" => comparison(rng) + pick(rng, &["", ".add"]),
        _ => types(rng, 3) + pick(rng, &["", ".add", ".sat"]),
    };
    format!("{name}{parts}{modifiers} d.{letter}{mask}, a{a}, b{b}, c")
}

/// So many of each instruction, from `a`, `b` and `c` to `d`.
pub fn forms(rng: &mut Rng, each: usize) -> Vec<String> {
    let mut forms = Vec::new();
    for _ in 0..each {
        let names = ["vadd", "vsub", "vabsdiff", "vmin", "vmax", "vset"];
        forms.extend(names.iter().chain(&["vshl", "vshr", "vmad"]).map(|name| scalar(rng, name)));
        for parts in [2, 4] {
            forms.extend(names.iter().chain(&["vavrg"]).map(|name| packed(rng, name, parts)));
        }
    }
    forms
}

/// Each thread reads four words, and writes one for each form.
pub fn ptx(name: &str, forms: &[String]) -> String {
    let step =
        |(at, form): (usize, &String)| format!("{form}; st.global.b32 [to + {}], d;\n", 4 * at);
    format!(
        ".visible .entry {name}(.param .u64 input, .param .u64 output) {{
            .reg .b32 a, b, c, d; .reg .b64 from, to;
            ld.param.u64 from, [input]; ld.param.u64 to, [output];
            mov.u32 a, %ctaid.x; mov.u32 b, %ntid.x; mov.u32 c, %tid.x; mad.lo.u32 a, a, b, c;
            mad.wide.u32 from, a, 16, from; mad.wide.u32 to, a, {}, to;
            ld.global.v4.b32 {{a, b, c, d}}, [from];
            {}
            ret;
        }}\n",
        4 * forms.len(),
        String::from_iter(forms.iter().enumerate().map(step))
    )
}

/// Its bytes are often at an edge.
pub fn operand(rng: &mut Rng) -> u32 {
    let edgy = rng.u8(..4);
    u32::from_le_bytes([(); 4].map(|()| {
        if rng.u8(..3) < edgy {
            [0, 0, 1, 0x7f, 0x80, 0xff, 0xff][rng.usize(..7)]
        } else {
            rng.u8(..)
        }
    }))
}
