"""Plugins of Claude Code, Codex, Cursor and Gemini CLI. Matcha reads their folders and installs nothing."""
