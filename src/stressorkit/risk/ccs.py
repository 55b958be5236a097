"""The mental health groups of the Clinical Classifications Software."""

import functools
import re
from importlib.resources import files

from stressorkit.formats.codes import DIAGNOSIS

# An approximation of the CCS groups, chosen by the codes' titles. The first that fits is taken.
_ICD9_CCS = {
    657: "296|3004|311|29383", 660: "291|303|3050", 661: "292|304|305[2-9]", 651: "300[023]|308|30981", 650: "309",
    656: "3123", 652: "31[24]|31381", 653: "290|293[01]|294|310", 654: "31[5789]", 655: "299|313", 658: "301",
    659: "29[578]", 663: "3051", 670: "29|3[01]",
}  # fmt: skip


def ccs_group(code: str) -> int | None:
    """A diagnosis's group among the mental health categories of the Clinical Classifications Software."""
    if code.startswith(prefix := f"{DIAGNOSIS}/ICD9/"):
        return next((group for group, start in _ICD9_CCS.items() if re.match(start, code.removeprefix(prefix))), None)
    return _icd10_groups().get(code)


@functools.cache
def _icd10_groups() -> dict[str, int]:
    lines = files("stressorkit.risk").joinpath("ccs_icd10cm.tsv").read_text("utf-8").splitlines()[1:]
    return {f"{DIAGNOSIS}/ICD10/{code}": int(group) for code, group in map(str.split, lines)}
