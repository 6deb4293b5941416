//! What release 0.1.0 stored, and the scripts that people copied from it, work with this binary.

mod copied_folder;
mod ejected_build;
mod ejected_libraries;
mod ejected_ralph;
mod ejected_workflows;
mod rig;
mod stored_builds;
mod stored_run;
mod stored_workflows;
