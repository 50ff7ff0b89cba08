//! A console client whose legal traits and faults are switches.

use clap::Parser;
use test_clients::console::{self, Options};

fn main() -> std::process::ExitCode {
    console::run(Options::parse())
}
