"""What every check is: the keys that it takes from a claim, and a verdict."""

from abc import abstractmethod
from typing import ClassVar

from nnlv_ref.audit.printed import Section
from nnlv_ref.audit.scope import Scope
from nnlv_ref.audit.verdicts import Outcome


class Check(Section):
    """`model` and `data` may be left out where the spec has only one."""

    model: str | None = None
    data: str | None = None
    trains: ClassVar[bool] = False  # whether --quick leaves it out

    @abstractmethod
    def judge(self, scope: Scope) -> Outcome: ...
