//! Places. Links are tested with no engine. The rest is ignored by default: it needs bubblewrap, or the lab of test
//! hosts that `.ci/run` starts.

mod in_the_lab;
mod link;
mod sandbox;
