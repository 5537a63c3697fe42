//! wholesym BINARY < ADDRESSES. It always demangles, and is given no server to ask.

use peers::{Outcome, Printer};
use wholesym::{LookupAddress, SymbolManager, SymbolManagerConfig};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Outcome<()> {
    let manager = SymbolManager::with_config(SymbolManagerConfig::default());
    let symbols = manager.load_symbol_map_for_binary_at_path(&peers::file()?, None).await?;
    let mut printer = Printer::to_stdout();
    for address in peers::addresses()? {
        let found = symbols.lookup(LookupAddress::Svma(address)).await;
        let Some(frames) = found.as_ref().and_then(|found| found.frames.as_ref()) else {
            printer.frame(found.as_ref().map(|found| found.symbol.name.as_str()), None, None)?;
            continue;
        };
        for frame in frames {
            let file = frame.file_path.as_ref().map(|path| path.raw_path());
            printer.frame(frame.function.as_deref(), file, frame.line_number)?;
        }
    }
    printer.finish()?;
    // xinspect leaves its tables to the system too.
    std::process::exit(0)
}
