"""`split=time`: the past trains, and the latest nodes test."""

import shutil
from pathlib import Path

import numpy as np
import pandas
import pytest
from helpers import CSV, configure, load, numbers, result_in, tables

from gnnrun.data.splits import draw_split
from gnnrun.errors import GnnrunError

BY_TIME = (*CSV, "split=time", "split.column=joined on")
AGE = np.random.default_rng(0).permutation(200)  # Each row's place in time.
DAYS = pandas.Timestamp("2020-01-01") + pandas.to_timedelta(AGE, "D")


def save(times, **columns):
    ids = np.arange(len(times))
    height = np.random.default_rng(1).normal(size=len(ids))
    table = {"id": ids, "topic": np.array(["a", "b"])[ids % 2], "height": height}
    pandas.DataFrame(table | {"joined on": times} | columns).to_csv("n.csv", index=False)
    pandas.DataFrame({"source": ids[2:], "target": ids[:-2]}).to_csv("e.csv", index=False)


def parts(*overrides):
    split = draw_split(load(*BY_TIME, *overrides), configure(*BY_TIME, *overrides).split, seed=3)
    return [split.train, split.val, split.test]


@pytest.mark.parametrize(
    "times",
    [DAYS, DAYS.strftime("%d/%m/%Y"), DAYS.strftime("%b %d, %Y"), AGE - 50, AGE / 8],
    ids=["iso", "day first", "month names", "whole", "fractions"],
)
def test_the_earliest_train_and_the_latest_test(times):
    save(times, split=np.where(AGE % 2, "train", "test"))
    expected = [list(range(120)), list(range(120, 160)), list(range(160, 200))]
    assert [sorted(AGE[nodes]) for nodes in parts()] == expected
    assert load(*BY_TIME).num_features == 1


def test_ties_stay_on_one_side_and_leave_no_part_empty():
    years = np.repeat([2019, 2020, 2021], [180, 15, 5])
    save(years)
    assert [set(years[nodes]) for nodes in parts()] == [{2019}, {2020}, {2021}]
    assert [len(nodes) for nodes in parts("split.val=0")] == [180, 0, 20]


def test_gaps_are_asked_about_where_there_is_a_label():
    times = DAYS.where(AGE >= 100)
    save(times)
    with pytest.raises(GnnrunError, match=r"no time \(100 in all\).*split.undated=train"):
        parts()
    assert [len(nodes) for nodes in parts("split.undated=train")] == [160, 20, 20]
    assert [len(nodes) for nodes in parts("split.undated=unused")] == [60, 20, 20]
    save(times, topic=np.where(AGE < 100, "", np.where(AGE % 2, "a", "b")))
    assert [len(nodes) for nodes in parts()] == [60, 20, 20]


@pytest.mark.parametrize(
    ("times", "words", "message"),
    [
        (AGE % 2, [], "needs 3 different values"),
        ([f"0{1 + age % 9}/02/2024" for age in AGE], [], "the day or the month"),
        (["spring", "autumn"] * 100, [], "spring is not a number.*dates such as"),
        (AGE, ["split.column=joned on"], "Did you mean joined on"),
        (AGE, ["split.column=topic"], "is the label"),
        (AGE, ["dataset.split=height"], "disagree"),
        (AGE, ["split.train=0.9"], "no test nodes"),
    ],
)
def test_what_cannot_be_ordered_is_refused(times, words, message, cli):
    save(times)
    with pytest.raises(GnnrunError, match=message):
        cli("inspect", *BY_TIME, *words)


def test_it_needs_a_table(cli):
    with pytest.raises(GnnrunError, match="Use dataset=csv"):
        cli("split=time", "split.column=year")


def test_the_leak_check_reads_no_label_of_the_test_period():
    status = np.array(["a", "b"])[np.arange(200) % 2]
    flipped = np.where(AGE >= 160, status[::-1], status)
    for topic in (status, flipped):
        save(DAYS, status=status, topic=topic)
        with pytest.raises(GnnrunError, match="read off status"):
            load(*BY_TIME)


def test_a_run_resumes_and_predicts_for_later_nodes(cli):
    save(2000 + AGE // 10)
    kept = "dataset.keep=[joined on]"
    said = cli(*BY_TIME, kept, "runs=2", "trainer.epochs=3", "hydra.run.dir=run")
    assert "training up to 2011, validation up to 2015, test up to 2019" in " ".join(said.split())
    assert result_in("run")["data"]["features"] == 2
    before = numbers("run")
    shutil.rmtree("run/seed-1")
    Path("run/result.json").unlink()
    cli("resume", "run")
    assert numbers("run") == before

    later = pandas.read_csv("n.csv").eval("id = id + 200").assign(**{"joined on": 2020})
    later.to_csv("new.csv", index=False)
    assert "shift" not in cli("predict", "run", "new_nodes=new.csv", "out=p.csv")
    roles = pandas.read_csv("p.csv").split.to_numpy()
    assert set(roles[:200][AGE >= 160]) == {"test"}
    assert set(roles[200:]) == {"new"}


def test_months_are_times_and_dates_that_look_like_numbers_are_refused():
    def by_time(spelling):
        months = pandas.date_range("2020-01-01", periods=20, freq="MS").strftime(spelling)
        frame = pandas.DataFrame({"id": range(20), "topic": [0, 1] * 10, "day": months})
        return tables(frame.to_csv(index=False), "1,2\n", "split=time", "split.column=day")

    assert (np.diff(by_time("%Y-%m").splits[0]) >= 0).all()
    with pytest.raises(GnnrunError, match="does not sort as a number"):
        by_time("%m.%Y")
