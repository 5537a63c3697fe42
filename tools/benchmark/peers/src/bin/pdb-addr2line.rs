//! pdb-addr2line FILE.pdb < OFFSETS. The offsets count from the image base.

use pdb_addr2line::{pdb::PDB, ContextPdbData};
use peers::{Outcome, Printer};

fn main() -> Outcome<()> {
    // Nothing writes to the benchmark's inputs while they are mapped.
    let bytes = unsafe { memmap2::Mmap::map(&std::fs::File::open(peers::file()?)?)? };
    let streams = ContextPdbData::try_from_pdb(PDB::open(std::io::Cursor::new(&bytes[..]))?)?;
    let context = streams.make_context()?;
    let mut printer = Printer::to_stdout();
    for offset in peers::addresses()? {
        let Some(found) = context.find_frames(offset.try_into()?)? else {
            printer.frame(None, None, None)?;
            continue;
        };
        for frame in &found.frames {
            printer.frame(frame.function.as_deref(), frame.file.as_deref(), frame.line)?;
        }
    }
    printer.finish()?;
    // xinspect leaves its tables to the system too.
    std::process::exit(0)
}
