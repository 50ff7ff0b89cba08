//! `record`, `check`, `show` and `import`.

mod check;
mod import;
mod record;
mod show;
mod tape;
mod windows;
