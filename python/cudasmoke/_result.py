"""The parts of a record that a notebook shows, with their types."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from ._display import as_html, as_text

Verdict = Literal["passed", "failed", "inconclusive"]
Status = Literal["passed", "failed", "crashed", "timed-out", "blocked", "skipped"]
Severity = Literal["error", "warning", "note"]


@dataclass(frozen=True)
class Fix:
    text: str
    commands: list[str]
    verified: bool  #: the stages were run again with it, and passed
    trial: str  #: what happened when it was tried; empty if it was not


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    summary: str
    evidence: list[str]
    fix: Fix


@dataclass(frozen=True)
class Stage:
    name: str
    device: str  #: the GPU's UUID; empty when none could be reached
    status: Status
    reason: str  #: why it did not pass
    work: str  #: what it computes


@dataclass(frozen=True, repr=False)
class Result:
    """One check. It is true only if the check passed."""

    verdict: Verdict
    findings: list[Finding]
    stages: list[Stage]
    record: dict[str, Any]  #: all that `cudasmoke --format json` printed

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Result:
        findings = [
            pick(Finding, {**finding, "fix": pick(Fix, finding["fix"])})
            for finding in record["findings"]
        ]
        stages = [pick(Stage, stage) for stage in record["stages"]]
        return cls(record["verdict"], findings, stages, record)

    def __bool__(self) -> bool:
        return self.verdict == "passed"

    def __repr__(self) -> str:
        return as_text(self)

    def _repr_html_(self) -> str:
        return as_html(self)


def pick(kind: Any, keys: dict[str, Any]) -> Any:
    """Records gain keys, so those that the dataclass lacks are left out."""
    return kind(**{name: keys[name] for name in kind.__dataclass_fields__})
