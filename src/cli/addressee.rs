//! Which run `wf answer` and `wf tell` speak to.

use crate::store::Summary;

/// Takes the run off the front of `[RUN] TEXT`. Text may begin with any word, so only a whole id or its last part counts.
pub fn take_named(runs: &[Summary], words: &mut Vec<String>) -> Option<Summary> {
    let [first, _, ..] = &words[..] else { return None };
    let run = runs.iter().find(|run| run.id == *first || run.id.rsplit('-').next() == Some(first))?;
    words.remove(0);
    Some(run.clone())
}
