-- The merge queue: in which order lanes land, and on top of what each is checked meanwhile. It runs no git.
--
-- Each lane's work draws a ticket. Those that may land form the train, in which each is checked on top of what the
-- ones ahead offer. A ticket with a conflict keeps its place while its agent works: later ones that share a file with
-- it stay off the train, and the others pass.

local list = require("list")

local queues = {}

---Something that work can stand on. Two commits have one stamp if they differ only in the documents, as a guess at a
---landing and the landing itself do; what was found on one then holds for the other.
---@class workspace.Footing
---@field commit string
---@field stamp string

---@class workspace.Ticket
---@field queue workspace.Queue
---@field lane workspace.Workspace
---@field name string The task's, for messages.
---@field files string[]
---@field is_aboard boolean?
---@field has_conflict boolean? Its work does not merge with what is ahead.
---@field keeps_place boolean? It has been sent back for that, and lasts until its task is put down.
---@field stands_on string? The stamp of the footing that the next field is about.
---@field offer workspace.Footing? Its work on top of that. Absent if it conflicts there, or fails its checks.

---@class workspace.Queue
---@field tickets workspace.Ticket[] The oldest first.
---@field train workspace.Ticket[] In the order of landing.
---@field tip workspace.Footing? The branch, as the first of the train last saw it.
---@field stamps table<string, string> By commit, for those that landed as they were offered.
---@field was_surprised boolean? The last landing was not as offered, so the next guess would be wasted too.
---@field changed { wait: fun(), notify: fun() }

---@return workspace.Queue
function queues.new()
  return { tickets = {}, train = {}, stamps = {}, changed = wf.signal() }
end

---@param queue workspace.Queue
---@param commit string On the branch.
---@return workspace.Footing
function queues.footing(queue, commit)
  return { commit = commit, stamp = queue.stamps[commit] or commit }
end

---@param tickets workspace.Ticket[]
---@param ticket workspace.Ticket
---@return workspace.Ticket[]
local function without(tickets, ticket)
  return list.filter(tickets, function(other)
    return other ~= ticket
  end)
end

---@param lane workspace.Workspace
---@return workspace.Ticket?
local function ticket_of(lane)
  return list.find(lane.project.queue.tickets, function(ticket)
    return ticket.lane == lane
  end)
end

---@param ticket workspace.Ticket
local function board(ticket)
  local queue = ticket.queue
  ticket.is_aboard = true
  table.insert(queue.train, ticket)
  queue.changed.notify()
end

---@param ticket workspace.Ticket
local function step_off(ticket)
  local queue = ticket.queue
  ticket.is_aboard = false
  ticket.has_conflict = false
  ticket.stands_on = nil
  ticket.offer = nil
  queue.train = without(queue.train, ticket)
  queue.changed.notify()
end

---The lane's ticket: the one that it has kept, or a new one behind all others.
---@param lane workspace.Workspace
---@param name string
---@param files string[]
---@return workspace.Ticket
function queues.draw(lane, name, files)
  local ticket = ticket_of(lane)
  if not ticket then
    ticket = { queue = lane.project.queue, lane = lane, name = name, files = files }
    table.insert(ticket.queue.tickets, ticket)
  end
  ticket.files = files
  return ticket
end

---Gives up the lane's ticket, if it has one.
---@param lane workspace.Workspace
function queues.withdraw(lane)
  local ticket = ticket_of(lane)
  if ticket then
    ticket.queue.tickets = without(ticket.queue.tickets, ticket)
    step_off(ticket)
  end
end

---Takes a ticket off the train, whether its work has landed or goes back.
---@param ticket workspace.Ticket
function queues.leave(ticket)
  ticket.keeps_place = ticket.keeps_place or ticket.has_conflict
  if ticket.keeps_place and ticket.lane.state.holder then
    step_off(ticket)
  else
    queues.withdraw(ticket.lane)
  end
end

---An older ticket that cannot land yet, and that this one could give a new conflict by landing first.
---@param ticket workspace.Ticket
---@return workspace.Ticket?
local function find_blocker(ticket)
  local is_own = list.set(ticket.files)
  local function is_shared(path)
    return is_own[path]
  end
  for _, older in ipairs(ticket.queue.tickets) do
    if older == ticket then
      return nil
    elseif (older.has_conflict or not older.is_aboard) and list.find(older.files, is_shared) then
      return older
    end
  end
end

---What the branch will be once those ahead have landed, if they have all said.
---@param ticket workspace.Ticket
---@param depth number How many of the train may be checked at once.
---@return workspace.Footing?
local function foresee(ticket, depth)
  local queue = ticket.queue
  local footing = not queue.was_surprised and queue.tip or nil
  for position, ahead in ipairs(queue.train) do
    if not footing or position > depth then
      return nil
    elseif ahead == ticket then
      return footing
    elseif ahead.stands_on ~= footing.stamp then
      return nil
    end
    footing = ahead.offer or footing
  end
end

---Waits until the ticket is the first of the train, or until there is something new to check it on.
---@param ticket workspace.Ticket
---@param depth number How many of the train may be checked at once.
---@return workspace.Footing? guess Absent if it is the first.
function queues.wait(ticket, depth)
  local queue, announced = ticket.queue, nil
  while true do
    local blocker = find_blocker(ticket)
    if blocker and ticket.is_aboard then
      step_off(ticket)
    elseif not blocker and not ticket.is_aboard then
      board(ticket)
    end
    if blocker and blocker.keeps_place and blocker ~= announced then
      announced = blocker
      wf.log(("  %s waits for %s, which is resolving a conflict and shares a file"):format(ticket.name, blocker.name))
    end
    if queue.train[1] == ticket then
      return nil
    end
    local guess = ticket.is_aboard and foresee(ticket, depth)
    if guess and guess.stamp ~= ticket.stands_on then
      return guess
    end
    queue.changed.wait()
  end
end

---Says what the ticket adds to `footing`, for those behind it.
---@param ticket workspace.Ticket
---@param footing workspace.Footing
---@param offer workspace.Footing|"conflict"|"nothing"
function queues.announce(ticket, footing, offer)
  local queue = ticket.queue
  if queue.train[1] == ticket then
    queue.tip = footing
  end
  ticket.stands_on = footing.stamp
  ticket.has_conflict = offer == "conflict"
  ticket.offer = type(offer) == "table" and offer or nil
  queue.changed.notify()
end

---Notes that the first of the train has landed.
---@param ticket workspace.Ticket
---@param commit string
---@param is_as_offered boolean
function queues.note_landing(ticket, commit, is_as_offered)
  local queue = ticket.queue
  if ticket.offer then
    queue.stamps[commit] = is_as_offered and ticket.offer.stamp or nil
    queue.was_surprised = not is_as_offered
  end
  queue.tip = queues.footing(queue, commit)
end

return queues
