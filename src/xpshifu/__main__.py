"""`python -m xpshifu`."""

from xpshifu.cli import main

raise SystemExit(main())
