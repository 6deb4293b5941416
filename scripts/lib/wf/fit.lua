-- Fitting the coefficients of a linear formula to measurements.

local fit = {}

-- Far more than a few coefficients need to settle.
local SWEEPS = 500

---@class fit.Row
---@field terms number[] What multiplies each coefficient.
---@field measured number

---@param row fit.Row
---@param coefficients number[]
---@return number
local function predict(row, coefficients)
  local sum = 0
  for index, term in ipairs(row.terms) do
    sum = sum + term * coefficients[index]
  end
  return sum
end

---@param rows fit.Row[]
---@param coefficients number[]
---@return number percent The mean of the errors, each as a share of what was measured.
function fit.mean_error(rows, coefficients)
  local sum = 0
  for _, row in ipairs(rows) do
    sum = sum + math.abs(predict(row, coefficients) - row.measured) / row.measured
  end
  return 100 * sum / #rows
end

---Least squares of those errors, by coordinate descent, with no coefficient below zero.
---@param rows fit.Row[]
---@param start number[]
---@param free integer[] The positions of the coefficients that may change.
---@return number[]
function fit.least_squares(rows, start, free)
  local coefficients = { table.unpack(start) }
  for _ = 1, SWEEPS do
    for _, index in ipairs(free) do
      local pull, weight = 0, 0
      for _, row in ipairs(rows) do
        local term = row.terms[index] / row.measured
        pull = pull + term * (1 - predict(row, coefficients) / row.measured)
        weight = weight + term * term
      end
      coefficients[index] = math.max(coefficients[index] + pull / weight, 0)
    end
  end
  return coefficients
end

return fit
