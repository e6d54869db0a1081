import datetime
import json
import os
import shutil
import signal
import threading
import time
import uuid

import nbclient
import nbformat
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import rdflib
import sameas
from conftest import BIBLIOTHEQUE, EXAMPLES, LIBRARY, command, people

TRUTH = {(f"s{number}", f"r{number}") for number in range(20, 60)}


def ids(result):
    frame = result.to_pandas()
    return set(zip(frame.source_id, frame.target_id, strict=True))


@pytest.mark.parametrize("name", ["links.ttl", "links.tsv", "links.sssom.tsv"])
def test_files_are_those_of_the_command(tmp_path, name, capfd):
    command("link", LIBRARY, BIBLIOTHEQUE, "--model=none", "--min-confidence=0.9", "-o", tmp_path / name)
    result = sameas.link(LIBRARY, str(BIBLIOTHEQUE), model=None, min_confidence=0.9, output=tmp_path / f"now-{name}")
    result.write(tmp_path / f"later-{name}", report=tmp_path / "report.html")
    assert len({(tmp_path / f"{prefix}{name}").read_text() for prefix in ("", "now-", "later-")}) == 1
    assert len(result) == len(result.to_pandas()) > 5
    assert "<html" in (tmp_path / "report.html").read_text()
    assert capfd.readouterr() == ("", "")


def test_rdflib_graphs_give_the_links_of_their_files():
    graphs = [rdflib.Graph().parse(file) for file in (LIBRARY, BIBLIOTHEQUE)]
    assert ids(sameas.link(*graphs, model=None)) == ids(sameas.link(LIBRARY, BIBLIOTHEQUE, model=None))


@pytest.mark.parametrize("convert", [lambda frame: frame.set_index("id"), pl.from_pandas, pa.Table.from_pandas])
def test_a_frame_gives_the_links_of_its_file(frames, tmp_path, convert):
    staff, register = (frame.reset_index(drop=True) for frame in frames)
    staff.to_csv(tmp_path / "staff.csv", index=False)
    from_file = sameas.link(tmp_path / "staff.csv", register, model=None)
    typed = staff.assign(born=pd.to_datetime(staff.born), town=staff.town.astype("category"))
    found = sameas.link(convert(typed), convert(register), model=None)
    assert ids(found) == ids(from_file) == TRUTH
    assert found.to_polars()["confidence"].to_list() == pytest.approx(from_file.to_pandas().confidence.to_list())


def test_rows_with_no_id_are_known_by_their_position(frames):
    staff, register = (frame.drop(columns="id").astype(object) for frame in frames)
    staff.loc[0] = None
    staff.loc[1, "town"] = 'two\nlines, and a "quote"'
    staff.loc[2, "town"] = 7
    found = sameas.link(staff, register, model=None)
    assert ids(found) == {(str(number + 20), str(number)) for number in range(40)}
    assert found.explain(25, 5)["target"]["label"] == found.explain(25)["target"]["label"] == staff.name[25]


def test_floats_and_lists_are_read_as_people_write_them():
    sheet = pl.DataFrame({"name": ["Ada"], "number": [1e15], "gap": [float("nan")], "tags": [["a", None, "b"]]})
    other = pl.DataFrame({"name": ["Ada"], "number": ["1000000000000000"], "tags": ["a; b"]})
    assert sameas.link(sheet, other, model=None).to_pandas().confidence[0] == pytest.approx(
        sameas.link(other.clone(), other, model=None).to_pandas().confidence[0]
    )


def test_match_keeps_the_rows_their_types_and_their_index(frames, tmp_path):
    staff, register = frames
    sheet = staff[15:25].drop(columns="id").assign(born=lambda rows: pd.to_datetime(rows.born))
    sheet.loc[16] = None
    sameas.index(register).save(tmp_path / "register.index")
    for target in (register, sameas.index(register), sameas.Index.load(tmp_path / "register.index")):
        result = sameas.match(sheet, target, model=None, bring="town")
        found = result.to_pandas()
        pd.testing.assert_frame_equal(found[sheet.columns], sheet)
        matched = found[found.match_status == "match"]
        assert matched.match_id.to_dict() == {number: f"r{number}" for number in range(20, 25)}
        assert (matched.match_confidence > 0.5).all() and (matched.match_town == matched.town).all()
    result.write(tmp_path / "matched.csv")
    assert pd.read_csv(tmp_path / "matched.csv").match_id.dropna().to_list() == found.match_id.dropna().to_list()


@pytest.mark.parametrize("series", [pd.Series, pl.Series])
def test_a_series_is_a_sheet_and_a_tilde_is_the_home_folder(frames, tmp_path, monkeypatch, series):
    monkeypatch.setenv("HOME", str(tmp_path))
    frames[1].to_csv(tmp_path / "register.csv", index=False)
    found = sameas.match(series(frames[0].name[19:22].to_list()).rename("name"), "~/register.csv", model=None)
    assert found.to_arrow()["match_id"].to_pylist() == [None, "r20", "r21"]


def test_match_skips_the_titles_of_a_file():
    found = sameas.match(EXAMPLES / "loans.csv", BIBLIOTHEQUE, column="author", with_=["born"], model=None).to_pandas()
    assert (found.Author[0], found.match_status[0]) == ("Victor Hugo", "match")


def test_a_matcher_is_saved_and_used_as_by_the_command(tmp_path):
    command("link", LIBRARY, BIBLIOTHEQUE, "--model=none", "--save-matcher", tmp_path / "theirs.json")
    sameas.link(LIBRARY, BIBLIOTHEQUE, model=None).matcher().save(tmp_path / "ours.json")
    assert json.loads((tmp_path / "ours.json").read_text()) == json.loads((tmp_path / "theirs.json").read_text())
    matchers = (sameas.Matcher.load(tmp_path / "ours.json"), tmp_path / "theirs.json")
    first, second = (sameas.link(LIBRARY, BIBLIOTHEQUE, model=None, matcher=matcher) for matcher in matchers)
    assert len(first) > 5 and first.to_arrow() == second.to_arrow()


def test_dedupe_and_cluster(frames, tmp_path):
    staff, register = frames
    twice = sameas.dedupe(pd.concat([staff, staff[:3].assign(id=["x", "y", "z"])]), model=None)
    assert {frozenset(pair) for pair in ids(twice)} == set(map(frozenset, [("s0", "x"), ("s1", "y"), ("s2", "z")]))
    third = staff[30:35].assign(id=list("abcde"))
    clusters = sameas.cluster(staff, register, third, model=None)
    members = clusters.members().groupby("cluster").id.agg(set).to_list()
    assert {"s30", "r30", "a"} in members and {"s0"} in members
    clusters.write(tmp_path / "links.tsv", clusters=tmp_path / "members.csv")
    assert len(pd.read_csv(tmp_path / "members.csv")) == 145


def test_results_and_frames_stand_for_link_files(frames):
    found = sameas.link(LIBRARY, BIBLIOTHEQUE, model=None)
    reference = pd.read_csv(EXAMPLES / "reference.tsv", sep="\t")
    right = len(ids(found) & set(zip(reference.source, reference.target, strict=True)))
    for truth in (reference, EXAMPLES / "reference.tsv"):
        assert sameas.evaluate(found, truth).f1 == pytest.approx(2 * right / (len(found) + len(reference)))
    by_ids = pd.DataFrame(sorted(TRUTH), columns=["source", "target"])
    assert sameas.evaluate(sameas.link(*frames, model=None), by_ids, graphs=frames)["f1"] == 1
    seeds = pd.DataFrame({"source": ["s0"], "target": ["r99"]})
    assert ids(sameas.link(*frames, model=None, seeds=seeds)) == TRUTH | {("s0", "r99")}


def test_text_stays_text_in_a_notebook():
    rows = pd.DataFrame({"name": ["<script>alert(1)</script> Lovelace"], "born": ["1815-12-10"]})
    result = sameas.link(rows.assign(id="a"), rows.assign(id="b"), model=None)
    for shown in (result._repr_html_(), result.explain("a")._repr_html_()):
        assert "&lt;script&gt;" in shown and "<script>" not in shown


def test_errors_are_exceptions_in_the_terms_of_keywords(frames, tmp_path):
    (tmp_path / "broken.ttl").write_text("<urn:a> <urn:name> 'A' .\n<urn:b> <urn:name> .\n")
    failures = [
        (FileNotFoundError, "missing.ttl", tmp_path / "missing.ttl", {}),
        (sameas.InputError, "broken.ttl:2:", tmp_path / "broken.ttl", {}),
        (sameas.InputError, 'source frame:3.*id_column="none"', frames[0].assign(id="x"), {}),
        (sameas.InputError, "the column nested", pl.DataFrame({"nested": [{"a": 1}]}), {}),
        (sameas.UsageError, "between 0 and 1", LIBRARY, {"min_confidence": 2}),
        (sameas.UsageError, "'7' for 'cardinality'", LIBRARY, {"cardinality": 7}),
        (TypeError, "Did you mean min_confidence", LIBRARY, {"min_confidance": 0.9}),
        (TypeError, "source must be a path", 42, {}),
    ]
    for kind, message, source, keywords in failures:
        with pytest.raises(kind, match=message):
            sameas.link(source, BIBLIOTHEQUE, model=None, **keywords)
    with pytest.warns(UserWarning, match="broken.ttl:2"):
        assert len(sameas.link(tmp_path / "broken.ttl", BIBLIOTHEQUE, model=None, lenient=True).summary.skipped) == 1


def test_a_result_does_not_replace_its_input(tmp_path):
    source = shutil.copy(LIBRARY, tmp_path)
    with pytest.raises(sameas.UsageError, match="replace"):
        sameas.link(source, BIBLIOTHEQUE, model=None).write(source)
    assert (tmp_path / "library.ttl").read_text() == LIBRARY.read_text()


def test_work_frees_the_gil_shows_progress_and_stops_on_ctrl_c(tmp_path, capsys):
    """The source is a pipe, so the work cannot end before another Python thread has interrupted it."""
    pipe = tmp_path / "source.csv"
    os.mkfifo(pipe)
    threads = len(os.listdir("/proc/self/task"))
    was_interrupted, shown = threading.Event(), []

    def interrupt():
        with pipe.open("w") as source:
            while "load" not in "".join(shown):
                shown.append(capsys.readouterr().err)
                time.sleep(0.05)
            os.kill(os.getpid(), signal.SIGINT)
            was_interrupted.wait()
            pd.DataFrame(people(50)).to_csv(source, index=False)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        sameas.link(pipe, BIBLIOTHEQUE, model=None, output=tmp_path / "links.tsv", progress=True)
    was_interrupted.set()
    # tqdm leaves one thread of its own.
    while len(os.listdir("/proc/self/task")) > threads + 1:
        time.sleep(0.05)
    assert not (tmp_path / "links.tsv").exists()


def test_the_command_has_its_exit_statuses():
    assert command("--version").stdout.startswith("sameas ")
    assert [command(*words, check=False).returncode for words in (["link"], ["link", "no.ttl", "such.ttl"])] == [2, 1]


def test_the_notebook_runs(tmp_path):
    notebook = nbformat.read(EXAMPLES / "linking.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    links = pd.read_csv(tmp_path / "links.csv")
    assert len(links) == 5 and not links.source_label.str.contains("Pierre").any()


def test_cells_of_any_type_are_read_as_they_print():
    key = uuid.UUID(int=7)
    frame = pd.DataFrame(
        {
            "name": ["Ada Byron", "Alan Turing"],
            "born": pd.Series([datetime.datetime(1815, 12, 10), 1912], dtype=object),
            "month": pd.PeriodIndex(["1994-03", "1995-04"], freq="M"),
            "length": pd.to_timedelta([225, 60], unit="s"),
            "key": [key, uuid.UUID(int=8)],
        }
    )
    brought = sameas.match(frame[["name"]], frame, model=None, bring=["born", "month", "length", "key"]).to_pandas()
    assert list(brought["match_born"]) == ["1815-12-10", "1912"]
    assert list(brought.loc[0, ["match_month", "match_length", "match_key"]]) == ["1994-03", "0:03:45", str(key)]


def test_links_are_checked_and_updated(frames, tmp_path):
    staff, register = frames
    old = pd.DataFrame({"source": ["s20", "s21", "s22", "s23"], "target": ["r20", "r21", "r90", "r23"]})
    verdicts = sameas.check(staff, register[register["id"] != "r23"], old, model=None)
    assert list(verdicts.to_pandas()["status"]) == ["right", "right", "wrong", "gone"]
    verdicts.write(tmp_path / "verdicts.csv", report=tmp_path / "verdicts.html")
    assert verdicts.summary["counts"]["wrong"] == 1 and ",wrong," in (tmp_path / "verdicts.csv").read_text()

    links = sameas.link(staff, register, previous=old, model=None)
    assert links.changes()["change"].value_counts().to_dict() == {"added": 37, "removed": 1}

    # Only links between IRIs can be in a store, and be deleted from it.
    crossed = links.to_pandas()[["source", "target"]]
    crossed.loc[0, "target"] = crossed.loc[1, "target"]
    links = sameas.link(staff, register, previous=crossed, model=None)
    links.write(tmp_path / "links.nq", graph="urn:links", annotate=True, changes=tmp_path / "changes.ru")
    assert "<urn:links>" in (tmp_path / "links.nq").read_text()
    assert "DELETE DATA { GRAPH <urn:links>" in (tmp_path / "changes.ru").read_text()


def test_hints_are_keywords_and_synonyms_may_be_a_frame():
    stock, supplier = (pd.read_csv(EXAMPLES / name, dtype=str) for name in ("stock.csv", "supplier.csv"))
    elements = pd.DataFrame({"short": ["He", "Fe"], "long": ["helium", "iron"]})
    linked = sameas.link(stock, supplier, model=None, synonyms=elements, ignore_property=["lot", "grams"])
    assert {("A1", "S-10"), ("A4", "S-13")} <= ids(linked)
    keyed = sameas.link(stock, supplier, model=None, key={"lot": "batch"}, compare="grams=weight within 1%")
    assert ids(keyed) == set(zip(stock.id, supplier.id[[0, 1, 2, 3, 4, 5, 7, 6]], strict=True))


def test_the_command_starts_itself_for_each_run_of_a_benchmark(tmp_path):
    for name, file in {
        "source.ttl": LIBRARY,
        "target.ttl": BIBLIOTHEQUE,
        "reference.tsv": EXAMPLES / "reference.tsv",
    }.items():
        shutil.copy(file, tmp_path / name)
    command("benchmark", tmp_path, "--model=none", "--runs", tmp_path / "runs", "-o", tmp_path / "results.csv")
    ours, baseline = pd.read_csv(tmp_path / "results.csv").f1[:2]
    assert ours > baseline > 0
