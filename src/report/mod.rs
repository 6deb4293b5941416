//! The account of a run, for a pull request or a browser.
