"""What two runs that should be the same can be compared by."""

import re


def figures_in(sca):
    """The scalars and the histograms of a result file's text."""
    return re.findall(r"^(?:scalar|field|bin)\b.*", sca, re.MULTILINE)


def events_in(output):
    return int(re.findall(r"event #(\d+)", output)[-1])
