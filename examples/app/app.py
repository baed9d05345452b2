"""The entry of a Hub Space. On your own machine, run `amr app`. AMR_MODEL names another folder or hub model."""

import os

from amr_sarcasm import Scorer
from amr_sarcasm.app.page import serve

serve(lambda: Scorer(os.environ.get("AMR_MODEL") or None))
