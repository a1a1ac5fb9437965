//! The kernels, as PTX for the driver to compile. Each is one loop over items, which the threads share.

mod copy;
mod reduce;
#[cfg(test)]
mod tests;

pub use reduce::Formula;

use std::ffi::CStr;
use std::fmt::Write;

/// Which kernel. Its parameters are 64-bit words, and the first is the number of items.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kernel {
    /// From any layout to any other, in words of this many bytes. Each side gives its address, table and skip.
    Copy { word: u64 },
    /// On packed elements, at the addresses of the left operand, the right one and the result.
    Reduce(Formula),
}

impl Kernel {
    pub const NAME: &CStr = c"tutti";

    pub fn text(self) -> String {
        let mut code = Code::default();
        let parameters = match self {
            Self::Copy { word } => copy::emit(&mut code, word),
            Self::Reduce(formula) => formula.emit(&mut code),
        };
        let declarations: String = parameters.iter().map(|name| format!(", .param .u64 {name}")).collect();
        let load = |name| format!("    .reg .b64 %{name};\n    ld.param.u64 %{name}, [{name}];\n");
        let loads: String = ["items"].iter().chain(parameters).map(load).collect();
        let (name, registers, body) = (Self::NAME.to_string_lossy(), code.registers + 1, code.text);
        format!(
            ".version 7.0
.target sm_50
.address_size 64
.visible .entry {name}(.param .u64 items{declarations})
{{
    .reg .pred %is_over, %p<{registers}>;
    .reg .b16 %h<{registers}>;
    .reg .b32 %block, %blocks, %thread, %threads, %w<{registers}>;
    .reg .b64 %item, %step, %d<{registers}>;
{loads}    mov.u32 %block, %ctaid.x;
    mov.u32 %blocks, %nctaid.x;
    mov.u32 %thread, %tid.x;
    mov.u32 %threads, %ntid.x;
    cvt.u64.u32 %item, %thread;
    mad.wide.u32 %item, %block, %threads, %item;
    mul.wide.u32 %step, %blocks, %threads;
next_item:
    setp.ge.u64 %is_over, %item, %items;
    @%is_over ret;
{body}    add.u64 %item, %item, %step;
    bra next_item;
}}
"
        )
    }
}

/// The kinds of register, by the letter that their names start with.
#[derive(Clone, Copy)]
#[repr(u8)]
enum Width {
    Flag = b'p',
    Half = b'h',
    Word = b'w',
    Double = b'd',
}

/// The body of a kernel's loop, in which `%item` counts.
#[derive(Default)]
struct Code {
    text: String,
    registers: usize,
}

impl Code {
    fn line(&mut self, line: &str) {
        _ = writeln!(self.text, "    {line}");
    }

    /// Adds an instruction whose result goes to a new register, and gives the name of that.
    fn value(&mut self, width: Width, instruction: &str, operands: &[&str]) -> String {
        self.registers += 1;
        let register = format!("%{}{}", width as u8 as char, self.registers);
        self.line(&format!("{instruction} {register}, {};", operands.join(", ")));
        register
    }
}
