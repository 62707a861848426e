"""What quota tools print, and the files that list packages."""

import pytest
from support.cluster import DISKUSAGE, HC, LQUOTA

from bootstrap.formats import quotas, sizes

GIB = 1024**3
HEADER = "Disk quotas for user alice (uid 1001):\n  Filesystem blocks quota limit grace files quota limit grace\n"


@pytest.mark.parametrize(
    ("row", "area", "space", "files"),
    [
        ("/home (user alice)   7GiB/  25GiB   61K/ 250K", "/home", (7 * GIB, 25 * GIB), (61e3, 250e3)),
        ("/project (project def-pi)   90KB/1000GB   4 / 500K", "/project", (90e3, 1e12), (4, 500e3)),
        ("/project (group alice)   0/2048k   0/1025", "/project", (0, 2048 * 1024), (0, 1025)),
        ("Home (alice)   310 kB/47 GB   40/500k", "/home", (310e3, 47e9), (40, 500e3)),
    ],
)
def test_each_layout_of_diskusage_report(row, area, space, files):
    found = quotas.diskusage_report(f"Description  Space  # of files\n   {row}\n")
    assert [(each.area, each.used, each.limit) for each in found] == [(area, *space), (area, *files)]


def test_the_sites_whole_reports():
    assert [each.group for each in quotas.diskusage_report(DISKUSAGE)[::2]] == ["", "", "alice", "def-pi"]
    assert [(each.used, each.limit) for each in quotas.lquota(LQUOTA)] == [(3.2e9, 45e9), (25610, 450000)]
    assert [(each.area, each.share) for each in quotas.hc(HC)] == [
        ("agents shared_gsu", 0.0125),
        ("agents shared_csu", 0),
    ]


@pytest.mark.parametrize(
    ("rows", "shares"),
    [
        ("  /lustre 104857601* 104857600 110000000 6d23h  10  0  0  -\n", (1, 0)),
        ("server:/a/very/long/file/system\n   500  1000  2000        95*  90  100  6days\n", (0.5, 1.06)),
        ("  /lustre  1.5G  0k  3G  -  [10]  0  100  -\nuid 1001 is using default block quota setting\n", (0.5, 0.1)),
    ],
)
def test_quota_and_lfs_with_marks_wrapped_rows_and_no_limits(rows, shares):
    assert tuple(round(each.share, 2) for each in quotas.classic(HEADER + rows)) == shares


REFUSED = "quota: error while getting quota from nas:/lab for alice (id 1001): Cannot connect to RPC quota service\n"


@pytest.mark.parametrize(
    ("tool", "said", "unread", "shares"),
    [
        ("diskusage_report", "/home (user a) 1GB/ 2GB 1/4\n  /scratch/a   Unable to retrieve quota", "/scratch/a", 2),
        ("diskusage_report", "/home (user a) 1GB/ 2GB 1/4\n  /lustre06/project/1   Quota illisible", "/lustre06", 2),
        ("quota", REFUSED + HEADER + "/dev/a 500 1000 2000 1 4 4\n", "nas:/lab", 2),
        ("quota", HEADER + "a:/long/name\n" + REFUSED + " 500 1000 2000 1 4 4\n", "nas:/lab", 2),
        ("quota", REFUSED + "Disk quotas for user alice (uid 1001): none\n", "nas:/lab", 0),
        ("quota", REFUSED, "nas:/lab", 0),
    ],
)
def test_one_area_that_cannot_be_read_does_not_hide_the_others(tool, said, unread, shares):
    found = quotas.PARSERS[tool](said)
    assert [each.share for each in found if not each.problem] == [0.5, 0.25][:shares]
    assert [unread in each.problem for each in found if each.problem] == [True]


@pytest.mark.parametrize("tool", quotas.PARSERS)
@pytest.mark.parametrize(
    "said", ["", "bash: command not found", HEADER + "  /home  12  error\n", "/home (user a) 7GiB/ ???", "[1]"]
)
def test_what_cannot_be_read_is_never_fine(tool, said):
    with pytest.raises(ValueError):
        quotas.PARSERS[tool](said)


@pytest.mark.parametrize(
    ("text", "minutes"), [("90", 90), ("3h", 180), ("2d12h", 3600), ("08:30:00", 510), ("1-02", 1560)]
)
def test_times(text, minutes):
    assert sizes.minutes(text) == minutes


@pytest.mark.parametrize(
    ("said", "shown", "half"),
    [
        ("98.27GiB/100GiB", "98%: 98.27 GiB of 100 GiB", "50 GiB"),
        ("98.27/100 GiB", "98%: 98.27 GiB of 100 GiB", "50 GiB"),
        ("900GB/1TB", "90%: 900 GB of 1 TB", "500 GB"),
        ("512M/2G", "25%: 512 M of 2 G", "1 GiB"),
    ],
)
def test_a_quota_is_shown_in_the_sites_unit(said, shown, half):
    (usage,) = quotas.by_pattern(said, "(?P<used>.*)/(?P<limit>.*)", "bytes", "/a")
    assert (str(usage), usage.shown(usage.limit / 2)) == (f"/a is at {shown}", half)


def test_blocks_are_shown_as_df_and_quota_show_them():
    assert str(quotas.classic(f"{HEADER}/a 103043564 104857600 0 1 2 2\n")[0]) == "/a is at 98%: 98.3 GiB of 100 GiB"
