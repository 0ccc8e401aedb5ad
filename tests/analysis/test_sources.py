import csv
import io
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st
from support.studies import always, episode, never, study

from resume.analysis import cells, csv_in
from resume.analysis.csv_out import write_episodes
from resume.analysis.sources import load
from resume.errors import UsageError
from resume.rundir.manifest import Manifest
from resume.rundir.records import Label
from resume.rundir.store import Run
from resume.study.model import Study

HERE = Path(__file__).parent
CLEAN = (HERE / "clean.csv").read_text(encoding="utf-8")
HEADER, *LINES = CLEAN.splitlines(keepends=True)


def save(folder, content):
    path = folder / "episodes.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def make_run(path, episodes, prompts="1", tasks="1", **keys):
    manifest = Manifest(
        study=Study(**keys), packages={}, task_versions={"t0": tasks}, prompt_versions={"actor": prompts}
    )
    with Run.claim(path, manifest) as run:
        for e in episodes:
            run.add(e.model_copy(update={"fork": run.fork_for(e.key)}))
    return path


@pytest.mark.parametrize("name", ["clean", "spreadsheet", "dataframe"])
def test_the_samples_give_their_known_answers(name):
    found = [(row.memory, round(row.resumability, 4)) for row in load([HERE / f"{name}.csv"]).rows]
    assert found == [("baseline", value) for value in (0.25, 0.375, 0.375, 0.3333)] + [
        ("notes-é", value) for value in (0.8571, 1.0, 0.8571, 0.9048)
    ]


VARIANTS = {
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "padding": CLEAN.replace(",", " ,\xa0"),
    "bars": CLEAN.replace(",", "|"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "all quoted": "".join('"' + line.replace(",", '", "') + '"\n' for line in CLEAN.splitlines()),
    "title and comments": 'sep=,\n"Pilot; 5" screens\n\n' + CLEAN + ",,,\n\n# end\n",
    "joined files": HEADER + "".join(LINES[:8]) + "\ufeff" + HEADER + "".join(LINES[8:]),
    "reversed columns": "".join(",".join(line.split(",")[::-1]) + "\n" for line in CLEAN.splitlines()),
    "missing as NA": CLEAN.replace(",,,", ",NA,NA,").replace(",,", ",nan,"),
    "capitals": CLEAN.replace("wipe", "Wipe").replace(",ok,1", ",OK,Yes").replace("success", "SUCCESS"),
    "decimal commas": CLEAN.replace(",", ";").replace(";25;", ";0,25;").replace(";ok;1", ";ok;1,0"),
    "errors with no outcome": CLEAN.replace("error,0", "error,"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, name):
    assert load([save(tmp_path, VARIANTS[name])]) == load([HERE / "clean.csv"])


START = HEADER + "web,m,a,t,0,control,,,ok,1\n"
FAULTS = {
    START + "web,m,a,t,0,control,,,ok,0\n": "line 3: the control .* is a duplicate of line 2",
    "Title\n\n" + START + "web,m,a,t,1,wipe,25,,ok,0\n": "line 5: the wipe at 25% .* has no control",
    START + "web,m,a,t,0,wipe,25,,ok,0.5\n": "line 3: success is '0.5'; write 1 or 0",
    START + "web,m,a,t,0,wipe,25,,ok,\n": "line 3: success is empty",
    START + "web,m,a,t,0,wipe,25,,timeout,0\n": "line 3: status is 'timeout'",
    START + "web,m,a,t,0,wiped,25,,ok,0\n": "line 3: arm is 'wiped'",
    START + "web,m,a,t,0,wipe,,,ok,0\n": "line 3: the wipe needs a cut",
    START + "web,m,a,t,0,wipe,100,,ok,0\n": "line 3: cut is '100'",
    START + "web,m,a,t,0,wipe,1.0,,ok,0\n": "1% or 100%",
    START + "web,m,a,t,0,wipe,25,belief,ok,0\n": "line 3: field is filled in",
    START + "web,m,A,t,1,control,,,ok,0\n": "line 3: memory is 'A' here but 'a' on line 2",
    START + "web,m,a,b,t,1,control,,,ok,0\n": "line 3: the row has 11 cells",
    START + "web,m,a": "line 3: the row has 3 cells",
    START.replace("success", "success,note").replace("ok,1", 'ok,1,"oops') + LINES[0]: "line 2: .*quotation mark",
    START.replace("success", "success,score").replace("ok,1", "ok,1,87"): "score is '87'.*rename the column",
    START.replace("success", "success,Seed"): "two columns named seed",
    START.replace("status", "state"): "lacks the column status",
    HEADER: "no episodes",
    "": "no header",
    HEADER + "".join(f"web,m,{n},t,0,control,,,ok,1\n" for n in range(101)): "line 102: more than 100 formats",
}


@pytest.mark.parametrize(("content", "message"), FAULTS.items(), ids=FAULTS.values())
def test_a_fault_is_named_with_its_line(tmp_path, content, message):
    with pytest.raises(UsageError, match=message):
        load([save(tmp_path, content)])


def test_a_workbook_is_told_from_a_table(tmp_path):
    with zipfile.ZipFile(tmp_path / "episodes.xlsx", "w", zipfile.ZIP_DEFLATED) as workbook:
        workbook.writestr(zipfile.ZipInfo("xl/worksheets/sheet1.xml"), HEADER, zipfile.ZIP_DEFLATED)
    with pytest.raises(UsageError, match="save it as CSV"):
        load([tmp_path / "episodes.xlsx"])


@pytest.mark.parametrize(("limit", "message"), [("MOST_BYTES", "larger than"), ("MOST_EPISODES", "more than 10 ")])
def test_size_limits(monkeypatch, limit, message):
    monkeypatch.setattr(csv_in, limit, 10)
    with pytest.raises(UsageError, match=message):
        load([HERE / "clean.csv"])


def test_numbers_with_separators():
    assert [cells.integer(text) for text in ("1,234", "1.234", "1 000", "1,000,000", "12.0", "9" * 20)] == [
        *(1234, 1234, 1000, 10**6, 12, 10**20 - 1)
    ]
    assert [cells.number(text) for text in ("0,125", "$1.125", "1,234.5", "1.234,5", "1e-05")] == [
        *(0.125, 1.125, 1234.5, 1234.5, 1e-5)
    ]
    for read, text in ((cells.integer, "1.000"), (cells.number, "1,234")):
        with pytest.raises(ValueError, match="thousands or decimals"):
            read(text)


NAMES = st.text("=+-@'\",;#\\ é日aN\n", min_size=1, max_size=6).filter(lambda name: name == name.strip())


@settings(derandomize=True, max_examples=80, deadline=None, database=None)
@given(name=NAMES, cost=st.floats(0, 1e6), seed=st.integers(-5, 2**64))
def test_our_own_table_reads_back_exactly_and_holds_no_formula(tmp_path_factory, name, cost, seed):
    task = {"env": name, "memory": name, "template": name, "seed": seed, "cost": cost, "condition": "relay=2"}
    label = Label(mode="goal_drift", steps=(3, 4), reason=name)
    episodes = [
        episode(**task, score=1 / 3, steps=1000, progress="steps"),
        episode("wipe", 1, False, **task, reached=False, labels=(label,), unjudged=("goal_drift", "repeat_loop")),
        episode("ablate", 99, False, **task, field="a+b", status="error", error="-x\ny"),
    ]
    write_episodes(episodes, text := io.StringIO())
    assert load([save(tmp_path_factory.mktemp("table"), text.getvalue())]).episodes == episodes
    written = (cell for row in csv.reader(io.StringIO(text.getvalue())) for cell in row if cell != str(seed))
    assert not any(cell.startswith(tuple("=+-@")) for cell in written)


def test_runs_merge_into_one_ranking(tmp_path):
    runs = [make_run(tmp_path / "a", study(always, memory="a")), make_run(tmp_path / "b", study(never, memory="b"))]
    assert [(row.memory, row.rank) for row in load(runs).rows if row.cut == "all"] == [("a", 1), ("b", 2)]


@pytest.mark.parametrize(
    ("change", "message"),
    [({"prompts": "2"}, "actor's prompt"), ({"max_steps": 6}, "cap on steps"), ({"screenshots": False}, "screenshots")],
)
def test_unlike_runs_are_refused_only_if_they_would_share_a_table(tmp_path, change, message):
    first = make_run(tmp_path / "a", [episode()])
    with pytest.raises(UsageError, match=message):
        load([first, make_run(tmp_path / "b", [episode(seed=1)], **change)])
    assert len(load([first, make_run(tmp_path / "c", [episode(backbone="other")], **change)]).episodes) == 2


def test_two_versions_of_a_template_are_refused(tmp_path):
    runs = [make_run(tmp_path / version, [episode(seed=int(version), task_version=version)]) for version in "12"]
    with pytest.raises(UsageError, match="template t0 of web appears as versions 1 and 2"):
        len(load(runs).rows)


def test_a_task_in_two_runs_is_refused_or_taken_whole_from_the_first(tmp_path):
    first = make_run(tmp_path / "a", study(always, templates=1, seeds=1))
    second = make_run(tmp_path / "b", study(never, templates=1, seeds=2, cuts=(25, 50)))
    with pytest.raises(UsageError, match="--keep-first"):
        load([first, second])
    kept = [(e.seed, e.cut, e.success) for e in load([first, second], keep_first=True).episodes if e.cut]
    assert kept == [(0, 50, True), (1, 25, False), (1, 50, False)]
