//! The runner, through its command line.

mod baseline;
mod dialects;
mod docs;
mod editing;
mod full_disk;
mod init;
mod layers;
mod migrate;
mod npm_schemas;
mod output_files;
mod own_frames;
mod profiles;
mod project;
mod property_guide;
mod recording;
mod reference;
mod released;
mod reports;
mod rule_pages;
mod secrets;
mod shards;
mod snapshots;
mod spec_rules;
mod switchable;
mod usage;
mod v2;
