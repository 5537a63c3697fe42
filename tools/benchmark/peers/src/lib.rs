//! The input and output of `addr2line -fi`, so that a peer is timed on the work that xinspect does.

use std::io::{self, BufWriter, StdoutLock, Write};

pub type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// The one argument.
pub fn file() -> Outcome<std::path::PathBuf> {
    Ok(std::env::args_os().nth(1).ok_or("name the file to look in")?.into())
}

/// All of standard input, which is a hex address on each line.
pub fn addresses() -> Outcome<Vec<u64>> {
    let text = io::read_to_string(io::stdin())?;
    let numbers = text.lines().map(|line| u64::from_str_radix(line.trim_start_matches("0x"), 16));
    Ok(numbers.collect::<Result<_, _>>()?)
}

pub struct Printer(BufWriter<StdoutLock<'static>>);

impl Printer {
    pub fn to_stdout() -> Self {
        Self(BufWriter::with_capacity(64 << 10, io::stdout().lock()))
    }

    pub fn frame(&mut self, function: Option<&str>, file: Option<&str>, line: Option<u32>) -> io::Result<()> {
        writeln!(self.0, "{}\n{}:{}", function.unwrap_or("??"), file.unwrap_or("??"), line.unwrap_or(0))
    }

    pub fn finish(mut self) -> Outcome<()> {
        Ok(self.0.flush()?)
    }
}
