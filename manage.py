#!/usr/bin/env python
"""`python manage.py X` is `cutcard X`."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parent / "platform"))
    from cutcard.cli import main

    main()
