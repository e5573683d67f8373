"""Copies IR without the bodies of its unlikely branches, where a kernel rescales in scalars."""

import re
import sys

UNLIKELY = r"^( *)(%\w+) = llvm\.intr\.expect .*\n.*scf\.if \2 .*\n(\1 .*\n)*"
sys.stdout.write(re.sub(UNLIKELY, "", sys.stdin.read(), flags=re.MULTILINE))
