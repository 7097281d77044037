import sys

from RFTimeSeriesLogic.cli.main import main

sys.exit(main())
