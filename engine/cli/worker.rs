//! The hidden commands that make this process a worker: a child that loads a runtime to run cases.
//!
//! No other file in `cli` may import `worker`, so the main process never loads a GPU runtime.

use std::os::fd::RawFd;
use std::path::PathBuf;

use clap::Subcommand;

use super::{Outcome, system_error};
use crate::diagnostic::Exit;
use crate::target::BackendConfig;
use crate::worker::{serve, serve_wrapped};

#[derive(Subcommand)]
pub enum WorkerCommand {
    #[command(hide = true)]
    Worker { backend: BackendConfig, in_flight_table: RawFd },
    #[command(hide = true)]
    WrappedWorker { backend: BackendConfig, socket_folder: PathBuf },
}

pub fn start(command: WorkerCommand) -> Outcome {
    let served = match command {
        WorkerCommand::Worker { backend, in_flight_table } => serve(backend, in_flight_table),
        WorkerCommand::WrappedWorker { backend, socket_folder } => {
            serve_wrapped(backend, &socket_folder)
        }
    };
    Ok(served.map(|()| Exit::Success).map_err(|error| system_error(&error))?)
}
