-- A work tree's stay on another machine. The tree here is the truth: it is sent before a command and brought back after
-- it, so a machine that is lost takes only the work since the last snapshot, and parking and landing stay on this one.

local choice = require("wf.places.choice")
local list = require("list")
local mirrors = require("wf.places.mirror")
local posts = require("wf.places.posts")
local probes = require("wf.places.probe")
local scope = require("wf.scope")

local remote = {}

-- A command may be what takes each machine down.
local MOST_FAILURES = 3
local RETRY_AFTER = 2

local is_suspect = {} ---@type table<string, boolean> The targets that failed when they were last used.

---@param tree places.Tree
---@return string
local function name_of(tree)
  return tree.lane and "lane " .. tree.lane or "the command"
end

---The same order in each session, so that a lane finds its agent's conversation again.
---@param place places.Place
---@param lane integer
---@return string[]
local function targets_for(place, lane)
  local probed, sound, suspect = probes.of(place), {}, {}
  for offset = 0, #place.targets - 1 do
    local index = (lane - 1 + offset) % #place.targets + 1
    local target = place.targets[index]
    table.insert((is_suspect[target] or not probed[index].facts) and suspect or sound, target)
  end
  return list.concat(sound, suspect)
end

---@param tree places.Tree
---@param post places.Note
---@return string? problem
local function furnish(tree, post)
  -- Agents find their conversations by the folder's name.
  local folder = ("%s-%s"):format(wf.run.id, wf.text.hash(tree.dir):sub(1, 8))
  post.dir, post.far_dir = tree.dir, ("%s/%s"):format(post.facts.root, folder)
  posts.save(post)
  return mirrors.push(post) or mirrors.send_ignored(post, tree.ignored and tree.ignored() or {})
end

---@param tree places.Tree
local function settle(tree)
  local place = assert(choice.main())
  local problems = {}
  for _, target in ipairs(targets_for(place, tree.lane or 1)) do
    local post, problem = posts.open(place, target)
    tree.post = post
    tree.is_set_up = false
    problem = post and furnish(tree, post) or problem
    is_suspect[target] = problem ~= nil
    if post and not problem then
      return wf.log(("  %s is on %s"):format(name_of(tree), posts.describe(post)), tree.lane and "info" or "detail")
    elseif post then
      tree.post = nil
      posts.close(post)
    end
    table.insert(problems, ("%s:%s: %s"):format(place.name, target, problem))
  end
  wf.pause({
    message = "no place is left to work in\n" .. table.concat(problems, "\n"),
    hint = "wf resume, once one is back; or wf resume --on ANOTHER",
  })
end

---@param tree places.Tree
---@param problem string
local function count_failure(tree, problem)
  tree.failures = (tree.failures or 0) + 1
  if tree.failures >= MOST_FAILURES then
    local message = ("%s has lost its place %d times running: %s"):format(name_of(tree), tree.failures, problem)
    wf.pause({ message = message, hint = "wf resume, once the link holds; places.patience allows longer silences" })
  end
end

---@param tree places.Tree
---@param post places.Note Nothing is running there.
---@param problem string
local function lose(tree, post, problem)
  is_suspect[post.handle.target] = true
  tree.post = nil
  if post.is_ahead then
    mirrors.restore_snapshot(post)
  end
  tree.parting = nil
  post.is_ahead = nil
  posts.save(post)
  scope.notice("%s is lost (%s); %s goes on from its last snapshot", posts.describe(post), problem, name_of(tree))
  posts.close(post, true)
  count_failure(tree, problem)
end

---After a failure of the link: either the machine answers again and its work comes home, or enough time passes for
---its commands to have ended by themselves.
---@param post places.Note
---@return boolean is_back
local function regain(post)
  local began = wf.now()
  while post.is_ahead and wf.now() < began + choice.settings.patience do
    if not mirrors.pull(post) then
      return true
    end
    wf.sleep(RETRY_AFTER)
  end
  posts.outwait(began)
  return false
end

---The lane has gone on without the work of a cancelled command, so no resume may bring that work into it.
---@param post places.Note
local function renounce(post)
  post.is_ahead = nil
  posts.save(post)
end

---Gives the tree a place, if it has none.
---@param tree places.Tree
function remote.settle(tree)
  local _ <close> = tree.turn()
  if tree.parting then
    renounce(tree.parting)
    posts.outwait(wf.now())
    lose(tree, tree.parting, "the work of a cancelled command did not come back")
  end
  if not tree.post then
    settle(tree)
  end
end

---@param tree places.Tree
---@return places.Note? post Absent if it has been lost.
local function bring_up_to_date(tree)
  local _ <close> = tree.turn()
  local post = tree.post
  if post and tree.users == 0 then
    local problem = mirrors.push(post)
    if problem then
      return lose(tree, post, problem)
    end
    post.is_ahead = tree.lane ~= nil
    posts.save(post)
  end
  if post then
    tree.is_shared = tree.users > 0
    tree.users = tree.users + 1
  end
  return post
end

---Makes ready for a command. One that starts while another is running shares the far files as they are.
---@param tree places.Tree
---@param is_set_up boolean Whether the command is the lane's set-up.
---@return places.Note
function remote.enter(tree, is_set_up)
  while true do
    remote.settle(tree)
    local needs_set_up = not (tree.is_set_up or is_set_up)
    tree.is_set_up = true
    if needs_set_up and tree.set_up then
      tree.set_up()
    end
    local post = bring_up_to_date(tree)
    if post then
      return post
    end
  end
end

---Waits for the end of an agent's call, which may take hours, and takes snapshots of its work meanwhile.
---@param post places.Note
---@param child wf.Child
---@return wf.ExecResult
function remote.wait_with_snapshots(post, child)
  local last = wf.now()
  return wf.meanwhile(function()
    return child:wait()
  end, function()
    if wf.now() >= last + choice.settings.snapshot_interval then
      mirrors.take_snapshot(post)
      last = wf.now()
    end
  end)
end

---Brings the files home after a command. If it is cancelled meanwhile, it may be called again.
---@param tree places.Tree
---@param post places.Note
---@param problem string? Why its link has failed, if it has.
---@param is_stopping boolean? The command has been cancelled, so a failure is left for later, perhaps for a resume.
---@return boolean is_home False if the place is lost, and the command's work with it.
function remote.leave(tree, post, problem, is_stopping)
  local _ <close> = tree.turn()
  if tree.post ~= post and tree.parting ~= post then
    return false
  elseif tree.users > 1 then -- The last to leave finds out how the place is.
    tree.users = tree.users - 1
    return true
  end
  -- However this ends, the far files are given up only once they have come home or been declared lost.
  tree.post = nil
  tree.parting = post
  tree.users = 0
  local pull = tree.is_shared and mirrors.pull or mirrors.pull_postscript
  local failure = problem or post.is_ahead and pull(post) or nil
  if failure and is_stopping then
    return false
  elseif failure and not regain(post) then
    lose(tree, post, failure)
    return false
  end
  tree.post = post
  tree.parting = nil
  post.is_ahead = nil
  posts.save(post)
  if problem then
    scope.notice("the link to %s failed (%s), and is back", posts.describe(post), problem)
    count_failure(tree, problem)
  else
    tree.failures = 0
  end
  return true
end

---@param tree places.Tree
function remote.give_up(tree)
  local _ <close> = tree.turn()
  if tree.parting then
    renounce(tree.parting)
  end
  local post = tree.users == 0 and tree.post
  if not post then
    return
  end
  tree.post = nil
  if not posts.close(post, is_suspect[post.handle.target]) then
    wf.log(("%s is out of reach; `wf gc` removes what is left there"):format(posts.describe(post)), "warn")
  end
end

return remote
