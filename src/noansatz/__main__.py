"""`python -m noansatz`."""

from noansatz.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
