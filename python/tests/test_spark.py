"""A small version of benches/spark.py: two executor processes and eight partitions."""

import random
import threading
import time

import psutil
import pyarrow as pa
import pytest
import sameas
import sameas.spark
from conftest import people
from pyspark.sql import SparkSession
from sameas.spark import records, resolving
from sameas.spark.triples import read_triples
from sameas.spark.workspace import Workspace

PEOPLE = 2400


@pytest.fixture(scope="module")
def spark():
    settings = {
        "spark.master": "local-cluster[2,1,1024]",
        "spark.sql.shuffle.partitions": "4",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
    }
    session = SparkSession.builder.config(map=settings).getOrCreate()
    yield session
    session.stop()


def graph(side, numbers):
    """A fifth of the people have one name. The papers have no text, and only their authors tell them apart."""
    everyone, triples = people(PEOPLE), []
    name, born, town, author = ("name", "born", "town", "author") if side == "a" else ("label", "birth", "city", "by")
    for number in numbers:
        person, iri = everyone[number], f"<urn:{side}:person:{number * (7 if side == 'a' else 11)}>"
        called = "John Smith" if number % 5 == 0 else person["name"]
        triples += [(iri, name, f'"{called}"'), (iri, born, f'"{person["born"]}"'), (iri, "home", f"_:b{number}")]
        triples += [(f"_:b{number}", town, f'"{person["town"]}"')]
        triples += [(f"<urn:{side}:paper:{number // 4 * (7 if side == 'a' else 11)}>", author, iri)]
    return [(subject, f"<http://example.org/{side}#{predicate}>", value) for subject, predicate, value in triples]


def write(path, triples):
    path.write_text("".join(" ".join(triple) + " .\n" for triple in triples))
    return path


def executors():
    family = psutil.Process().children(recursive=True)
    alive = (process for process in family if process.status() != psutil.STATUS_ZOMBIE)
    return [process for process in alive if "CoarseGrainedExecutorBackend" in " ".join(process.cmdline())]


def test_the_links_are_as_good_as_one_machines_although_an_executor_dies(spark, tmp_path):
    # The source is the larger graph. The target has one record twice.
    source, target = graph("a", range(1800)), graph("b", range(800, PEOPLE))
    for side, triples, count in (("a", source, 1), ("b", target, 3)):
        for copy in range(count):
            triples += [(f"<urn:{side}:ada{copy}>", triples[0][1], '"Ada Lovelace"')]
            triples += [(f"<urn:{side}:ada{copy}>", triples[1][1], '"1815-12-10"')]
    files = write(tmp_path / "a.nt", source), write(tmp_path / "b.nt", target)
    truth = {(f"urn:a:person:{number * 7}", f"urn:b:person:{number * 11}") for number in range(800, 1800)}
    truth |= {(f"urn:a:paper:{number * 7}", f"urn:b:paper:{number * 11}") for number in range(200, 450)}
    copies = {("urn:a:ada0", f"urn:b:ada{copy}") for copy in range(3)}
    killed = []

    def kill_an_executor():
        while not list(tmp_path.glob("*/*-scores-1/_temporary/*/task_*")):
            time.sleep(0.05)
        killed.append(executors()[0])
        killed[0].kill()

    threading.Thread(target=kill_an_executor, daemon=True).start()
    frame = spark.createDataFrame(target, "subject string, predicate string, object string")
    linked = sameas.spark.link(files[0], frame, work=tmp_path, partitions=8, model=None)

    def pairs(table):
        return set(zip(table["source"].to_pylist(), table["target"].to_pylist(), strict=True))

    def f1(found):
        return 2 * len(found & (truth | copies)) / (len(found) + len(truth | copies))

    found, alone = pairs(linked.links.toArrow()), pairs(sameas.link(*files, model=None, kind="instance").to_arrow())
    assert killed and not killed[0].is_running()
    assert f1(found) > 0.97 and f1(found) >= f1(alone) - 0.01
    assert copies <= found
    assert linked.entities == (1800 + 450 + 1, 1600 + 400 + 3)
    sizes = spark.read.parquet(*map(str, tmp_path.glob("*/*-partition"))).groupBy("partition").count()
    counts = [count for partition, count in sizes.collect() if partition >= 0]
    assert len(counts) == 8 and max(counts) < 1.3 * min(counts)


def nested(side, numbers):
    """People with their names on nodes, and their birth dates on events that point to them."""
    everyone, triples = people(PEOPLE), []
    for number in numbers:
        kinds = ("person", "name", "birth", "span")
        person, name, birth, span = (f"<urn:{side}:{kind}:{number * 7919 % 10007}>" for kind in kinds)
        called = "John Smith" if number % 5 == 0 else everyone[number]["name"]
        triples += [
            (node, records.TYPE, f"<urn:{kind}>") for node, kind in zip((person, name, birth, span), kinds, strict=True)
        ]
        triples += [(person, "<urn:known-as>", name), (name, "<urn:value>", f'"{called}"'), (birth, "<urn:of>", person)]
        triples += [(birth, "<urn:when>", span), (span, "<urn:day>", f'"{everyone[number]["born"]}"')]
    return triples


def test_a_nested_graph_is_linked_by_its_records(spark, tmp_path):
    flat = [triple for triple in graph("b", range(200, 600)) if triple[1].endswith(("#label>", "#birth>"))]
    flat += [("<urn:b:person:6589>", "<urn:note>", f'"note {number}"') for number in range(600)]
    files = write(tmp_path / "a.nt", nested("a", range(400))), write(tmp_path / "b.nt", flat)
    with pytest.warns(UserWarning, match="more than 500 triples.*: 1"):
        linked = sameas.spark.link(*files, work=tmp_path, partitions=2, rounds=1, model=None)
    assert list(map(tuple, linked.cut.collect())) == [("target", "urn:b:person:6589")]
    truth = {(f"urn:a:person:{number * 7919 % 10007}", f"urn:b:person:{number * 11}") for number in range(200, 400)}
    assert linked.entities == (400, 400)
    assert {(link.source, link.target) for link in linked.links.collect()} == truth


def test_a_sample_shows_the_same_parts_as_the_whole_graph(spark, tmp_path, monkeypatch):
    # Nameless members point to a few large clubs, and so are no parts of those.
    members = [(f"<urn:member:{number}>", "<urn:in>", f"<urn:club:{number % 4}>") for number in range(600)]
    members += [(member, "<urn:since>", f'"{1900 + number % 90}"') for number, (member, _, _) in enumerate(members)]
    members += [(f"<urn:club:{number}>", "<urn:label>", f'"Club {number}"') for number in range(4)]
    triples = spark.createDataFrame(
        nested("a", range(600)) + members, "subject string, predicate string, object string"
    )
    workspace = Workspace(spark, tmp_path)
    whole = set(records.flatten(workspace, triples, "whole").collect())
    monkeypatch.setattr(records, "MAX_STUDIED_TRIPLES", 100)
    assert set(records.flatten(workspace, triples, "sampled").collect()) == whole
    assert len({triple.subject for triple in whole}) == 600 + 600 + 4


def test_files_and_frames_give_the_same_triples(spark, tmp_path):
    workspace = Workspace(spark, tmp_path)
    rows = [("urn:a", "urn:name", '"Weird" Zoë\\\n'), ("urn:a", "urn:knows", "http://example.org/b")]
    spark.createDataFrame([*rows, ("urn:a", "urn:born", None)], "s string, p string, o string").write.parquet(
        str(tmp_path / "triples")
    )
    lines = [
        "\ufeff# people",
        r'<urn:a> <urn:name> "\"Weird\" Zo\u00EB\\\n" .',
        "",
        "<urn:a>\t<urn:knows> <http://example.org/b>.",
    ]
    (tmp_path / "a.nt").write_bytes("\r\n".join(lines).encode())
    from_file, from_frame = (
        read_triples(workspace, tmp_path / name, "source", False)[0] for name in ("a.nt", "triples")
    )
    assert len(set(from_file.collect())) == 2 and set(from_file.collect()) == set(from_frame.collect())

    for name in ("x.nt", "y.nt"):
        (tmp_path / name).write_text('_:b <urn:name> "A" .\n<urn:b> <urn:name> "not closed .\n')
    files = [tmp_path / "x.nt", tmp_path / "y.nt"]
    with pytest.raises(sameas.InputError, match="x.nt.*not closed.*lenient=True"):
        read_triples(workspace, files, "source", False)
    triples, skipped = read_triples(workspace, files, "source", True)
    assert (skipped, triples.select("subject").distinct().count()) == (2, 2)


@pytest.mark.parametrize("ties_in_one_task", [0, 1000])
def test_resolving_by_component_equals_resolving_all_at_once(spark, tmp_path, monkeypatch, ties_in_one_task):
    monkeypatch.setattr(resolving, "MAX_TIES_IN_ONE_TASK", ties_in_one_task)
    monkeypatch.setattr(resolving, "PAIRS_PER_TASK", 40)
    draw = random.Random(1)
    # Chains of up to twenty rivals.
    pairs = [
        (f"a{number}", f"b{number + step}") for number in range(200) for step in (0, 1) if step == 0 or number % 20
    ]
    evidence = [(draw.randint(0, 12) / 4, 1.0, draw.randint(-4, 4) / 4, 0.0, 0.0) for _ in pairs]
    table = pa.table(
        [[[pair[side]] for pair in pairs] for side in (0, 1)] + list(map(list, zip(*evidence, strict=True))),
        schema=sameas.spark.scoring.SCORED,
    )
    links = resolving.resolve(Workspace(spark, tmp_path), spark.createDataFrame(table)).collect()
    expected = {pair: p for pair, p in zip(pairs, sameas._native.resolve(pairs, evidence), strict=True) if p > 0.01}
    assert {(link.left, link.right): link.probability for link in links} == pytest.approx(expected, abs=1e-5)
