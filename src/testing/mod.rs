//! The scripted agents, virtual clock and coverage behind `wf test`.
