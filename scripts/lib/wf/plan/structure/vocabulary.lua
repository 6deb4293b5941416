-- What the words of a heading say about the text under it. A word that is missing here costs a hint, never a plan:
-- units are found by their numbering, and these words only weigh one run of them against another.

local vocabulary = {}

---@alias plan.Topic
---| "criteria" # How the result is judged.
---| "aside" # Expressly not this plan's work.
---| "testing" # Criteria in a plan, but work in a to-do list.
---| "outline" # The work in brief, or by file.
---| "work"
---| "context"

---A regular expression for any of the words. A Latin word must be whole, unless it ends in `*`; `_` is a space.
---@param words string
---@return string
local function any_of(words)
  local patterns = {}
  for word in words:gmatch("[^ \n]+") do
    local stem, is_open = word:gsub("%*$", "")
    local before = stem:find("^%a") and [[(?-u:\b)]] or ""
    local after = is_open == 0 and stem:find("[%a?]$") and [[(?-u:\b)]] or ""
    table.insert(patterns, before .. stem:gsub("_", "[ -]") .. after)
  end
  return "(?i:" .. table.concat(patterns, "|") .. ")"
end

local CRITERIA = [[
  verification verify acceptance criteria definition_of_done done_when success_metrics test_plan test_cases how_to_test
  manual_test* manual_qa qa smoke_test* (?:testing|test|validation|review|quality|final|merge|release)_(?:checklist|checks)
  validation_(?:and|steps|plan|commands) ^validation$ success_validation quality_gates?
  verifica[cçz]* v[ée]rification verifi[kz]* crit[eéè]r* akzeptanz* erfolgskriterien abnahme* критери* проверк* приёмк*
  検証 受け入れ 完了条件 完了基準 確認方法 動作確認 验收 验证 驗收 驗證 成功标准 检查点 검증 완료_(?:조건|기준)
]]
local ASIDE = [[
  out_of_scope non_goals? not_in_scope not_(?:included|changing|doing) open_questions? prerequisites? rollback to_reproduce
  reproduction repro_steps alternatives? options_considered decision_log fuera_de fora_d[eo] 対象外 スコープ外 回滚 非目标
]]

---The first topic that has a word in the title is the title's.
---@type [plan.Topic, string][]
local TOPICS = {
  { "criteria", any_of(CRITERIA) },
  { "aside", any_of(ASIDE) },
  { "testing", any_of("testing tests? testes pruebas тест* テスト 测试 測試 테스트") },
  {
    "context",
    any_of([[
      current existing future follow_ups? notes considerations risks? decisions? how_it_works what_changed
      atual actual текущ* 現状 现状 将来 注意 风险
    ]]),
  },
  {
    "outline",
    any_of([[
      order sequenc* files? next_steps? concrete_steps ^checklist$ summary timeline estimates? priorit* ordem orden reihenfolge arquivos archivos
      fichiers dateien порядок файл* 順序 ファイル 次の 顺序 文件 下一步 순서 파일
    ]]),
  },
  {
    "work",
    any_of([[
      implement* impl[ée]ment* changes? steps? tasks? to_?dos? plan work milestones? roadmap phases? breakdown execution
      fix fixes progress action_items stories checklist backlog umsetzung* schritte aufgaben änderungen pasos passos tareas
      tarefas cambios mudanças alterações etapas étapes tâches modifi* plano реализаци* шаги задачи этапы план изменени*
      実装 手順 タスク 変更 作業 計画 ステップ 实施 实现 實作 步骤 步驟 任务 计划 修改 改动 구현 작업 단계 변경 계획
    ]]),
  },
  { "outline", any_of("approach solution strategy proposal scope deliverables 方針 方案") },
  {
    "context",
    any_of([[
      context* background overview introduction purpose goals? objectives? motivation problem* requirements? constraints
      assumptions architecture design analysis findings root_causes? references? dependencies principles concepts? flow
      examples? appendix glossary conclusion benefits rules usage objetivos? resumen resumo ziel* kontext hintergrund risiken
      архитектур* цел[ьи] контекст обзор 背景 概要 目的 設計 参考 要件 目标 概述 设计 架构 分析 需求 개요 배경 목표 설계
    ]]),
  },
}

---Titles that are nothing but the name of a part that plans have, and so are no unit even among units.
local FRAME = "^(?i:final |manual |end.to.end )?"
  .. any_of([[
    verification acceptance_criteria success_criteria definition_of_done context background overview summary goals? risks
    notes out_of_scope non_goals open_questions references verificación verificação vérification verifikation 検証 验证 검증
  ]])
  .. "(?i: steps| checklist| plan)?$"

local UNIT = "^"
  .. any_of([[
    phase step stage milestone story user_story part week day session sprint track task todo iteration pr commit slice
    batch wave chunk change fix unit workstream work_package wp m us fase etapa étape paso passo parte partie semana semaine
    tarea tarefa tâche hito schritt teil woche aufgabe meilenstein krok etap stap steg bước langkah adım шаг этап фаза часть
    задача неделя ステップ フェーズ タスク 手順 段階 步骤 步驟 步 阶段 階段 任务 周 部分 단계
  ]])
  .. "$"
local NOT_A_UNIT = "^"
  .. any_of([[
    option alternative approach decision adr risk question q scenario example case test test_case finding appendix figure
    table assumption constraint principle rule opción opção вариант 案 判断 方案
  ]])
  .. "$"

---A title without its number, its decoration and any remark in brackets.
---@param title string
---@return string
function vocabulary.bare(title)
  title = wf.text
    .head(title, 200)
    :gsub("%b()", " ")
    :gsub("%[[%u ]+%]", " ")
    :gsub("`[^`]*`", "code")
    :gsub("[\xE2\xF0][\x80-\xBF]+", " ")
  title = title:gsub("\u{fe0f}", ""):gsub("\u{a0}", " "):gsub("^[%s%p%d]+", ""):gsub("[%s%p]+$", "")
  return title
end

---@param title string
---@return plan.Topic?
---@return string? word The one that says so, in lower case.
function vocabulary.topic(title)
  title = vocabulary.bare(title)
  for _, topic in ipairs(TOPICS) do
    local found = wf.re.find(title, topic[2])
    if found then
      return topic[1], found.text:lower()
    end
  end
end

---@param title string
---@return boolean
function vocabulary.is_frame(title)
  return wf.re.find(vocabulary.bare(title), FRAME) ~= nil
end

---Whether things that are counted with this noun are work. Nil if it could be either.
---@param noun string
---@return boolean?
function vocabulary.is_unit(noun)
  if wf.re.find(noun, UNIT) then
    return true
  elseif wf.re.find(noun, NOT_A_UNIT) then
    return false
  end
end

return vocabulary
