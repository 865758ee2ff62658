//! What a line of PTX has in common with the `asm!` block that it came from.

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || "_%$.:-".contains(letter)
}

/// Whether this is one of LLVM's registers, such as `%rd12`.
fn is_register(word: &str) -> bool {
    let class = word.trim_end_matches(|letter: char| letter.is_ascii_digit());
    class != word && ["%p", "%rs", "%r", "%rd", "%f", "%fd"].contains(&class)
}

/// The line's words and punctuation, with every register as `%r` and every number as `0`.
pub fn shape(line: &str) -> String {
    let code = line.split("//").next().unwrap_or_default();
    let mut tokens = Vec::new();
    for piece in code.split_inclusive(|letter| !is_in_word(letter)) {
        let word = piece.trim_end_matches(|letter| !is_in_word(letter));
        let is_number = word.starts_with(|first: char| first.is_ascii_digit() || first == '-');
        tokens.push(if is_register(word) {
            "%r"
        } else if is_number {
            "0"
        } else {
            word
        });
        tokens.push(piece[word.len()..].trim());
    }
    tokens.retain(|token| !token.is_empty());
    tokens.join(" ")
}

/// The opcodes and the special registers in a shape.
pub fn names(shape: &str) -> impl Iterator<Item = &str> {
    let is_name = |word: &&str| match word.strip_prefix('%') {
        Some(register) => register != "r" && !register.starts_with("ptxkit_"),
        None => word.starts_with(|first: char| first.is_ascii_lowercase()),
    };
    shape.split(' ').filter(is_name)
}

/// The special register or the opcode that a declared form is about. Any other instruction in its
/// block only moves an operand.
pub fn subject(shape: &str) -> &str {
    let statements = shape.split(';').filter(|statement| {
        let moves = ["cvta.to.global.u64 %ptxkit_", "setp.ne.b32 %ptxkit_", "selp.b32", "mov.b128"];
        !moves.iter().any(|text| statement.contains(text))
    });
    let rank = |name: &&str| (name.starts_with('%'), name.len());
    statements.flat_map(names).max_by_key(rank).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn registers_and_numbers_lose_their_identity_but_not_their_kind() {
        assert_eq!(
            shape("\tst.v2.b32 [%rd7],{%r1, %r22}, -1; // x"),
            "st.v2.b32 [ %r ] , { %r , %r } , 0 ;"
        );
        assert_ne!(shape("barrier.sync 1;"), shape("barrier.sync %r1;"));
        assert_eq!(subject(&shape("mov.u64 %rd1, %clock64;")), "%clock64");
        let load = "{ .reg .b64 %ptxkit_at; cvta.to.global.u64 %ptxkit_at, %rd1; ld.global.b8 %rs1, [%ptxkit_at]; }";
        assert_eq!(subject(&shape(load)), "ld.global.b8");
    }
}
