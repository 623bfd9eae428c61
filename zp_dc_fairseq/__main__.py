"""`python -m zp_dc_fairseq` is `zp-dc`, for a checkout that is not installed."""

import sys

from zp_dc_fairseq.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
