import contextlib
import datetime
import functools
import http.server
import json
import ssl
import subprocess
import textwrap
import threading

import openpyxl
import pytest
from support.admin import NAME, log_in

from bootstrap.errors import Refusal
from bootstrap.fleet import fleet_drafts
from bootstrap.formats import roster, ssh_keys
from bootstrap.state.store import Fleet

KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl ada@laptop"
CLEAN = f"user,name,uid,groups,key,sudo,expires\nada,Zoë Müller,1001,docker video,{KEY},yes,2027-03-31\nbob,,,,,,\n"
MEMBERS = [
    roster.Member(
        user="ada", name="Zoë Müller", uid=1001, groups=("docker", "video"), key=KEY, sudo=True, expires="2027-03-31"
    ),
    roster.Member(user="bob"),
]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16-le"),
        CLEAN.encode("utf-16-be"),
        f"{CLEAN}\x1a".encode(),
        (CLEAN.replace("1001", "1.001E+03") + "Total,,1001,,,,\n").encode(),
        f"Members of the lab, 2027\n\n{CLEAN}\n,,,,,,\n".replace("\nbob", "\n\nbob").encode(),
        CLEAN.replace("user,name", "Username , Full Name")
        .replace("1001", " 1001.0")
        .replace("ada,", " ada ,")
        .encode(),
        CLEAN.replace("user,", "LOGIN,").replace("2027-03-31", "31.03.2027").replace("yes", "TRUE").encode(),
    ],
)
def test_a_spreadsheets_habits_change_nothing(data):
    assert roster.parse(data, is_yaml=False).members == MEMBERS


def test_a_workbook_and_yaml(laptop):
    book = openpyxl.Workbook()
    rows = [
        ["Our lab"],
        [],
        [*CLEAN.split("\n")[0].split(","), "Office"],
        ["ada", "Zoë Müller", 1001.0, "docker, video", KEY, True, datetime.datetime(2027, 3, 31), 12],
        ["bob"],
    ]
    for row in rows:
        book.active.append(row)
    book.save(laptop.folder / "members.xlsx")
    laptop.profile(CLEAN, "members.csv")
    laptop.profile(
        f"""
        - {{user: ada, name: Zoë Müller, uid: 1001, groups: [docker, video], key: {KEY},
           sudo: true, expires: 2027-03-31}}
        - user: bob
        """,
        "members.yml",
    )
    shown = [json.loads(laptop.json("roster", f"members.{ending}").out) for ending in ("csv", "xlsx", "yml")]
    assert shown[0] == shown[1] == shown[2] and shown[0]["members"][0]["uid"] == 1001
    assert "ignored: Office" in laptop.run("roster", "members.xlsx").text


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("2027-03-31", "03/04/2027", "row 2, column G"),
        ("2027-03-31", "46477", "(expires): '46477' is how Excel keeps a date as a number"),
        (CLEAN, CLEAN.splitlines()[0], "no member below it"),
        ("bob,", "ada,", "row 3, column A (user): ada is already in row 2"),
        ("bob,,", "bob,,1001", "row 3, column C (uid): 1001 is already in row 2"),
        ("9GKJl", "9", "row 2, column E (key)"),
        ("1001", "0", "row 2, column C"),
        ("bob,", "-bob,", "row 3, column A"),
    ],
)
def test_a_mistake_is_refused_with_its_cell_before_any_login(laptop, old, new, said):
    laptop.profile(CLEAN.replace(old, new), "members.csv")
    run = laptop.run("provision", "generic", "root@127.0.0.1:1", "--roster", "members.csv", "--yes", expect=2)
    assert said in run.text and laptop.snapshot(state=True) == {}


@pytest.mark.parametrize("kind", ["ed25519", "rsa", "ecdsa"])
def test_real_keys_are_whole(laptop, kind):
    key = laptop.make_key(kind=kind)
    assert roster.parse(f"user,key\nada,{key}\n".encode(), is_yaml=False).members[0].key == key


def test_too_many_members():
    with pytest.raises(roster.Mistakes, match="20,000"):
        roster.parse(("user\n" + "".join(f"u{n}\n" for n in range(20_001))).encode(), is_yaml=False)


def test_a_row_is_not_dropped_for_its_first_cell():
    members = roster.parse(b"Surname,user\n#1,ada\n# a note, and more\nSum,wsum\n", is_yaml=False).members
    assert [member.user for member in members] == ["ada", "wsum"]


def test_text_that_is_not_unicode_is_never_garbled_in_silence(laptop):
    (laptop.folder / "members.csv").write_bytes("user,name\nada,Łukasz Dvořák\n".encode("cp1250"))
    said = " ".join(laptop.run("roster", "members.csv").err.split())
    assert "read as Windows-1252, which gives £ukasz Dvoøák" in said and "--encoding windows-1250" in said
    assert "Łukasz Dvořák" in laptop.run("roster", "members.csv", "--encoding", "Windows-1250").out
    assert "not an encoding" in laptop.run("roster", "members.csv", "--encoding", "hex", expect=2).err


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
def test_a_stray_byte_in_utf_8_is_noted_and_can_be_found(tmp_path, start):
    (file := tmp_path / "members.csv").write_bytes(start + "user,name\nada,Zoë\n".encode() + b"bob,Jos\xe9 M\n")
    assert "gives ZoÃ«, José M" in fleet_drafts.read_roster(str(file), "").notes[0]
    with pytest.raises(Refusal, match="line 3: the character after 'bob,Jos' is not UTF-8"):
        fleet_drafts.read_roster(str(file), "utf-8")


def test_a_byte_that_windows_1252_lacks_is_refused():
    with pytest.raises(roster.Mistakes, match="line 2: the character after 'ada,Š' is not Windows-1252"):
        roster.parse("user,name\nada,Šťastný\n".encode("cp1250"), is_yaml=False)


def test_the_encoding_is_remembered_for_that_file_while_it_is_not_unicode(tmp_path):
    fleet, one, other = Fleet(), tmp_path / "one.csv", tmp_path / "other.csv"
    for file, saved_as, named, encoding, name in [
        (one, "cp1250", str(one), "cp1250", "Dvořák"),
        (one, "cp1250", None, "", "Łukasz"),
        (one, "utf-8", None, "", "Dvořák"),
        (other, "cp1252", str(other), "", "Søren"),
    ]:
        file.write_text(f"user,name\nada,{name}\n", saved_as)
        fleet_drafts._take_roster(fleet, named, encoding, [])
        assert fleet.members[0].name == name


def test_a_forms_export(laptop):
    rsa = laptop.make_key(kind="rsa")
    broken = textwrap.fill(ssh_keys.bare_key(rsa), 64)
    laptop.profile(
        f"""Timestamp,Username,Which user name would you like?,Your public SSH key,When does your contract end?,status
3/14/2027 9:05:12 PM,ada@example.org,ada,"{broken}",04/05/2028,
3/14/2027 10:00:00 AM,ada@example.org,ada,not a key,,left
3/2/2027 9:00:00 AM,bob@example.org,bob,gh:Bob-B {KEY},25/03/2028,
""",
        "form.csv",
    )
    laptop.profile((laptop.folder / "form.csv").read_text().replace("Username", "Email"), "plain.csv")
    said = laptop.run("roster", "plain.csv", expect=2).text
    assert "'Which user name would you like?': user 'Your public SSH key': key" in said
    laptop.profile("machine:\n  columns:\n    which user name would you like: user\n    Your public SSH key: key\n")
    assert "'When does your contract end?': expires" in laptop.run("roster", "form.csv", "--profile", "lab.yml").text
    laptop.profile((laptop.folder / "lab.yml").read_text() + "    When does your contract end?: expires\n")
    run = laptop.json("roster", "form.csv", "--profile", "lab.yml")
    ada, bob = json.loads(run.out)["members"]
    assert (ada["key"], ada["expires"], ada["status"]) == (ssh_keys.bare_key(rsa), "2028-05-04", "left")
    assert (bob["key"], bob["published"]) == (KEY, ["https://github.com/Bob-B.keys"])
    assert "the latest counts for ada (row 2)" in run.text
    laptop.profile((laptop.folder / "form.csv").read_text().replace("public SSH", "SSH"), "form.csv")
    assert "no column 'Your public SSH key'" in laptop.run("roster", "form.csv", "--profile", "lab.yml", expect=2).text


def test_a_form_with_short_years_that_anybody_may_answer():
    text = "Completion time,Email,user,shell\n10/14/26 9:00:00,anonymous,ada,zsh\n9/3/26 9:00:00,anonymous,ada,fish"
    (ada,) = roster.parse(text.encode(), is_yaml=False).members
    assert (ada.shell, ada.email) == ("/bin/zsh", "")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("user,expires\na,25/03/2027\nb,03/25/2027\nc,03/04/2027", "row 4, column B .* could be"),
        ("timestamp,user\n03/04/2027 9:00,a\n04/03/2027 9:00,a", "row 2 and row 3: which answer is the latest"),
        ("timestamp,user\n26/09/20 9:00,a\n26/10/03 9:00,a", "which answer is the latest"),
        ("timestamp,user,email\n2027-01-01,a,x@example.org\n2027-01-02,a,y@example.org", "different e-mail addresses"),
        ("user,key\na,http://example.org/keys", "neither gh:NAME nor an https address"),
        (f'user,key\na,"{KEY}\n{KEY[12:]}"', "not a whole public key"),
    ],
)
def test_what_a_form_leaves_in_doubt_is_refused(text, said):
    with pytest.raises(roster.Mistakes, match=said):
        roster.parse(text.encode(), is_yaml=False)


@contextlib.contextmanager
def publishing(laptop):
    """The laptop's folder over https, with a certificate that the laptop trusts."""
    pem = laptop.folder / "server.pem"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=keys -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    laptop.env["SSL_CERT_FILE"] = str(pem)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=laptop.folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"https://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_published_keys_are_pinned_and_shown_when_they_change(admin, make_bare_host, laptop):
    node, key = make_bare_host(), laptop.make_key()
    with publishing(admin.laptop) as url:
        admin.roster({"user": "ada", "key": f"{url}/ada.keys"})
        assert "the keys of ada cannot be read" in admin.provision(node, expect=2).text
        admin.laptop.profile(f"{key}\n", "ada.keys")
        admin.provision(node)
        assert log_in(laptop, node, "ada", "true").code == 0
        admin.laptop.profile(f"{KEY}\n", "ada.keys")
        assert "roster.keys" in admin.check().having("warning")
        shown = admin.laptop.run("provision", NAME, "--dry-run", expect=1).text
        assert f"have changed (new: {ssh_keys.fingerprint(KEY)}; gone: {ssh_keys.fingerprint(key)})" in shown
    run = admin.repair()
    assert not run.changed and "Using the saved keys of ada" in run.text
    assert log_in(laptop, node, "ada", "true").code == 0
