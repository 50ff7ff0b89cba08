//! `record`, `check`, `show` and `import`.

mod check;
mod import;
mod limits;
mod logs;
mod record;
mod show;
pub mod tape;
mod windows;
