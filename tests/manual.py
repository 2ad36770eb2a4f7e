"""Run what the manual shows."""

import re
import subprocess
import sys


def snippets(language, pages):
    pattern = re.compile(rf"```{language}\n(.*?)```", re.DOTALL)
    return [code for page in pages for code in pattern.findall(page.read_text(encoding="utf-8"))]


def robust_sgd(*arguments, cwd=None):
    command = [sys.executable, "-m", "robust_sgd", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
