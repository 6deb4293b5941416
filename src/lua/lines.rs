//! Which lines of a script can run.

use std::collections::BTreeSet;

use mlua::Lua;
use mlua::chunk::ChunkMode;

use crate::error::Result;

/// The lines for which the compiler emits an instruction, in every function, other than those that only close a block.
pub fn executable_lines(name: &str, text: &str) -> Result<BTreeSet<usize>> {
    let source = if text.starts_with("#!") { format!("--{text}") } else { text.to_owned() };
    let lua = Lua::new();
    let bytes = lua.load(source).set_name(format!("={name}")).set_mode(ChunkMode::Text).into_function()?.dump(false);
    let mut lines = BTreeSet::new();
    Dump(&bytes[Dump::HEADER..]).function(&mut lines);
    let texts: Vec<_> = text.lines().collect();
    lines
        .retain(|line| line.checked_sub(1).and_then(|index| texts.get(index)).is_some_and(|text| says_something(text)));
    Ok(lines)
}

/// `end` carries a function's implicit return, which may be unreachable, and its creation, which says nothing of it.
fn says_something(line: &str) -> bool {
    let code = line.split("--").next().unwrap_or_default();
    let mut words = code.split(|c: char| c.is_whitespace() || "(){},;".contains(c));
    !words.all(|word| ["", "end", "else", "then", "do"].contains(&word))
}

/// The rest of a chunk as `lua_dump` of Lua 5.4 writes it. No API gives the lines of a function that was never created.
struct Dump<'a>(&'a [u8]);

impl<'a> Dump<'a> {
    /// Signature, version, format, check bytes, three sizes, an integer, a float and the count of upvalues.
    const HEADER: usize = 4 + 1 + 1 + 6 + 3 + 8 + 8 + 1;

    fn take(&mut self, count: usize) -> &'a [u8] {
        self.0.split_off(..count).expect("the dump was made by the Lua that is linked in")
    }

    fn size(&mut self) -> usize {
        let mut size = 0;
        loop {
            let byte = self.take(1)[0];
            size = size << 7 | usize::from(byte & 0x7f);
            if byte & 0x80 != 0 {
                return size;
            }
        }
    }

    fn vector(&mut self, item_size: usize) -> &'a [u8] {
        let count = self.size();
        self.take(count * item_size)
    }

    fn skip_string(&mut self) {
        let length = self.size().saturating_sub(1);
        self.take(length);
    }

    fn skip_constant(&mut self) {
        const NUMBER: u8 = 3;
        const STRING: u8 = 4;
        match self.take(1)[0] & 0x0f {
            NUMBER => drop(self.take(8)),
            STRING => self.skip_string(),
            _ => {}
        }
    }

    fn function(&mut self, lines: &mut BTreeSet<usize>) {
        /// In place of a difference, says that the line is the next of the absolute ones.
        const ABSOLUTE: i8 = -0x80;
        self.skip_string();
        let (mut line, _last_line) = (self.size(), self.size());
        let is_vararg = self.take(3)[1] != 0;
        let _code = self.vector(4);
        (0..self.size()).for_each(|_| self.skip_constant());
        let _upvalues = self.vector(3);
        (0..self.size()).for_each(|_| self.function(lines));
        let differences = self.vector(1);
        let absolute: Vec<_> = (0..self.size()).map(|_| (self.size(), self.size())).collect();
        let mut absolute = absolute.into_iter().map(|(_position, line)| line);
        for (position, difference) in differences.iter().map(|byte| byte.cast_signed()).enumerate() {
            line = match difference {
                ABSOLUTE => absolute.next().unwrap_or(line),
                _ => line.saturating_add_signed(difference.into()),
            };
            // No hook is called for the instruction that gathers `...`.
            lines.extend((position > 0 || !is_vararg).then_some(line));
        }
        for _local in 0..self.size() {
            self.skip_string();
            let _scope = (self.size(), self.size());
        }
        (0..self.size()).for_each(|_upvalue| self.skip_string());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(text: &str) -> Vec<usize> {
        executable_lines("script", text).unwrap().into_iter().collect()
    }

    #[test]
    fn functions_that_are_never_created_count_and_comments_do_not() {
        let text = "-- note\nlocal function outer()\n  return function(...)\n    if ... then\n      return 1.5, 'a'\n    else\n      return 1 << 40\n    end\n  end\nend\n\nreturn outer";
        assert_eq!(lines(text), [4, 5, 7, 12]);
    }

    #[test]
    fn lines_stay_right_after_a_long_gap_and_in_a_long_function() {
        let text = format!("#!/usr/bin/env wf\nf()\n{}{}", "\n".repeat(300), "f()\n".repeat(200));
        assert_eq!(lines(&text), [2].into_iter().chain(303..503).collect::<Vec<_>>());
    }
}
