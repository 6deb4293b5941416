use serde_json::json;

use crate::common::Project;

#[test]
fn branches_overlap_up_to_the_limit_and_results_keep_their_order() {
    let body = "local now, most, fns = 0, 0, {}
        for i = 1, 6 do
          fns[i] = function() now = now + 1; most = math.max(most, now); wf.exec({ 'true' }); now = now - 1; return i end
        end
        return { wf.parallel(fns, { limit = 2 }), most }";
    assert_eq!(Project::new().lua(body).code(0).result(), json!([[1, 2, 3, 4, 5, 6], 2]));
}

#[test]
fn a_failure_cancels_the_others_after_they_have_cleaned_up() {
    let body = "local cleaned, started = false, wf.signal()
        local ok, err = pcall(wf.parallel, {
          function() started.wait(); wf.fail('first') end,
          function()
            local _ <close> = setmetatable({}, { __close = function() cleaned = wf.exec({ 'true' }).ok end })
            pcall(wf.exec, { 'sh', '-c', 'echo; exec sleep 600' }, { on_line = started.notify })
            cleaned = 'pcall caught the cancellation'
          end,
        })
        return { ok, err.message, cleaned }";
    assert_eq!(Project::new().lua(body).code(0).result(), json!([false, "first", true]));
}

#[test]
fn with_drain_the_others_finish() {
    let body = "local finished
        pcall(wf.parallel, { function() finished = wf.exec({ 'true' }).ok end, function() error('x') end }, { drain = true })
        return finished";
    assert_eq!(Project::new().lua(body).code(0).result(), true);
}

#[test]
fn a_branch_that_returns_nothing_leaves_no_gap() {
    let body = "return wf.parallel({ function() end, function() return 2 end })";
    assert_eq!(Project::new().lua(body).code(0).result(), json!([false, 2]));
}
