"""Write bash and zsh completion for both commands, from their parsers.

Usage: python packaging/completion.py BASH_FOLDER ZSH_FOLDER
"""

import argparse
import sys
from pathlib import Path

import shtab

sys.path.insert(0, str(Path(__file__).parent.parent))
from wifiadapt.cli import ctl, service

# By an argument's metavar, or else its name.
COMPLETERS = dict.fromkeys(("FILE", "OUT", "OUT.csv", "RECORDING"), shtab.FILE) | {
    "NAME": {"bash": "_wifiadapt_interfaces", "zsh": "_net_interfaces"},
    "command": {"bash": "_wifiadapt_commands", "zsh": "_normal"},
}
PREAMBLE = {
    "bash": """
_wifiadapt_interfaces() { compgen -W "$(command ls /sys/class/net)" -- "$1"; }
_wifiadapt_commands() { compgen -c -- "$1"; }
"""
}
# Debian 12's shtab, 1.5.5, would offer only the first of each list of choices.
REPAIRS = {
    '"${current_action}_choices"': '"${current_action}_choices[@]"',
    '$(compgen -W "${current_action_choices}"': '$(IFS=" "; compgen -W "${current_action_choices}"',
}


def mark(parser):
    for action in parser._actions:
        if completer := COMPLETERS.get(action.metavar or action.dest):
            action.complete = completer
        if isinstance(action, argparse._SubParsersAction):
            for each in action.choices.values():
                mark(each)


for parser in (service.build_parser(), ctl.build_parser()):
    mark(parser)
    for folder, shell, prefix in zip(sys.argv[1:], ("bash", "zsh"), ("", "_"), strict=True):
        Path(folder).mkdir(parents=True, exist_ok=True)
        script = shtab.complete(parser, shell, preamble=PREAMBLE)
        for wrong, right in REPAIRS.items():
            script = script.replace(wrong, right)
        Path(folder, prefix + parser.prog).write_text(script + "\n")
