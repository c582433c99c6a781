"""`python -m gridrace` is the program, for where its folder is not on the PATH."""

import os
import sys

from gridrace_analysis.program import program

os.execv(program(), ["gridrace", *sys.argv[1:]])
