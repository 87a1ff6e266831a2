"""`python -m nnlv_ref` is `nnlv`."""

from nnlv_ref.cli import main

main()
