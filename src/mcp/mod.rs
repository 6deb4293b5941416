//! Tools written in Lua, served to an agent over MCP.
