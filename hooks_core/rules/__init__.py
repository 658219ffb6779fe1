"""Rules such as `Bash(git push *)` and `Edit(src/**)`: a hook's `if`, and deny, ask and allow rules."""

from hooks_core.rules.files import FileRule, file_rules, read_denial
from hooks_core.rules.syntax import Rule, parse_rule

__all__ = ["FileRule", "Rule", "file_rules", "parse_rule", "read_denial"]
